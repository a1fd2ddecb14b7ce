"""The weak levels make a beginner's mistakes."""

from functools import reduce

import pytest

from tictactoe_game import GameConfig, Position, pick_move

GOMOKU = GameConfig(15)
SEEDS = range(400)


def moves_after(squares, level, best):
    position = reduce(
        Position.play, map(GOMOKU.parse_square, squares.split()), Position.empty(GOMOKU)
    )
    scores = [cell == GOMOKU.parse_square(best) for cell in range(225)]
    return [pick_move(position, scores, level, seed) for seed in SEEDS]


@pytest.mark.parametrize("level", [1, 2, 3, 4])
@pytest.mark.parametrize(("first", "best"), [("h8", "h9"), ("a1", "b2")])
def test_every_level_plays_within_two_cells_of_a_mark(level, first, best):
    row, column = divmod(GOMOKU.parse_square(first), 15)
    moves = moves_after(first, level, best)
    assert max(max(abs(move // 15 - row), abs(move % 15 - column)) for move in moves) == 2


@pytest.mark.parametrize(
    ("level", "least", "most"), [(1, 0.15, 0.5), (2, 0.5, 0.75), (3, 0.85, 0.99), (4, 0.97, 1)]
)
@pytest.mark.parametrize(
    ("squares", "blocks"),
    [("h8 h9 i8 k11 j8", "g8 k8"), ("h8 h9 i9 c3 k11", "j10 g7 l12"), ("c3 d3 c4 m9 c5", "c2 c6")],
)
def test_an_open_three_is_blocked_more_often_at_each_level(level, least, most, squares, blocks):
    cells = [GOMOKU.parse_square(each) for each in blocks.split()]
    moves = moves_after(squares, level, blocks.split()[0])
    assert least <= sum(move in cells for move in moves) / len(moves) <= most
