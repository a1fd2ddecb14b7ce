import io
import json

import pytest

from tests.support.commands import assert_refused
from tictactoe_client._cli.board_file import BoardFile
from tictactoe_game import InputError

BOARDS = [(1, -1, 0, 0, 1, 0, -1, 0, 0), (0, 1, 1, 0, -1, -1, 0, 0, 0)]
CSV = "1,-1,0,0,1,0,-1,0,0\n0,1,1,0,-1,-1,0,0,0\n"
HEADER = "a3,b3,c3,a2,b2,c2,a1,b1,c1\n"


def read(content, columns=None):
    data = content if isinstance(content, bytes) else content.encode()
    rows = BoardFile(io.BufferedReader(io.BytesIO(data)), columns, lambda _note: None)
    return [(row.line, str(row.error)) if row.error else row.cells for row in rows]


CLEAN_FILES = {
    "text": "XO./.X./O..\n.XX.OO...",
    "windows": "\ufeff" + CSV.replace("\n", "\r\n\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "utf-16 with tabs": CSV.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": "sep=;\n" + CSV.replace(",", ",0;").replace("\n", ",0\n"),
    "title, header and blank rows": "My boards,,,,,,,,\n,,,,,,,,\n" + HEADER + CSV + ",,,,,,,,\n",
    "pandas header": "0,1,2,3,4,5,6,7,8\n" + CSV,
    "padding columns": CSV.replace("\n", ",,\n"),
    "blank cells": "X,O,,,X,,O,,\n,X,X,,O,O,,,\n",
    "one quoted column": 'board\n"1,-1,0,0,1,0,-1,0,0"\n"0,1,1,0,-1,-1,0,0,0"\n',
    "json lines": '[1,-1,0,0,1,0,-1,0,0]\n{"id": 7, "board": ".XX/.OO/..."}\n',
    "json positions": "\n".join(json.dumps({"position": {"cells": cells}}) for cells in BOARDS),
}


@pytest.mark.parametrize("name", CLEAN_FILES)
def test_a_file_reads_the_same_however_it_was_saved(name):
    assert read(CLEAN_FILES[name]) == BOARDS


@pytest.mark.parametrize("columns", ["2", "Board"])
def test_columns_pick_the_board_from_a_wider_table(columns):
    table = 'Games\nid;board;note\n1;XO./.X./O..;"two\nlines; really"\n;;\n2;.XX/.OO/...;a, b\n'
    assert read(table, columns) == BOARDS
    assert "--columns 2" in read(table)[0][1]


@pytest.mark.parametrize("note", ["one; two", "one\ttwo"])
def test_another_delimiter_in_the_first_rows_text_does_not_make_it_a_header(note):
    assert read(f"id,board,note\n1,XO./.X./O..,{note}\n2,.XX/.OO/...,\n", "board") == BOARDS


def test_bare_separators_are_the_empty_board_where_cells_are_left_blank():
    assert read(",,,,,,,,\nX,O,,,X,,O,,\n") == [(0,) * 9, BOARDS[0]]


def test_a_bad_row_has_its_line_even_if_it_is_the_first_and_takes_no_other_with_it():
    rows = read('XO./.Q./O..\n\n"XO./.X.\n' + "." * 100_000 + "\nwords\n{oops\nXO./.X./O..\n")
    assert [row[0] for row in rows[:-1]] == [1, 3, 4, 5, 6]
    assert rows[-1] == BOARDS[0]


@pytest.mark.parametrize(
    ("content", "columns", "words"),
    [
        (b"PK\x03\x04", None, "save it as CSV"),
        (json.dumps(BOARDS, indent=2), None, "JSON Lines"),
        (CSV, "9-1", "9-1"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(content, columns, words):
    with pytest.raises(InputError, match=words):
        read(content, columns)


def test_each_row_gets_one_line_and_a_bad_one_makes_the_status_2(tictactoe):
    text = "XO./.X./O..\nXXXX.....\n" + "XXX./OO../O.../....\n" * 5000
    result = tictactoe("move", "--file", "-", stdin=text)
    lines = result.stdout.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("1\t8\tc1", "5002\t3\td4", 5002)
    assert lines[1].startswith("2\tPOSITION_UNREACHABLE\t")
    assert_refused(result, "1 of 5,002 rows", "line 2")


def test_scores_come_as_json_lines(tictactoe):
    result = tictactoe("scores", "--file", "-", "--json", stdin=CSV)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [[score is None for score in row["scores"]] for row in rows] == [
        list(map(bool, board)) for board in BOARDS
    ]
    assert result.returncode == 0


def test_the_uci_endgames_need_columns_and_are_all_over(tictactoe, conformance):
    path = conformance / "uci-endgames.csv"
    assert_refused(tictactoe("move", "--file", path), "--columns 1-9")
    lines = tictactoe("move", "--file", path, "--columns", "TL-BR").stdout.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["GAME_OVER"] * 958
