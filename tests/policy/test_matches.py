"""The arena's openings, workers, SPRT, times and saved games."""

import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import assert_refused, environment, output_of, run
from tictactoe_game import GameConfig, InputError
from tictactoe_game.atn import read_atn_games
from tictactoe_policy._judging import pairs as _pairs
from tictactoe_policy._judging.arena import MatchResult, play_match
from tictactoe_policy._judging.contestants import Contestant
from tictactoe_policy._judging.openings import read_openings
from tictactoe_policy._judging.sprt import Sprt

BALANCED = Path(__file__).parents[2] / "bench/openings-15x15.json"
TWO_OPENINGS = [(112, 98, 84), (210, 14)]


@pytest.fixture
def openings(tmp_path):
    def write(content):
        path = tmp_path / "openings"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "h8 i9 j10\na1 o15\n",
        "\ufeff# Mine\r\n\r\n  H8, I9, J10  # a diagonal\r\na1o15",
        '"h8"\t"i9"\t"j10"\ra1;o15;\r;;\r',
        "h8\u00a0i9 j10\na1 o15\n".encode("utf-16"),
        '{"about": "b2", "openings": ["h8 i9 j10", "a1 o15"]}',
        '\n["h8i9j10", "A1 O15"]'.encode("utf-8-sig"),
    ],
)
def test_openings_are_read_however_they_were_saved(openings, content):
    assert read_openings(openings(content)).on(GameConfig(15)) == TWO_OPENINGS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("h8\n\nh8 i", "Line 3 .* 'i' is not a square"),
        ("h8 p9", "Line 1 .* on 15x15-k5: 'p9' is not a square from a1 to o15"),
        ("h8 i9 h8", r"Line 1 .*\(h8\) is taken"),
        ("a1 b1 a2 b2 a3", "on 3x3-k3: The game is over"),
        ("# nothing\n", "holds no opening"),
        ('{"openings": []}', "holds no opening"),
        ('{"openings": ["h8", 7]}', "Opening 2 .* is 7"),
        ('{"games": ["h8"]}', "needs a list"),
        ('{"openings": ["h8"', "starts as JSON, but is not"),
        pytest.param("[" * 100_000, "starts as JSON, but is not", id="deep"),
        pytest.param("h8\n" * 700_000, "at most 2 MB", id="large"),
    ],
)
def test_a_bad_opening_is_named(openings, content, words):
    with pytest.raises(InputError, match=words):
        play_match("random", "random", openings=openings(content))


def test_each_opening_is_played_from_both_sides_and_saved(openings, tmp_path):
    saved = tmp_path / "games.atn"
    saved.write_text("an earlier match")
    flags = ["--openings", openings("h8 i9 j10\na1 o15"), "--save", saved, "--json"]
    report = json.loads(output_of("tictactoe-policy", "arena", "search:depth=2", "random", *flags))
    assert (report["game"], report["wins"]) == ("15x15-k5", 4)
    assert report["pentanomial"] == [0, 0, 0, 0, 2]
    assert report["ms_per_move"].keys() == {"a", "b"}

    assert (tmp_path / "games.1.atn").read_text() == "an earlier match"
    games = read_atn_games(saved.read_text())
    assert [dict(game.headers)["PlayerX"] for game in games] == ["search:depth=2", "random"] * 2
    assert [game.result for game in games] == ["1-0", "0-1"] * 2
    for game, opening in zip(games, sorted(TWO_OPENINGS * 2), strict=True):
        assert tuple(recorded.move for recorded in game.moves[: len(opening)]) == opening


def test_the_balanced_openings_are_all_playable():
    assert len(set(read_openings(BALANCED).on(GameConfig(15)))) == 160


def test_games_that_only_repeat_add_no_confidence(openings):
    book = openings("b2 b3\nb2 a1")
    once = play_match("3x3-k3", "3x3-k3", openings=book)
    often = play_match("3x3-k3", "3x3-k3", openings=book, games=400, sprt=(0, 50))
    assert (once.total.games, often.total.games, often.repeated_pairs) == (4, 400, 198)
    assert (often.confidence_interval, often.sprt.verdict) == (once.confidence_interval, None)


def test_workers_change_no_game_and_the_sprt_stops_at_its_first_verdict(tmp_path):
    players, options = ("search:nodes=3000", "search:nodes=30"), {"openings": BALANCED}
    alone, shared = (
        play_match(*players, sprt=(0, 150), workers=n, save=tmp_path / f"{n}.atn", **options)
        for n in (1, 2)
    )
    assert (tmp_path / "1.atn").read_text() == (tmp_path / "2.atn").read_text()
    assert (alone.sprt, alone.sprt.verdict) == (shared.sprt, "H1")
    assert not multiprocessing.active_children()

    shorter = play_match(*players, games=alone.total.games - 2, **options)
    assert Sprt(0, 150, shorter.pentanomial).verdict is None


@pytest.mark.parametrize(
    ("players", "words"),
    [
        ("3x3-k3 random", "H1 is accepted: 3x3-k3 is nearer +50 Elo than -5."),
        ("random 3x3-k3", "H0 is accepted: random is nearer -5 Elo than +50."),
        ("random 3x3-k3 --games 2", "undecided"),
    ],
)
def test_the_command_prints_the_ratio_and_the_verdict(players, words):
    text = output_of("tictactoe-policy", "arena", *players.split(), "--sprt", "-5,50")
    assert "log-likelihood ratio" in text
    assert words in text


def test_each_side_is_timed_for_its_own_thinking_alone(monkeypatch):
    now = 0

    def spend(seconds):
        nonlocal now
        now += seconds

    def side(seconds):
        def for_game(_config, _seed):
            spend(60)
            return lambda position: spend(seconds) or position.legal_moves[0]

        return Contestant(None, for_game, wait_until_ready=lambda: spend(5))

    monkeypatch.setattr(_pairs.time, "perf_counter", lambda: now)
    table = _pairs.Table(GameConfig(3), side(1), side(3))
    pair = table.play_pair(_pairs.Pairing((4,), ((0, 0), (0, 0))))
    assert MatchResult(table.config, (pair,), (0, 0, 1, 0, 0), None).ms_per_move == (1000, 3000)


def test_a_workers_error_ends_the_match_with_its_sentence():
    with pytest.raises(OSError, match="true died before it answered START"):
        play_match("piskvork:true", "random", board_size=15, workers=2)
    assert not multiprocessing.active_children()


def test_a_full_disk_ends_the_match_and_leaves_whole_games(tmp_path):
    # Not `preexec_fn`, which is unsafe beside the threads of servers in this process.
    with_little_room = (
        "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
        " os.execvp(sys.argv[1], sys.argv[1:])"
    )
    arena = ["tictactoe-policy", "arena", "random", "random", "--save", "games.atn"]
    result = subprocess.run(
        [sys.executable, "-c", with_little_room, *arena],
        cwd=tmp_path,
        env=environment(PYTHONDONTWRITEBYTECODE="1", COVERAGE_PROCESS_CONFIG=""),
        capture_output=True,
        text=True,
    )
    assert_refused(result, "games.atn", status=1)
    games = read_atn_games((tmp_path / "games.atn").read_text())
    assert len(games) in (4, 6)
    assert all(game.positions()[-1].is_over for game in games)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--sprt 5", "two Elo differences"),
        ("--workers 0", "workers must be from 1"),
        ("--openings missing.txt", "does not exist"),
        ("--openings openings --opening-moves 3", "not both"),
        ("--openings openings --save ./openings", "holds the openings"),
        ("--save missing/games.atn", "does not exist"),
    ],
)
def test_bad_flags_get_one_sentence(openings, tmp_path, flags, words):
    openings("b2")
    command = ["tictactoe-policy", "arena", "random", "random", *flags.split()]
    assert_refused(run(*command, cwd=tmp_path), words)
