"""Boards laid end to end, each with a margin that no ray leaves. A cell's place is its index there.

All of this is in torch, so that it runs where the network does: a GPU would wait for numpy.
"""

from functools import cache, partial, reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from tictactoe_game import GameConfig
from tictactoe_policy._networks.patterns.axes import AXES, DIRECTIONS, axes_of
from tictactoe_runtime.patterns import NEAR
from tictactoe_runtime.rays import LENGTH, rays_of


class Grid:
    """Its methods take `[batch, row, column]` boards."""

    def __init__(self, config: GameConfig, device: torch.device) -> None:
        rays, tensor = rays_of(config.rule), partial(torch.tensor, dtype=torch.int32, device=device)
        steps = DIRECTIONS @ (config.board_size + 2 * rays.reach, 1)
        distances = np.arange(1, rays.reach + 1)[:, None, None]
        self._margins = [rays.reach] * 4
        self._rays = tensor(distances * steps[:, None])
        self._digit_values = tensor(4 ** (distances - 1))
        self._lines = tensor(steps[:AXES, None, None] * np.arange(-LENGTH, LENGTH + 1))
        self._kinds, self._patterns = tensor(rays.kinds), tensor(axes_of(config).patterns)

    def places(self, is_wanted: Tensor) -> Tensor:
        return pad(is_wanted, self._margins).flatten().nonzero()[:, 0].int()

    def patterns(self, marks: Tensor, places: Tensor, is_second: Tensor) -> Tensor:
        """`[axis, place]`. `is_second` says for each place that the mover did not begin."""
        digits = take(pad(marks + 2, self._margins), places + self._rays)
        kinds = take(self._kinds, (digits * self._digit_values).sum(dim=0, dtype=torch.int32))
        colour_count, kind_count, _ = self._patterns.shape
        colours = is_second.int() * (colour_count - 1)
        indices = (colours * kind_count + kinds[:AXES]) * kind_count + kinds[AXES:]
        return take(self._patterns, indices)

    def lines(self, marks: Tensor, places: Tensor) -> Tensor:
        """`[axis, place, cell of its line]`: which of the places that is, or else their count."""
        numbers = torch.full_like(pad(marks, self._margins).flatten(), len(places))
        numbers.index_copy_(0, places.long(), count_to(len(places), places.device))
        return take(numbers, places[:, None] + self._lines)


grid_of = cache(Grid)


def is_near(marks: Tensor) -> Tensor:
    near = pad(marks != 0, [NEAR] * 4)
    for _ in range(2):  # along the columns, and then along the rows
        shifted = (near.narrow(1, at, marks.shape[1]) for at in range(2 * NEAR + 1))
        near = reduce(torch.logical_or, shifted).mT
    return near


def take(source: Tensor, indices: Tensor) -> Tensor:
    """`torch.take` wants indices of twice the size."""
    return source.flatten().index_select(0, indices.flatten()).view(indices.shape)


def count_to(end: int, device: torch.device) -> Tensor:
    return torch.arange(end, dtype=torch.int32, device=device)
