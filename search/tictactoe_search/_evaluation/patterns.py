"""The trunk of a model's pattern network. docs/formats.md says what it computes.

A cell's features depend on its rays: the four or five cells beyond it in each of eight directions.
Those are kept up to date mark by mark. The rest is worked out afresh, for the cells it looks at.
"""

from collections.abc import Mapping

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import AXES, CELLS, LONGEST_SIDE
from tictactoe_search._kernels.compile import Array, Record, kernel, layout, unsigned
from tictactoe_search._kernels.simd import WIDTH, Vector, dot, floats, read, relu, widened, write

Patterns = Mapping[str, Array]
"""A policy's `patterns`: the weights, and the kinds of ray that they tell apart."""

POOLING = 1 / 16
UNIT = 1024  # a table's weights are whole 1024ths
_LONGEST_RAY, _MOST_KINDS = 5, 89
MOST_PATTERNS = 3784
_MOST_EMBEDDING = (1 << 12) - 1

# A cell's place is on a grid with so wide a margin that no ray leaves it, or wraps round.
_STRIDE = LONGEST_SIDE + _LONGEST_RAY
PLACES = (LONGEST_SIDE + 2 * _LONGEST_RAY) * _STRIDE + 2 * _LONGEST_RAY

# A direction's opposite differs from it in the last bit.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)])
STEPS = tuple((_DIRECTIONS @ (_STRIDE, 1)).tolist())

# A ray has two bits a cell, from the nearest. Here `_OWN` is the first player's.
_EDGE, _OTHER, _EMPTY, _OWN = range(4)

TRUNK = layout(
    ("embeddings", np.int16, (MOST_PATTERNS, WIDTH)),
    *((name, np.float32, (WIDTH, WIDTH)) for name in ("hidden", "policy")),
    *((name, np.float32, WIDTH) for name in ("hidden_bias", "policy_bias", "value", "scratch")),
    # Of the position, and of each cell that is looked at, in the order of `cells`
    ("board_features", np.float32, WIDTH),
    ("features", np.float32, (CELLS, WIDTH)),
    ("patterns", np.uint16, (CELLS, AXES)),
    ("cells", np.uint16, CELLS),
    ("rays", np.uint16, (PLACES, len(_DIRECTIONS))),
    # By the mover's colour and a ray: its kind, and where its patterns start in `pattern_of`
    ("kinds", np.uint8, (2, 4**_LONGEST_RAY)),
    ("starts", np.uint16, (2, 4**_LONGEST_RAY)),
    ("pattern_of", np.uint16, 2 * _MOST_KINDS**2),
    ("places", np.uint16, CELLS),
    integers="count",
)


def by_pattern(table: Array, weights: Patterns) -> Array:
    own, others = np.divmod(_patterns(weights)[0], len(table))
    return np.add(table[own], table[others], dtype=np.float32)


def _patterns(weights: Patterns) -> tuple[Array, Array]:
    """The pairs of rows that an axis can have, and which it has by colour, kind and kind."""
    own, others = weights["rows"].swapaxes(0, 1).reshape(2, -1).astype(np.int64)
    return np.unique(own * len(weights["table"]) + others, return_inverse=True)


def set_up(trunk: Record, config: GameConfig, weights: Patterns) -> float:
    """Return the size in `trunk.features` of a feature of 1."""
    kinds, (colours, _, kind_count, _) = weights["kinds"], weights["rows"].shape
    embeddings = by_pattern(weights["table"], weights)
    shrink = min(1, _MOST_EMBEDDING / max(float(abs(embeddings).max()), 1))
    trunk["embeddings"][: len(embeddings)], unit = np.rint(shrink * embeddings), shrink * UNIT
    trunk["hidden"] = weights["hidden"] * (POOLING / unit)
    trunk["policy"], trunk["policy_bias"] = weights["policy"] / unit, weights["policy_bias"] / unit
    trunk["hidden_bias"], trunk["value"] = weights["hidden_bias"], weights["value"]

    trunk["pattern_of"][: colours * kind_count**2] = _patterns(weights)[1]
    rays = np.arange(4**_LONGEST_RAY) % len(kinds)
    marked = rays & int("01" * _LONGEST_RAY, 2)
    trunk["kinds"] = kinds = kinds[[rays, rays ^ marked << 1]]
    trunk["starts"] = (np.array([[0], [colours - 1]]) * kind_count + kinds) * kind_count

    size, count = config.board_size, config.cell_count
    squares = np.stack(np.divmod(np.arange(count), size), axis=1)
    trunk["places"][:count] = places = (squares + _LONGEST_RAY) @ (_STRIDE, 1)
    beyond = squares[:, None, None] + _DIRECTIONS[:, None] * np.arange(1, _LONGEST_RAY + 1)[:, None]
    is_on_board = ((beyond >= 0) & (beyond < size)).all(axis=3)
    trunk["rays"][places] = np.where(is_on_board, _EMPTY, _EDGE) @ 4 ** np.arange(_LONGEST_RAY)
    return unit


@kernel
def toggle(trunk: Record, colour: int, cell: int) -> None:
    """Put a mark on, or take it off."""
    place, mark = trunk.places[unsigned(cell)], _EMPTY ^ (_OTHER if colour else _OWN)
    for direction in range(len(STEPS)):
        for far in range(_LONGEST_RAY):
            seer = unsigned(place - (far + 1) * STEPS[direction])
            trunk.rays[seer, direction] ^= mark << 2 * far


@kernel
def run(trunk: Record, colour: int) -> float:
    """Look at `trunk.cells`. Through tanh, this gives the expected result of the colour to move."""
    starts, kinds = trunk.starts[unsigned(colour)], trunk.kinds[unsigned(colour)]
    nothing = read(trunk.embeddings[0]) - read(trunk.embeddings[0])
    pooled = widened(nothing)
    for index in range(np.uint64(trunk.count)):
        rays, sums = trunk.rays[trunk.places[trunk.cells[index]]], nothing
        for axis in range(AXES):
            pattern = trunk.pattern_of[unsigned(starts[rays[2 * axis]] + kinds[rays[2 * axis + 1]])]
            trunk.patterns[index, axis] = pattern
            sums = sums + read(trunk.embeddings[pattern])
        features = widened(relu(sums))
        write(trunk.features[index], floats(features))
        pooled = pooled + features
    hidden = relu(_layer(trunk, floats(pooled), trunk.hidden, trunk.hidden_bias))
    write(trunk.board_features, hidden)
    return dot(hidden, read(trunk.value))


@kernel
def write_logits(trunk: Record, logits: Array) -> None:
    """After `run`: that of each cell that it looked at."""
    weights = _layer(trunk, read(trunk.board_features), trunk.policy, trunk.policy_bias)
    for index in range(np.uint64(trunk.count)):
        logits[trunk.cells[index]] = dot(read(trunk.features[index]), weights)


@kernel
def _layer(trunk: Record, inputs: Vector, matrix: Array, bias: Array) -> Vector:
    write(trunk.scratch, inputs)
    total = read(bias)
    for row in range(WIDTH):
        total = total + read(matrix[row]) * trunk.scratch[row]
    return total
