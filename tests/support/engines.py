"""Positions and stand-ins for tests of the engine, and a plain minimax to hold it to."""

from contextlib import contextmanager
from functools import cache, reduce

import numpy as np
import pytest

from tictactoe_game import GameConfig, Position, Rule
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.patterns import patterns_of, shapes_for
from tictactoe_search import Outcome

GOMOKU = GameConfig(15, 5)


@cache
def bundled(name):
    return OnnxPolicy.bundled(name)


def after(squares, config=GOMOKU):
    return reduce(Position.play, map(config.parse_square, squares.split()), Position.empty(config))


def noise(boards):
    """A network that knows nothing, and is sure of it."""
    random = np.random.default_rng(list(boards.astype(np.int8).tobytes()))
    return 8 * random.normal(size=boards.shape), random.uniform(-1, 1, len(boards))


@cache
def wild_patterns(seed, rule=Rule.FREESTYLE):
    random, shapes = np.random.default_rng(seed), shapes_for(rule)
    weights = {name: random.uniform(-32, 32, shape).astype("f4") for name, shape in shapes.items()}
    return patterns_of(weights | {"table": (1000 * weights["table"]).astype(np.int16)}, rule)


GUIDES = {
    "line counts": {},
    "patterns": {"patterns": wild_patterns(0)},
    "tree": {"network": noise},
    "tree without a value": {"network": lambda boards: (noise(boards)[0], None)},
}


@contextmanager
def as_on_a_large_board(*, is_selective):
    """The searches of large boards, where their answers can be checked."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tictactoe_search._engine.engine.is_solved", lambda _: False)
        if is_selective:
            patch.setattr("tictactoe_search._alpha_beta.search.FEW_CELLS", 0)
        yield


def assert_true(analysis, truth):
    assert sorted(move.move for move in analysis.moves) == sorted(truth)
    for move in analysis.moves:
        assert move.outcome in (Outcome.UNKNOWN, truth[move.move][0])
        assert move.plies in (None, truth[move.move][1])
    outcomes = {outcome for outcome, _ in truth.values()}
    best = next(outcome for outcome in Outcome if outcome in outcomes)
    assert analysis.outcome in (Outcome.UNKNOWN, best)
    assert (analysis.outcome is Outcome.UNKNOWN) <= (0 < analysis.x_expected_score < 1)


def endgame(config, empty_cells, random):
    """Fill the board at random, but for the cells that would win."""
    while True:
        position = Position.empty(config)
        while len(position.legal_moves) > empty_cells:
            wins = position.winning_moves(position.player)
            blocks = [m for m in position.winning_moves(-position.player) if m not in wins]
            if len(position.legal_moves) < empty_cells + 8:
                blocks = []  # so that some endgames are decided
            if not (moves := blocks or [m for m in position.legal_moves if m not in wins]):
                break
            position = position.play(random.choice(moves))
        else:
            return position


def minimax(position):
    """Each move's outcome, and its plies to the end."""
    outcomes = {1: Outcome.WIN, 0: Outcome.DRAW, -1: Outcome.LOSS}
    ends = {move: _end_of(position.play(move)) for move in position.legal_moves}
    return {
        move: (outcomes[result], marks - position.mark_count)
        for move, (result, marks) in ends.items()
    }


@cache
def _end_of(position):
    """The result for the player who has just moved, and the marks on the last board."""
    if position.is_over:
        return abs(position.winner), position.mark_count
    replies = (_end_of(position.play(move)) for move in position.legal_moves)
    result, marks = max(replies, key=lambda reply: (reply[0], -reply[0] * reply[1]))
    return -result, marks
