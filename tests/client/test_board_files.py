import io
import json

import pytest

from tests.support.cases import cases, why
from tests.support.commands import assert_refused
from tictactoe_cli._board_file import BoardFile
from tictactoe_game import InputError

BOARDS = [(1, -1, 0, 0, 1, 0, -1, 0, 0), (0, 1, 1, 0, -1, -1, 0, 0, 0)]
CSV = "1,-1,0,0,1,0,-1,0,0\n0,1,1,0,-1,-1,0,0,0\n"
HEADER = "a3,b3,c3,a2,b2,c2,a1,b1,c1\n"


def rows_of(content, columns=None, note=lambda _note: None, encoding=None):
    data = content if isinstance(content, bytes) else content.encode()
    return list(BoardFile(io.BufferedReader(io.BytesIO(data)), columns, note, encoding))


def read(*arguments, **options):
    return [(r.line, str(r.error)) if r.error else r.cells for r in rows_of(*arguments, **options)]


CLEAN_FILES = {
    "text": "XO./.X./O..\n.XX.OO...",
    "windows": "\ufeff" + CSV.replace("\n", "\r\n\r\n"),
    "pasted from a chat": f"```csv\n{CSV}```\n",
    "old mac": CSV.replace("\n", "\r"),
    "utf-16 with tabs": CSV.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": "sep=;\n" + CSV.replace(",", ",0;").replace("\n", ",0\n"),
    "title, header and blank rows": "My boards,,,,,,,,\n,,,,,,,,\n" + HEADER + CSV + ",,,,,,,,\n",
    "pandas header": "0,1,2,3,4,5,6,7,8\n" + CSV,
    "padding columns": CSV.replace("\n", ",,\n"),
    "blank cells": "X,O,,,X,,O,,\n,X,X,,O,O,,,\n",
    "one quoted column": 'board\n"1,-1,0,0,1,0,-1,0,0"\n"0,1,1,0,-1,-1,0,0,0"\n',
    "json lines": '[1,-1,0,0,1,0,-1,0,0]\n{"id": 7, "board": ".XX/.OO/..."}\n',
    "utf-16 with no mark": CSV.encode("utf-16-le"),
    "a title with a date": "Exported,2021-10-12\n2021-10-12\n" + CSV,
    "squares, any order": "C1,b1,A1,c2,b2,a2,c3,b3,a3\n0,0,-1,0,1,0,0,-1,1\n0,0,0,-1,-1,0,1,1,0\n",
    "an index and a label": ",V1,V2,V3,V4,V5,V6,V7,V8,V9,y\n0," + CSV.replace("\n", ",1\n1,")[:-2],
    "a row in each column": "XO.,.X.,O..\n.XX,.OO,...\n",
    "one name over all the cells": "board\n" + CSV,
    "spaces": CSV.replace(",", "  "),
    "json squares": "\n".join(
        json.dumps(dict(sorted(zip(HEADER.strip().split(","), b, strict=True)))) for b in BOARDS
    ),
    "json positions": "\n".join(json.dumps({"position": {"cells": cells}}) for cells in BOARDS),
}


@pytest.mark.parametrize("name", CLEAN_FILES)
def test_a_file_reads_the_same_however_it_was_saved(name):
    assert read(CLEAN_FILES[name]) == BOARDS


@pytest.mark.parametrize("columns", ["2", "Board"])
def test_columns_pick_the_board_from_a_wider_table(columns):
    table = 'Games\nid;board;note\n1;XO./.X./O..;"two\nlines; really"\n;;\n2;.XX/.OO/...;a, b\n'
    assert read(table, columns) == BOARDS
    notes = []
    assert read(table, note=notes.append) == BOARDS
    assert notes[-1].startswith("Ignoring columns 'id', 'note'.")


@pytest.mark.parametrize("note", ["one; two", "one\ttwo"])
def test_another_delimiter_in_the_first_rows_text_does_not_make_it_a_header(note):
    assert read(f"id,board,note\n1,XO./.X./O..,{note}\n2,.XX/.OO/...,\n", "board") == BOARDS


def test_bare_separators_are_the_empty_board_where_cells_are_left_blank():
    assert read(",,,,,,,,\nX,O,,,X,,O,,\n") == [(0,) * 9, BOARDS[0]]


def test_a_padded_row_with_blank_cells_is_not_taken_for_a_smaller_board():
    four_by_four = ",,,X,,O,,,,X,,O,,,,"
    ((line, message),) = read(four_by_four + ",,\n")
    assert (line, "--columns" in message) == (1, True)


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


@pytest.mark.parametrize("case", cases("files", "cases"), ids=why)
def test_files_as_people_make_them(tictactoe, case):
    result = tictactoe("move", "--file", "-", "--json", *case.get("flags", []), stdin=case["text"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["line"] for row in rows if "reason" in row] == case.get("bad_lines", [])
    assert result.returncode == (0 if "moves" in case else 2)
    assert "moves" not in case or [row["move"] for row in rows] == case["moves"]


@pytest.mark.parametrize(
    "text",
    [
        "Board;Win Length;FIRST-PLAYER;boardSize\nO../.../...;2,0;o;3E+00\n",
        "0,1,2,3,4,5,6,7,8,winLength,first_player\n-1,0,0,0,0,0,0,0,0,2,-1\n",
        '{"WinLength": "2", "state": {"position": {"cells": "O........", "firstPlayer": 2}}}\n',
    ],
)
def test_a_games_settings_count_in_any_spelling(text):
    assert [(row.cells[0], row.win_length, row.first_player) for row in rows_of(text)] == [
        (-1, 2, "O")
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("board,win_length\n.........,2.5", "'2.5' does not fit"),
        ("board,board_size\n.........,4", "'4' does not fit"),
        ('{"board": ".........", "win_length": 2, "winLength": 3}', "'3' does not fit"),
        (HEADER + "1," + CSV, "has 10 columns, not 9"),
        ("4,1,3,8,5\n0,4,8\n", "list of moves"),
        ("MOVE1,MOVE2,MOVE3,MOVE4,CLASS\n0,8,1,?,win\n", "list of moves"),
        ("4,0,8,2,1,7,6,3,5\n" * 2, "list of moves"),
        ("×○./.×./○..".replace("○", "o").encode("cp1252"), "--encoding"),
    ],
)
def test_a_row_that_cannot_be_read_says_why(text, words):
    assert words in read(text)[0][1]


@pytest.mark.parametrize(
    "slip",
    [
        "XQ..Q.Q..",
        "ABC/DEF/GHI",
        "XO./.X./O.",
        "1,-1,0,0,7,0,-1,0,0",
        "Y,N,.,.,Y,.,N,.,.",
        "12001020",
    ],
)
def test_a_mistyped_board_is_never_a_title(slip):
    first, second = read(f"{slip}\nXO./.X./O..\n")
    assert (first[0], len(first), second) == (1, 2, BOARDS[0])


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (CSV.replace("\n", ",won\n"), " 1-9"),
        ("first,XO./.X./O..\nsecond,.XX/.OO/...\n", " 2"),
        ("0," + CSV.replace("\n", "\n1,")[:-2], ""),
    ],
)
def test_columns_are_advised_only_where_they_are_sure(text, advice):
    assert read(text)[0][1].endswith(f"add --columns{advice}.")
    assert not advice or read(text, advice) == BOARDS


def test_columns_may_be_picked_under_a_title():
    assert read("My games\n" + CSV.replace("\n", ",won\n"), "1-9") == BOARDS


def test_a_header_alone_is_no_board():
    assert read(HEADER) == []


def test_a_header_that_misses_a_square_is_refused():
    with pytest.raises(InputError, match="each square once"):
        read(HEADER.replace("b2", "b3") + CSV)


def test_another_encoding_can_be_named():
    assert read("盤面\n×○./.×./○..".encode("shift_jis"), "盤面", encoding="shift_jis") == BOARDS[:1]


def test_a_file_takes_any_engine_level_or_seed_and_can_be_analysed(tictactoe, client):
    text = "X../.../...\nXXX/OO./...\n.XX/.OO/...\n"
    for flags, options in (
        ("--engine search", {"engine": "search"}),
        ("--level 1 --seed 3", {"level": 1, "seed": 3}),
    ):
        lines = tictactoe("move", "--file", "-", *flags.split(), stdin=text).stdout.splitlines()
        first, last = (client.choose_move(board, **options).move for board in text.split()[::2])
        assert [line.split("\t")[1] for line in lines] == [str(first), "GAME_OVER", str(last)]
    searched = tictactoe("move", "--file", "-", "--engine", "search", "--json", stdin="X........")
    assert json.loads(searched.stdout)["effort"]["depth"] == 8
    assert tictactoe("analyze", "--file", "-", stdin=text).stdout.splitlines() == [
        "1\t4\tb2\tdraw\t0.500",
        "2\t\t\tover\t1.000",
        "3\t0\ta3\twin\t1.000",
    ]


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


def test_the_uci_endgames_are_all_over(tictactoe, conformance):
    path = conformance / "uci-endgames.csv"
    assert_refused(tictactoe("move", "--file", path), "958 of 958", "over")
    lines = tictactoe("move", "--file", path, "--columns", "TL-BR").stdout.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["GAME_OVER"] * 958
