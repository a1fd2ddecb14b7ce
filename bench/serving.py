"""Calls, batches and memory, beside a do-nothing grpcio server, MLServer and bare onnxruntime."""

import json
import os
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click
import numpy as np
from matplotlib.figure import Figure

from bench import servers
from bench.load import Result, drive
from bench.servers import CHOOSE_MOVE, MLSERVER_BIN, PEERS, SERVER_CORE, Server
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, all_positions, with_x_first
from tictactoe_runtime import bundled_models

BATCH = "/tictactoe_api.v1.MoveService/BatchChooseMove"
INFER = "/inference.GRPCInferenceService/ModelInfer"
BOARDS = with_x_first(all_positions(GameConfig(3)))

# Our figure, the peer's, and the target for their ratio.
RATIOS = [
    ("calls/s", "do-nothing", "≥ 0.80"),
    ("calls/s", "MLServer", "≥ 3"),
    ("median ms", "MLServer", "≤ 0.5"),
    ("median ms", "do-nothing", ""),
    ("p99 ms", "MLServer", ""),
    ("boards/s by 1,024", "MLServer", "≥ 3"),
    ("boards/s by 8,192", "onnxruntime", "≥ 0.25"),
    ("resident MB", "MLServer", "≤ 0.7"),
    ("seconds to ready", "MLServer", ""),
]

Figures = dict[tuple[str, str], float]


def draw_boards(random: np.random.Generator, count: int) -> Array:
    """No position repeats until all 4,520 are used."""
    return np.resize(random.permutation(BOARDS), (count, 9))


def move_request(boards: Array) -> bytes:
    return pb.ChooseMoveRequest(position={"cells": boards[0].tolist()}).SerializeToString()


def batch_request(boards: Array) -> bytes:
    return pb.BatchChooseMoveRequest(boards=boards.tobytes(), board_size=3).SerializeToString()


def mlserver_requests(batches: list[Array], is_raw: bool) -> list[bytes]:
    jobs = json.dumps([[boards.tolist(), is_raw] for boards in batches])
    command = [MLSERVER_BIN / "python", PEERS / "mlserver_onnx.py"]
    output = subprocess.run(command, input=jobs, capture_output=True, text=True, check=True).stdout
    return list(map(bytes.fromhex, json.loads(output)))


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


def one_round(
    running: dict[str, list[Server]], random: np.random.Generator, seconds: float
) -> Figures:
    """Every figure once, on fresh positions. A peer gets the best of its variants."""
    (ours,), (mlserver,) = running["ours"], running["MLServer"]
    singles, thousands, fulls = (
        [draw_boards(random, size) for _ in range(4)] for size in (1, 1024, 8192)
    )
    moves = list(map(move_request, singles))
    infers = [mlserver_requests(singles + thousands, is_raw) for is_raw in (False, True)]

    def rate(server: Server, path: str, bodies: list[bytes], streams: int) -> float:
        return drive(server, path, bodies, seconds, "-m", streams).ok_per_second

    def alone(server: Server, path: str, bodies: list[bytes]) -> Result:
        return drive(server, path, bodies[:1], seconds / 2)

    figures = {
        ("calls/s", "ours"): rate(ours, CHOOSE_MOVE, moves, 8),
        ("calls/s", "do-nothing"): max(
            rate(s, CHOOSE_MOVE, moves, 8) for s in running["do-nothing"]
        ),
        ("calls/s", "MLServer"): max(rate(mlserver, INFER, each[:4], 8) for each in infers),
    }
    for size, batches in ((1024, thousands), (8192, fulls)):
        requests = list(map(batch_request, batches))
        figures[f"boards/s by {size:,}", "ours"] = size * rate(ours, BATCH, requests, 2)
    best = max(rate(mlserver, INFER, each[4:], 2) for each in infers)
    figures["boards/s by 1,024", "MLServer"] = 1024 * best
    figures["boards/s by 8,192", "onnxruntime"] = onnxruntime_rate(fulls[0], seconds / 2)
    for name, results in (
        ("ours", [alone(ours, CHOOSE_MOVE, moves)]),
        ("do-nothing", [alone(each, CHOOSE_MOVE, moves) for each in running["do-nothing"]]),
        ("MLServer", [alone(mlserver, INFER, each) for each in infers]),
    ):
        figures["median ms", name] = min(result.percentile(50) for result in results)
        figures["p99 ms", name] = min(result.percentile(99) for result in results)
        figures["resident MB", name] = running[name][0].resident_mb()
        figures["seconds to ready", name] = running[name][0].ready_seconds
    return figures


def number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}" if value < 1e5 else f"{float(f'{value:.3g}'):,.0f}"


def print_table(rounds: list[Figures]) -> None:
    print("| measure | ours | peer | peer's | ratio (range) | target |\n|---|--:|---|--:|--:|---|")
    for measure, peer, target in RATIOS:
        ours, theirs = ([each[measure, name] for each in rounds] for name in ("ours", peer))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        spread = f"**{median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
        cells = [measure, number(median(ours)), peer, number(median(theirs)), spread, target]
        print(f"| {' | '.join(cells)} |")


def draw_chart(rounds: list[Figures], path: Path) -> None:
    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for measure, name in rounds[0]:
        bars[measure][name] = median(each[measure, name] for each in rounds)
    titles = {
        "calls/s": "Calls a second (more is better)",
        "median ms": "Median latency, ms (less is better)",
        "boards/s by 1,024": "Boards a second, in batches of 1,024",
        "resident MB": "Resident memory, MB",
    }
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(2, 2).flat, titles.items(), strict=True):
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
        running = {
            "ours": [stack.enter_context(servers.ours("--no-search"))],
            "do-nothing": [stack.enter_context(servers.do_nothing(n)) for n in (1, 16)],
            "MLServer": [stack.enter_context(servers.mlserver())],
        }
        results = [one_round(running, random, seconds) for _ in range(rounds)]
    print_table(results)
    chart.parent.mkdir(exist_ok=True)
    draw_chart(results, chart)


if __name__ == "__main__":
    main()
