"""What the protocol needs of an engine, wherever that runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tictactoe_game import GameConfig, Position


@dataclass(frozen=True)
class Allowance:
    """For one move. `None` is no limit."""

    ms: int
    nodes: int | None = None
    depth: int | None = None
    memory_bytes: int | None = None
    table_bytes: int | None = None
    threads: int = 1
    time_left_ms: int | None = None
    increment_ms: int | None = None


Say = Callable[[str], None]


class Thinker(ABC):
    @abstractmethod
    def prepare(self, config: GameConfig, seconds: float) -> None:
        """Start to get ready for this game, and wait for that no longer than `seconds`."""

    @abstractmethod
    def think(self, position: Position, allowance: Allowance, say: Say, lines: int = 1) -> int:
        """Return a move, and say how the best `lines` go."""

    @abstractmethod
    def swap2(self, position: Position, allowance: Allowance, say: Say) -> Sequence[int]:
        """Return the stones that its step of the opening sets. With none, it takes black."""

    @abstractmethod
    def hurry(self, is_hurried: bool) -> None:
        """While it is hurried, which another thread may say, it thinks as little as it can."""


def progress_line(position: Position, analysis: Any) -> str:
    """`analysis` is the engine's or the contract's. The estimate is the mover's expected score."""
    share = 0.5 + position.player * (analysis.x_expected_score - 0.5)
    estimate = {1: "win", 0: "loss"}.get(share, f"{min(max(share, 0.01), 0.99):.0%}")
    line: Sequence[int] = analysis.principal_variation
    return (
        f"depth {analysis.depth} estimate {estimate} nodes {analysis.nodes} "
        f"time {analysis.effort.time_ms}ms line {coordinates(position.config, *line)}"
    )


def ranked_lines(position: Position, moves: Iterable[Any]) -> list[str]:
    """Of the searched `moves`, the engine's or the contract's."""
    return [
        f"({rank}) score {move.score:+.2f} "
        f"line {coordinates(position.config, *move.principal_variation)}"
        for rank, move in enumerate(moves, 1)
    ]


def coordinates(config: GameConfig, *cells: int) -> str:
    return " ".join(f"{cell % config.board_size},{cell // config.board_size}" for cell in cells)
