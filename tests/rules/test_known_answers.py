"""The rules in Python, against answers that are known without them."""

from functools import reduce
from itertools import groupby, product
from random import Random

import pytest

from tests.support.cases import cases, random_game, why
from tests.support.rules import (
    DOUBLE_THREE,
    EXACT,
    OVERLINE,
    RENJU,
    STALEMATES,
    TRAP,
    cells_named,
    played,
    renju_board,
    varied_positions,
)
from tictactoe_game import (
    ForbiddenMoveError,
    GameConfig,
    InputError,
    O,
    Position,
    Status,
    UnreachablePositionError,
    X,
    pick_move,
)
from tictactoe_game.atn import GameRecord, read_atn, write_atn

WHITES_OVERLINE = "a3 a1 c3 b1 e3 c1 g3 e1 i3 f1 k3 d1"


@pytest.mark.parametrize("black", [X, O])
@pytest.mark.parametrize("case", cases("renju", "cases"), ids=why)
def test_black_has_the_known_forbidden_cells_and_wins(case, black):
    position = played(case["moves"], RENJU, black)
    assert position.forbidden_cells == tuple(sorted(cells_named(case["forbidden"])))
    assert position.winning_moves(black) == tuple(sorted(cells_named(case["wins"])))
    for cell in position.forbidden_cells:
        assert cell not in position.legal_moves
        with pytest.raises(ForbiddenMoveError):
            position.play(cell)
    for cell in cells_named(case["wins"]):
        won = position.play(cell)
        assert won.winner == black
        assert Position.from_cells(won.cells, 5, black, "renju") == won


@pytest.mark.parametrize(
    ("rule", "squares", "status"),
    [
        ("freestyle", f"{OVERLINE} d1", Status.X_WON),
        ("exact", f"{OVERLINE} d1", Status.IN_PROGRESS),
        ("exact", WHITES_OVERLINE, Status.IN_PROGRESS),
        ("renju", WHITES_OVERLINE, Status.O_WON),
        ("exact", f"{DOUBLE_THREE} j12", Status.IN_PROGRESS),
        ("renju", f"o1 {DOUBLE_THREE} j12", Status.IN_PROGRESS),
    ],
)
def test_only_the_rule_says_what_an_overline_or_two_threes_do(rule, squares, status):
    assert played(squares, GameConfig(15, 5, rule)).status is status


@pytest.mark.parametrize("game", [(3, 1), (3, 2), (4, 2), (4, 3), (6, 3), (7, 4), (9, 5)], ids=str)
def test_an_exact_game_ends_at_the_first_run_of_just_that_length(game):
    config, random = GameConfig(*game, "exact"), Random(1)
    cells = [divmod(cell, config.board_size) for cell in range(config.cell_count)]

    def winner(position):
        marks = dict(zip(cells, position.cells, strict=True))
        for line in (lambda c: c[0], lambda c: c[1], lambda c: c[0] - c[1], sum):
            runs = groupby(sorted(cells, key=line), key=lambda c: (line(c), marks[c]))
            for (_, mark), run in runs:
                if mark and len(list(run)) == config.win_length:
                    return mark
        return 0

    for position in (each for _ in range(20) for each in random_game(config, random)):
        assert position.winner == winner(position)
        assert Position.from_cells(position.cells, game[1], rule="exact") == position


@pytest.mark.parametrize("text", STALEMATES)
def test_it_is_a_draw_when_black_has_only_forbidden_cells(text):
    end = renju_board(text)
    assert (end.status, end.legal_moves, end.forbidden_cells) == (Status.DRAW, (), ())
    assert not Position.from_cells(end.cells, 5, rule="exact").is_over


def test_renju_cannot_reach_a_board_with_blacks_overline():
    with pytest.raises(UnreachablePositionError, match="more than five"):
        Position.from_cells(played(f"{OVERLINE} d1", EXACT).cells, rule="renju")


@pytest.mark.parametrize(
    ("game", "words"),
    [((15, 6, "renju"), "five in a row"), ((4, None, "renju"), "4x4"), ((9, 5, "caro"), "'caro'")],
)
def test_a_game_that_its_rule_cannot_have_is_refused(game, words):
    with pytest.raises(InputError, match=words):
        GameConfig(*game)


@pytest.mark.parametrize("level", range(1, 6))
def test_no_level_plays_a_forbidden_cell_even_to_block(level):
    position = played(TRAP)
    (block,) = cells_named("h8")
    assert position.winning_moves(O) == (block,)
    scores = [float(cell == block) for cell in range(225)]
    assert block not in {pick_move(position, scores, level, seed) for seed in range(30)}


@pytest.mark.parametrize("config", [RENJU, GameConfig(7, 4, "exact")], ids=lambda game: game.name)
def test_a_made_up_game_keeps_to_the_rule(config):
    for position in [each for each in varied_positions(config) if not each.is_over][-30:]:
        start = Position.empty(config, position.first_player)
        assert reduce(Position.play, position.moves_to_reach(), start) == position


def test_no_game_is_made_up_for_a_board_that_has_none():
    """X's octagon has no line of just two, but cannot be filled without making one."""
    cells = [0] * 400
    for row, column in product(range(7), repeat=2):
        cells[20 * row + column] = X * (abs(row - 3) + abs(column - 3) <= 4)
    for row, column in list(product(range(8, 20, 2), range(0, 20, 2)))[: sum(cells)]:
        cells[20 * row + column] = O
    with pytest.raises(UnreachablePositionError, match="No order"):
        Position.from_cells(cells, 2, rule="exact").moves_to_reach()


def test_a_record_ends_at_a_forbidden_move_as_a_win_for_white():
    record = GameRecord.of(Position.empty(RENJU), cells_named(f"{DOUBLE_THREE} j12"))
    end = read_atn(write_atn(record)).positions()[-1]
    assert (record.result, end.status, end.is_forfeited) == ("0-1", Status.O_WON, True)
    assert end.winning_cells == ()


@pytest.mark.parametrize(
    ("header", "game"),
    [
        ("", "15x15-k5"),
        ('[Rule "no talking"]', "15x15-k5"),
        ('[Rule "Exact"]', "15x15-k5-exact"),
        ('[rule " RENJU "]', "15x15-k5-renju"),
    ],
)
def test_a_record_is_freestyle_unless_it_names_a_rule(header, game):
    record = read_atn(f'[BoardSize "15"]\n{header}\n1. Xh8')
    assert read_atn(write_atn(record)).positions()[-1].config.name == game
