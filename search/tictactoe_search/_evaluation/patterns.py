"""A model's pattern network, updated only where the board has changed (an NNUE).

A cell's features depend on its rays: the four cells beyond it in each of eight directions. So a
mark changes those of at most 33 cells. docs/formats.md says what the network computes.

Each side has its own view. Its sums are integers, so they do not depend on what it saw before.
"""

from collections.abc import Mapping

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import CELLS
from tictactoe_search._kernels.compile import Array, Record, kernel, layout, unsigned
from tictactoe_search._kernels.lanes import WIDTH, Lanes, dot, floats, read, relu, widened, write

Patterns = Mapping[str, Array]
"""A pattern network's weights, by name, such as a policy's `patterns`."""

_REACH, _POOLING = 4, 1 / 16
_FINEST = 1024  # a file's weights are whole 1024ths

# Taken from the sums of a marked cell, so that it has no features. No sum is as large.
_MARKED = 1 << 14

# A direction's opposite differs from it in the last bit.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)])

# A ray has two bits a cell, from the nearest: 1 is the viewer's, 2 the other's, 3 the edge.
_EDGE = 3


def _number_of(ray: int, mark: int) -> int:
    """All that matters to a side: its marks, as far as the first cell that it cannot have."""
    bits = 1
    for distance in range(_REACH):
        cell = ray >> 2 * distance & _EDGE
        if cell not in (0, mark):
            break
        bits = 2 * bits + bool(cell)
    return bits - 1


# Rays that have the same number for both sides are of one kind.
_NUMBERS, _KIND_OF = np.unique(
    [(_number_of(ray, 1), _number_of(ray, 2)) for ray in range(256)], axis=0, return_inverse=True
)
_KINDS = _KIND_OF.astype(np.uint8).ravel()

NETWORK = layout(
    ("embeddings", np.int16, (len(_NUMBERS), len(_NUMBERS), WIDTH)),
    *((name, np.float32, (WIDTH, WIDTH)) for name in ("hidden", "policy")),
    *((name, np.float32, WIDTH) for name in ("hidden_bias", "policy_bias", "value", "scratch")),
    ("marked", np.int16, (2, WIDTH)),  # to add when a mark comes off, and goes on
    # For each side's view
    ("sums", np.int16, (2, CELLS, WIDTH)),  # a cell's features, before the ReLU
    ("pooled", np.int32, (2, WIDTH)),  # the features of all the empty cells
    ("rays", np.uint8, (2, CELLS, len(_DIRECTIONS))),
    # The game
    ("room", np.uint8, (CELLS, len(_DIRECTIONS))),  # the cells of a ray that are on the board
    ("steps", np.int64, len(_DIRECTIONS)),
)


def set_up(network: Record, config: GameConfig, weights: Patterns) -> None:
    own, other = _NUMBERS.T
    one_way = weights["own"][np.ix_(own, own)] + weights["other"][np.ix_(other, other)]
    embeddings = (one_way + one_way.swapaxes(0, 1)) / 2  # or the order of moves would tell
    unit = min(_FINEST, (_MARKED // 4 - 1) / max(float(abs(embeddings).max()), 1))
    network["embeddings"] = np.rint(unit * embeddings)
    network["hidden"] = weights["hidden"] * (_POOLING / unit)
    network["policy"] = weights["policy"] / unit
    network["policy_bias"] = weights["policy_bias"] / unit
    network["hidden_bias"], network["value"] = weights["hidden_bias"], weights["value"]
    network["marked"] = [[_MARKED], [-_MARKED]]

    size, count = config.board_size, config.cell_count
    places = np.stack(np.divmod(np.arange(count), size), axis=1)[:, None, None]
    beyond = places + _DIRECTIONS[:, None] * np.arange(1, _REACH + 1)[:, None]
    room = ((beyond >= 0) & (beyond < size)).all(axis=3).sum(axis=2)
    rays = _EDGE << 2 * room & 255
    sums = network["embeddings"][_KINDS[rays[:, ::2]], _KINDS[rays[:, 1::2]]].sum(axis=1)
    network["room"][:count], network["steps"] = room, _DIRECTIONS @ (size, 1)
    network["rays"][:, :count], network["sums"][:, :count] = rays, sums
    network["pooled"] = sums.clip(0).sum(axis=0)


@kernel
def update(network: Record, viewer: int, side: int, cell: int, sign: int) -> None:
    view, at, mark = unsigned(viewer), unsigned(cell), 1 + (side != viewer)
    rays, sums = network.rays[view], network.sums[view]
    pooled = read(network.pooled[view]) + _add(sums[at], read(network.marked[unsigned(sign > 0)]))
    for direction in range(len(_DIRECTIONS)):
        near, back, change = cell, unsigned(direction ^ 1), mark
        for _ in range(network.room[at, direction]):
            near += network.steps[direction]
            ray = rays[unsigned(near), back]
            rays[unsigned(near), back] = ray ^ change
            by_kind = network.embeddings[_KINDS[rays[unsigned(near), direction]]]
            difference = read(by_kind[_KINDS[np.uint8(ray ^ change)]]) - read(by_kind[_KINDS[ray]])
            pooled = pooled + _add(sums[unsigned(near)], difference)
            change <<= 2
    write(network.pooled[view], pooled)


@kernel
def _add(sums: Array, difference: Lanes) -> Lanes:
    """Return the change in the cell's features."""
    before = read(sums)
    write(sums, before + difference)
    return widened(relu(before + difference) - relu(before))


@kernel
def value(network: Record, side: int) -> float:
    """Through tanh, this is the expected result for the side to move."""
    return dot(_hidden_layer(network, side), read(network.value))


@kernel
def policy_weights(network: Record, side: int) -> Lanes:
    """What the features of a cell are worth to the side to move, as the whole board stands."""
    return _layer(network, _hidden_layer(network, side), network.policy, network.policy_bias)


@kernel
def logit(network: Record, side: int, cell: int, weights: Lanes) -> float:
    return dot(floats(relu(read(network.sums[unsigned(side), unsigned(cell)]))), weights)


@kernel
def _hidden_layer(network: Record, side: int) -> Lanes:
    pooled = floats(read(network.pooled[side]))
    return relu(_layer(network, pooled, network.hidden, network.hidden_bias))


@kernel
def _layer(network: Record, inputs: Lanes, matrix: Array, bias: Array) -> Lanes:
    write(network.scratch, inputs)
    total = read(bias)
    for row in range(WIDTH):
        total = total + read(matrix[row]) * network.scratch[row]
    return total
