"""15x15 moves from two workers, beside one worker, and beside MLServer with as many."""

from contextlib import ExitStack

import click
import numpy as np

from bench import servers
from bench.load import drive
from bench.requests import GAMES, draw_boards, mlserver_requests, move_request
from bench.servers import CHOOSE_MOVE, Server
from bench.serving import INFER
from bench.tables import Figures, print_ratios

GAME = GAMES["15x15-k5"]

# The kernel deals connections out at random, so a few would leave one worker short.
_LOAD = "-c", 8, "-m", 8


def one_round(
    ours: dict[str, Server], mlserver: Server, random: np.random.Generator, seconds: float
) -> Figures:
    boards = draw_boards(GAME, 4, random)
    moves = [move_request(GAME, board) for board in boards]
    rates = {
        name: drive(server, CHOOSE_MOVE, moves, seconds, *_LOAD).ok_per_second
        for name, server in ours.items()
    }
    infers = (mlserver_requests(list(boards[:, None]), is_raw) for is_raw in (False, True))
    rates["MLServer, two workers"] = max(
        drive(mlserver, INFER, each, seconds, *_LOAD).ok_per_second for each in infers
    )
    two = rates.pop("two")
    figures = {}
    for peer, rate in rates.items():
        measure = f"{GAME.name}: two workers' calls/s, beside {peer}"
        figures |= {(measure, "ours"): two, (measure, peer): rate}
    return figures


@click.command()
@click.option("--rounds", default=5)
@click.option("--seconds", default=2.0, help="For each figure in each round.")
def main(rounds: int, seconds: float) -> None:
    random = np.random.default_rng(0)
    shapes = {"two": (2, 2), "one worker on one core": (1, 1), "one worker on both": (1, 2)}
    with ExitStack() as stack:
        ours = {
            name: stack.enter_context(
                servers.ours("--no-search", "--workers", workers, cores=cores)
            )
            for name, (workers, cores) in shapes.items()
        }
        mlserver = stack.enter_context(servers.mlserver(GAME.name, workers=2, cores=2))
        one_round(ours, mlserver, random, 1)  # for each worker to open the model
        print_ratios([one_round(ours, mlserver, random, seconds) for _ in range(rounds)])


if __name__ == "__main__":
    main()
