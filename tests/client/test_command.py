import json
import os
import pty
import subprocess

import pytest

from tests.support.cases import SAMPLES
from tests.support.commands import assert_refused, environment, run
from tests.support.servers import free_port
from tictactoe_game.atn import read_atn


def test_a_person_gets_a_drawn_board_with_the_move_marked(tictactoe):
    assert tictactoe("move", "XO./.X./O..").stdout.splitlines()[:6] == [
        "3  X   O   . ",
        "2  .   X   . ",
        "1  O   .  [X]",
        "   a   b   c",
        "",
        "X plays c1 (cell 8). X has won.",
    ]


@pytest.mark.parametrize(
    ("words", "stdin"),
    [
        (["-XX-OO---"], ""),
        (["-xx", "-oo", "---"], ""),
        (["0", "1", "1", "0", "-1", "-1", "0", "0", "0"], ""),
        ([], "\ufeff.XX\r\n.OO\r\n...\r\n"),
        (["-", "--engine", "search"], ".XX/.OO/..."),
    ],
)
def test_the_board_comes_from_arguments_or_input_and_may_start_with_a_dash(tictactoe, words, stdin):
    assert json.loads(tictactoe("move", *words, "--json", stdin=stdin).stdout)["move"] == 0


def test_json_is_made_for_jq(tictactoe):
    scores = json.loads(tictactoe("scores", "X........", "--json").stdout)
    assert (scores["scores"][0], scores["probabilities"][0], scores["ranked_moves"][0]) == (
        None,
        0,
        4,
    )
    census = json.loads(tictactoe("solve", "XXX/OO./...", "--json").stdout)
    assert census["total"] == {"move": None, "games": 1, "x_wins": 1, "o_wins": 0, "draws": 0}
    assert census["by_move"] == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("scores X........", "100%"),
        ("branch --------- --seed 1", "11.1% chance"),
        ("analyze .O./.X./..X", "A proven loss: X wins in 4 moves.\nMain line: Oa3"),
        ("analyze ........................./ --win-length 4 --max-depth 2", "Unknown after 2"),
        (
            "analyze ........................./ --model 5x5-k4 --engine guided --max-nodes 9",
            "Model 5x5-k4@",
        ),
        ("analyze XXX/OO./...", "X has won."),
        ("solve .........", "255,168 games (26,830 up to symmetry)"),
        ("models", "8x8-k5"),
    ],
)
def test_each_query_speaks_to_a_person(tictactoe, words, expected):
    output = tictactoe(*words.split()).stdout
    assert expected in output
    assert "\x1b" not in output


@pytest.mark.parametrize(("variables", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_declines(server, variables, has_colour):
    screen, terminal = pty.openpty()
    command = ["tictactoe", "analyze", "X........", "--address", server.address]
    subprocess.run(command, stdout=terminal, env=environment(TERM="xterm", **variables), check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == has_colour
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("move", "No board was given"),
        ("move XX.......", "2 X and 0 O"),
        ("move ......... --model nobody", "served: 10x10-k5, 11x11-k5"),
        ("move ......... --modle 3x3-k3", "--modle"),
        ("move ......... --level 9", "level"),
        ("move --file - --encoding rot13", "not an encoding"),
        ("play --from XXX/OO./...", "over"),
        ("review missing.atn", "No such file"),
        ("play --save missing/game.atn", "does not exist"),
        ("play --model 4x4-k3 --board-size 5", "4x4-k3"),
    ],
)
def test_bad_input_exits_with_2(tictactoe, words, expected):
    assert_refused(tictactoe(*words.split()), expected)


def test_with_no_server_it_names_the_address_and_how_to_start_one():
    address = f"localhost:{free_port()}"
    result = run("tictactoe", "--address", address, "move", ".........")
    assert_refused(result, address, "tictactoe-server", status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_review_reads_a_game_however_it_was_saved(tictactoe, tmp_path, encoding):
    text = (SAMPLES / "game.atn").read_text("utf-8")
    (tmp_path / "game.atn").write_text(text, encoding, newline="\r\n")
    annotated = read_atn(tictactoe("review", tmp_path / "game.atn", "--atn").stdout)
    assert annotated.headers == read_atn(text).headers
    assert [move.suffix for move in annotated.moves] == ["", "??", "!!", "??", "#"]


def test_review_opens_with_a_summary_and_a_graph_and_draws_the_slips_and_the_end(tictactoe):
    game = "1. Xb2 \x1b]0;title\x07 hi\n1... Ob3 2. Xa3 Oc1 3. Xa1 Oa2 4. Xc3#"
    output = tictactoe("review", "-", stdin=game).stdout
    assert output.splitlines()[:9] == [
        "X has won. Result: 1-0.",
        "X: 0 blunders, 0 mistakes, 0 inaccuracies.",
        "O: 1 blunder, 0 mistakes, 0 inaccuracies.",
        "",
        "X wins |   ██████████████████",
        "       |   ██████████████████",
        "       |█████████████████████",
        "O wins |█████████████████████",
        "       +----?----------------",
    ]
    assert "1... Ob3??  (loss for O)" in output
    assert "\n2. Xa3 Oc1 3. Xa1 Oa2\n" in output
    assert "\x07" not in output
    assert output.count("   a   b   c") == 2
    assert tictactoe("review", "-", "--all-boards", stdin=game).stdout.count("   a   b   c") == 7


def test_play_takes_typos_hints_and_undo_and_saves_the_game(tictactoe, tmp_path):
    typed = "b9\nundo\na3\nundo\nB2\nb2\nb3\n3\nhint\nc1\nXc2\n"
    output = tictactoe("play", "--o", "human", "--save", tmp_path / "g.atn", stdin=typed).stdout
    for expected in ("'b9' is not a square", "no move of yours", "is taken", "Try c2", "X has won"):
        assert expected in output
    record = read_atn((tmp_path / "g.atn").read_text())
    assert ([move.move for move in record.moves], record.result) == ([4, 1, 3, 8, 5], "1-0")


def test_undo_takes_back_the_engines_reply_and_the_end_of_input_keeps_the_game(tictactoe, tmp_path):
    assert tictactoe("play", "--save", tmp_path / "g.atn", stdin="b2\nundo\na3\n").returncode == 0
    assert [move.move for move in read_atn((tmp_path / "g.atn").read_text()).moves] == [0, 4]


@pytest.mark.parametrize(
    ("flags", "ending"),
    [
        ("--x policy --o minimax", "It is a draw."),
        ("--x policy --engine guided --model 5x5-k4 --max-nodes 20", "It is a draw."),
        ("--x quantum --board-size 5 --win-length 3 --first-player O --seed 1", "O has won."),
    ],
)
def test_engines_play_each_other(tictactoe, flags, ending):
    assert tictactoe("play", *flags.split()).stdout.splitlines()[-1] == ending


def test_a_token_file_on_the_command_line_comes_before_a_token_in_a_variable(
    start_server, tmp_path
):
    (tokens := tmp_path / "tokens").write_text("right\n")
    server = start_server(search=False, token_file=tokens)
    command = ["tictactoe", "models", "--address", server.address]
    assert run(*command, "--token-file", tokens, TICTACTOE_TOKEN="wrong").returncode == 0
    assert run(*command, "--token", "wrong", TICTACTOE_TOKEN_FILE=str(tokens)).returncode == 1


@pytest.mark.parametrize("flags", [[], ["--file", "-"], ["--local"]], ids=str)
def test_a_limit_makes_a_move_search(tictactoe, flags):
    answer = tictactoe("move", "--max-nodes", 2000, "--json", *flags, stdin="h8 i9 j10")
    assert json.loads(answer.stdout)["effort"]["nodes"] >= 2000
