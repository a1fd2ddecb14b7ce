"""Thinking on a server."""

import threading
from collections.abc import Iterator, Sequence
from itertools import takewhile
from queue import SimpleQueue
from typing import cast

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Budget, Client
from tictactoe_game import FULL_STRENGTH, GameConfig, Position
from tictactoe_gomocup._thinker import Allowance, Say, Thinker, progress_line, ranked_lines

_MOST_MS = 30_000  # what a server allows by default
_MOST_DEPTH, _MOST_NODES = 400, 10**9
_HURRIED, _ENDED = object(), object()


class ServerEngine(Thinker):
    def __init__(self, client: Client, engine: str | None, level: int, seed: int | None) -> None:
        self._client, self._engine, self._level, self._seed = client, engine, level, seed
        self._news: SimpleQueue[object] = SimpleQueue()
        self._is_hurried = False

    def prepare(self, config: GameConfig, seconds: float) -> None:
        """Connect off the clock, and find out whether the server can search at all."""
        if seconds:
            self.think(Position.empty(config), Allowance(ms=1000, depth=1), lambda _: None)

    def think(self, position: Position, allowance: Allowance, say: Say, lines: int = 1) -> int:
        limits, engine, seed = _limits_of(allowance), self._engine, self._seed
        is_forced = position.winning_moves(-position.player)  # an analysis would use all its time
        if lines == 1 and (is_forced or self._level != FULL_STRENGTH):
            return self._client.choose_move(
                position, engine=engine, limits=limits, level=self._level, seed=seed
            ).move
        analysis = self._last_of(
            self._client.stream_analysis(
                position, engine=engine, limits=limits, lines=lines, omit_unsearched=True, seed=seed
            )
        )
        best = [move for move in analysis.moves if not move.HasField("same_as")][:lines]
        for line in ranked_lines(position, best) if lines > 1 else ():
            say(line)
        say(progress_line(position, analysis))
        return best[0].move

    def swap2(self, position: Position, allowance: Allowance, say: Say) -> Sequence[int]:
        limits = _limits_of(allowance)
        return self._client.choose_swap2(position, limits=limits, seed=self._seed).moves

    def hurry(self, is_hurried: bool) -> None:
        self._is_hurried = is_hurried
        self._news.put(_HURRIED)

    def _last_of(self, analyses: Iterator[pb.AnalyzeResponse]) -> pb.AnalyzeResponse:
        """Or when hurried, the latest. The thread that waits for the next then cancels the call."""
        news = self._news = SimpleQueue()

        def follow() -> None:
            try:
                for analysis in takewhile(lambda _: self._news is news, analyses):
                    news.put(analysis)
                news.put(_ENDED)
            except Exception as error:
                news.put(error)

        threading.Thread(target=follow, daemon=True).start()
        latest = None
        while (item := news.get()) is not _ENDED:
            if isinstance(item, Exception):
                raise item
            latest = latest if item is _HURRIED else item
            if latest and self._is_hurried:
                break
        self._news = SimpleQueue()
        return cast("pb.AnalyzeResponse", latest)


def _limits_of(allowance: Allowance) -> Budget:
    return {
        "max_time_ms": min(allowance.ms, _MOST_MS),
        "max_nodes": allowance.nodes and min(allowance.nodes, _MOST_NODES),
        "max_depth": allowance.depth and min(allowance.depth, _MOST_DEPTH),
        "time_left_ms": allowance.time_left_ms,
        "increment_ms": allowance.increment_ms,
    }
