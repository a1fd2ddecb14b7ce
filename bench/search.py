"""The engine: the solver, its proofs, and its games against OpenSpiel's MCTS."""

import resource
import time

from tictactoe_game import GameConfig, Position
from tictactoe_policy._arena import play_match
from tictactoe_search import Limits, Outcome, analyze, count_games, warm_up


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def seconds_to_prove_a_win(config: GameConfig) -> float:
    """The time of the shallowest analysis that has the proof."""
    for depth in range(1, config.cell_count + 1):
        started = time.perf_counter()
        if analyze(Position.empty(config), Limits(max_depth=depth)).outcome is Outcome.WIN:
            return time.perf_counter() - started
    raise RuntimeError(f"{config.name} is not a win")


def main() -> None:
    warm_up()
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

    for size, win_length in ((5, 4), (7, 5), (8, 5)):
        game = {"board_size": size, "win_length": win_length}
        match = play_match("search:ms=200", "mcts", games=40, opening_moves=0, **game)
        print(
            f"{match.config.name} against MCTS: {match.total}, {match.total.score:.1%}", flush=True
        )


if __name__ == "__main__":
    main()
