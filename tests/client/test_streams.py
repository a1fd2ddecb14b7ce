import asyncio
import inspect

import pytest

from tests.support.searches import GOMOKU_GAME, gomoku_after, untimed
from tests.support.servers import wait_until
from tictactoe_client import AsyncClient, BadInputError, Client, TicTacToeError, UnavailableError

OPENING = gomoku_after("h8 i9 j10")
ENDLESS = {"limits": {"max_time_ms": 30_000}}


def blocking(address, method, *arguments, on_message=lambda _client: None, **options):
    with Client(address) as client:
        messages = []
        for message in getattr(client, method)(*arguments, **options):
            messages.append(message)
            on_message(client)
        return messages


def awaiting(address, method, *arguments, on_message=lambda _client: None, **options):
    async def collect():
        async with AsyncClient(address) as client:
            messages = []
            async for message in getattr(client, method)(*arguments, **options):
                messages.append(message)
                if inspect.isawaitable(result := on_message(client)):
                    await result
            return messages

    return asyncio.run(collect())


@pytest.fixture(params=[blocking, awaiting])
def collect(request):
    return request.param


def test_the_last_message_is_the_unary_answer(server, client, collect):
    options = {"limits": {"max_nodes": 30_000}, "lines": 2, "seed": 7}
    first, *_, last = collect(server.address, "stream_analysis", OPENING, **options)
    assert first.depth < last.depth
    assert untimed(last) == untimed(client.analyze(OPENING, **options))
    game = {"moves": GOMOKU_GAME, "board_size": 15, "limits": {"max_nodes": 2000}}
    first, *_, last = collect(server.address, "stream_review", **game)
    assert first.moves_left > 0
    assert untimed(last) == untimed(client.review_game(**game))


def test_errors_are_the_clients_own(server, collect):
    for board, options in (("XX./.../...", {}), ("XO", {}), (OPENING, {"timeout": -1})):
        with pytest.raises(BadInputError):
            collect(server.address, "stream_analysis", board, **options)
    with pytest.raises(TicTacToeError, match="was closed"):
        collect(
            server.address, "stream_analysis", OPENING, **ENDLESS, on_message=lambda c: c.close()
        )


def test_a_draining_replica_still_streams_and_a_dead_one_is_an_error(launch_server, collect):
    server = launch_server("--drain-seconds", 600)
    addresses = [server.address] * 2
    server.process.terminate()
    wait_until(lambda: server.events("draining"))
    assert collect(addresses, "stream_analysis", "XO./.X./O..")[-1].moves[0].move == 8
    with pytest.raises(UnavailableError):
        collect(
            addresses,
            "stream_analysis",
            OPENING,
            **ENDLESS,
            on_message=lambda _: server.process.kill(),
        )


def test_leaving_the_loop_cancels_the_call(server, client):
    for _ in client.stream_analysis(OPENING, **ENDLESS):
        assert server.in_flight("StreamAnalysis")
        break
    wait_until(lambda: not server.in_flight("StreamAnalysis"), 10)


def test_so_does_leaving_an_async_loop(server):
    async def leave():
        async with AsyncClient(server.address) as client:
            async for _ in client.stream_analysis(OPENING, **ENDLESS):
                assert server.in_flight("StreamAnalysis")
                break
            await asyncio.to_thread(wait_until, lambda: not server.in_flight("StreamAnalysis"), 10)

    asyncio.run(leave())


def test_help_shows_a_streams_name_and_arguments():
    assert Client.stream_review.__name__ == "stream_review"
    assert "lines" in inspect.signature(AsyncClient.stream_analysis).parameters
