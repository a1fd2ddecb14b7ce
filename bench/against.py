"""This checkout's server beside that of an earlier commit, taking turns on one core."""

import click
import numpy as np

from bench import servers
from bench.load import drive, drive_http
from bench.requests import GAMES, batch_request, draw_boards, move_json, move_request
from bench.servers import BATCH, CHOOSE_MOVE, Server
from bench.tables import Figures, print_ratios


def one_round(running: dict[str, Server], random: np.random.Generator, seconds: float) -> Figures:
    figures = {}
    for title, game in GAMES.items():
        boards = draw_boards(game, 1024, random)
        moves = [move_request(game, board) for board in boards[:8]]
        for name, server in running.items():
            result = drive(server, CHOOSE_MOVE, moves, seconds, "-m", 4)
            figures[f"{title}: calls/s", name] = result.ok_per_second
        for name, server in running.items():
            result = drive(server, CHOOSE_MOVE, moves[:1], seconds / 2)
            figures[f"{title}: median ms, alone", name] = result.percentile(50)
        for name, server in running.items():
            result = drive(server, BATCH, [batch_request(game, boards)], seconds, "-m", 2)
            figures[f"{title}: boards/s, by 1,024", name] = 1024 * result.ok_per_second
        for name, server in running.items():
            bodies = [move_json(game, board) for board in boards[:4]]
            result = drive_http(server, CHOOSE_MOVE, bodies, seconds, 8)
            figures[f"{title}: calls/s over HTTP", name] = result.ok_per_second
    return figures


@click.command()
@click.argument("commit")
@click.option("--rounds", default=5)
@click.option("--seconds", default=1.5, help="For each figure in each round.")
def main(commit: str, rounds: int, seconds: float) -> None:
    random = np.random.default_rng(0)
    with servers.ours("--no-search") as ours, servers.ours("--no-search", commit=commit) as old:
        running = {"ours": ours, commit: old}
        print_ratios([one_round(running, random, seconds) for _ in range(rounds)])


if __name__ == "__main__":
    main()
