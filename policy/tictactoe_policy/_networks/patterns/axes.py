"""An axis is two opposite rays of a cell. All that a network can tell of one is its pattern."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tictactoe_game import GameConfig, Rule
from tictactoe_policy._boards import Array
from tictactoe_runtime.rays import LENGTH, PAIRS, STRETCHES, is_exact_for, rays_of

LONGEST_WIN = LENGTH + 1

AXES = 4
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1), (0, -1), (-1, 0), (-1, -1), (-1, 1)])
"""Each of the last four is opposite one of the first four."""


class Axes(NamedTuple):
    """Patterns are numbered in order of urgency."""

    patterns: Array  # [colour, kind, opposite kind]
    rows: Array  # [pattern, side]: its rows of a table
    urgencies: Array  # by pattern: 2 if the mover wins there, 1 if the other side would
    open_lines: Array  # [colour, side, pair, marks that they lack], less those of an empty board


def axes_of(config: GameConfig) -> Axes:
    return _axes_of(config.win_length, config.rule)


@cache
def _axes_of(win_length: int, rule: Rule) -> Axes:
    rays = rays_of(rule)
    lengths = rays.runs[:, :, None] + 1 + rays.runs[:, None, :]
    is_exact = np.array(is_exact_for(rule))[:, :, None, None]
    wins = np.where(is_exact, lengths == win_length, lengths >= win_length)
    urgencies = np.maximum(2 * wins[:, 0], wins[:, 1])
    facts = np.stack([urgencies, rays.rows[:, 0], rays.rows[:, 1]], axis=-1).reshape(-1, 3)
    distinct, patterns = np.unique(facts, axis=0, return_inverse=True)
    patterns = patterns.reshape(urgencies.shape).astype(np.int16)
    return Axes(patterns, distinct[:, 1:], distinct[:, 0], _open_lines(win_length, rule))


def _open_lines(win_length: int, rule: Rule) -> Array:
    counts = np.zeros((2, len(PAIRS), LONGEST_WIN), np.float32)
    for is_exact, (pair, (one, other)) in product((0, 1), enumerate(PAIRS)):
        cells, centre = [0, *STRETCHES[one][::-1], 0, *STRETCHES[other], 0], len(STRETCHES[one]) + 1
        for start in range(max(1, centre + 1 - win_length), centre + 1):
            end = start + win_length
            if end < len(cells) and not (is_exact and (cells[start - 1] or cells[end])):
                counts[is_exact, pair, win_length - 1 - sum(cells[start:end])] += 0.5
    empty = PAIRS.index((STRETCHES.index((0,) * LENGTH),) * 2)
    by_side: Array = (counts - counts[:, empty, None])[np.array(is_exact_for(rule), int)]
    return by_side
