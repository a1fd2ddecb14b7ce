"""Calls, batches and memory, beside Triton and mosec."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click
import numpy as np
import psutil
from matplotlib.figure import Figure

from bench import requests, servers
from bench.load import drive, drive_http
from bench.requests import GAMES, draw_boards
from bench.servers import BATCH, CHOOSE_MOVE, INFER, Server
from bench.tables import Figures, number, print_ratios
from tictactoe_game import GameConfig

BATCH_BOARDS = 256
MOST_STARTS = 5

# With 32 callers, mosec is faster at one of these, and which depends on the model.
MOSEC_BATCH_SIZES = 16, 32


@dataclass(frozen=True)
class Peers:
    triton: Server
    mosecs: list[Server]


def one_round(
    game: GameConfig, ours: Server, peers: Peers, random: np.random.Generator, seconds: float
) -> Figures:
    """On fresh positions. Four callers each repeat a request of their own."""
    singles = draw_boards(game, 4, random)
    groups = [draw_boards(game, BATCH_BOARDS, random) for _ in range(4)]
    moves = [requests.move_request(game, board) for board in singles]
    batches = [requests.batch_request(game, boards) for boards in groups]
    infers = [requests.inference_request("policy", each) for each in (*singles[:, None], *groups)]
    move_texts = [requests.move_json(game, board) for board in singles]
    infer_texts = list(map(requests.inference_json, singles))

    def rate(server: Server, path: str, bodies: list[bytes], streams: int = 8) -> float:
        return drive(server, path, bodies, seconds, "-m", streams).ok_per_second

    def http_rate(server: Server, path: str, bodies: list[bytes]) -> float:
        return drive_http(server, path, bodies, seconds, 8).ok_per_second

    figures = {
        ("calls/s", "ours"): rate(ours, CHOOSE_MOVE, moves),
        ("calls/s", "Triton"): rate(peers.triton, INFER, infers[:4]),
        ("calls/s, one in flight", "ours"): rate(ours, CHOOSE_MOVE, moves[:1], 1),
        ("calls/s, one in flight", "Triton"): rate(peers.triton, INFER, infers[:1], 1),
        ("calls/s over HTTP", "ours"): http_rate(ours, CHOOSE_MOVE, move_texts),
        ("calls/s over HTTP", "Triton"): http_rate(
            peers.triton, "/v2/models/policy/infer", infer_texts
        ),
        ("calls/s over HTTP", "mosec"): max(
            http_rate(mosec, "/inference", move_texts) for mosec in peers.mosecs
        ),
        ("boards/s by 256", "ours"): BATCH_BOARDS * rate(ours, BATCH, batches, 2),
        ("boards/s by 256", "Triton"): BATCH_BOARDS * rate(peers.triton, INFER, infers[4:], 2),
        ("resident MB", "ours"): ours.resident_mb(),
        ("resident MB", "Triton"): peers.triton.resident_mb(),
        ("resident MB", "mosec"): peers.mosecs[0].resident_mb(),
    }
    return {(f"{game.name}: {measure}", name): value for (measure, name), value in figures.items()}


def rounds_until_a_crash(
    game: GameConfig, rounds: list[Figures], random: np.random.Generator, seconds: float
) -> list[Figures]:
    """Fill in rounds, and return those that are left. Triton may crash when its callers hang up."""
    with ExitStack() as stack:
        ours = stack.enter_context(servers.ours("--no-search"))
        mosecs = [stack.enter_context(servers.mosec(game, size)) for size in MOSEC_BATCH_SIZES]
        peers = Peers(stack.enter_context(servers.triton(game)), mosecs)
        for place, figures in enumerate([{}, *rounds]):  # the first is for each to warm up
            try:
                figures |= one_round(game, ours, peers, random, seconds if place else 0.2)
            except Exception:
                if psutil.Process(peers.triton.pid).status() != psutil.STATUS_ZOMBIE:
                    raise
                return rounds[max(place - 1, 0) :]
    return []


def draw_chart(rounds: list[Figures], games: tuple[str, ...], path: Path) -> None:
    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for measure, name in rounds[0]:
        bars[measure][name] = median(each[measure, name] for each in rounds)
    titles = {
        "calls/s": "calls a second over gRPC",
        "calls/s over HTTP": "calls a second over HTTP",
        "boards/s by 256": "boards a second, in batches of 256",
    }
    figure = Figure(figsize=(4.5 * len(games), 3.8), layout="constrained")
    rows = figure.subplots(len(titles), len(games), squeeze=False)
    for row, (measure, title) in zip(rows, titles.items(), strict=True):
        for axes, game in zip(row, games, strict=True):
            names, values = zip(*reversed(bars[f"{game}: {measure}"].items()), strict=True)
            colours = ["#4f46e5" if name == "ours" else "#a6abc6" for name in names]
            drawn = axes.barh(names, values, color=colours)
            axes.bar_label(drawn, list(map(number, values)), padding=4)
            axes.set(xticks=[], xlim=(0, 1.25 * max(values)))
            size = GAMES[game].board_size
            axes.set_title(f"{size}×{size}: {title}", loc="left", fontsize=11)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


@click.command()
@click.option("--rounds", default=5)
@click.option("--seconds", default=2.0, help="For each figure in each round.")
@click.option(
    "--game", "games", multiple=True, type=click.Choice(list(GAMES)), default=["3x3-k3", "15x15-k5"]
)
@click.option("--chart", type=Path, default="build/performance.png")
def main(rounds: int, seconds: float, games: tuple[str, ...], chart: Path) -> None:
    random, results = np.random.default_rng(0), [{} for _ in range(rounds)]
    for game in map(GAMES.__getitem__, games):
        left = results.copy()
        for _ in range(MOST_STARTS):
            if left := rounds_until_a_crash(game, left, random, seconds):
                click.echo("Triton has crashed; starting again.", err=True)
            else:
                break
        else:
            raise click.ClickException("Triton keeps crashing.")
    print_ratios(results)
    chart.parent.mkdir(exist_ok=True)
    draw_chart(results, games, chart)


if __name__ == "__main__":
    main()
