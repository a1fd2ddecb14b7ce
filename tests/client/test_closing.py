import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.raw import ENDLESS
from tests.support.servers import wait_until
from tictactoe_client import AsyncClient, Client, TicTacToeError

EMPTY = [0] * 9


def search(client):
    return client.analyze(ENDLESS.position, limits=ENDLESS.limits)


def test_closing_ends_the_calls_under_way_and_later_ones_with_a_reason(server):
    client = Client(server.address)
    with ThreadPoolExecutor(2) as pool:
        under_way = pool.submit(search, client)
        wait_until(lambda: server.in_flight("Analyze"))
        client.close()
        errors = [under_way.exception(), pool.submit(client.choose_move, EMPTY).exception()]
    assert [(type(error), error.reason) for error in errors] == [
        (TicTacToeError, "CLIENT_CLOSED")
    ] * 2
    client.close()
    wait_until(lambda: not server.in_flight("Analyze"))


def test_so_does_closing_an_async_client_though_a_cancelled_task_stays_cancelled(server):
    async def close_during_calls():
        client = AsyncClient(server.address)
        ended, cancelled = (asyncio.create_task(search(client)) for _ in range(2))
        await asyncio.to_thread(wait_until, lambda: server.in_flight("Analyze") == 2)
        cancelled.cancel()
        await client.close()
        for call in (ended, client.choose_move(EMPTY)):
            with pytest.raises(TicTacToeError, match="was closed"):
                await call
        with pytest.raises(asyncio.CancelledError):
            await cancelled

    asyncio.run(close_during_calls())
    wait_until(lambda: not server.in_flight("Analyze"))


def test_an_async_client_made_outside_a_loop_works_in_one_loop_after_another(server):
    client = AsyncClient(server.address)
    assert [asyncio.run(client.choose_move(EMPTY)).model for _ in range(2)] == ["3x3-k3"] * 2
    asyncio.run(client.close())
