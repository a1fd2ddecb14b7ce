"""The head of a pattern network, in which a cell hears from the others on its lines.

Its channels come in blocks, and its matrices in tiles: `[block of outputs, block of inputs]`.
"""

import numpy as np

from tictactoe_search._board.lines import AXES, CELLS
from tictactoe_search._evaluation import patterns
from tictactoe_search._evaluation.patterns import PLACES, STEPS, Patterns
from tictactoe_search._kernels.compile import Array, Record, kernel, layout
from tictactoe_search._kernels.simd import (
    BLOCK,
    WIDTH,
    Vector,
    dot,
    product,
    read_block,
    read_tile,
    relu,
    write,
)

_MOST_BLOCKS, _HALVES, _REACH = 16, WIDTH // BLOCK, 4

_MATRICES = {
    **dict.fromkeys(("from_cell", "from_board", "head_policy"), (_MOST_BLOCKS, _HALVES)),
    **dict.fromkeys(("from_self", "from_lines"), (_MOST_BLOCKS, _MOST_BLOCKS)),
    "from_mixed": (_HALVES, _MOST_BLOCKS),
    "from_hidden": (_HALVES, _HALVES),
}
_VECTORS = "message_bias", "mixed_bias", "summary_bias", "head_policy_bias", "head_value"

MIXER = layout(
    *((name, np.float32, (*blocks, BLOCK * BLOCK)) for name, blocks in _MATRICES.items()),
    *((name, np.float32, (_MOST_BLOCKS, BLOCK)) for name in (*_VECTORS, "pooled")),
    ("summary", np.float32, WIDTH),
    ("gates", np.float32, (_MOST_BLOCKS, patterns.MOST_PATTERNS, BLOCK)),
    *((name, np.float32, (_MOST_BLOCKS, CELLS, BLOCK)) for name in ("messages", "heard", "mixed")),
    ("grid", np.float32, (PLACES, BLOCK)),  # messages by their places, and otherwise zeros
    ("blocks", np.int64),
    ("padding", np.int64, 7),  # so that what follows starts on a cache line
)


def set_up(mixer: Record, weights: Patterns, unit: float) -> None:
    """`unit` is the trunk's."""
    scales = {
        "from_cell": 1 / unit,
        "from_lines": 1 / patterns.UNIT,
        "from_mixed": patterns.POOLING,
    }
    for name in _MATRICES:
        matrix = _in_blocks(_in_blocks(weights[name] * scales.get(name, 1)).transpose(1, 2, 0))
        outputs, _, inputs, _ = matrix.shape
        mixer[name][:outputs, :inputs] = matrix.transpose(0, 2, 3, 1).reshape(outputs, inputs, -1)
    for name in _VECTORS:
        mixer[name].flat[: len(weights[name])] = weights[name]
    gates = _in_blocks(patterns.by_pattern(weights["gates"], weights))
    count, mixer["blocks"], _ = gates.shape
    mixer["gates"][: mixer["blocks"], :count] = gates.swapaxes(0, 1)


def _in_blocks(weights: Array) -> Array:
    """Split the last axis, and fill it up with zeros."""
    *others, count = weights.shape
    filled = np.zeros((*others, -(-count // BLOCK) * BLOCK), np.float32)
    filled[..., :count] = weights
    return filled.reshape(*others, -1, BLOCK)


@kernel
def run(mixer: Record, trunk: Record) -> float:
    """After the trunk has run. Return what it adds to that one's value."""
    count = trunk.count
    for block in range(np.uint64(mixer.blocks)):
        _send(mixer, trunk, block)
        _listen(mixer, trunk, block)
    for block in range(np.uint64(mixer.blocks)):
        mixed, bias = mixer.mixed[block], read_block(mixer.mixed_bias[block])
        for index in range(np.uint64(count)):
            write(mixed[index], bias)
        for source in range(np.uint64(mixer.blocks)):
            _add_products(mixed, mixer.messages[source], mixer.from_self[block, source], count)
            _add_products(mixed, mixer.heard[source], mixer.from_lines[block, source], count)
        pooled = bias - bias
        for index in range(np.uint64(count)):
            pooled = pooled + relu(read_block(mixed[index]))
        write(mixer.pooled[block], pooled)

    value = np.float32(0)
    for half in range(_HALVES):
        total = _layer(trunk.board_features, mixer.from_hidden[half], mixer.summary_bias[half])
        for source in range(np.uint64(mixer.blocks)):
            total = total + product(mixer.pooled[source], read_tile(mixer.from_mixed[half, source]))
        write(mixer.summary[half * BLOCK :], relu(total))
        value += np.float32(dot(relu(total), read_block(mixer.head_value[half])))
    return float(value)


@kernel
def add_logits(mixer: Record, trunk: Record, logits: Array) -> None:
    """After `run`."""
    for block in range(np.uint64(mixer.blocks)):
        weights = _layer(mixer.summary, mixer.head_policy[block], mixer.head_policy_bias[block])
        for index in range(np.uint64(trunk.count)):
            logits[trunk.cells[index]] += dot(relu(read_block(mixer.mixed[block, index])), weights)


@kernel
def _send(mixer: Record, trunk: Record, block: int) -> None:
    messages, count = mixer.messages[block], np.uint64(trunk.count)
    bias = _layer(trunk.board_features, mixer.from_board[block], mixer.message_bias[block])
    tile = read_tile(mixer.from_cell[block, 0])
    for index in range(count):
        write(messages[index], bias + product(trunk.features[index], tile))
    tile = read_tile(mixer.from_cell[block, 1])
    for index in range(count):
        message = relu(read_block(messages[index]) + product(trunk.features[index, BLOCK:], tile))
        write(messages[index], message)
        write(mixer.grid[trunk.places[trunk.cells[index]]], message)


@kernel
def _listen(mixer: Record, trunk: Record, block: int) -> None:
    grid, gates, nothing = mixer.grid, mixer.gates[block], read_block(mixer.grid[0])
    for index in range(np.uint64(trunk.count)):
        place, heard = np.uint64(trunk.places[trunk.cells[index]]), nothing
        for axis in range(AXES):
            ahead, behind = read_block(grid[place]), nothing
            for far in range(1, _REACH + 1):
                step = np.uint64(far * STEPS[2 * axis])
                ahead = ahead + read_block(grid[place + step])
                behind = behind + read_block(grid[place - step])
            heard = heard + (ahead + behind) * read_block(gates[trunk.patterns[index, axis]])
        write(mixer.heard[block, index], heard)
    for index in range(np.uint64(trunk.count)):
        write(grid[trunk.places[trunk.cells[index]]], nothing)


@kernel
def _add_products(totals: Array, inputs: Array, matrix: Array, count: int) -> None:
    tile = read_tile(matrix)
    for index in range(np.uint64(count)):
        write(totals[index], read_block(totals[index]) + product(inputs[index], tile))


@kernel
def _layer(inputs: Array, tiles: Array, bias: Array) -> Vector:
    """From `WIDTH` inputs to a block of outputs."""
    first, second = read_tile(tiles[0]), read_tile(tiles[1])
    return read_block(bias) + product(inputs, first) + product(inputs[BLOCK:], second)
