import csv
import itertools
from collections import Counter
from functools import reduce

import pyspiel
import pytest
from hypothesis import given, settings

from tests.support.cases import (
    ALL_GAMES,
    WIDE_GAMES,
    cases,
    every_position,
    games,
    position,
    position_of,
    why,
)
from tictactoe_game import (
    BoardSizeError,
    CellValueError,
    GameConfig,
    GameOverError,
    IllegalMoveError,
    InputError,
    O,
    Position,
    Status,
    UnreachablePositionError,
    symmetries,
)


def accepted_boards(win_length=3, first_player=1):
    accepted = set()
    for cells in itertools.product((1, -1, 0), repeat=9):
        try:
            accepted.add(Position.from_cells(cells, win_length, first_player).cells)
        except UnreachablePositionError:
            continue
    return accepted


@pytest.mark.parametrize("case", cases("positions", "status"), ids=why)
def test_status_of_positions_that_others_got_wrong(case):
    assert position_of(case).status.name == case["status"]


@pytest.mark.parametrize("case", cases("positions", "unreachable"), ids=why)
def test_unreachable_positions_are_refused(case):
    with pytest.raises(UnreachablePositionError) as raised:
        position_of(case)
    assert raised.value.reason == case["reason"]


def test_the_default_win_length_is_the_side_up_to_8x8_and_five_beyond():
    assert [GameConfig(size).win_length for size in range(3, 21)] == [3, 4, 5, 6, 7, 8] + [5] * 12


def gomoku_cells(x_marks, o_marks):
    return [(cell in x_marks) - (cell in o_marks) for cell in range(225)]


def test_five_win_on_15x15_unless_another_length_is_named():
    cells = gomoku_cells(range(5), range(15, 19))
    assert Position.from_cells(cells).status is Status.X_WON
    assert Position.from_cells(cells, 15).status is Status.IN_PROGRESS


@pytest.mark.parametrize(
    ("x_marks", "o_marks"),
    [
        (range(5), range(15, 19)),
        (range(5), range(15, 20)),
        (range(5), [15, 16, 17, 18, 40]),
        (range(10), range(30, 48, 2)),
    ],
    ids=["won", "both have five", "a move after the win", "two wins"],
)
def test_a_board_refused_for_its_win_length_names_it(x_marks, o_marks):
    with pytest.raises(InputError, match="win length is taken to be 5"):
        Position.from_cells(gomoku_cells(x_marks, o_marks)).require_in_progress()


def test_a_board_with_o_ahead_suggests_first_player():
    with pytest.raises(UnreachablePositionError, match="first_player"):
        position("O../.../...")


@pytest.mark.parametrize("win_length", [1, 2, 3])
def test_exactly_the_boards_that_play_reaches_are_accepted(win_length):
    reached = {found.cells for found in every_position(GameConfig(3, win_length))}
    assert accepted_boards(win_length) == reached
    assert accepted_boards(win_length, O) == {tuple(-cell for cell in board) for board in reached}


def test_the_accepted_boards_are_the_published_5478(solved_boards):
    assert accepted_boards() == solved_boards.keys()
    for cells, entry in solved_boards.items():
        found = Position.from_cells(cells)
        moves = [score["move"] - 1 for score in entry["scores"] if score["move"]]
        assert list(found.legal_moves) == sorted(moves)
        assert found.is_over or found.player == {"X": 1, "O": -1}[entry["player"]]


def test_the_uci_endgames_end_as_published(conformance):
    statuses = Counter()
    with (conformance / "uci-endgames.csv").open() as file:
        for *marks, x_won in list(csv.reader(file))[1:]:
            status = Position.from_cells({"x": 1, "o": -1, "b": 0}[m] for m in marks).status
            assert (status is Status.X_WON) == (x_won == "true")
            statuses[status] += 1
    assert statuses == {Status.X_WON: 626, Status.O_WON: 316, Status.DRAW: 16}


@pytest.mark.parametrize(
    "config",
    ALL_GAMES + [pytest.param(game, marks=pytest.mark.thorough) for game in WIDE_GAMES],
    ids=lambda config: config.name,
)
def test_every_game_agrees_with_openspiel(config):
    size = config.board_size
    peer = pyspiel.load_game("mnk", {"m": size, "n": size, "k": config.win_length})

    @settings(max_examples=10 if size <= 8 else 3)
    @given(games([config]))
    def check(game):
        state = peer.new_initial_state()
        for before, after in itertools.pairwise(game):
            assert list(before.legal_moves) == state.legal_actions()
            state.apply_action(next(c for c in before.legal_moves if after.cells[c]))
            assert Position.from_cells(after.cells, config.win_length, after.first_player) == after
        assert state.is_terminal()
        assert game[-1].winner * game[-1].first_player == state.returns()[0]

    check()


def test_winning_cells_cover_both_lines():
    assert position("OOX/XXX/OOX").winning_cells == (2, 3, 4, 5, 8)


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: Position.from_cells([0] * 8), BoardSizeError, "8 cells"),
        (lambda: Position.from_cells([0] * 441), BoardSizeError, "441 cells"),
        (lambda: Position.from_cells([0, 0, 2] + [0] * 6), CellValueError, "Cell 2"),
        (lambda: Position.from_cells([0] * 9, first_player=0), InputError, "first_player"),
        (lambda: GameConfig(4, 5), InputError, "from 1 to 4"),
        (lambda: GameConfig(3.0), BoardSizeError, "3.0"),
        (lambda: position("X........").play(0), IllegalMoveError, "a3"),
        (lambda: position("X........").play(-1), IllegalMoveError, "off the board"),
        (lambda: position("XXX/OO./...").play(5), GameOverError, "X has won"),
    ],
)
def test_bad_input_names_its_cause(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()


def test_squares_are_named_from_the_bottom_left():
    assert [GameConfig(3).square_name(cell) for cell in (0, 6, 8)] == ["a3", "a1", "c1"]
    assert GameConfig(8).parse_square("H1") == 63
    assert [GameConfig(15).square_name(112), GameConfig(20).square_name(19)] == ["h8", "t20"]
    assert [GameConfig(20).parse_square(name) for name in ("i1", "a20", "J10")] == [388, 0, 209]


@settings(max_examples=60)
@given(games(ALL_GAMES + WIDE_GAMES))
def test_winning_moves_and_lines_are_those_of_the_listed_lines(game):
    *_, before, end = game
    lines, cells, marks = end.config.lines, before.cells, end.cells
    for player in (1, -1):
        gaps = ([c for c in line if cells[c] != player] for line in lines)
        wins = {gap[0] for gap in gaps if len(gap) == 1 and not cells[gap[0]]}
        assert before.winning_moves(player) == tuple(sorted(wins))
    won = tuple(line for line in lines if abs(sum(marks[c] for c in line)) == len(line))
    assert end.winning_lines == won


@settings(max_examples=30)
@given(games())
def test_the_moves_that_reach_a_board_are_legal_and_lead_to_it(game):
    start, *_, end = game
    for board in game[:-1]:
        assert reduce(Position.play, board.moves_to_reach(), start) == board
    with pytest.raises(GameOverError):
        end.moves_to_reach()


@pytest.mark.parametrize("size", range(3, 9))
def test_the_eight_symmetries_keep_the_lines(size):
    lines = set(map(frozenset, GameConfig(size, 3).lines))
    assert len(set(symmetries(size))) == 8
    for order in symmetries(size):
        assert {frozenset(order[cell] for cell in line) for line in lines} == lines
