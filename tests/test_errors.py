import pickle
from importlib import import_module

import pytest

from tictactoe_client import TicTacToeError
from tictactoe_game.atn import AtnError
from tictactoe_records import Format, RecordError

PACKAGES = [
    "game",
    "game.atn",
    "records",
    "search",
    "runtime",
    "policy",
    "export",
    "server",
    "client",
]
MODULES = [import_module(f"tictactoe_{name}") for name in PACKAGES]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
ERRORS = [each for each in PUBLIC if isinstance(each, type) and issubclass(each, Exception)]
OWN_ARGUMENTS = {AtnError: (2, 1, "why."), RecordError: ((2, 1), "why.", 3, Format.SGF)}


@pytest.mark.parametrize("kind", ERRORS)
def test_every_public_error_survives_a_trip_to_another_process(kind):
    arguments = ("Why.", "REASON", "id") if issubclass(kind, TicTacToeError) else ("Why.",)
    error = kind(*OWN_ARGUMENTS.get(kind, arguments))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (kind, str(error), vars(error))
