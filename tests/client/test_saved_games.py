import json

import pytest

from tests.support.commands import assert_refused, run
from tictactoe_game.atn import read_atn, read_atn_games


def moves_in(path):
    return [move.move for move in read_atn(path.read_text()).moves]


def test_saving_moves_other_games_aside_and_says_so(tictactoe, tmp_path):
    path = tmp_path / "game.atn"
    outputs = [
        tictactoe("play", "--o", "human", "--save", path, stdin=typed).stdout
        for typed in ("0\n", "", "1\n2\n", "3\n")
    ]
    assert ["is now in" in output for output in outputs] == [False, False, True, True]
    assert "game.2.atn" in outputs[-1]
    assert {each.name: moves_in(each) for each in tmp_path.iterdir()} == {
        "game.1.atn": [0],
        "game.2.atn": [1, 2],
        "game.atn": [3],
    }


@pytest.mark.parametrize("flag", ["--save", "--resume"])
def test_with_no_room_to_save_the_old_file_stays_under_its_name(server, tmp_path, flag):
    path = tmp_path / "game.atn"
    path.write_text("1. Xb2")
    command = (
        f"ulimit -f 0; unset COVERAGE_PROCESS_CONFIG; exec tictactoe play --o human {flag} game.atn"
    )
    result = run("sh", "-c", command, stdin="a1\n", cwd=tmp_path, TICTACTOE_ADDRESS=server.address)
    assert_refused(result, "game.atn", status=1)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"game.atn": "1. Xb2"}
    assert read_atn(result.stdout.partition("to a file:")[2]).moves[-1].move == 6


def test_on_a_large_board_o_is_a_file_and_two_numbers_are_no_cell(tictactoe, tmp_path):
    path, typed = tmp_path / "game.atn", "x h8\no5\n7 7\nXo 6\nOo7\n3\n"
    tictactoe("play", "--board-size", 15, "--o", "human", "--save", path, stdin=typed)
    assert moves_in(path) == [7 * 15 + 7, 10 * 15 + 14, 9 * 15 + 14, 8 * 15 + 14, 3]


def test_a_resumed_game_keeps_its_file_its_notes_and_its_players(tictactoe, tmp_path):
    path = tmp_path / "game.atn"
    path.write_text('[PlayerX "Zoë"] [PlayerO "minimax"]\n{Opening.} 1. Xa3! a corner', "cp1252")
    assert tictactoe("play", "--resume", path, stdin="b3\n").returncode == 0
    game = read_atn(path.read_text("utf-8"))
    assert (moves_in(path), game.comment, game.moves[0].comment) == (
        [0, 4, 1, 2],
        "Opening.",
        "a corner",
    )
    assert ("PlayerX", "Zoë") in game.headers
    assert list(tmp_path.iterdir()) == [path]
    assert_refused(tictactoe("play", "--resume", path, "--board-size", 4), "--board-size")
    tictactoe("play", "--resume", path, "--x", "minimax")
    assert_refused(tictactoe("play", "--resume", path), "is over")


def test_a_game_from_a_board_is_saved_as_a_set_up_that_undo_leaves_alone(tictactoe, tmp_path):
    path, flags = tmp_path / "game.atn", ["--first-player", "O", "--o", "human"]
    output = tictactoe(
        "play", "--from", "OO./XX./...", *flags, "--save", path, stdin="undo\nc3\n"
    ).stdout
    game = read_atn(path.read_text())
    assert "no move of yours" in output
    assert (game.start.cells[:6], game.result) == ((-1, -1, 0, 1, 1, 0), "0-1")
    assert (dict(game.headers)["Board"], len(game.moves)) == ("OO./XX./...", 1)


def test_undo_leaves_alone_the_moves_that_an_earlier_release_made_up(tictactoe, tmp_path):
    (path := tmp_path / "game.atn").write_text('[StartBoard "X../.O./..."]\n1. Xa3 Ob2\n')
    assert "no move of yours" in tictactoe("play", "--resume", path, stdin="undo\n").stdout


def test_review_takes_several_games_and_gives_warnings_with_the_files_lines(tictactoe):
    text = '[Event "A"]\n1. Xb2 Ob3 *\n\n[Event "B"]\n1. Xa1 Ob2\n2. X c3\n'
    result = tictactoe("review", "-", stdin=text)
    assert ("Game 1 of 2" in result.stdout, "Game 2 of 2" in result.stdout) == (True, True)
    assert result.stderr.startswith("Warning: At line 6, column 1: '2. X c3' looks like X's move")
    answers = map(json.loads, tictactoe("review", "-", "--json", stdin=text).stdout.splitlines())
    assert [[warning["line"] for warning in answer["warnings"]] for answer in answers] == [[], [6]]
    annotated = read_atn_games(tictactoe("review", "-", "--atn", stdin=text).stdout)
    assert [game.moves[1].suffix for game in annotated] == ["??", ""]


def test_review_takes_an_encoding(tictactoe, tmp_path):
    (tmp_path / "game.atn").write_text("1. Xb2 центр", "cp1251")
    assert "центр" in tictactoe("review", tmp_path / "game.atn", "--encoding", "cp1251").stdout
    assert_refused(tictactoe("review", tmp_path / "game.atn", "--encoding", "utf-8"), "not utf-8")
