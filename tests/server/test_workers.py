"""Several workers are one server."""

import os
import signal
import socket
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import trustme

from tests.support import raw
from tests.support.commands import assert_refused, run
from tests.support.models import favourite_cell_model, put
from tests.support.servers import ServerProcess, fetch, free_port, load, sped_up, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client
from tictactoe_server._ports.listening import listen, reserve
from tictactoe_server._workers import machine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares a port")

MOVE = {"position": {"cells": [0] * 9}}
QUICK = "--workers", 2, "--no-search", "--poll-seconds", 0.02
TRIES = 40  # each on a new connection, so that one misses a worker once in 10¹² times


@pytest.fixture(scope="module")
def pair():
    with ServerProcess("--workers", 2, "--access-log", "--probe-port", 0) as process:
        yield process


def workers_of(server):
    return psutil.Process(server.process.pid).children()


def worker_behind(request_id):
    return request_id.partition("-")[0]


def answers_of_all(server, **options):
    """The moves, or the reasons for refusing."""
    calls = (
        raw.call(server.address, pb.ChooseMoveRequest(**MOVE), **options) for _ in range(TRIES)
    )
    return {call.move if hasattr(call, "move") else raw.reason_of(call) for call in calls}


def replace_worker(server, number=signal.SIGKILL):
    victim, started = min(workers_of(server), key=lambda p: p.pid), server.events("worker started")
    victim.send_signal(number)
    wait_until(lambda: len(server.events("worker started")) > len(started))
    return victim.pid


def test_both_ports_reach_both_workers_and_any_scrape_and_the_log_have_every_call(pair):
    before = pair.metric("tictactoe_calls_total", method="ChooseMove")
    for _ in range(TRIES):
        assert pair.post("ChooseMove", MOVE)[0] == 200
    assert len(answers_of_all(pair)) == 1
    counts = {pair.metric("tictactoe_calls_total", method="ChooseMove") for _ in range(10)}
    assert counts == {before + 2 * TRIES}
    wait_until(lambda: len(pair.events("call")) >= 2 * TRIES)
    lines = pair.events("call")[-2 * TRIES :]
    assert len({line["request_id"] for line in lines}) == 2 * TRIES
    served = {
        (worker_behind(line["request_id"]), line["peer"].startswith("ipv4:")) for line in lines
    }
    assert len(served) == 4
    assert [len(pair.events(name)) for name in ("listening", "ready")] == [1, 1]
    assert pair.metric("tictactoe_workers") == len(workers_of(pair)) == 2
    assert fetch(f"http://{pair.ready['probe']}/readyz")[0] == 200


def test_the_process_metrics_are_of_the_whole_server(pair):
    family = [psutil.Process(pair.process.pid), *workers_of(pair)]
    resident = sum(process.memory_info().rss for process in family)
    assert pair.metric("process_resident_memory_bytes") == pytest.approx(resident, rel=0.1)


def test_one_clients_searches_spread_over_the_workers(pair):
    def seconds():
        return [sum(worker.cpu_times()[:2]) for worker in workers_of(pair)]

    before, options = seconds(), {"engine": "search", "limits": {"max_time_ms": 30}}
    with Client(pair.address) as client:
        with load(lambda: client.choose_move([0] * 64, win_length=5, **options).player, 16) as made:
            wait_until(lambda: made.total() > 100)
        assert list(made) == [pb.PLAYER_X]
    assert all(now - then > 0.05 for now, then in zip(seconds(), before, strict=True))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("flag", ["--port", "--http-port"])
def test_a_second_server_on_either_port_is_refused(pair, flag, workers):
    ports = {"--port": 0, "--http-port": 0, flag: pair.port if flag == "--port" else pair.http_port}
    flags = [f"{name}={port}" for name, port in ports.items()]
    result = run("tictactoe-server", "--no-search", f"--workers={workers}", *flags)
    assert_refused(result, "in use", flag, status=1)


def test_a_port_is_held_while_no_worker_listens_and_is_free_again_after_a_stop(launch_server):
    port = free_port()
    with reserve("127.0.0.1", port, "--port"):
        for take in (listen, reserve):
            with pytest.raises(OSError, match="in use"):
                take("127.0.0.1", port, "--port")
    for _ in range(2):
        server = launch_server(*QUICK, "--http-port", port)
        with socket.create_connection(("127.0.0.1", port)):
            assert server.post("ChooseMove", MOVE)[0] == 200
            assert server.stop() == 0


def test_files_reload_in_every_worker_and_a_replacement_has_the_last_good_ones(
    launch_server, tmp_path
):
    for name, cell in {"a": 1, "b": 2}.items():
        put(tmp_path / f"{name}.onnx", favourite_cell_model(cell))
    routing = put(tmp_path / "routing", b'[defaults]\n"3x3-k3" = "a"')
    tokens = put(tmp_path / "tokens", b"first-token-0123456789\n")
    server = launch_server(
        *QUICK, "--models", tmp_path, "--routing", routing, "--token-file", tokens
    )
    signed = {"metadata": [("authorization", "Bearer second-token-0123456789")]}
    assert answers_of_all(server, **signed) == {"TOKEN_INVALID"}
    put(tokens, b"second-token-0123456789\n")
    wait_until(lambda: answers_of_all(server, **signed) == {1})
    put(routing, b'[defaults]\n"3x3-k3" = "b"')
    wait_until(lambda: answers_of_all(server, **signed) == {2})
    put(tmp_path / "b.onnx", favourite_cell_model(3))
    wait_until(lambda: answers_of_all(server, **signed) == {3})

    put(tmp_path / "b.onnx", b"broken")
    put(routing, b"[broken")
    wait_until(lambda: server.metric("tictactoe_model_files_refused"))
    for _ in range(2):
        replace_worker(server)
    wait_until(lambda: answers_of_all(server, **signed) == {3})
    logged = ["tokens reloaded", "model loaded", "model refused"]
    assert [len(server.events(name)) for name in logged] == [1, 3, 1]
    assert {server.metric("tictactoe_model_loads_total") for _ in range(10)} == {3}


def test_a_worker_that_missed_a_version_gets_it_though_its_file_is_broken_by_then(
    launch_server, tmp_path
):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    server = launch_server(*QUICK, "--models", tmp_path)
    frozen = workers_of(server)[0]
    frozen.suspend()
    put(tmp_path / "a.onnx", favourite_cell_model(2))
    wait_until(lambda: len(server.events("model loaded")) == 2)
    (tmp_path / "a.onnx").write_bytes(b"broken")
    wait_until(lambda: server.events("model refused"))
    frozen.resume()
    wait_until(lambda: answers_of_all(server) == {2})
    assert server.events("worker died") == []
    replace_worker(server)
    assert answers_of_all(server) == {2}

    def copies_held():
        folders = [Path(f"/proc/{each.pid}/fd") for each in (server.process, *workers_of(server))]
        with suppress(FileNotFoundError):
            return {
                f.stat().st_ino
                for each in folders
                for f in each.iterdir()
                if "memfd:a.onnx" in str(f.readlink())
            }

    wait_until(lambda: len(copies_held() or ()) == 1)


def test_a_dead_workers_calls_alone_fail_and_its_counts_stand(launch_server):
    server = launch_server("--workers", 2, "--max-search-ms", 60_000)
    answers_of_all(server)
    connections = [raw.channel(server.address) for _ in range(TRIES)]
    calls = [raw.start_calls(each, raw.UNSHORTENABLE, 1)[0] for each in connections]
    wait_until(lambda: server.in_flight("Analyze") == TRIES)
    pid = replace_worker(server)
    wait_until(lambda: sum(not call.done() for call in calls) == server.in_flight("Analyze"))
    assert 0 < server.in_flight("Analyze") < TRIES
    assert {call.code().name for call in calls if call.done()} == {"UNAVAILABLE"}
    for connection in connections:
        connection.close()
    (death,) = server.events("worker died")
    assert (death["pid"], "signal 9" in death["cause"]) == (pid, True)
    assert server.metric("tictactoe_calls_total", method="ChooseMove") == TRIES
    assert server.metric("tictactoe_worker_deaths_total") == 1
    assert len(server.events("compiling the search engine")) == 1
    with Client(server.address) as client:
        assert client.choose_move("XO./.X./O..", engine="search").move == 8


def test_a_worker_that_keeps_dying_ends_the_server_with_the_cause(launch_server):
    server = launch_server(*QUICK)
    steady = min(workers_of(server), key=lambda worker: worker.pid)

    def kill_the_other():
        for worker in set(workers_of(server)) - {steady}:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        return server.events("server failed")

    (failure,) = wait_until(kill_the_other)
    assert "died 5 times" in failure["cause"]
    assert "signal 9" in failure["cause"]
    assert (server.process.wait(60), steady.is_running()) == (1, False)


def test_a_worker_that_is_asked_to_end_is_replaced(launch_server):
    server = launch_server(*QUICK)
    assert replace_worker(server, signal.SIGTERM) not in [each.pid for each in workers_of(server)]
    assert fetch(f"{server.url}/readyz")[0] == 200


@pytest.mark.thorough
def test_a_worker_that_has_frozen_is_replaced(launch_server):
    server = launch_server(*QUICK, launcher=sped_up("_workers.supervisor._STALL_TICKS"))
    replace_worker(server, signal.SIGSTOP)
    assert [death["cause"] for death in server.events("worker died")] == ["stalled"]


def test_no_worker_outlives_a_killed_parent_not_even_a_frozen_one(launch_server):
    server = launch_server(*QUICK)
    workers = workers_of(server)
    workers[0].suspend()
    server.process.kill()

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, workers)), 10)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_signal_to_every_process_is_one_drain(launch_server, number):
    server = launch_server("--workers", 2, "--drain-seconds", 600)
    for process in (*workers_of(server), server.process):
        process.send_signal(number)
    wait_until(lambda: server.events("draining"))
    assert Counter(fetch(f"{server.url}/readyz")[0] for _ in range(TRIES)) == {503: TRIES}
    request = pb.AnalyzeRequest(position=raw.ENDLESS.position, limits={"max_time_ms": 1200})
    assert len(raw.call(server.address, request).moves) == 64
    connections = [raw.channel(server.address) for _ in range(4)]
    calls = [raw.start_calls(each, request, 1)[0] for each in connections]
    wait_until(lambda: server.in_flight("Analyze") == len(calls))
    assert server.stop() == 0
    assert [len(call.result().moves) for call in calls] == [64] * 4
    assert [len(server.events(name)) for name in ("worker died", "stopped")] == [0, 1]


def test_every_worker_has_the_certificate(launch_server, tmp_path):
    authority, identity = trustme.CA(), tmp_path / "identity"
    authority.cert_pem.write_to_path(tmp_path / "ca")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(identity)
    server = launch_server(*QUICK, "--tls-cert", identity, "--tls-key", identity)
    identity.unlink()
    replace_worker(server)
    for _ in range(10):
        with Client(server.address, tls_ca=tmp_path / "ca") as client:
            assert client.choose_move("XO./.X./O..").move == 8


def test_the_smallest_share_of_the_budget_still_takes_the_largest_batch(launch_server):
    server = launch_server(*QUICK, "--memory-budget-mb", 128)
    request = pb.BatchMoveScoresRequest(model="15x15-k5", boards=bytes(225 * 2330))
    assert len(raw.call(server.address, request).scores) == 4 * 225 * 2330


@pytest.mark.thorough
def test_the_engine_is_compiled_once_even_with_an_empty_cache(launch_server, tmp_path):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    server = launch_server("--workers", 3, PYTHONUNBUFFERED="1", **variables)
    replace_worker(server)
    request = pb.AnalyzeRequest(position=raw.ENDLESS.position, limits={"max_nodes": 100})
    assert all(raw.call(server.address, request).moves for _ in range(TRIES))
    saved = [line for line in server.output.read_text().splitlines() if "saving" in line]
    assert len(saved) == len(set(saved)) > 0


def test_auto_follows_the_cores_that_it_may_use(launch_server):
    core = str(min(os.sched_getaffinity(0)))
    server = launch_server(
        "--no-search", launcher=["taskset", "-c", core], TICTACTOE_WORKERS="auto"
    )
    assert (server.ready["workers"], workers_of(server)) == (1, [])


@pytest.mark.parametrize(("limit", "most"), [("max", 64), (str(1 << 30), 4), ("1000", 1)])
def test_auto_fits_a_containers_memory(monkeypatch, tmp_path, limit, most):
    Path(tmp_path, "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(machine, "_MEMORY_LIMITS", [tmp_path / "memory.max"])
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    assert machine.workers_that_fit() == most


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--workers=0"], "0 is not in the range"),
        (["--workers=many"], "neither a number of workers nor auto"),
        (["--workers=8", "--memory-budget-mb=256"], "--memory-budget-mb of at least 512"),
    ],
)
def test_a_number_of_workers_that_cannot_be_is_refused(flags, words):
    result = run("tictactoe-server", "--check", *flags)
    assert (result.returncode, words in result.stderr) == (2, True)
