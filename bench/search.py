"""The engine: the solver, its proofs, and its games against OpenSpiel's MCTS."""

import resource
import time

from tictactoe_game import GameConfig, Position
from tictactoe_policy._arena import play_match
from tictactoe_search import Limits, Outcome, analyze, count_games, warm_up


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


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
        budgets = (10, 30, 100, 300, 1000, 3000, 10_000)
        outcomes = ((ms, analyze(Position.empty(config), Limits(max_time_ms=ms))) for ms in budgets)
        enough = next((ms for ms, found in outcomes if found.outcome is Outcome.WIN), None)
        print(f"{config.name} is proven a win within {enough} ms")

    for size, win_length in ((5, 4), (7, 5), (8, 5)):
        game = {"board_size": size, "win_length": win_length}
        match = play_match("search:ms=200", "mcts", games=40, opening_moves=0, **game)
        print(
            f"{match.config.name} against MCTS: {match.total}, {match.total.score:.1%}", flush=True
        )


if __name__ == "__main__":
    main()
