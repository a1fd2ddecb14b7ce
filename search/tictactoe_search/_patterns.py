"""A model's pattern network, updated only where the board has changed (an NNUE).

A cell's features depend on its rays: the four cells beyond it in each of eight directions. So a
mark changes those of at most 33 cells. docs/formats.md says what the network computes.

Each side has its own copy of the features, which catches up with the board when it is next read.
Its sums do not drift, as the weights are whole 1024ths, which float32 adds exactly.
"""

from collections.abc import Mapping

import numpy as np

from tictactoe_game import BOARD_SIZES
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._lanes import WIDTH, Lanes, dot, read, relu, write

Patterns = Mapping[str, Array]
"""A pattern network's weights, by name, such as a policy's `patterns`."""

_CELLS = BOARD_SIZES[-1] ** 2
_REACH, _NEAR, _RAYS = 4, 3, 31
_POOLING = np.float32(1 / 16)

# A direction's opposite differs from it in the last bit.
_DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))

# A ray has two bits a cell, from the nearest: those of `work.taken`, or both beyond the edge.
_EDGE = 3

SHAPES = {
    **dict.fromkeys(("own", "other"), (_RAYS, _RAYS, WIDTH)),
    **dict.fromkeys(("hidden", "policy"), (WIDTH, WIDTH)),
    **dict.fromkeys(("hidden_bias", "policy_bias", "value"), (WIDTH,)),
}

PATTERNS = np.dtype(
    [
        *((name, np.float32, shape) for name, shape in SHAPES.items()),
        # For each side: the board as it last saw it
        ("sums", np.float32, (2, _CELLS, WIDTH)),  # a cell's features, before the ReLU
        ("pooled", np.float32, (2, WIDTH)),  # the features of all the empty cells
        ("activations", np.float32, WIDTH),
        ("rays", np.uint8, (2, _CELLS, len(_DIRECTIONS))),
        ("taken", np.uint8, (2, _CELLS)),
        ("neighbours", np.int8, (2, _CELLS)),  # the marks within `_NEAR` cells on its rays
        ("near_cells", np.uint16, _CELLS),
        # The game
        ("room", np.uint8, (_CELLS, len(_DIRECTIONS))),  # the cells of a ray that are on the board
        ("steps", np.int64, len(_DIRECTIONS)),
    ],
    align=True,
)


def _kind_of(ray: int, side: int) -> int:
    """All that matters to a side: its marks, as far as the first cell that it cannot have."""
    bits = 1
    for distance in range(_REACH):
        mark = ray >> 2 * distance & _EDGE
        if mark not in (0, 1 + side):
            break
        bits = 2 * bits + bool(mark)
    return bits - 1


_KINDS = np.array([[_kind_of(ray, side) for ray in range(256)] for side in range(2)], np.uint8)


def use_patterns(work: Record, patterns: Patterns) -> None:
    net = work["patterns"]
    for name in SHAPES:
        net[name] = patterns[name]
    net["pooled"] = net["taken"] = net["neighbours"] = 0
    _see_an_empty_board(net, work["size"])  # `work.size` is numpy's own
    work.has_patterns = True


@kernel
def _see_an_empty_board(net: Record, size: int) -> None:
    for direction, (down, across) in enumerate(_DIRECTIONS):
        net.steps[direction] = down * size + across
        for cell in range(size * size):
            room = 0
            for distance in range(1, _REACH + 1):
                row, column = cell // size + distance * down, cell % size + distance * across
                room += 0 <= row < size and 0 <= column < size
            net.room[cell, direction] = room
            net.rays[0, cell, direction] = net.rays[1, cell, direction] = _EDGE << 2 * room
    for side in range(2):
        for cell in range(size * size):
            rays = net.rays[side, cell]
            sums = _embedding(net, side, rays[0], rays[1])
            for direction in range(2, len(_DIRECTIONS), 2):
                sums = sums + _embedding(net, side, rays[direction], rays[direction + 1])
            write(net.sums[side, cell], sums)
            write(net.pooled[side], read(net.pooled[side]) + relu(sums))


@kernel
def pattern_value(work: Record, side: int) -> float:
    """Through tanh, this is the expected result for the side to move."""
    _catch_up(work, side)
    return dot(_hidden_layer(work.patterns, side), read(work.patterns.value))


@kernel
def policy_weights(work: Record, side: int) -> Lanes:
    """What the features of a cell are worth to the side to move, as the whole board stands."""
    net = work.patterns
    _catch_up(work, side)
    write(net.activations, _hidden_layer(net, side))
    return read(net.policy_bias) + _product(net.activations, net.policy)


@kernel
def list_near_cells(work: Record, side: int) -> int:
    """Fill `near_cells` with the empty ones that have neighbours, and count them."""
    net, count = work.patterns, np.uint64(0)
    for cell in range(np.uint64(work.cell_count)):
        net.near_cells[count] = cell
        count += np.uint64((net.neighbours[np.uint64(side), cell] > 0) & (work.taken[cell] == 0))
    return int64(count)


@kernel
def logit_at(work: Record, side: int, cell: int, weights: Lanes) -> float:
    return dot(relu(read(work.patterns.sums[np.uint64(side), np.uint64(cell)])), weights)


@kernel
def _hidden_layer(net: Record, side: int) -> Lanes:
    return relu(read(net.hidden_bias) + _product(net.pooled[side], net.hidden) * _POOLING)


@kernel
def _product(vector: Array, matrix: Array) -> Lanes:
    total = read(matrix[0]) * vector[0]
    for row in range(1, WIDTH):
        total = total + read(matrix[row]) * vector[row]
    return total


@kernel
def _embedding(net: Record, side: int, ray: int, opposite: int) -> Lanes:
    ours, theirs = _KINDS[np.uint64(side)], _KINDS[np.uint64(1 - side)]
    own = read(net.own[ours[ray], ours[opposite]])
    return own + read(net.other[theirs[ray], theirs[opposite]])


@kernel
def _catch_up(work: Record, side: int) -> None:
    seen = work.patterns.taken[np.uint64(side)]
    for cell in range(np.uint64(work.cell_count)):
        if seen[cell] != work.taken[cell]:
            _see(work.patterns, side, int64(cell), work.taken[cell])


@kernel
def _see(net: Record, side: int, cell: int, mark: int) -> None:
    """Unsigned indices spare numba's check for negative ones."""
    copy, at = np.uint64(side), np.uint64(cell)
    rays, sums, taken = net.rays[copy], net.sums[copy], net.taken[copy]
    emptied = int64(mark == 0) - int64(taken[at] == 0)
    pooled = read(net.pooled[copy]) + relu(read(sums[at])) * np.float32(emptied)
    change, taken[at] = taken[at] ^ mark, mark
    for direction in range(np.uint64(len(_DIRECTIONS))):
        back = direction ^ np.uint64(1)
        for distance in range(net.room[at, direction]):
            near = np.uint64(cell + (distance + 1) * net.steps[direction])
            ray, opposite = rays[near, back], rays[near, direction]
            rays[near, back] = ray ^ change << 2 * distance
            net.neighbours[copy, near] -= emptied * (distance < _NEAR)
            before = read(sums[near])
            after = before - _embedding(net, side, ray, opposite)
            after = after + _embedding(net, side, rays[near, back], opposite)
            write(sums[near], after)
            pooled = pooled + (relu(after) - relu(before)) * np.float32(taken[near] == 0)
    write(net.pooled[copy], pooled)
