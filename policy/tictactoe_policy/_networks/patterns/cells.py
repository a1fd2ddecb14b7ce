"""The cells of a batch that a pattern network looks at, and the sums that it takes over them.

They are about a third of a large board. Only they have rows in the network's tensors.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array
from tictactoe_policy._networks.patterns.axes import AXES, DIRECTIONS, axes_of
from tictactoe_runtime.patterns import NEAR
from tictactoe_runtime.rays import LENGTH, rays_of


class Cells:
    """The empty cells near a mark, or else all the empty ones, of `[batch, cell]` boards."""

    def __init__(
        self, config: GameConfig, boards: Tensor, is_first: ArrayLike | None, only_near: bool
    ) -> None:
        rays, size, self._device = rays_of(config.rule), config.board_size, boards.device
        marks = boards.cpu().numpy().astype(np.int8).reshape(-1, size, size)
        digits = np.pad(marks + 2, [(0, 0), *[(rays.reach,) * 2] * 2]).astype(np.int16)
        is_wanted = (marks == 0) & _is_near(marks) if only_near else marks == 0
        self._shape, self._indices = boards.shape, np.flatnonzero(is_wanted)
        self._boards, rows, columns = is_wanted.nonzero()

        places = np.ravel_multi_index(
            (self._boards, rows + rays.reach, columns + rays.reach), digits.shape
        )
        steps = (DIRECTIONS @ (digits.shape[2], 1))[:, None] * np.arange(1, rays.reach + 1)
        seen = digits.take(places + steps[:, :, None])
        kinds = rays.kinds.take(sum(seen[:, step] << 2 * step for step in range(rays.reach)))
        is_first = marks.sum(axis=(1, 2)) >= 0 if is_first is None else is_first
        colours = ~np.broadcast_to(is_first, len(marks))[self._boards] * (len(rays.rows) - 1)
        self._patterns = axes_of(config).patterns[colours, kinds[:AXES], kinds[AXES:]]
        self._places, self._steps = places, steps[:AXES, 0]
        self._row_at = np.full(digits.size, len(places), np.int32)
        self._row_at[places] = np.arange(len(places))

    def __len__(self) -> int:
        return len(self._indices)

    @cached_property
    def patterns(self) -> Tensor:
        """`[axis, cell]`."""
        return self._tensor(self._patterns)

    def look_up(self, by_pattern: Tensor) -> Tensor:
        """`[axis, cell, feature]`: the rows of each cell's patterns."""
        there = self._bags(self._patterns.reshape(-1, 1))
        rows = _sum(by_pattern, there, lambda: self._bags_by_pattern(len(by_pattern)))
        return rows.view(AXES, len(self), by_pattern.shape[1])

    def look_up_sums(self, by_pattern: Tensor) -> Tensor:
        """`look_up`, summed over the axes."""

        def back() -> _Bags:
            bags = self._bags_by_pattern(len(by_pattern))
            return bags._replace(members=bags.members % max(len(self), 1))

        return _sum(by_pattern, self._bags(self._patterns.T), back)

    def gated_line_sums(self, features: Tensor, gates: Tensor) -> Tensor:
        """Sum the features along each of a cell's axes, times its `[axis, cell]` gate there."""
        steps = self._steps[:, None, None] * np.arange(-LENGTH, LENGTH + 1)
        members = self._row_at.take(self._places[:, None] + steps)
        lines = [self._bags(each) for each in members]
        sums: Tensor = _GatedSums.apply(features, gates, lines)  # type: ignore[no-untyped-call]
        return sums

    def board_sums(self, features: Tensor) -> Tensor:
        return _sum(features, self._by_board, lambda: self._of_board)

    def spread(self, by_board: Tensor) -> Tensor:
        """Give each cell its board's row."""
        return _sum(by_board, self._of_board, lambda: self._by_board)

    def on_boards(self, by_cell: Tensor, otherwise: float) -> Tensor:
        """`[batch, cell]`, with any further dimensions of `by_cell`."""
        whole = by_cell.new_full((self._shape.numel(), *by_cell.shape[1:]), otherwise)
        whole = whole.index_copy(0, self._tensor(self._indices).long(), by_cell)
        return whole.view(*self._shape, *by_cell.shape[1:])

    def of_boards(self, whole: Tensor) -> Tensor:
        """The reverse of `on_boards`."""
        return whole.flatten(0, 1).index_select(0, self._tensor(self._indices))

    @cached_property
    def _by_board(self) -> "_Bags":
        starts = np.searchsorted(self._boards, np.arange(self._shape[0]))
        return _Bags(self._tensor(np.arange(len(self))), self._tensor(starts))

    @cached_property
    def _of_board(self) -> "_Bags":
        return self._bags(self._boards[:, None])

    @cached_property
    def _in_order_of_pattern(self) -> Tensor:
        return self._tensor(self._patterns.ravel().argsort(kind="stable"))  # by radix

    def _bags_by_pattern(self, count: int) -> "_Bags":
        sizes = np.bincount(self._patterns.ravel(), minlength=count)
        return _Bags(self._in_order_of_pattern, self._tensor(sizes.cumsum() - sizes))

    def _bags(self, members: Array) -> "_Bags":
        """One for each row."""
        starts = np.arange(0, members.size, members.shape[1])
        return _Bags(self._tensor(members.ravel()), self._tensor(starts))

    def _tensor(self, indices: Array) -> Tensor:
        return torch.from_numpy(indices.astype(np.int32, copy=False)).to(self._device)


def _is_near(marks: Array) -> Array:
    size, near = marks.shape[1], np.pad(marks != 0, [(0, 0), (NEAR, NEAR), (NEAR, NEAR)])
    for _ in range(2):  # along the columns, and then along the rows
        near = np.any([near[:, at : at + size] for at in range(2 * NEAR + 1)], axis=0).mT
    return near


class _Bags(NamedTuple):
    """Lists of rows, end to end."""

    members: Tensor
    starts: Tensor

    def sums(self, rows: Tensor) -> Tensor:
        return embedding_bag(self.members, rows.detach().contiguous(), self.starts, mode="sum")


def _sum(rows: Tensor, bags: _Bags, transposed: Callable[[], _Bags]) -> Tensor:
    """Sum each bag of rows. `transposed` lists, for each row, the bags that it is in."""
    sums: Tensor = _BagSums.apply(rows, bags, transposed)  # type: ignore[no-untyped-call]
    return sums


class _BagSums(torch.autograd.Function):
    """Its gradient is such a sum too, which is far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, bags: _Bags, transposed: Callable[[], _Bags]) -> Tensor:
        context.transposed = transposed
        return bags.sums(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed().sums(gradients[0]), None, None


class _GatedSums(torch.autograd.Function):
    """One axis at a time, to stay in the cache. Cells share a line both ways, so the bags are
    their own transpose. A last row of zeros stands for every cell that is not looked at."""

    @staticmethod
    def forward(context: Any, features: Tensor, gates: Tensor, lines: list[_Bags]) -> Tensor:
        padded, total = pad(features, (0, 0, 0, 1)), torch.zeros_like(features)
        context.lines, context.sums = lines, [line.sums(padded) for line in lines]
        context.save_for_backward(gates)
        for axis, sums in enumerate(context.sums):
            total.addcmul_(gates[axis], sums)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,), (gates,) = gradients, context.saved_tensors
        by_features, by_gates = torch.zeros_like(gradient), torch.empty_like(gates)
        padded = pad(by_features, (0, 0, 0, 1))
        for axis, line in enumerate(context.lines):
            torch.mul(gradient, context.sums[axis], out=by_gates[axis])
            torch.mul(gradient, gates[axis], out=padded[:-1])
            by_features += line.sums(padded)
        return by_features, by_gates, None
