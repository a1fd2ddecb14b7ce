"""Positions, and the requests that ask each server about them."""

import json

import numpy as np

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, with_x_first
from tictactoe_policy._examples.sampling import sample_positions
from tictactoe_server._methods.inference_models import message

GAMES = {
    game.name: game for game in (GameConfig(3), GameConfig(5, 4), GameConfig(8, 5), GameConfig(15))
}


def draw_boards(game: GameConfig, count: int, random: np.random.Generator) -> Array:
    """Positions from the middle of games: with a quarter to two thirds of the board marked."""
    boards = sample_positions(game, 200 + 10 * count, random)
    filled = (boards != 0).mean(axis=1)
    return np.resize(
        with_x_first(boards[(filled >= 1 / 4) & (filled <= 2 / 3)]), (count, game.cell_count)
    )


def move_request(game: GameConfig, board: Array) -> bytes:
    position = pb.Position(cells=board.tolist(), win_length=game.win_length)
    return pb.ChooseMoveRequest(position=position).SerializeToString()


def move_json(game: GameConfig, board: Array) -> bytes:
    position = {"cells": board.tolist(), "winLength": game.win_length}
    return json.dumps({"position": position}).encode()


def batch_request(game: GameConfig, boards: Array) -> bytes:
    request = pb.BatchChooseMoveRequest(boards=boards.tobytes(), board_size=game.board_size)
    request.win_length = game.win_length
    return request.SerializeToString()


def inference_request(model: str, boards: Array) -> bytes:
    """In the raw encoding, which is the faster."""
    tensor = {"name": "board", "datatype": "FP32", "shape": boards.shape}
    request = message("ModelInferRequest", model_name=model, inputs=[tensor])
    request.outputs.add(name="move")
    request.raw_input_contents.append(boards.astype("<f4").tobytes())
    return request.SerializeToString()


def inference_json(board: Array) -> bytes:
    tensor = {"name": "board", "datatype": "FP32", "shape": [1, len(board)], "data": board.tolist()}
    return json.dumps({"inputs": [tensor], "outputs": [{"name": "move"}]}).encode()
