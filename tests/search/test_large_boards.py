"""Where the search prunes, and where its values run past 100 marks."""

from functools import cache
from random import Random

import numpy as np
import pytest

from tests.support.cases import random_game
from tictactoe_game import GameConfig, Position
from tictactoe_search import Limits, Outcome, Teacher, analyze, choose_move

GOMOKU = GameConfig(15, 5)
OUTCOMES = {1: Outcome.WIN, 0: Outcome.DRAW, -1: Outcome.LOSS}


def after(squares, config=GOMOKU):
    position = Position.empty(config)
    for square in squares.split():
        position = position.play(config.parse_square(square))
    return position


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


@cache
def minimax(position):
    """The result for the player who has just moved, and the marks on the last board."""
    if position.is_over:
        return abs(position.winner), position.mark_count
    replies = (minimax(position.play(move)) for move in position.legal_moves)
    result, marks = max(replies, key=lambda reply: (reply[0], -reply[0] * reply[1]))
    return -result, marks


@pytest.mark.parametrize(
    "config", [GameConfig(11, 5), GameConfig(15, 6), GameConfig(20, 7)], ids=str
)
def test_endgames_past_100_marks_are_what_a_plain_minimax_says(config):
    random, outcomes = Random(config.board_size), set()
    for _ in range(12):
        position = endgame(config, 7, random)
        for move in analyze(position, Limits()).moves:
            result, marks = minimax(position.play(move.move))
            assert (move.outcome, move.plies) == (OUTCOMES[result], marks - position.mark_count)
            outcomes.add(move.outcome)
    assert len(outcomes) > 1


@pytest.mark.parametrize("config", [GameConfig(7, 4), GameConfig(8, 5)], ids=str)
def test_a_pruning_search_claims_nothing_that_full_width_does_not_confirm(config):
    random, confirmed = Random(4), 0
    for _ in range(12):
        position = random.choice(random_game(config, random)[3:][:9])
        if position.is_over:
            continue
        full = {move.move: move for move in analyze(position, Limits(max_depth=5)).moves}
        for move in analyze(position, Limits(max_nodes=40_000)).moves:
            truth = full[move.move]
            if Outcome.UNKNOWN not in (move.outcome, truth.outcome):
                assert move.outcome == truth.outcome
                assert move.plies in (None, truth.plies) or truth.plies is None
                confirmed += 1
            assert truth.plies or not move.plies or move.plies > 7
    assert confirmed > 10


def test_every_proven_win_on_15x15_is_won_against_the_best_defence():
    random, proofs = Random(2), 0
    while proofs < 4:
        position = after("h8 i9 g9")
        while (analysis := analyze(position, Limits(max_nodes=15_000))).outcome != Outcome.WIN:
            position = position.play(random.choice(analysis.moves[:4]).move)
        winner, proofs = position.player, proofs + 1
        position = position.play(analysis.moves[0].move)
        while not position.is_over:
            position = position.play(choose_move(position, Limits(max_nodes=100_000)))
        assert position.winner == winner


def test_it_opens_in_the_centre_answers_an_open_three_and_proves_a_double_three():
    name = GOMOKU.square_name
    assert name(choose_move(after(""))) == "h8"
    reply = choose_move(after("h8"), Limits(max_nodes=20_000))
    assert name(reply) in ("g7", "g8", "g9", "h7", "h9", "i7", "i8", "i9")
    assert name(choose_move(after("h8 a1 i8 a15 j8"), Limits(max_nodes=5000))) in ("g8", "k8")
    best = analyze(after("h8 a1 i8 a15 j9 o1 j10 o15"), Limits(max_nodes=50_000)).moves[0]
    assert best.outcome == Outcome.WIN


@pytest.mark.parametrize("config", [GOMOKU, GameConfig(20, 20)], ids=str)
def test_the_teacher_blocks_on_a_large_board_and_takes_no_long_line_for_a_proof(config):
    size, marks = config.board_size, config.win_length - 1
    board = np.zeros((2, size, size), np.int8)
    board[:, -1, -marks:] = -1
    board[:, 0, : marks - 1] = board[:, 2, 0] = 1
    board[1, -1, -marks], board[1, 4, 4] = 0, -1
    teacher = Teacher(config, 2)
    forced, open_ended = teacher.scores(teacher.move_values(board.reshape(2, -1)))
    assert np.flatnonzero(forced > -1).tolist() == [config.cell_count - marks - 1]
    assert -1 < open_ended.max() < 1
