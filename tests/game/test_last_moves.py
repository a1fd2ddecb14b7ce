import pytest

from tictactoe_game import GameConfig, InputError, O, Position

BOARD = Position.from_cells([1, -1, 0, 0, 1, 0, 0, 0, 0])


def test_a_position_carries_its_last_sixteen_moves_and_equals_the_same_board_without_them():
    position, moves = Position.empty(GameConfig(8)), list(range(20))
    for count, move in enumerate(moves, 1):
        position = position.play(move)
        assert list(position.last_moves) == moves[:count][-16:]
    bare = Position.from_cells(position.cells)
    assert (bare.last_moves, bare, hash(bare)) == ((), position, hash(position))
    assert bare.with_last_moves([18, 19]).play(30).last_moves == (18, 19, 30)
    with pytest.raises(InputError, match="holds 17 moves; give only the last 16"):
        bare.with_last_moves(moves[-17:])


def test_the_last_move_is_by_the_side_that_is_not_to_move():
    assert BOARD.with_last_moves([4, 1, 0]).last_moves == (4, 1, 0)
    began_by_o = Position.from_cells([1, -1, 0, 0, 0, 0, 0, 0, 0], first_player=O)
    assert began_by_o.with_last_moves([1, 0]).last_moves == (1, 0)


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([2], "cell 2 has no mark"),
        ([-1], "cell -1 has no mark"),
        ([2**40], "has no mark"),
        ([1], "cell 1 has the mark of the side that was not to move"),
        ([0, 4], "cell 0 has the mark of the side that was not to move"),
        ([4, 1, 4], "cell 4 is in it twice"),
    ],
)
def test_moves_that_do_not_fit_the_board_are_named(moves, words):
    with pytest.raises(InputError, match=words):
        BOARD.with_last_moves(moves)


def test_a_won_game_ends_with_the_winning_move():
    won = Position.from_cells([1, 1, 1, -1, -1, 0, -1, 0, 1])
    assert won.with_last_moves([6, 2]).is_over
    with pytest.raises(InputError, match="over by then"):
        won.with_last_moves([8])
