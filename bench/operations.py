"""Overload, start-up and cancelling: what an operator would ask."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import click
import grpc
import numpy as np

from bench import servers
from bench.load import drive
from bench.requests import GAMES, draw_boards, move_request
from bench.servers import CHOOSE_MOVE, HEALTH, Server
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_api.v1.move_service_pb2_grpc import MoveServiceStub

RANDOM = np.random.default_rng(0)
GAME = GAMES["3x3-k3"]


def overload(server: Server, connections: int) -> None:
    """Callers want three times the peak, and send as much of it as flow control lets them."""
    bodies = [move_request(GAME, board) for board in draw_boards(GAME, 4, RANDOM)]

    def peak() -> float:
        return drive(server, CHOOSE_MOVE, bodies, 2, "-m", 8).ok_per_second

    for _ in range(3):
        before, memory, waits = peak(), server.resident_mb(), []
        flags = ["-c", connections // len(bodies), "-m", 1000, "--rps", 3 * before / connections]
        with ThreadPoolExecutor(1) as pool:
            flood = pool.submit(drive, server, CHOOSE_MOVE, bodies, 5, *flags)
            while not flood.done():
                started = time.perf_counter()
                server.call(HEALTH, b"")
                waits.append(time.perf_counter() - started)
                time.sleep(0.2)
        result, flooded_memory = flood.result(), server.resident_mb()
        recovery = seconds_to_answer(server, bodies[0])
        print(
            f"{connections} connections send {result.sent_per_second / before:.1f}x "
            f"its peak of {before:,.0f} calls/s: "
            f"goodput {result.ok_per_second / before:.2f} of peak, "
            f"p99 {result.percentile(99):.0f} ms, slowest health check {1000 * max(waits):.0f} ms, "
            f"{memory:.0f} -> {flooded_memory:.0f} MB, answers again in {1000 * recovery:.0f} ms, "
            f"then {peak() / before:.2f} of peak"
        )


def seconds_to_answer(server: Server, body: bytes) -> float:
    started = time.perf_counter()
    while time.perf_counter() - started < 30:
        with suppress(grpc.RpcError):
            server.call(CHOOSE_MOVE, body)
            return time.perf_counter() - started
    raise RuntimeError("the server did not recover")


def cancelling(server: Server) -> None:
    """The processor time that the server still spends after a search's caller has gone."""

    def busy_ms() -> float:
        threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e6

    position = pb.Position(cells=[0] * 64, win_length=5)
    request = pb.AnalyzeRequest(position=position, limits={"max_time_ms": 30_000})
    spent = []
    with grpc.insecure_channel(f"127.0.0.1:{server.port}") as channel:
        for _ in range(5):
            call = MoveServiceStub(channel).Analyze.future(request)
            time.sleep(0.3)
            before = busy_ms()
            call.cancel()
            time.sleep(0.2)
            spent.append(busy_ms() - before)
    print(f"a cancelled search works on for at most {max(spent):.0f} ms")


def start_up(*flags: str, commit: str | None) -> None:
    runs = []
    for _ in range(3):
        with servers.ours(*flags, commit=commit) as server:
            runs.append((server.ready_seconds, server.resident_mb()))
    seconds, memory = map(median, zip(*runs, strict=True))
    print(f"with flags {list(flags)} it is ready in {seconds:.2f} s and {memory:.0f} MB")


@click.command()
@click.option("--commit", help="Measure that commit's server.")
def main(commit: str | None) -> None:
    with servers.ours(commit=commit) as running:
        overload(running, 64)
        overload(running, 256)
        cancelling(running)
    start_up("--no-search", commit=commit)
    start_up(commit=commit)


if __name__ == "__main__":
    main()
