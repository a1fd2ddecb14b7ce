"""A model that looks at the last three moves and nothing else, so a wrong history shows."""

from functools import cache
from random import Random

import numpy as np
import onnx

from tests.support.cases import random_game
from tests.support.foreign import onnx_file
from tictactoe_game import GameConfig

HISTORY = 3
GAME = GameConfig(5, 4)
POSITIONS = [position for seed in (1, 2) for position in random_game(GAME, Random(seed))[:-1]]


@cache
def _table(cells):
    """`[place in the history, move + 1, cell]`."""
    return np.random.default_rng(0).normal(size=(HISTORY, cells + 1, cells))


def history_model(path, config=GAME):
    cells = config.cell_count
    onnx_file(
        path,
        f"float[n,{cells}] board, int64[n,{HISTORY}] last_moves",
        f"float[n,{cells}] scores",
        """rows = Add(last_moves, starts)  parts = Gather(table, rows)
        scores = ReduceSum<keepdims=0>(parts, axis)""",
        starts=1 + (cells + 1) * np.arange(HISTORY),
        table=_table(cells).reshape(-1, cells),
        axis=[1],
    )
    facts = {"format_version": 2, "history": HISTORY}
    facts |= {"board_size": config.board_size, "win_length": config.win_length}
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {f"tictactoe.{k}": str(v) for k, v in facts.items()})
    onnx.save(model, path)
    return path


def padded(position, width=HISTORY):
    return [*[-1] * width, *position.last_moves][-width:]


def its_move(position):
    table = _table(position.config.cell_count)
    scores = sum(table[place, move + 1] for place, move in enumerate(padded(position)))
    return max(position.legal_moves, key=scores.__getitem__)
