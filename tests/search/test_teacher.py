import itertools
from random import Random

import numpy as np
import pytest

from tests.support.cases import random_game
from tictactoe_game import GameConfig, InputError, O, Position, X
from tictactoe_search import Teacher


def test_it_labels_just_the_3x3_boards_that_need_a_move():
    def is_accepted(action, *arguments):
        try:
            action(*arguments)
        except InputError:
            return False
        return True

    def by_the_rules(cells):
        position = Position.from_cells(cells, first_player=O if sum(cells) < 0 else X)
        position.require_in_progress()
        if position.player != X:
            raise InputError

    teacher = Teacher(GameConfig(3))
    boards = list(itertools.product((1, -1, 0), repeat=9))[::7]
    labelled = [is_accepted(teacher.move_values, np.array([cells])) for cells in boards]
    assert labelled == [is_accepted(by_the_rules, cells) for cells in boards]
    assert 500 < sum(labelled) < 800


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([2], "CELL_VALUE_INVALID"),
        ([0.5], "CELL_VALUE_INVALID"),
        ([1], "POSITION_UNREACHABLE"),
        ([-1, -1], "POSITION_UNREACHABLE"),
        ([1, 1, 0, 1, 1, 0, 0, 0, 0, -1, -1, -1, -1, -1], "GAME_OVER"),
    ],
)
def test_it_names_the_board_that_it_refuses(cells, reason):
    boards = np.zeros((100, 64), np.array(cells).dtype)
    boards[57, -len(cells) :] = cells
    with pytest.raises(InputError, match="Board 57") as raised:
        Teacher(GameConfig(8, 5), 1).best_moves(boards)
    assert raised.value.reason == reason


def test_it_refuses_the_boards_of_another_game():
    with pytest.raises(InputError, match=r"\[count, 25\], not \[1, 9\]"):
        Teacher(GameConfig(5, 4)).best_moves(np.zeros((1, 9)))


def test_labels_do_not_depend_on_their_order():
    config = GameConfig(6, 4)
    boards = np.array(
        [p.movers_view for s in range(8) for p in random_game(config, Random(s))[:-1]]
    )
    teacher = Teacher(config, 3, 2)
    assert (teacher.move_values(boards) == teacher.move_values(boards[::-1])[::-1]).all()


@pytest.mark.parametrize("config", [GameConfig(15, 5), GameConfig(20, 20)], ids=str)
def test_it_blocks_on_a_large_board_and_takes_no_long_line_for_a_proof(config):
    size, marks = config.board_size, config.win_length - 1
    board = np.zeros((2, size, size), np.int8)
    board[:, -1, -marks:] = -1
    board[:, 0, : marks - 1] = board[:, 2, 0] = 1
    board[1, -1, -marks], board[1, 4, 4] = 0, -1
    teacher = Teacher(config, 2)
    forced, open_ended = teacher.scores(teacher.move_values(board.reshape(2, -1)))
    assert np.flatnonzero(forced > -1).tolist() == [config.cell_count - marks - 1]
    assert -1 < open_ended.max() < 1
