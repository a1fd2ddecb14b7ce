"""A game site's load on one core, all from one address: many games, bursts, and reviews."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from functools import reduce
from random import Random
from statistics import median, quantiles
from typing import Any

import click
import psutil

from bench import servers
from bench.requests import GAMES
from bench.servers import LOAD_CORE, Server
from tictactoe_client import AsyncClient, TicTacToeError
from tictactoe_game import Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits

GAME = GAMES["15x15-k5"]
SECONDS_A_MOVE, DEADLINE_SECONDS, BURST = 5, 2, 200

OPPONENTS: dict[str, dict[str, Any]] = {
    "policy": {"engine": "policy"},
    "guided, level 3": {"engine": "guided", "level": 3},
    "guided, 1,000 nodes": {"engine": "guided", "limits": {"max_nodes": 1000}},
    "guided, 10,000 nodes": {"engine": "guided", "limits": {"max_nodes": 10_000}},
    "search, 10,000 nodes": {"engine": "search", "limits": {"max_nodes": 10_000}},
    "guided, 20 ms": {"engine": "guided", "limits": {"max_time_ms": 20}},
    "guided, 100 ms": {"engine": "guided", "limits": {"max_time_ms": 100}},
}

Outcome = tuple[float, Any]  # seconds, and the answer or else None


def played_games() -> tuple[list[list[int]], list[Position]]:
    """The engine's own. Return their moves, and the positions that give a search its full work."""
    model, games, undecided = OnnxPolicy.bundled(GAME.name), [], []
    engine, limits = Engine(GAME, model.predict, model.patterns), Limits(max_nodes=20_000)
    for seed in range(8):
        moves = Random(seed).sample([r * 15 + c for r in (5, 7, 9) for c in (5, 7, 9)], 2)
        position = reduce(Position.play, moves, Position.empty(GAME))
        while len(moves) < 60 and not position.is_over:
            decision = engine.decide(position, limits)
            undecided += [position] * (decision.effort.nodes >= limits.max_nodes)
            position = position.play(decision.move)
            moves.append(decision.move)
        games.append(moves)
    return games, undecided


async def timed(call: Awaitable[Any]) -> Outcome:
    started = time.perf_counter()
    try:
        answer = await call
    except TicTacToeError:
        answer = None
    return time.perf_counter() - started, answer


def summary(outcomes: list[Outcome]) -> str:
    answered = [(seconds, answer.effort) for seconds, answer in outcomes if answer]
    waits = [1000 * seconds for seconds, _ in answered]
    cut_short = sum(effort.is_cut_short for _, effort in answered) / len(answered)
    thought = quantiles([effort.time_ms for _, effort in answered], n=10)
    return (
        f"{len(answered) / len(outcomes):.1%} | {cut_short:.0%} | "
        f"{thought[0]:.0f} to {thought[-1]:.0f} | {median(waits):,.0f} | {max(waits):,.0f}"
    )


class Site:
    def __init__(self, server: Server, client: AsyncClient) -> None:
        self._process, self._client = psutil.Process(server.pid), client
        self._games, self._positions = played_games()
        self._random = Random(0)

    def move(self, timeout: float, **options: Any) -> Awaitable[Outcome]:
        cells = self._random.choice(self._positions).cells
        return timed(self._client.choose_move(cells, timeout=timeout, **options))

    async def games(self, count: int, seconds: float, **options: Any) -> list[Outcome]:
        """Each asks on time, whether or not its last move has come."""

        async def at(moment: float) -> Outcome:
            await asyncio.sleep(moment)
            return await self.move(DEADLINE_SECONDS, **options)

        starts = [self._random.uniform(0, SECONDS_A_MOVE) for _ in range(count)]
        turns = range(int(seconds // SECONDS_A_MOVE))
        return await asyncio.gather(*(at(s + SECONDS_A_MOVE * n) for s in starts for n in turns))

    async def processor_ms(self, moves: Callable[[], Awaitable[list[Outcome]]]) -> float:
        before = sum(self._process.cpu_times()[:2])
        count = len(await moves())
        return 1000 * (sum(self._process.cpu_times()[:2]) - before) / count

    async def in_turn(self, count: int, **options: Any) -> list[Outcome]:
        return [await self.move(60, **options) for _ in range(count)]

    async def beside_reviews(self, **options: Any) -> list[Outcome]:
        longest, outcomes = sorted(self._games, key=len)[-4:], []
        reviews = asyncio.gather(
            *(self._client.review_game(moves=m, board_size=15) for m in longest)
        )
        while not reviews.done():
            await asyncio.sleep(0.1)
            outcomes.append(await self.move(60, **options))
        if any(each.effort.is_cut_short for each in await reviews):
            raise RuntimeError("a review was cut short")
        return outcomes


async def measure(server: Server, games: int, seconds: float) -> None:
    async with AsyncClient(server.address) as client:
        site = Site(server, client)
        await site.in_turn(3, **OPPONENTS["guided, 20 ms"])
        print("| load | answered | cut short | search, ms | median wait, ms | longest |")
        for name in ("policy", "guided, 1,000 nodes", "guided, 100 ms"):
            outcomes = await site.games(games, seconds, **OPPONENTS[name])
            print(f"| {games} games: {name} | {summary(outcomes)} |")
        options: dict[str, Any] = {"engine": "guided", "limits": {"max_time_ms": 200}}
        for deadline in (5, 60):
            outcomes = await asyncio.gather(*(site.move(deadline, **options) for _ in range(BURST)))
            print(f"| {BURST} at once: guided, 200 ms, within {deadline} s | {summary(outcomes)} |")
        outcomes = await site.beside_reviews(**OPPONENTS["guided, 100 ms"])
        print(f"| beside four reviews: guided, 100 ms | {summary(outcomes)} |")

        print("\n| opponent | processor ms a move | players for each core, at 60% |")
        for name, options in OPPONENTS.items():
            ms = await site.processor_ms(lambda options=options: site.in_turn(100, **options))
            print(f"| {name} | {ms:.1f} | {0.6 * 1000 * SECONDS_A_MOVE / ms:,.0f} |")


@click.command()
@click.option("--games", default=500)
@click.option("--seconds", default=20.0, help="For each kind of opponent.")
def main(games: int, seconds: float) -> None:
    with servers.ours() as server:
        os.sched_setaffinity(0, {LOAD_CORE})
        asyncio.run(measure(server, games, seconds))


if __name__ == "__main__":
    main()
