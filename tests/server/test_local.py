import sys

import pytest

from tests.support.commands import output_of
from tests.support.models import favourite_cell_model
from tests.support.servers import fetch
from tictactoe_client import Client, UnavailableError
from tictactoe_game import InputError
from tictactoe_server import LocalServer

LEAVES_NOTHING = """
import logging, os, signal, sys, threading
from urllib.request import urlopen
from concurrent.futures import ThreadPoolExecutor
from tictactoe_client import Client
from tictactoe_server import LocalServer


def state():
    loggers = [logging.getLogger(n) for n in ("", "tictactoe", "asyncio")]
    return (
        threading.enumerate(),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        [(each.level, each.propagate, each.handlers[:]) for each in loggers],
        logging.getLevelNamesMapping(),
        sys.getswitchinterval(),
        threading.excepthook,
    )

before = state()
with ThreadPoolExecutor() as pool, LocalServer() as server:
    client = Client(server.address)
    client.batch_choose_move([[0] * 64] * 200, win_length=5)
    urlopen(server.url + "/readyz")
    long = pool.submit(client.analyze, [0] * 64, win_length=5, limits={"max_time_ms": 30_000})
    while b'in_flight{method="Analyze"} 1' not in urlopen(server.url + "/metrics").read():
        pass
client.close()
print(state() == before, len(long.result().moves))
"""


def test_two_run_at_once_each_with_its_own_models_and_both_ports_close(tmp_path):
    for cell in (1, 2):
        (tmp_path / f"{cell}.onnx").write_bytes(favourite_cell_model(cell))
    with (
        LocalServer([tmp_path / "1.onnx"], search=False) as one,
        LocalServer(str(tmp_path / "2.onnx"), search=False) as two,
        Client(one.address) as first,
        Client(two.address) as second,
    ):
        assert (first.choose_move([0] * 9).move, second.choose_move([0] * 9).move) == (1, 2)
        assert fetch(f"{two.url}/readyz")[0] == 200
    with Client(one.address) as late, pytest.raises(UnavailableError):
        late.list_models()
    with pytest.raises(OSError, match="refused"):
        fetch(f"{one.url}/readyz")


def test_it_answers_a_search_under_way_and_leaves_no_thread_handler_or_logging_behind():
    assert output_of(sys.executable, "-c", LEAVES_NOTHING, no_proxy="*") == "True 64\n"


@pytest.mark.parametrize(
    ("name", "words"), [("missing.onnx", "does not exist"), ("bad.onnx", "bad")]
)
def test_a_model_that_cannot_be_served_is_an_error(tmp_path, name, words):
    (tmp_path / "good.onnx").write_bytes(favourite_cell_model(1))
    (tmp_path / "bad.onnx").write_text("not a model")
    with pytest.raises(InputError, match=words):
        LocalServer([tmp_path / "good.onnx", tmp_path / name], search=False).start()
