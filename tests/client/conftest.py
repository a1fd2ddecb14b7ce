import pytest

from tests.support.commands import run


@pytest.fixture
def tictactoe(server):
    return lambda *words, **options: run(
        "tictactoe", *words, TICTACTOE_ADDRESS=server.address, **options
    )
