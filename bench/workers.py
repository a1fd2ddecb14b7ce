"""15x15 moves from two workers, beside one."""

from contextlib import ExitStack

import click
import numpy as np

from bench import servers
from bench.load import drive
from bench.requests import GAMES, draw_boards, move_request
from bench.servers import CHOOSE_MOVE, Server
from bench.tables import Figures, print_ratios

GAME = GAMES["15x15-k5"]

# The kernel deals connections out at random, so a few would leave one worker short.
_LOAD = "-c", 8, "-m", 8


def one_round(running: dict[str, Server], random: np.random.Generator, seconds: float) -> Figures:
    moves = [move_request(GAME, board) for board in draw_boards(GAME, 4, random)]
    figures = {}
    for name, server in running.items():
        before = server.processor_seconds()
        rate = drive(server, CHOOSE_MOVE, moves, seconds, *_LOAD).ok_per_second
        figures["two workers' calls/s", name] = rate
        used = server.processor_seconds() - before
        figures["calls for each second of the server's processor time", name] = (
            rate * seconds / used
        )
    return figures


@click.command()
@click.option("--rounds", default=5)
@click.option("--seconds", default=2.0, help="For each figure in each round.")
def main(rounds: int, seconds: float) -> None:
    random = np.random.default_rng(0)
    shapes = {"ours": (2, 2), "one worker on one core": (1, 1), "one worker on both": (1, 2)}
    with ExitStack() as stack:
        running = {
            name: stack.enter_context(
                servers.ours("--no-search", "--workers", workers, cores=cores)
            )
            for name, (workers, cores) in shapes.items()
        }
        one_round(running, random, 1)  # for each worker to open the model
        print_ratios([one_round(running, random, seconds) for _ in range(rounds)])


if __name__ == "__main__":
    main()
