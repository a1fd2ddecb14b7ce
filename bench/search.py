"""The engine: its speed, the solver, its proofs, and its games against OpenSpiel's MCTS."""

import resource
import time

from bench.machine import processor
from bench.signature import SEARCHES, count_nodes
from tictactoe_game import GameConfig, Position
from tictactoe_game.atn import GameRecord
from tictactoe_policy._judging.arena import play_match
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits, Outcome, analyze, count_games, review_game, warm_up


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def seconds_to_prove_a_win(config: GameConfig) -> float:
    """The time of the shallowest analysis that has the proof."""
    for depth in range(1, config.cell_count + 1):
        started = time.perf_counter()
        if analyze(Position.empty(config), Limits(max_depth=depth)).outcome is Outcome.WIN:
            return time.perf_counter() - started
    raise RuntimeError(f"{config.name} is not a win")


def measure_speed() -> None:
    for name in SEARCHES:
        count_nodes(name)  # to load what it needs
        started, nodes = time.perf_counter(), count_nodes(name)
        speed = nodes / (time.perf_counter() - started) / 1e6
        print(f"{name}: a signature of {nodes:,} nodes, at {speed:.2f} million a second")


def seconds_to_review(move_count: int) -> float:
    """The first game of the engine against itself that lasts so long, with the default limits."""
    policy = OnnxPolicy.bundled("15x15-k5")
    engine, start = Engine(policy.config, patterns=policy.patterns), Position.empty(policy.config)
    for nodes in range(1000, 100_000, 100):
        position, moves = start, []
        while not position.is_over and len(moves) < move_count:
            moves.append(engine.choose_move(position, Limits(max_nodes=nodes)))
            position = position.play(moves[-1])
        if len(moves) == move_count:
            review = review_game(GameRecord.of(start, moves), patterns=policy.patterns)
            return review.effort.time_ms / 1000
    raise RuntimeError(f"no game lasted {move_count} moves")


def main() -> None:
    warm_up()
    print(processor())
    for win_length in (3, 4):
        empty = Position.empty(GameConfig(4, win_length))
        started, memory = time.perf_counter(), peak_mb()
        outcome = analyze(empty).outcome.value
        seconds = time.perf_counter() - started
        print(f"{empty.config.name} is a {outcome}: {seconds:.2f} s, {peak_mb() - memory:.0f} MB")

    started = time.perf_counter()
    games = count_games(empty).total.games
    print(f"{empty.config.name} has {games:,} games: {time.perf_counter() - started:.1f} s")

    for config in (GameConfig(5, 3), GameConfig(6, 4)):
        print(f"{config.name} is proven a win in {1000 * seconds_to_prove_a_win(config):.0f} ms")

    measure_speed()
    print(f"a gomoku game of 60 moves is reviewed in {seconds_to_review(60):.1f} s", flush=True)

    for size, win_length in ((5, 4), (7, 5), (8, 5)):
        game = {"board_size": size, "win_length": win_length}
        match = play_match("search:ms=200", "mcts", games=40, opening_moves=0, **game)
        print(
            f"{match.config.name} against MCTS: {match.total}, {match.total.score:.1%}", flush=True
        )


if __name__ == "__main__":
    main()
