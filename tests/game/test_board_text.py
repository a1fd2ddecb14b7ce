import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import cases, unfinished_positions
from tictactoe_game import InputError, LimitExceededError, format_board, parse_board

WORDS_FOR = {
    "8 cells; the sizes that work": "8 cells.*3x3 to 20x20: 9, 16, 25",
    "rows of unequal length": "unequal length",
    "the Q and where it stands": "Cell 4 holds 'Q'",
    "a zero among letters may mean O or empty": "zero among letters",
    "both -1 and 2 stand for O": "both -1 and 2",
    "the value and its cell": "Cell 0 holds '0.5'",
    "no board was given": "No board was given",
}


@pytest.mark.parametrize("case", cases("boards", "reads"), ids=lambda case: ascii(case["text"]))
def test_boards_as_people_type_them(case):
    assert list(parse_board(case["text"])) == case["cells"]


@pytest.mark.parametrize(
    "text",
    [
        "XO\n X\nO",
        "XO.|.X.|O..",
        "1,-1,0;0,1,0;-1,0,0",
        "1, -1, 0,\n0, 1, 0,\n-1, 0, 0,",
        "X\tO\t\n\tX\t\nO\t\t\n",
        "+---+---+---+\n| X | O |   |\n+---+---+---+\n|   | X |   |\n| O |   |   |\n+---+---+---+",
        "[[ 1, -1,  0],\n [ 0,  1,  0],\n [-1,  0,  0]]",
        "  XO./.X./O..  \n",
    ],
)
def test_further_forms_of_one_board(text):
    assert parse_board(text) == (1, -1, 0, 0, 1, 0, -1, 0, 0)


@pytest.mark.parametrize("case", cases("boards", "refused"), ids=lambda case: case["names"])
def test_a_refusal_names_the_cause(case):
    with pytest.raises(InputError, match=WORDS_FOR[case["names"]]):
        parse_board(case["text"])


def test_long_text_is_refused():
    with pytest.raises(LimitExceededError):
        parse_board("." * 20_000)


@given(unfinished_positions())
def test_a_formatted_board_reads_back(position):
    assert parse_board(format_board(position.cells)) == position.cells


@settings(max_examples=500)
@given(st.text("XO.-012 ,;|/[]()\"'\n\t+") | st.text())
def test_any_text_is_a_board_or_a_refusal(text):
    with suppress(InputError):
        assert len(parse_board(text)) in (9, 16, 25, 36, 49, 64)


@pytest.mark.parametrize("size", [9, 15, 16, 20])
def test_a_large_board_reads_in_every_form(size):
    cells = (1, -1, *[0] * (size * size - 3), 1)
    rows = format_board(cells).split("/")
    nested = [list(cells[start : start + size]) for start in range(0, len(cells), size)]
    grid = "\n".join("| " + " | ".join(row.replace(".", " ")) + " |" for row in rows)
    forms = [*(joint.join(rows) for joint in ("/", "\n", " ", "|", "")), grid]
    forms += [json.dumps(rows), json.dumps(nested, indent=4), ",".join(f"{c:.18e}" for c in cells)]
    assert {parse_board(form) for form in forms} == {cells}


@pytest.mark.parametrize(
    "text",
    [
        "X|O|.|.|.|.|.|.|.",
        "1.0 -1.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0",
        "1.000e+00 -1.00e+00" + " 0.000e+00" * 7,
        '["X", "O", null, null, null, null, null, null, null]',
    ],
)
def test_nine_cells_are_not_taken_for_nine_rows(text):
    assert parse_board(text) == (1, -1, 0, 0, 0, 0, 0, 0, 0)
