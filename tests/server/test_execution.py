"""`--provider` and `--model-threads`."""

import onnxruntime
import psutil
import pytest

from tests.support.commands import assert_refused, output_of, run
from tests.support.models import favourite_cell_model, put
from tests.support.servers import wait_until
from tictactoe_client import Client
from tictactoe_game import InputError

CPU, AZURE = "CPUExecutionProvider", "AzureExecutionProvider"  # each build for the CPU has both
EMPTY = [0] * 9


def test_by_default_a_model_runs_on_one_thread_of_the_cpu(server, client):
    assert {(*m.providers, m.threads) for m in client.list_models().models} == {(CPU, 1)}
    assert (server.ready["providers"], server.ready["model_threads"]) == (CPU, 1)


@pytest.mark.parametrize("flags", [[], ["--check"], ["--workers=2"]])
def test_an_absent_provider_stops_start_up_and_those_that_exist_are_listed(flags):
    result = run("tictactoe-server", "--provider", "Quantum", "--provider", "cpu", *flags)
    assert_refused(result, "no provider 'Quantum'", CPU)


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("is_own", [False, True])
def test_a_provider_that_onnxruntime_drops_in_silence_stops_start_up(
    start_server, monkeypatch, tmp_path, is_own
):
    offered = ["CUDAExecutionProvider", CPU]  # as its build for GPUs says on any machine
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    models = [put(tmp_path / "mine.onnx", favourite_cell_model(2))] * is_own
    with pytest.raises(InputError, match="CUDAExecutionProvider did not start"):
        start_server(models, providers=["cuda"], search=False)


def test_the_listing_and_the_log_say_where_each_model_runs(start_server, tmp_path):
    put(tmp_path / "mine.onnx", favourite_cell_model(2))
    server = start_server(tmp_path, providers=["azure"], model_threads=2, search=False)
    (loaded,) = server.events("model loaded")
    assert (loaded["providers"], loaded["model_threads"]) == (f"{AZURE},{CPU}", 2)
    listing = output_of("tictactoe", "models", "--address", server.address)
    assert f"The models run on {AZURE}, {CPU}, with 2 threads." in listing


def test_each_worker_has_its_own_threads_for_the_first_models_and_later_ones(
    launch_server, tmp_path
):
    put(tmp_path / "mine.onnx", favourite_cell_model(2))
    flags = "--workers=2", "--model-threads=40", "--no-search", "--poll-seconds=0.05"
    server = launch_server("--models", tmp_path, "--with-bundled", *flags)
    supervisor = psutil.Process(server.process.pid)
    assert supervisor.num_threads() < 40 < min(w.num_threads() for w in supervisor.children())
    with Client(server.address) as client:
        assert client.choose_move(EMPTY).move == 2
        put(tmp_path / "mine.onnx", favourite_cell_model(5))
        wait_until(lambda: client.choose_move(EMPTY).move == 5)
        assert {model.threads for model in client.list_models().models} == {40}
    assert server.stop() == 0
    assert not server.events("worker died")
