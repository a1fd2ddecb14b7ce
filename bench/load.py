"""Load from h2load, on the core that the server does not have. If it has both, they share them."""

import os
import re
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.servers import LOAD_CORE, SERVER_CORE, Server


@dataclass(frozen=True)
class Result:
    ok_per_second: float
    sent_per_second: float
    latencies_ms: list[float]

    def percentile(self, percent: int) -> float:
        return statistics.quantiles(self.latencies_ms, n=100)[percent - 1]


def drive(
    server: Server, path: str, bodies: Sequence[bytes], seconds: float, *flags: object
) -> Result:
    """Run one h2load for each body, side by side, as each can send only one.

    h2load takes a gRPC error for a success. An error has no body, so OK replies are counted from
    the bytes of body received.
    """
    reply_sizes = [5 + len(server.call(path, body)) for body in bodies]
    framed = [struct.pack(">BI", 0, len(body)) + body for body in bodies]
    headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
    reports, latencies = _h2load(server, f"{server.port}{path}", framed, seconds, *headers, *flags)
    ok = sum(
        _number(r"\((\d+)\) data", report) // size
        for report, size in zip(reports, reply_sizes, strict=True)
    )
    sent = sum(_number(r"(\d+) started", report) for report in reports)
    return Result(ok / seconds, sent / seconds, latencies)


def drive_http(
    server: Server, path: str, bodies: Sequence[bytes], seconds: float, connections: int
) -> Result:
    """JSON over HTTP/1.1, with that many connections for each body."""
    flags = ["--h1", "-c", connections, "-H", "content-type: application/json"]
    reports, latencies = _h2load(server, f"{server.http_port}{path}", bodies, seconds, *flags)
    ok, sent = (sum(_number(rf"(\d+) {word}", r) for r in reports) for word in ("2xx", "started"))
    return Result(ok / seconds, sent / seconds, latencies)


def _h2load(
    server: Server, target: str, bodies: Sequence[bytes], seconds: float, *flags: object
) -> tuple[list[str], list[float]]:
    spare = {LOAD_CORE} - os.sched_getaffinity(server.pid)
    cores = ",".join(map(str, spare or (SERVER_CORE, LOAD_CORE)))
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        for index, body in enumerate(bodies):
            data, log = Path(folder, f"{index}.body"), Path(folder, f"{index}.log")
            data.write_bytes(body)
            command = ["taskset", "-c", cores, "h2load", f"--duration={int(1000 * seconds)}ms"]
            command += [*flags, "--data", data, "--log-file", log, f"http://127.0.0.1:{target}"]
            runs.append(subprocess.Popen(map(str, command), stdout=subprocess.PIPE, text=True))
        reports = [run.communicate(timeout=seconds + 60)[0] for run in runs]
        rows = [row for log in Path(folder).glob("*.log") for row in log.read_text().splitlines()]
    return reports, [int(row.split()[2]) / 1000 for row in rows]


def _number(pattern: str, report: str) -> int:
    if match := re.search(pattern, report):
        return int(match[1])
    raise RuntimeError(f"h2load failed:\n{report}")
