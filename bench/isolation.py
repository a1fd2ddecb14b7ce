"""What a polite caller sees, and what the server holds, while other callers do their worst."""

import multiprocessing
import statistics
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import click

from bench import servers
from bench.servers import HEALTH, Server
from tests.support import loads, raw
from tests.support.models import laborious_model
from tictactoe_api.v1 import move_service_pb2 as pb

Load = Callable[[Server], AbstractContextManager[Counter[object]]]

SLOW_MOVE = pb.ChooseMoveRequest(position=raw.EMPTY, model="slow")
QUICK_MOVE = pb.ChooseMoveRequest(position=raw.EMPTY, model="3x3-k3")
REVIEWS = {
    "lines": "1. Xb2" + "\na" * 499_000,
    "words": "1. Xb2" + " 1" * 499_000,
    "escapes": "1. Xb2 {" + "\\}" * 499_000 + "}",
    "headers": '[a ""]\n' * 142_000 + "1. Xb2",
}

LOADS: dict[str, Load] = {
    "nothing": partial(loads.repeated, request=QUICK_MOVE, connections=0),
    "8 callers of a slow model": partial(loads.repeated, request=SLOW_MOVE, connections=8),
    "32 over HTTP": partial(loads.repeated_over_http, request=SLOW_MOVE, connections=32),
    **{
        f"four 1 MB reviews of {kind}": partial(
            loads.repeated, request=pb.ReviewGameRequest(atn=text), connections=4
        )
        for kind, text in REVIEWS.items()
    },
    "8 batches of bad boards": partial(loads.repeated, request=loads.BAD_BATCH, connections=8),
    **{
        f"8×8 batches, {streams} on each of {count} connections": partial(
            loads.repeated, request=loads.FULL_BATCH, connections=count, streams=streams
        )
        for count, streams in ((16, 32), (64, 32), (256, 1), (256, 36))
    },
    "8×8 batches on 256 HTTP connections": partial(
        loads.repeated_over_http, request=loads.FULL_BATCH, connections=256
    ),
    "500 stalled uploads": partial(loads.stalled_uploads, count=500),
    "500 to ChooseMove": partial(loads.stalled_uploads, count=500, method="ChooseMove"),
    "500 over HTTP": partial(loads.stalled_http_uploads, count=500),
    "500 unread replies": partial(loads.unread_replies, count=500),
    "500 unread over HTTP": partial(loads.unread_http_replies, count=500),
}


def observe(server: Server, seconds: float) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with raw.channel(server.address) as connection:
        probes = {
            "move": partial(raw.method(connection, QUICK_MOVE), QUICK_MOVE),
            "health": partial(connection.unary_unary(HEALTH), b""),
            "readyz": lambda: opener.open(f"http://127.0.0.1:{server.http_port}/readyz").close(),
        }
        waits: dict[str, list[float]] = {name: [] for name in probes}
        probes["move"]()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for name, probe in probes.items():
                started = time.perf_counter()
                probe()
                waits[name].append(1000 * (time.perf_counter() - started))
                time.sleep(0.01)
    return " | ".join(f"{statistics.median(ms):.1f}, {max(ms):.0f}" for ms in waits.values())


@click.command()
@click.argument("words", default="")
@click.option("--seconds", default=8.0)
@click.option("--commit", help="Measure that commit's server.")
def main(words: str, seconds: float, commit: str | None) -> None:
    """Run each load whose name has WORDS."""
    print("| load | move ms (median, worst) | health | /readyz | MB added | the load's calls |")
    # The load's threads would keep the polite caller from the interpreter, so it has a process.
    polite = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with polite, tempfile.TemporaryDirectory() as folder:
        Path(folder, "slow.onnx").write_bytes(laborious_model(250))
        Path(folder, "wide.onnx").write_bytes(loads.WIDE_REPLY_MODEL)
        for name, load in LOADS.items():
            if words not in name:
                continue
            with servers.ours("--models", folder, "--with-bundled", commit=commit) as server:
                idle = server.resident_mb()
                polite.submit(observe, server, 0.1).result()
                with load(server) as outcomes:
                    waits = polite.submit(observe, server, seconds).result()
                    added = server.resident_mb("VmHWM") - idle
                    print(f"| {name} | {waits} | {added:.0f} | {dict(outcomes)} |", flush=True)


if __name__ == "__main__":
    main()
