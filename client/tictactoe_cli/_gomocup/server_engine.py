"""Thinking on a server."""

from tictactoe_cli._gomocup.thinker import Allowance, Say, Thinker, Thought, progress_line
from tictactoe_client import Budget, Client
from tictactoe_game import FULL_STRENGTH, GameConfig, Position

_MOST_MS = 30_000  # what a server allows by default
_MOST_DEPTH, _MOST_NODES = 400, 10**9


class ServerEngine(Thinker):
    def __init__(self, client: Client, engine: str | None, level: int, seed: int | None) -> None:
        self._client, self._engine, self._level, self._seed = client, engine, level, seed

    def prepare(self, config: GameConfig, seconds: float) -> None:
        """Connect off the clock, and find out whether the server can search at all."""
        if seconds:
            self.think(Position.empty(config), Allowance(ms=1000, depth=1), lambda _: None)

    def think(self, position: Position, allowance: Allowance, say: Say) -> Thought:
        limits: Budget = {
            "max_time_ms": min(allowance.ms, _MOST_MS),
            "max_nodes": allowance.nodes and min(allowance.nodes, _MOST_NODES),
            "max_depth": allowance.depth and min(allowance.depth, _MOST_DEPTH),
        }
        if self._level != FULL_STRENGTH:
            answer = self._client.choose_move(
                position, engine=self._engine, limits=limits, level=self._level, seed=self._seed
            )
            return Thought(answer.move)
        analysis = self._client.analyze(
            position, engine=self._engine, limits=limits, lines=1, seed=self._seed
        )
        say(progress_line(position, analysis))
        return Thought(analysis.moves[0].move, analysis.x_expected_score)

    def hurry(self, is_hurried: bool) -> None:
        """A call runs to its limits."""
