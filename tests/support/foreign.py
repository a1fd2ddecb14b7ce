"""Networks as other projects write them, and their inputs, made by the rules alone."""

from random import Random

import numpy as np
import onnx
from onnx import numpy_helper

from tests.support.cases import random_game
from tictactoe_game import O, X


def onnx_file(path, inputs, outputs, body, opset=13, **constants):
    """A graph from its text. Whole numbers in `constants` are int64, and others float32."""
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}]> theirs ({inputs}) => ({outputs}) {{{body}}}'
    )
    for name, value in constants.items():
        array = np.asarray(value)
        array = array if array.dtype.kind == "i" else array.astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return path


def games_so_far(config, count=4):
    """Each unfinished position of some games, as the list of all its positions, latest first."""
    games = [random_game(config, Random(seed), (X, O)[seed % 2])[:-1] for seed in range(count)]
    return [game[ply::-1] for game in games for ply in range(len(game))]


def plane(name, game):
    """`game` is one of `games_so_far`."""
    kind, _, age = name.partition("@")
    now, then, before = (game[min(n, len(game) - 1)] for n in (0, int(age or 0), int(age or 0) + 1))
    marks, is_first = np.array(then.cells), now.player == now.first_player
    values = {
        "own": marks == now.player,
        "other": marks == -now.player,
        "empty": marks == 0,
        "signed": marks * now.player,
        "black": marks == now.first_player,
        "white": marks == -now.first_player,
        "last": marks != before.cells,
        "ones": 1,
        "zeros": 0,
        "first": is_first,
        "second": not is_first,
        "turn": 1 if is_first else -1,
    }[kind]
    return (np.zeros(len(marks), np.float32) + values).reshape(now.config.board_size, -1)


def planes(names, game):
    return np.array([plane(name, game) for name in names], np.float32)


def legal_scores(policy, position):
    return np.array(policy.move_scores(position))[list(position.legal_moves)]
