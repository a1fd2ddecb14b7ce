"""How a model sees a position: as planes, in some shape."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tictactoe_export._bounds import Bounds
from tictactoe_export._io_spec import IoSpec, words_of
from tictactoe_game import MAX_LAST_MOVES, GameConfig, InputError
from tictactoe_game.checks import quote
from tictactoe_runtime.history import Positions

Array = NDArray[Any]

# The exported graph builds these itself. Written apart from it, they are what it is checked by.
# Each takes the mover's view, and a column of 1 where the mover began the game and -1 where not.
_OF_MARKS: dict[str, Callable[[Array, Array], Array]] = {
    "own": lambda views, _: views == 1,
    "other": lambda views, _: views == -1,
    "empty": lambda views, _: views == 0,
    "signed": lambda views, _: views,
    "numbered": lambda views, _: views % 3,
    "black": lambda views, colours: views == colours,
    "white": lambda views, colours: views == -colours,
}
_UNIFORM: dict[str, Callable[[Array], Array]] = {
    "ones": np.ones_like,
    "zeros": np.zeros_like,
    "first": lambda colours: colours == 1,
    "second": lambda colours: colours == -1,
    "turn": lambda colours: colours,
}
_KINDS = (*_OF_MARKS, "last", *_UNIFORM)
_OPPOSITES = {"own": "other", "other": "own", "black": "white", "white": "black"}
_TERM = re.compile(r"(?P<kinds>[a-z+]+)(@(?P<start>[0-9]{1,4})(\.\.(?P<end>[0-9]{1,4}))?)?")


class Plane(NamedTuple):
    kind: str
    age: int = 0
    """How many moves ago."""

    @property
    def history(self) -> int:
        return self.age + (self.kind == "last")

    def __str__(self) -> str:
        return f"{self.kind}@{self.age}" if self.age else self.kind

    def of(self, positions: Positions) -> Array:
        views, latest_first = positions.views, positions.last_moves[:, ::-1]
        colours = np.where(views.sum(axis=1, keepdims=True) == 0, 1, -1)
        cells = np.arange(views.shape[1])
        if self.kind in _UNIFORM:
            return np.broadcast_to(_UNIFORM[self.kind](colours), views.shape)
        if self.kind == "last":
            return np.asarray(cells == latest_first[:, self.age, None])
        is_newer = (cells == latest_first[:, : self.age, None]).any(axis=1)
        return _OF_MARKS[self.kind](np.where(is_newer, 0, views), colours)


@dataclass(frozen=True)
class Encoding:
    """`shape` is that of one position's input."""

    config: GameConfig
    planes: tuple[Plane, ...]
    shape: tuple[int, ...]
    is_channels_last: bool = False
    is_bottom_up: bool = False

    @property
    def history(self) -> int:
        return max(plane.history for plane in self.planes)

    @property
    def is_signed(self) -> bool:
        return any(plane.kind in ("signed", "turn") for plane in self.planes)

    @property
    def bounds(self) -> Bounds:
        is_numbered = any(plane.kind == "numbered" for plane in self.planes)
        return Bounds(-1 if self.is_signed else 0, 2 if is_numbered else 1)

    def __str__(self) -> str:
        return f"[batch, {', '.join(map(str, self.shape))}]"

    def with_sides_swapped(self) -> "Encoding":
        planes = (Plane(_OPPOSITES.get(kind, kind), age) for kind, age in self.planes)
        return replace(self, planes=tuple(planes))

    def encode(self, positions: Positions) -> Array:
        side = self.config.board_size
        grids = [plane.of(positions).reshape(-1, side, side) for plane in self.planes]
        grids = [grid[:, ::-1] if self.is_bottom_up else grid for grid in grids]
        stacked = np.stack(grids, axis=-1 if self.is_channels_last else 1)
        return np.ascontiguousarray(stacked.reshape(-1, *self.shape), np.float32)


def encodings_for(config: GameConfig, io_spec: IoSpec) -> list[Encoding]:
    """Every shape in which a model may take these planes, the most usual first."""
    named = tuple(plane for term in words_of(io_spec.get("planes")) for plane in _planes_in(term))
    planes = named or (Plane("signed"),)
    count, side, cells = len(planes), config.board_size, config.cell_count
    first = [(count, side, side), (count * cells,), (count, cells)] + [(side, side)] * (count == 1)
    last = [(side, side, count), (cells, count), (count * cells,)]
    if not named:
        first.insert(0, (cells,))
    layouts = [(shape, False) for shape in first if not io_spec.get("channels_last")]
    layouts += [(shape, True) for shape in last]
    is_bottom_up = io_spec.get("bottom_up") in ("input", "both")
    return [Encoding(config, planes, *layout, is_bottom_up) for layout in dict.fromkeys(layouts)]


def _planes_in(term: str) -> Iterator[Plane]:
    """`own+other@0..1` is short for `own,other,own@1,other@1`."""
    match = _TERM.fullmatch(term)
    kinds = match["kinds"].split("+") if match else []
    if not match or not set(kinds) <= set(_KINDS):
        raise InputError(
            f"A plane is one of {', '.join(_KINDS)}, or an earlier one such as own@2; "
            f"not {quote(term)}."
        )
    start = int(match["start"] or 0)
    end = int(match["end"] or start)
    step = 1 if start <= end else -1
    for plane in (Plane(kind, age) for age in range(start, end + step, step) for kind in kinds):
        if plane.age and plane.kind in _UNIFORM:
            raise InputError(f"The plane {plane.kind} has no earlier ones; leave out its @.")
        if plane.history > MAX_LAST_MOVES:
            raise InputError(
                f"The plane {plane} needs the last {plane.history} moves, "
                f"and a position carries up to {MAX_LAST_MOVES}."
            )
        yield plane
