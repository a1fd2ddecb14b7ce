"""The cells of a batch that a pattern network looks at, and the sums that it takes over them.

They are about a third of a large board. Only they have rows in the network's tensors.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from tictactoe_game import GameConfig
from tictactoe_policy._networks.patterns.axes import AXES
from tictactoe_policy._networks.patterns.grid import count_to, grid_of, is_near, take


class Cells:
    """The empty cells near a mark, or else all the empty ones, of `[batch, cell]` boards."""

    def __init__(
        self, config: GameConfig, boards: Tensor, is_first: ArrayLike | None, only_near: bool
    ) -> None:
        self._grid, self._shape = grid_of(config, boards.device), boards.shape
        self._marks = marks = boards.int().reshape(-1, config.board_size, config.board_size)
        is_wanted = (marks == 0) & is_near(marks) if only_near else marks == 0
        self._indices = is_wanted.flatten().nonzero()[:, 0]
        self._places = self._grid.places(is_wanted)
        self._boards = self._indices.int() // config.cell_count

        began = marks.sum(dim=(1, 2)) >= 0 if is_first is None else torch.tensor(is_first)
        is_second = take(~began.to(marks.device).expand(len(marks)), self._boards)
        self.patterns = self._grid.patterns(marks, self._places, is_second)  # [axis, cell]

    def __len__(self) -> int:
        return len(self._indices)

    def look_up(self, by_pattern: Tensor) -> Tensor:
        """`[axis, cell, feature]`: the rows of each cell's patterns."""
        there = _Bags.of_rows(self.patterns.reshape(-1, 1))
        rows = _sum(by_pattern, there, lambda: self._bags_by_pattern(len(by_pattern)))
        return rows.view(AXES, len(self), by_pattern.shape[1])

    def look_up_sums(self, by_pattern: Tensor) -> Tensor:
        """`look_up`, summed over the axes."""

        def back() -> _Bags:
            bags = self._bags_by_pattern(len(by_pattern))
            return bags._replace(members=bags.members % max(len(self), 1))

        return _sum(by_pattern, _Bags.of_rows(self.patterns.T), back)

    def gated_line_sums(self, features: Tensor, gates: Tensor) -> Tensor:
        """Sum the features along each of a cell's axes, times its `[axis, cell]` gate there."""
        lines = [_Bags.of_rows(each) for each in self._grid.lines(self._marks, self._places)]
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
        whole = whole.index_copy(0, self._indices, by_cell)
        return whole.view(*self._shape, *by_cell.shape[1:])

    def of_boards(self, whole: Tensor) -> Tensor:
        """The reverse of `on_boards`."""
        return whole.flatten(0, 1).index_select(0, self._indices)

    @cached_property
    def _by_board(self) -> "_Bags":
        boards = count_to(len(self._marks), self._marks.device)
        starts = torch.searchsorted(self._boards, boards, out_int32=True)
        return _Bags(count_to(len(self), starts.device), starts)

    @cached_property
    def _of_board(self) -> "_Bags":
        return _Bags.of_rows(self._boards[:, None])

    @cached_property
    def _in_order_of_pattern(self) -> Tensor:
        return self.patterns.flatten().short().argsort(stable=True).int()

    def _bags_by_pattern(self, count: int) -> "_Bags":
        sizes = self.patterns.flatten().bincount(minlength=count)
        return _Bags(self._in_order_of_pattern, (sizes.cumsum(0) - sizes).int())


class _Bags(NamedTuple):
    """Lists of rows, end to end."""

    members: Tensor
    starts: Tensor

    @classmethod
    def of_rows(cls, members: Tensor) -> "_Bags":
        return cls(members.flatten(), count_to(len(members), members.device) * members.shape[1])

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
