"""Games in other people's formats, and boards as lists of moves, at the command line."""

import json

import pytest

from tests.support.cases import cases
from tests.support.commands import assert_refused, run
from tictactoe_cli._boards import is_play
from tictactoe_records import read_game, read_games

FEW = ["--max-nodes", 300]
FOUR = "h8 g8 i8 a1 j8 a3 k8"  # only l8 stops it
DOUBLE_THREE = "h8 a1 i8 a3 j9 a5 j10 a7 j8"
SGF = "(;GM[4]SZ[15]PB[Zoë]PW[Li];B[hh]C[centre];W[ig](;B[jf])(;B[hg]))\n"


def squares(record):
    name = record.positions()[0].config.square_name
    return " ".join(name(each.move) for each in record.moves)


def answer_of(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("case", cases("records", "reads")[-5:], ids=lambda case: case["why"])
def test_the_service_reviews_each_format(client, case):
    review = client.review_game(case["text"], limits={"max_nodes": 50})
    assert squares(read_game(review.annotated_atn)) == case["moves"]


@pytest.mark.parametrize(
    ("text", "options", "game"),
    [
        ("e5 f6", {"board_size": 9, "win_length": 4, "rule": "exact"}, "9x9-k4-exact"),
        ("e5 f6", {"model": "6x6-k4"}, "6x6-k4"),
        ("(;SZ[9]RU[Freestyle];B[ee])", {"board_size": 15, "rule": "renju"}, "9x9-k5"),
    ],
)
def test_a_request_fills_in_what_its_text_leaves_out(client, text, options, game):
    review = client.review_game(text, limits={"max_nodes": 50}, **options)
    assert read_game(review.annotated_atn).positions()[0].config.name == game


def test_review_keeps_names_and_comments_and_says_which_flag_is_overruled(tictactoe):
    result = tictactoe("review", "-", "--atn", "--board-size", 9, *FEW, stdin=SGF)
    game = read_game(result.stdout)
    assert (squares(game), game.headers[0]) == ("h8 i9 j10", ("PlayerX", "Zoë"))
    assert game.moves[0].comment.startswith("centre")
    assert "own board size is 15" in result.stderr
    assert_refused(tictactoe("review", "-", stdin="h8 i9\nj1O"), "line 2", "list of moves")


def test_review_under_renju_ends_at_a_forbidden_move(tictactoe):
    result = tictactoe("review", "-", "--rule", "renju", "--json", *FEW, stdin=DOUBLE_THREE)
    assert answer_of(result)["result"] == "0-1"


def test_a_resumed_sgf_file_stays_as_it_is_and_the_game_is_kept_beside_it(tictactoe, tmp_path):
    path, kept = tmp_path / "game.sgf", tmp_path / "game.atn"
    path.write_text(SGF, "utf-8")
    kept.write_text("1. Xb2")
    assert_refused(tictactoe("play", "--resume", path, "--board-size", 9), "--board-size")
    assert "game.atn" in tictactoe("play", "--resume", path, "--rule", "exact", stdin="a1\n").stdout
    game = read_game(kept.read_text("utf-8"))
    assert (squares(game), dict(game.headers)["Rule"]) == ("h8 i9 j10 a1", "exact")
    assert (path.read_text("utf-8"), (tmp_path / "game.1.atn").read_text()) == (SGF, "1. Xb2")


def test_play_starts_from_a_list_of_moves(tictactoe, tmp_path):
    path = tmp_path / "game.atn"
    tictactoe("play", "--from", FOUR, "--save", path, *FEW)
    assert squares(read_game(path.read_text())) == f"{FOUR} l8"


@pytest.mark.parametrize("words", [FOUR.split(), [FOUR.replace(" ", "").upper()]])
def test_a_list_of_moves_is_a_board(tictactoe, words):
    assert answer_of(tictactoe("move", *words, "--json"))["move"] == 7 * 15 + 11


@pytest.mark.parametrize(
    ("command", "moves", "cells"),
    [
        ("solve", "b2 a3", "O../.X./..."),
        ("scores", "--model 4x4-k3 a1 d4", "--model 4x4-k3 ...O/..../..../X..."),
        ("branch --seed 1 --first-player O", "--board-size 3 b2", ".../.O./..."),
        ("move", "1. Xb2 Oa3", "O../.X./..."),
    ],
)
def test_moves_and_cells_get_the_same_answer(tictactoe, command, moves, cells):
    listed, drawn = (tictactoe(*command.split(), *board.split()) for board in (moves, cells))
    assert (listed.returncode, listed.stderr, listed.stdout) == (0, "", drawn.stdout)


def test_a_list_that_is_no_position_to_play_is_refused(tictactoe):
    assert_refused(tictactoe("analyze", "h8", "i9", "h8"), "h8 is illegal")
    assert_refused(tictactoe("analyze", DOUBLE_THREE, "--rule", "renju"), "j8 is forbidden")
    assert_refused(tictactoe("analyze", ".........", "--board-size", 15), "9 cells")


def test_a_mistyped_board_is_not_taken_for_moves():
    assert not any(map(is_play, ["XO0/.X./O..", "b,x,o,b,b,b,b,b,b", "1.0e0," * 8, "XO1......Q"]))
    assert all(map(is_play, ["b10b11b12", "h8 j1O", "z9", "1. h8 i9", SGF]))


@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        (f"{FOUR}\nh8 h8\n", 1),
        (f"Openings\n{FOUR}\nh8 h8\n".replace(" ", ","), 2),
        (f"name,moves,board_size\nfour,{FOUR},15\nslip,h8 h8,15\n", 2),
        (f'{{"board": "{FOUR}"}}\n{{"moves": ["h8", "h8"]}}\n', 1),
    ],
)
def test_a_file_may_give_its_boards_as_moves(tictactoe, text, first_line):
    good, bad = tictactoe("move", "--file", "-", stdin=text).stdout.splitlines()
    assert good == f"{first_line}\t116\tl8"
    assert "h8 is illegal" in bad


@pytest.mark.parametrize("to", ["atn", "sgf", "psq", "moves"])
def test_convert_writes_every_game_and_names_what_is_lost(to):
    result = run("tictactoe", "convert", "-", "--to", to, stdin=SGF * 2)
    assert list(map(squares, read_games(result.stdout))) == ["h8 i9 j10"] * 2
    assert ("Zoë" in result.stdout) == (to != "moves")
    assert ("comments" in result.stderr) == ("centre" not in result.stdout) == (to in "psq moves")


def test_convert_goes_on_past_a_bad_game_and_writes_over_nothing(tmp_path):
    path, text = tmp_path / "games.txt", "h8 i9 j9\n\nh8 z9 j9\n\nh8 a1 j9\n"
    path.write_text(text, "utf-16")
    result = run("tictactoe", "convert", path, "--to", "sgf", "-o", path)
    assert (result.returncode, "line 3" in result.stderr) == (2, True)
    assert list(map(squares, read_games(path.read_text()))) == ["h8 i9 j9", "h8 a1 j9"]
    assert (tmp_path / "games.1.txt").read_text("utf-16") == text
