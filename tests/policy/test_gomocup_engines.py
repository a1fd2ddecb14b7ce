"""The arena as a Gomocup manager."""

import sys
from random import Random

import pytest

from tests.support.commands import BIN
from tictactoe_game import GameConfig, InputError
from tictactoe_policy._judging import piskvork as _piskvork
from tictactoe_policy._judging.arena import _random_opening, play_match

GOMOKU = {"board_size": 15, "win_length": 5}

# It plays the first empty cell, but only once the manager has told it to.
SUGGESTER = """
import sys
taken = set()
for word, _, rest in (line.strip().partition(" ") for line in sys.stdin):
    answer = None
    if word.endswith("START"):
        taken, answer = set(), "OK"
    elif word == "END":
        break
    elif word == "PLAY":
        answer = rest
    taken |= {rest, word.rpartition(",")[0]}
    if word in ("BEGIN", "TURN", "DONE"):
        free = (f"{x},{y}" for y in range(15) for x in range(15) if f"{x},{y}" not in taken)
        answer = f"SUGGEST {next(free)}"
    if answer:
        print("MESSAGE hm", answer, sep=sys.end, end=sys.end)
"""


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
def test_the_arena_takes_a_suggestion_and_any_line_end(tmp_path, end):
    engine = tmp_path / "pbrain-shy"
    engine.write_text(f"#!{sys.executable} -u" + SUGGESTER.replace("sys.end", repr(end)))
    engine.chmod(0o755)
    assert play_match(f"piskvork:{engine}", "random", games=2, **GOMOKU).total.wins == 2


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
    monkeypatch.setattr(_piskvork, "_GRACE_SECONDS", 0.5 if "sleep" in action else 60)
    with pytest.raises(OSError, match=f"pbrain-bad {words}"):
        play_match(f"piskvork:{engine}:ms=1", "random", games=2, **GOMOKU)
    with pytest.raises(InputError, match="plays five in a row"):
        play_match(f"piskvork:{engine}", "random")


def test_openings_on_a_large_board_are_near_the_centre():
    random = Random(0)
    openings = [_random_opening(GameConfig(15, 5), 3, random) for _ in range(200)]
    marked = {divmod(cell, 15) for p in openings for cell, mark in enumerate(p.cells) if mark}
    assert marked == {(row, column) for row in range(4, 11) for column in range(4, 11)}
