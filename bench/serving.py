"""Calls, batches and memory, beside a do-nothing grpcio server, MLServer and bare onnxruntime."""

import os
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click
import numpy as np
from matplotlib.figure import Figure

from bench import requests, servers
from bench.load import drive, drive_http
from bench.requests import GAMES, batch_request, draw_boards, mlserver_requests, move_request
from bench.servers import BATCH, CHOOSE_MOVE, SERVER_CORE, Server
from bench.tables import Figures, number, print_ratios
from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array
from tictactoe_runtime import bundled_models

INFER = "/inference.GRPCInferenceService/ModelInfer"
INFER_OVER_HTTP = "/v2/models/policy/infer"
SMALL, LARGE = GAMES["3x3-k3"], GAMES["8x8-k5"]


def onnxruntime_rate(boards: Array, seconds: float) -> float:
    """Boards a second through a session with its default arena, on the servers' core."""
    import onnxruntime  # after the runtime package has turned its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(bundled_models()["3x3-k3"], options)
    feed, runs, cores = {"board": boards.astype(np.float32)}, 0, os.sched_getaffinity(0)
    os.sched_setaffinity(0, {SERVER_CORE})
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        session.run(None, feed)
        runs += 1
    os.sched_setaffinity(0, cores)
    return runs * len(boards) / elapsed


def beside_mlserver(
    game: GameConfig, ours: Server, mlserver: Server, random: np.random.Generator, seconds: float
) -> Figures:
    """On fresh positions. MLServer gets the better of its two encodings."""
    singles, thousands = (
        draw_boards(game, 4, random),
        [draw_boards(game, 1024, random) for _ in range(4)],
    )
    infers = [
        mlserver_requests([*singles[:, None], *thousands], is_raw) for is_raw in (False, True)
    ]
    moves = [move_request(game, board) for board in singles]
    batches = [batch_request(game, boards) for boards in thousands]
    # A large batch takes so long that the few in flight at the end would skew a short run.
    batch_seconds = seconds if game is SMALL else 3 * seconds

    def rate(server: Server, path: str, bodies: list[bytes]) -> float:
        return drive(server, path, bodies, seconds, "-m", 8).ok_per_second

    def boards_rate(server: Server, path: str, bodies: list[bytes]) -> float:
        return 1024 * drive(server, path, bodies, batch_seconds, "-m", 2).ok_per_second

    def alone(server: Server, path: str, bodies: list[bytes]) -> float:
        return drive(server, path, bodies[:1], seconds / 2).percentile(50)

    def http_rate(server: Server, path: str, bodies: list[bytes]) -> float:
        return drive_http(server, path, bodies, seconds, 8).ok_per_second

    figures = {
        ("calls/s", "ours"): rate(ours, CHOOSE_MOVE, moves),
        ("calls/s", "MLServer"): max(rate(mlserver, INFER, each[:4]) for each in infers),
        ("median ms", "ours"): alone(ours, CHOOSE_MOVE, moves),
        ("median ms", "MLServer"): min(alone(mlserver, INFER, each) for each in infers),
        ("boards/s by 1,024", "ours"): boards_rate(ours, BATCH, batches),
        ("boards/s by 1,024", "MLServer"): max(
            boards_rate(mlserver, INFER, each[4:]) for each in infers
        ),
        ("calls/s over HTTP", "ours"): http_rate(
            ours, CHOOSE_MOVE, [requests.move_json(game, b) for b in singles]
        ),
        ("calls/s over HTTP", "MLServer"): http_rate(
            mlserver, INFER_OVER_HTTP, list(map(requests.mlserver_json, singles))
        ),
    }
    return {(f"{game.name}: {measure}", name): value for (measure, name), value in figures.items()}


def beside_ceilings(
    ours: Server, do_nothing: list[Server], random: np.random.Generator, seconds: float
) -> Figures:
    """A server with no work, at its better number of threads, and the model with no server."""
    moves = [move_request(SMALL, board) for board in draw_boards(SMALL, 4, random)]
    fulls = [draw_boards(SMALL, 8192, random) for _ in range(4)]
    batches = [batch_request(SMALL, boards) for boards in fulls]

    def rate(server: Server) -> float:
        return drive(server, CHOOSE_MOVE, moves, seconds, "-m", 8).ok_per_second

    calls, boards = "3x3-k3: calls/s, again", "3x3-k3: boards/s by 8,192"
    return {
        (calls, "ours"): rate(ours),
        (calls, "do-nothing grpcio"): max(map(rate, do_nothing)),
        (boards, "ours"): 8192 * drive(ours, BATCH, batches, seconds, "-m", 2).ok_per_second,
        (boards, "onnxruntime, in process"): onnxruntime_rate(fulls[0], seconds / 2),
    }


def footprints(ours: Server, mlserver: Server) -> Figures:
    both = {"ours": ours, "MLServer": mlserver}
    return {("resident MB", name): server.resident_mb() for name, server in both.items()} | {
        ("seconds to ready", name): server.ready_seconds for name, server in both.items()
    }


def draw_chart(rounds: list[Figures], path: Path) -> None:
    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for measure, name in rounds[0]:
        bars[measure][name] = median(each[measure, name] for each in rounds)
    titles = {
        "3x3-k3: calls/s": "3×3: calls a second",
        "8x8-k5: calls/s": "8×8: calls a second",
        "3x3-k3: median ms": "3×3: median latency, ms (less is better)",
        "3x3-k3: boards/s by 1,024": "3×3: boards a second, in batches of 1,024",
        "3x3-k3: calls/s over HTTP": "3×3: calls a second over HTTP",
        "resident MB": "Resident memory, MB (less is better)",
    }
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(3, 2).flat, titles.items(), strict=True):
        names, values = zip(*reversed(bars[measure].items()), strict=True)
        drawn = axes.barh(
            names, values, color=["#4f46e5" if n == "ours" else "#a6abc6" for n in names]
        )
        axes.bar_label(drawn, list(map(number, values)), padding=4)
        axes.set(xticks=[], xlim=(0, 1.25 * max(values)))
        axes.set_title(title, loc="left", fontsize=11)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


@click.command()
@click.option("--rounds", default=5)
@click.option("--seconds", default=2.0, help="For each figure in each round.")
@click.option("--chart", type=Path, default="build/performance.png")
def main(rounds: int, seconds: float, chart: Path) -> None:
    random = np.random.default_rng(0)
    with ExitStack() as stack:
        ours = stack.enter_context(servers.ours("--no-search"))
        do_nothing = [stack.enter_context(servers.do_nothing(threads)) for threads in (1, 16)]
        peers = {game: stack.enter_context(servers.mlserver(game.name)) for game in (SMALL, LARGE)}
        results = [
            beside_mlserver(SMALL, ours, peers[SMALL], random, seconds)
            | beside_mlserver(LARGE, ours, peers[LARGE], random, seconds)
            | beside_ceilings(ours, do_nothing, random, seconds)
            | footprints(ours, peers[LARGE])
            for _ in range(rounds)
        ]
    print_ratios(results)
    chart.parent.mkdir(exist_ok=True)
    draw_chart(results, chart)


if __name__ == "__main__":
    main()
