"""How a model sees a board: as it is, or as planes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote

Array = NDArray[Any]

# The exported graph builds these itself. Written apart from it, they are what it is checked by.
_PLANES: dict[str, Callable[[Array], Array]] = {
    "own": lambda views: views == 1,
    "other": lambda views: views == -1,
    "empty": lambda views: views == 0,
    "signed": lambda views: views,
    "ones": np.ones_like,
    "zeros": np.zeros_like,
    "first": lambda views: np.broadcast_to(views.sum(axis=1, keepdims=True) == 0, views.shape),
}


@dataclass(frozen=True)
class Encoding:
    """With no `planes`, the model takes flat boards."""

    config: GameConfig
    planes: tuple[str, ...]

    @classmethod
    def of(cls, config: GameConfig, planes: Sequence[str] | None) -> Self:
        names = planes.split(",") if isinstance(planes, str) else planes or ()
        encoding = cls(config, tuple(str(name).strip().lower() for name in names))
        for name in encoding.planes:
            if name not in _PLANES:
                raise InputError(f"A plane is one of {', '.join(_PLANES)}, not {quote(name)}.")
        return encoding

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one board."""
        side = self.config.board_size
        return (len(self.planes), side, side) if self.planes else (side * side,)

    @property
    def is_signed(self) -> bool:
        return not self.planes or "signed" in self.planes

    def __str__(self) -> str:
        return f"[batch, {', '.join(map(str, self.shape))}]"

    def encode(self, views: Array) -> Array:
        layers = [_PLANES[name](views) for name in self.planes or ["signed"]]
        return np.stack(layers, axis=1).reshape(len(views), *self.shape).astype(np.float32)
