"""A model's pattern network, updated only where the board has changed (an NNUE).

A cell's features depend on its rays: the four or five cells beyond it in each of eight directions.
So a mark changes those of at most 41 cells. docs/formats.md says what the network computes.

Each colour has its own view: 0 is the first player's. Its sums are integers, so they do not depend
on what it saw before.
"""

from collections.abc import Mapping

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import CELLS
from tictactoe_search._kernels.compile import Array, Record, kernel, layout, unsigned
from tictactoe_search._kernels.simd import WIDTH, Vector, dot, floats, read, relu, widened, write

Patterns = Mapping[str, Array]
"""A policy's `patterns`: the weights, and the kinds of ray that they tell apart."""

_POOLING = 1 / 16
_UNIT = 1024  # the table's weights are whole 1024ths
_LONGEST_RAY, _MOST_KINDS = 5, 89

# Taken from the sums of a marked cell, so that it has no features. No sum is as large.
_MARKED = 1 << 14

# A direction's opposite differs from it in the last bit.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)])

# A ray has two bits a cell, from the nearest.
_EDGE, _OTHER, _EMPTY, _OWN = range(4)

NETWORK = layout(
    ("embeddings", np.int16, (2 * _MOST_KINDS**2, WIDTH)),  # by colour, kind and opposite kind
    *((name, np.float32, (WIDTH, WIDTH)) for name in ("hidden", "policy")),
    *((name, np.float32, WIDTH) for name in ("hidden_bias", "policy_bias", "value", "scratch")),
    ("marked", np.int16, (2, WIDTH)),  # to add when a mark comes off, and goes on
    # For each view
    ("sums", np.int16, (2, CELLS, WIDTH)),  # a cell's features, before the ReLU
    ("pooled", np.int32, (2, WIDTH)),  # the features of all the empty cells
    ("rays", np.uint16, (2, CELLS, len(_DIRECTIONS))),
    ("starts", np.uint16, (2, 4**_LONGEST_RAY)),  # by a ray: the first embedding of its kind
    # The game
    ("kinds", np.uint8, 4**_LONGEST_RAY),
    ("room", np.uint8, (CELLS, len(_DIRECTIONS))),  # the cells of a ray that are on the board
    ("steps", np.int64, len(_DIRECTIONS)),
)


def set_up(network: Record, config: GameConfig, weights: Patterns) -> None:
    kinds, (colours, _, kind_count, _) = weights["kinds"], weights["rows"].shape
    embeddings = weights["table"][weights["rows"]].sum(axis=1, dtype=np.float32).reshape(-1, WIDTH)
    shrink = min(1, (_MARKED // 4 - 1) / max(float(abs(embeddings).max()), 1))
    network["embeddings"][: len(embeddings)], unit = np.rint(shrink * embeddings), shrink * _UNIT
    network["hidden"] = weights["hidden"] * (_POOLING / unit)
    network["policy"] = weights["policy"] / unit
    network["policy_bias"] = weights["policy_bias"] / unit
    network["hidden_bias"], network["value"] = weights["hidden_bias"], weights["value"]
    network["marked"] = [[_MARKED], [-_MARKED]]
    starts = (np.array([[0], [colours - 1]]) * kind_count + kinds) * kind_count
    network["kinds"][: len(kinds)], network["starts"][:, : len(kinds)] = kinds, starts

    size, count, reach = config.board_size, config.cell_count, len(kinds).bit_length() // 2
    places = np.stack(np.divmod(np.arange(count), size), axis=1)[:, None, None]
    beyond = places + _DIRECTIONS[:, None] * np.arange(1, reach + 1)[:, None]
    is_on_board = ((beyond >= 0) & (beyond < size)).all(axis=3)
    rays = np.where(is_on_board, _EMPTY, _EDGE) @ 4 ** np.arange(reach)
    sums = network["embeddings"][starts[:, rays[:, ::2]] + kinds[rays[:, 1::2]]].sum(axis=2)
    network["room"][:count], network["steps"] = is_on_board.sum(axis=2), _DIRECTIONS @ (size, 1)
    network["rays"][:, :count], network["sums"][:, :count] = rays, sums
    network["pooled"] = sums.clip(0).sum(axis=1)


@kernel
def update(network: Record, colour: int, is_own: bool, cell: int, sign: int) -> None:
    view, at, mark = unsigned(colour), unsigned(cell), _EMPTY ^ (_OWN if is_own else _OTHER)
    rays, sums, kinds = network.rays[view], network.sums[view], network.kinds
    pooled = read(network.pooled[view]) + _add(sums[at], read(network.marked[unsigned(sign > 0)]))
    for direction in range(len(_DIRECTIONS)):
        near, back, change = cell, unsigned(direction ^ 1), mark
        for _ in range(network.room[at, direction]):
            near += network.steps[direction]
            ray = rays[unsigned(near), back]
            rays[unsigned(near), back] = ray ^ change
            start = network.starts[view, rays[unsigned(near), direction]]
            before = read(network.embeddings[unsigned(start + kinds[ray])])
            after = read(network.embeddings[unsigned(start + kinds[unsigned(ray ^ change)])])
            pooled = pooled + _add(sums[unsigned(near)], after - before)
            change <<= 2
    write(network.pooled[view], pooled)


@kernel
def _add(sums: Array, difference: Vector) -> Vector:
    """Return the change in the cell's features."""
    before = read(sums)
    write(sums, before + difference)
    return widened(relu(before + difference) - relu(before))


@kernel
def value(network: Record, colour: int) -> float:
    """Through tanh, this is the expected result for the colour to move."""
    return dot(_hidden_layer(network, colour), read(network.value))


@kernel
def policy_weights(network: Record, colour: int) -> Vector:
    """What the features of a cell are worth to the colour to move, as the whole board stands."""
    return _layer(network, _hidden_layer(network, colour), network.policy, network.policy_bias)


@kernel
def logit(network: Record, colour: int, cell: int, weights: Vector) -> float:
    return dot(floats(relu(read(network.sums[unsigned(colour), unsigned(cell)]))), weights)


@kernel
def _hidden_layer(network: Record, colour: int) -> Vector:
    pooled = floats(read(network.pooled[colour]))
    return relu(_layer(network, pooled, network.hidden, network.hidden_bias))


@kernel
def _layer(network: Record, inputs: Vector, matrix: Array, bias: Array) -> Vector:
    write(network.scratch, inputs)
    total = read(bias)
    for row in range(WIDTH):
        total = total + read(matrix[row]) * network.scratch[row]
    return total
