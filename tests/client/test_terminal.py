"""Analyses, reviews and games as a person sees them, on a real terminal where that matters."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.support.commands import environment, output_of
from tests.support.searches import GOMOKU_GAME, gomoku_after
from tests.support.servers import wait_until
from tictactoe_game import GameConfig, Position, format_board
from tictactoe_game.atn import GameRecord, read_atn, write_atn

OPENING = format_board(gomoku_after("h8 i9 j10").cells)
GAME = write_atn(GameRecord.of(Position.empty(GameConfig(15)), GOMOKU_GAME))
ERASED_LINE = "\x1b[2K"


def on_a_terminal(server, *words, rows=40, interrupts_at=None):
    """Return all that the command draws, and its exit status."""
    screen, terminal = pty.openpty()
    # A shell has its background jobs ignore Ctrl-C, and the tests may be one.
    command = ["env", "--default-signal=INT", "tictactoe", *map(str, words)]
    command += ["--address", server.address]
    variables = environment(TERM="xterm", LINES=str(rows), COLUMNS="80")
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=variables) as process:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # which is how a terminal ends
            while part := os.read(screen, 4096):
                drawn += part
                if interrupts_at and interrupts_at.encode() in drawn:
                    process.send_signal(signal.SIGINT)
                    interrupts_at = None
    os.close(screen)
    return drawn.decode(), process.returncode


def left_on_screen(drawn):
    """Its words, but for the time taken."""
    return words_of(re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", drawn.rpartition(ERASED_LINE)[2]))


def words_of(text):
    return re.sub(r"[\d,]+ ms", "", text).split()


@pytest.mark.parametrize("rows", [40, 24])
def test_an_analysis_deepens_in_place_and_leaves_what_a_pipe_gets(server, tictactoe, rows):
    words = ["analyze", OPENING, "--max-nodes", 50_000]
    drawn, status = on_a_terminal(server, *words, rows=rows)
    piped = tictactoe(*words).stdout
    assert (status, left_on_screen(drawn)) == (0, words_of(piped))
    assert len(set(re.findall(r"Depth (\d+)", drawn))) > 1
    assert (piped.count("Depth"), "\x1b" in piped) == (1, False)
    assert max(map(len, piped.splitlines())) <= 80


def test_ctrl_c_keeps_the_analysis_so_far_and_stops_the_search(server):
    words = ["analyze", OPENING, "--max-time-ms", 30_000]
    drawn, status = on_a_terminal(server, *words, interrupts_at="Main line")
    assert (status, "Main" in left_on_screen(drawn), "Traceback" in drawn) == (1, True, False)
    wait_until(lambda: not server.in_flight("StreamAnalysis"), 10)


def test_json_on_a_terminal_is_the_final_answer_alone(server):
    drawn, _ = on_a_terminal(server, "analyze", OPENING, "--max-depth", 3, "--json")
    assert json.loads(drawn)["effort"]["depth"] == 3


def test_only_searched_moves_get_a_number_and_a_line(tictactoe):
    lines = tictactoe("analyze", OPENING, "--lines", 3, "--max-depth", 2).stdout.splitlines()
    cells = [cell for row in lines[:15] for cell in row.split()[1:]]
    assert (len(cells), cells.count(".")) == (225, 225 - 3 - 6)  # each has a mirror image
    titles = [line[:10].strip() for line in lines if re.match(r"(Main line|Line \d+):", line)]
    assert titles == ["Main line:", "Line 2:", "Line 3:"]


def test_a_review_has_a_progress_bar_and_leaves_what_a_pipe_gets(server, tictactoe, tmp_path):
    (tmp_path / "game.atn").write_text(GAME)
    words = ["review", tmp_path / "game.atn", "--max-nodes", 20_000]
    drawn, status = on_a_terminal(server, *words)
    piped = tictactoe(*words)
    assert (status, left_on_screen(drawn), piped.stderr) == (0, words_of(piped.stdout), "")
    assert all(f"{judged}/{len(GOMOKU_GAME)}" in drawn for judged in (0, len(GOMOKU_GAME)))


@pytest.mark.parametrize(
    "words", ["analyze", "move --engine guided", "analyze --file -", "review - --atn"]
)
def test_a_search_that_was_cut_short_says_so(tictactoe, words):
    text = GAME if words.startswith("review") else OPENING
    result = tictactoe(*words.split(), "--max-nodes", 10**9, "--timeout", 0.8, stdin=text)
    assert "cut short" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("flags", "opponent"),
    [
        ("--board-size 15", "guided"),
        ("--board-size 9", "guided"),
        ("--board-size 9 --win-length 6", "minimax"),
        ("--board-size 8 --win-length 5", "guided"),
        ("--board-size 6 --win-length 5", "minimax"),
        ("--model 6x6-k5", "guided"),
    ],
)
def test_the_opponent_is_the_strongest_engine(tictactoe, flags, opponent):
    assert f"O: {opponent}." in tictactoe("play", *flags.split()).stdout


def test_without_search_the_model_plays_and_a_hint_says_where_it_is_from(start_server):
    address = start_server(search=False).address
    output = output_of("tictactoe", "play", "--address", address, stdin="a3\nhint\n")
    assert ("O plays b2" in output, "does not search" in output) == (True, True)


def test_games_vary_unless_they_have_a_seed(tictactoe, tmp_path):
    def game(*flags):
        tictactoe("play", "--x", "minimax", "--save", tmp_path / "game.atn", *flags)
        record = read_atn((tmp_path / "game.atn").read_text())
        assert record.result == "1/2-1/2"
        return record.moves

    assert game("--seed", 1) == game("--seed", 1)
    assert len({game() for _ in range(4)}) > 1
