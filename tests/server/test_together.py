"""A call that shares an array gets what the rules and the model give for its board alone."""

from array import array
from random import Random

import numpy as np
import pytest

from tests.support import raw
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import FULL_STRENGTH, InputError, O, Position, X, pick_move
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.messages import move_response
from tictactoe_server._work.boards import Board, Played
from tictactoe_server._work.jobs import Batch, PickMove
from tictactoe_server._work.together import run_together

GAMES = ["3x3-k3", "4x4-k3", "5x5-k4", "9x9-k5", "15x15-k5-exact", "15x15-k5-renju"]


def played(config, random):
    """From the first move to the last, of a game that keeps to a few cells and so makes lines."""
    position = Position.empty(config, random.choice([X, O]))
    while not position.is_over:
        yield position
        near = [move for move in position.legal_moves if move % config.board_size < 7][:30]
        position = position.play(random.choice(near or position.legal_moves))
    yield position


def boards_of(config, random):
    positions = []
    while len(positions) < 300:
        positions += played(config, random)
    for position in positions:
        cells, moves = array("b", position.cells), position.last_moves[random.randrange(17) :]
        if random.random() < 0.1:
            cells[random.randrange(len(cells))] = random.choice([1, -1, 0, 2, -64, 63])
        elif random.random() < 0.1:
            moves = random.choice([moves[:-1], moves[::-1], (*moves[1:], 400), moves[-2:] * 2])
        yield Board(config, cells.tobytes(), position.first_player, None, list(moves), False)


def alone(model, job):
    try:
        position = job.board.playable()
    except InputError as error:
        return error
    return position.play(pick_move(position, model.move_scores(position), seed=job.seed))


def told(outcome):
    is_refused = isinstance(outcome, Exception)
    return (type(outcome), str(outcome)) if is_refused else move_response(outcome)


@pytest.mark.parametrize("game", GAMES)
def test_moves_states_and_refusals_are_those_of_each_board_alone(game):
    model, random = OnnxPolicy.bundled(game), Random(0)
    jobs = [
        PickMove(model, board, FULL_STRENGTH, random.choice([None, random.randrange(99)]))
        for board in boards_of(model.config, random)
    ]
    outcomes = run_together(jobs)
    assert list(map(told, outcomes)) == [told(alone(model, job)) for job in jobs]
    from_the_array = [outcome for outcome in outcomes if isinstance(outcome, Played)]
    assert len(from_the_array) > len(jobs) / 2
    assert any(outcome.winning_cells for outcome in from_the_array)
    assert any(outcome.forbidden_cells for outcome in from_the_array) == ("renju" in game)


def test_a_batchs_scores_do_not_depend_on_the_batches_that_share_its_array():
    model, random = OnnxPolicy.bundled("5x5-k4"), Random(0)
    cells = np.array([position.cells for position in played(model.config, random)], np.int8)
    jobs = [
        Batch(model, cells[start : start + size], first, None, True, True, True)
        for start, size in enumerate([1, 3, 1, 7, 0, 2])
        for first in (X, O)
    ]
    for job, shared in zip(jobs, run_together(jobs), strict=True):
        (own,) = run_together([job])
        assert shared.scores.tobytes() == own.scores.tobytes()
        assert shared.x_expected_scores.tobytes() == own.x_expected_scores.tobytes()
        assert shared.moves.tolist() == own.moves.tolist()
        assert repr(shared.errors) == repr(own.errors)


def test_a_burst_of_calls_is_answered_as_they_are_one_at_a_time(server):
    config, random = OnnxPolicy.bundled("3x3-k3").config, Random(1)
    requests = [
        pb.ChooseMoveRequest(
            position={
                "cells": array("b", board.cells),
                "first_player": "PLAYER_X" if board.first_player == X else "PLAYER_O",
                "last_moves": random.choice([board.last_moves] * 9 + [[-1], [-1] * 17]),
            },
            level=random.choice([1, 5, 5, 5]),
            seed=7,
        )
        for board in boards_of(config, random)
    ]

    def outcome(call):
        return call.exception().details() if call.exception() else call.result()

    with raw.channel(server.address) as connection:
        method = raw.method(connection, requests[0])
        burst = [method.future(request) for request in requests]
        assert list(map(outcome, burst)) == [outcome(method.future(each)) for each in requests]
