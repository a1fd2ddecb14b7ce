"""What else users call: the other methods, the Python client, and the command."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import click
import grpc
import numpy as np

from bench import servers
from bench.load import drive
from bench.requests import GAMES, draw_boards, inference_request, move_request
from bench.servers import BIN, CHOOSE_MOVE, INFER, TOKEN, Server
from bench.tables import Figures, print_ratios
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_api.v1.move_service_pb2_grpc import MoveServiceStub
from tictactoe_client import Client
from tictactoe_game import GameConfig, format_board

SMALL, LARGE = GAMES["3x3-k3"], GAMES["15x15-k5"]

FILE_FORMS: dict[str, tuple[Callable[[list[int]], str], str]] = {
    "text": (format_board, "[{'X': 1, 'O': -1, '.': 0}[c] for c in line.strip() if c != '/']"),
    "CSV": (lambda cells: ",".join(map(str, cells)), "[int(c) for c in line.split(',')]"),
    "JSON Lines": (lambda cells: json.dumps({"cells": cells}), "json.loads(line)['cells']"),
}
"""How a line is written, and how a plain program would read it into a list."""


def methods(
    game: GameConfig, running: dict[str, Server], boards: np.ndarray, seconds: float
) -> Figures:
    """With 32 calls in flight."""
    moves = [move_request(game, board) for board in boards]
    branches = [
        move + pb.QuantumBranchRequest(weighting="WEIGHTING_POLICY").SerializeToString()
        for move in moves
    ]
    infers = [inference_request(game.name, board[None]) for board in boards]

    def each_us(path: str, bodies: list[bytes], server: str = "plain") -> float:
        flags = "-m", 8, "-H", f"authorization: Bearer {TOKEN}"
        return 1e6 / drive(running[server], path, bodies, seconds, *flags).ok_per_second

    service, usual = CHOOSE_MOVE.removesuffix("ChooseMove"), each_us(CHOOSE_MOVE, moves)
    times = {
        "MoveScores": each_us(f"{service}MoveScores", moves),
        "QuantumBranch, by the policy": each_us(f"{service}QuantumBranch", branches),
        "QuantumBranch, uniform": each_us(f"{service}QuantumBranch", moves),
        "ModelInfer": each_us(INFER, infers),
        **{
            f"with {name}": each_us(CHOOSE_MOVE, moves, name) for name in running if name != "plain"
        },
    }
    figures = {}
    for name, time_us in times.items():
        measure = f"{game.name}: {name}, µs"
        figures |= {(measure, "ours"): time_us, (measure, "ChooseMove"): usual}
    return figures


def python_client(game: GameConfig, server: Server, boards: list[list[int]]) -> Figures:
    with Client(server.address) as client, grpc.insecure_channel(server.address) as channel:
        stub = MoveServiceStub(channel)
        calls: dict[str, Callable[[list[int]], object]] = {
            "ours": client.choose_move,
            "the bare stub": lambda cells: stub.ChooseMove(
                pb.ChooseMoveRequest(position=pb.Position(cells=cells)), timeout=10
            ),
        }
        spent = dict.fromkeys(calls, 0.0)
        for call in calls.values():
            call(boards[0])
        for start in range(0, len(boards), 20):
            for name, call in calls.items():
                started = time.process_time()
                list(map(call, boards[start : start + 20]))
                spent[name] += 1e6 * (time.process_time() - started) / len(boards)
    return {
        (f"{game.name}: the client's processor time, µs", name): us for name, us in spent.items()
    }


def seconds_of(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def one_move(server: Server) -> Figures:
    ours = seconds_of(BIN / "tictactoe", "move", "XO./.X./O..", "--address", server.address)
    imports = seconds_of(
        sys.executable, "-c", "import click, grpc, google.protobuf.descriptor_pool"
    )
    measure = "`tictactoe move`, from start to exit, s"
    return {(measure, "ours"): ours, (measure, "importing its libraries"): imports}


def files(game: GameConfig, server: Server, boards: list[list[int]], lines: int) -> Figures:
    figures = {}
    with tempfile.NamedTemporaryFile("w") as file:
        for form, (write, read) in FILE_FORMS.items():
            block = "".join(f"{write(cells)}\n" for cells in boards)
            Path(file.name).write_text(block * (lines // len(boards)))
            measure = f"{game.name}: `move --file`, {lines:,} lines of {form}, s"
            program = f"import json; rows = [{read} for line in open({file.name!r})]"
            figures[measure, "ours"] = seconds_of(
                BIN / "tictactoe", "move", "--file", file.name, "--address", server.address
            )
            figures[measure, "reading it into lists"] = seconds_of(sys.executable, "-c", program)
    return figures


@contextmanager
def collector() -> Iterator[str]:
    """It takes OTLP over HTTP, and keeps nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["methods", "client", "command"]))
@click.option("--rounds", default=5)
@click.option("--seconds", default=1.0, help="For each method in each round.")
def main(parts: tuple[str, ...], rounds: int, seconds: float) -> None:
    random, results = np.random.default_rng(0), []
    with ExitStack() as stack:
        tokens = Path(stack.enter_context(tempfile.TemporaryDirectory()), "tokens")
        tokens.write_text(TOKEN)
        guarded = "--no-search", "--token-file", tokens
        tracing = {"OTEL_EXPORTER_OTLP_ENDPOINT": stack.enter_context(collector())}
        running = {
            "plain": stack.enter_context(servers.ours("--no-search")),
            "tokens": stack.enter_context(servers.ours(*guarded)),
            "tokens and tracing": stack.enter_context(servers.ours(*guarded, **tracing)),
            "the access log": stack.enter_context(servers.ours("--no-search", "--access-log")),
        }
        for _ in range(rounds):
            results.append(figures := {})
            for game, lines in ((SMALL, 200_000), (LARGE, 20_000)):
                boards = draw_boards(game, 500, random)
                if "methods" in parts or not parts:
                    figures |= methods(game, running, boards[:4], seconds)
                if "client" in parts or not parts:
                    figures |= python_client(game, running["plain"], boards.tolist())
                if "command" in parts or not parts:
                    figures |= files(game, running["plain"], boards.tolist(), lines)
                    figures |= one_move(running["plain"])
    print_ratios(results)


if __name__ == "__main__":
    main()
