"""The Gomocup protocol, from both ends."""

import re
import sys
from random import Random

import pytest

from tests.support.commands import BIN, output_of
from tictactoe_client._cli.brain import _Clock
from tictactoe_game import GameConfig, InputError
from tictactoe_policy._judging import piskvork as _piskvork
from tictactoe_policy._judging.arena import _random_opening, play_match

GOMOKU = {"board_size": 15, "win_length": 5}
FOUR_OF_THEIRS = ["BOARD", "0,3,2", "1,3,2", "2,3,2", "3,3,2", "9,9,1", "9,11,1", "12,1,1", "DONE"]


def converse(server, *lines):
    script = "".join(f"{line}\r\n" for line in ("INFO timeout_turn 0", *lines))
    return output_of("tictactoe", "brain", "--address", server.address, stdin=script).splitlines()


def test_it_plays_a_managers_session(server):
    about, *answers = converse(
        server, "ABOUT", "START 20", "BEGIN", "", "INFO folder C:\\x", "RESTART", *FOUR_OF_THEIRS,
        "TAKEBACK 4,3", "takeback 3,3", "TURN 3,3", "SWAP2BOARD", "END", "ABOUT",
    )  # fmt: skip
    assert re.fullmatch(r'name="tictactoe", version="[\d.]+"', about)
    assert answers.pop(1) in ("9,9", "9,10", "10,9", "10,10")  # an even board has four centres
    assert answers == ["OK", "OK", "4,3", "OK", "OK", "4,3", "UNKNOWN 'SWAP2BOARD'"]


def test_it_refuses_what_it_cannot_play_and_goes_on(server):
    refused = {
        ("BEGIN",): "send START first",
        ("START 21",): "from 3 to 20",
        ("START 4",): "win_length",
        ("RECTSTART 20,15",): "square",
        ("RECTSTART 15,15",): "OK",
        ("TURN 15,0",): "off the board",
        ("TURN h8",): "not two numbers",
        ("BOARD", "1,1,3", "2,2,1", "DONE"): "X,Y,1",
        ("BOARD", "1,1,1", "1,1,2", "DONE"): "is taken",
        ("BOARD", "1,1,1", "DONE"): "as many marks",
        ("INFO rule 1", "BEGIN"): "not exactly five",
        ("INFO rule 4", "TURN 7,7"): "not renju",
        ("INFO rule 0", "BEGIN"): "7,7",
    }
    answers = converse(server, *(line for lines in refused for line in lines))
    for answer, words in zip(answers, refused.values(), strict=True):
        assert answer == words or (answer.startswith("ERROR ") and words in answer)


def test_half_a_board_gets_no_move(server):
    assert converse(server, "START 15", *FOUR_OF_THEIRS[:1], "0,3,2") == ["OK"]


def test_it_thinks_for_less_than_the_turn_and_never_spends_the_match():
    assert 200 < _Clock(turn_ms=300).thinking_ms() < 280
    assert _Clock(turn_ms=0).thinking_ms() == _Clock(left_ms=-5).thinking_ms() == 1
    clock = _Clock(turn_ms=30_000, match_ms=60_000)
    clock.reset()
    for _ in range(200):
        clock.spend((clock.thinking_ms() + 2) / 1000)
    assert clock.left_ms > 0


def test_the_arena_plays_our_own_brain():
    result = play_match(f"piskvork:{BIN / 'pbrain-tictactoe'}:ms=60", "random", games=4, **GOMOKU)
    assert result.total.wins == 4


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("sys.exit()", "died before it answered BOARD"),
        ("time.sleep(60)", "hung: no answer to BOARD"),
        ("print(last.rpartition(',')[0])", "moved illegally"),
        ("print('15,0')", "moved illegally"),
        ("print('ERROR out of memory')", "answered 'ERROR out of memory' where a move was due"),
    ],
)
def test_the_arena_reports_an_engine_that_fails(tmp_path, monkeypatch, action, words):
    engine = tmp_path / "pbrain-bad"
    engine.write_text(
        f"#!{sys.executable} -u\nimport sys, time\nfor line in map(str.strip, sys.stdin):\n"
        f"    if line.startswith('START'): print('MESSAGE hello'); print('OK')\n"
        f"    if line == 'DONE': {action}\n    last = line\n"
    )
    engine.chmod(0o755)
    monkeypatch.setattr(_piskvork, "_GRACE_SECONDS", 2)
    with pytest.raises(OSError, match=f"pbrain-bad {words}"):
        play_match(f"piskvork:{engine}:ms=1", "random", games=2, **GOMOKU)
    with pytest.raises(InputError, match="plays five in a row"):
        play_match(f"piskvork:{engine}", "random")


def test_openings_on_a_large_board_are_near_the_centre():
    random = Random(0)
    openings = [_random_opening(GameConfig(15, 5), 3, random) for _ in range(200)]
    marked = {divmod(cell, 15) for p in openings for cell, mark in enumerate(p.cells) if mark}
    assert marked == {(row, column) for row in range(4, 11) for column in range(4, 11)}
