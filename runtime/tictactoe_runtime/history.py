"""The latest moves, over arrays: `[position, move]`, oldest first, with -1 for none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tictactoe_game import MAX_LAST_MOVES, GameConfig, InputError
from tictactoe_runtime.rules import play

__all__ = [
    "NO_MOVE",
    "Positions",
    "as_last_moves",
    "fit_their_boards",
    "latest",
    "rows_of",
    "suffice",
]

Array = NDArray[Any]

NO_MOVE = -1

_MAKERS = np.resize([-1, 1], MAX_LAST_MOVES)[::-1]  # the latest move is the other side's


@dataclass(frozen=True)
class Positions:
    """Boards in the mover's view, with their last moves. It is indexed as its arrays are."""

    views: Array
    last_moves: Array

    @classmethod
    def empty(cls, config: GameConfig, count: int, history: int = MAX_LAST_MOVES) -> Self:
        """At the start of a game. `history` is how many moves they will keep."""
        views = np.zeros((count, config.cell_count), np.int8)
        return cls(views, np.full((count, history), NO_MOVE, np.int16))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))

    @property
    def arrays(self) -> tuple[Array, Array]:
        """As a policy's `predict` takes them."""
        return self.views, self.last_moves

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.views[rows], self.last_moves[rows])

    def play(self, moves: Array) -> Self:
        """Make one move in each, and turn it to face the next player."""
        last_moves = np.column_stack([self.last_moves, moves.astype(np.int16)])[:, 1:]
        return type(self)(play(self.views, moves), last_moves)


def as_last_moves(given: ArrayLike | None, count: int) -> Array:
    """Check the form of a caller's moves for `count` boards. Its -1s may be at either end."""
    moves = np.empty((count, 0)) if given is None else np.asarray(given)
    if not moves.size:
        return np.empty((count, 0), np.int64)
    if moves.dtype.kind not in "iu":
        raise InputError(f"last_moves must be integers, not {moves.dtype}.")
    if moves.ndim != 2 or len(moves) != count or moves.shape[1] > MAX_LAST_MOVES:
        raise InputError(
            f"last_moves must have a row for each board, as [{count}, up to {MAX_LAST_MOVES}], "
            f"with -1 where a board has fewer; not {list(moves.shape)}."
        )
    known_last = (moves != NO_MOVE).argsort(axis=1, kind="stable")
    ordered: Array = moves[np.arange(count)[:, None], known_last].astype(np.int64)
    return ordered


def rows_of(lists: Iterable[Sequence[int]], history: int) -> Array:
    """Exactly that many of each list of moves, such as a position's."""
    rows = [([NO_MOVE] * history + list(moves))[len(moves) :] for moves in lists]
    return np.array(rows, np.int64)


def latest(last_moves: Array, history: int) -> Array:
    """Exactly that many of each row."""
    missing = max(0, history - last_moves.shape[1])
    padded = np.hstack([np.full((len(last_moves), missing), NO_MOVE), last_moves])
    return np.ascontiguousarray(padded[:, padded.shape[1] - history :], np.int64)


def suffice(views: Array, last_moves: Array, history: int) -> Array:
    """Whether each board has the moves that a model looks at, or all that were ever made."""
    known = (last_moves != NO_MOVE).sum(axis=1)
    enough: Array = known >= np.minimum(history, np.count_nonzero(views, axis=1))
    return enough


def fit_their_boards(views: Array, last_moves: Array) -> Array:
    """Whether each board's moves are different marks of it, made by each side in its turn."""
    cells = last_moves.clip(0, views.shape[1] - 1)
    makers = _MAKERS[MAX_LAST_MOVES - last_moves.shape[1] :]
    is_made = (cells == last_moves) & (views[np.arange(len(views))[:, None], cells] == makers)
    ordered = np.sort(last_moves, axis=1)
    is_repeated = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_MOVE)
    fit: Array = (is_made | (last_moves == NO_MOVE)).all(axis=1) & ~is_repeated.any(axis=1)
    return fit
