from functools import reduce

import pytest

from tests.support.cases import cases, why
from tictactoe_game import ForbiddenMoveError, GameConfig, O, Position, Status, X
from tictactoe_game.atn import GameRecord, read_atn, write_atn

RENJU = GameConfig(15, 5, "renju")


def squares(text):
    return tuple(map(RENJU.parse_square, text.split()))


@pytest.mark.parametrize("black", [X, O])
@pytest.mark.parametrize("case", cases("renju", "cases"), ids=why)
def test_black_has_the_known_forbidden_cells_and_wins(case, black):
    position = reduce(Position.play, squares(case["moves"]), Position.empty(RENJU, black))
    assert position.forbidden_cells == tuple(sorted(squares(case["forbidden"])))
    assert position.winning_moves(black) == tuple(sorted(squares(case["wins"])))
    for cell in position.forbidden_cells:
        assert cell not in position.legal_moves
        with pytest.raises(ForbiddenMoveError):
            position.play(cell)
    for cell in squares(case["wins"]):
        won = position.play(cell)
        assert won.winner == black
        assert Position.from_cells(won.cells, 5, black, "renju") == won


def test_a_record_ends_at_a_forbidden_move_as_a_win_for_white():
    record = GameRecord.of(Position.empty(RENJU), squares("l12 j5 l10 a12 k12 d1 k11 j8 j12"))
    end = read_atn(write_atn(record)).positions()[-1]
    assert (record.result, end.status, end.is_forfeited) == ("0-1", Status.O_WON, True)
    assert end.winning_cells == ()
