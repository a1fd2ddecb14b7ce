from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import SAMPLES, games
from tictactoe_game import GameConfig, X
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_records import Format, left_out, read_each, read_game, read_games, write_game

ANNOTATED = read_game(
    '[PlayerX "Zoë [2]"]\n[PlayerO "B\\\\"]\n[Table "7"]\n[Termination "time"]\n[Rule "renju"]\n'
    "{Round one}\n1. Xh8! {a ] and\na \\\\} Oi9?! 2. Xa1 0-1"
)
WRITTEN = [each for each in Format if each is not Format.RIF]
CONFIGS = [GameConfig(*game) for game in [(3,), (6, 4), (9, 5, "renju"), (9, 5, "exact")]]


def record_of(positions):
    marks = [each.x_marks | each.o_marks for each in positions]
    moves = [(after ^ before).bit_length() - 1 for before, after in pairwise(marks)]
    return GameRecord.of(positions[0], moves)


def test_each_format_is_laid_out_as_its_programs_read_it():
    record = read_game('[Black "A"]\n[White "B"]\n1. h8 {centre} i9 2. a1 0-1')
    assert write_game(record, "moves") == "h8 i9 a1\n"
    assert write_game(record, "psq").splitlines() == [
        "Piskvorky 15x15, 0:0, 0", "8,8,0", "9,7,0", "1,15,0", "A", "B", "-1", "2,Freestyle",
    ]  # fmt: skip
    assert write_game(record, "sgf").replace("\n", "") == (
        "(;FF[4]GM[4]CA[UTF-8]SZ[15]RU[Freestyle]RE[W+]PB[A]PW[B];B[hh]C[centre];W[ig];B[ao])"
    )


def test_sgf_keeps_all_that_atn_holds():
    copy = read_game(write_game(ANNOTATED, "sgf"))
    assert set(copy.headers) >= set(ANNOTATED.headers)
    assert replace(copy, headers=ANNOTATED.headers) == ANNOTATED


def test_what_a_format_cannot_hold_is_named():
    assert left_out(ANNOTATED, "sgf") == left_out(read_game("h8 i9"), "moves") == []
    assert left_out(ANNOTATED, "psq") == ["headers", "comments and marks"]
    assert left_out(ANNOTATED, "moves")[:3] == [
        "the rule (renju)",
        "the players' names",
        "the result",
    ]


@pytest.mark.parametrize("name", ["7", "1,2", "3,3,3", "# one", "Piskvorky 9x9"])
def test_a_name_in_psq_is_never_read_as_play(name):
    record = read_game(f'[Black "{name}"]\n[White "B"]\nh8')
    copy = read_game(write_game(record, "psq"))
    assert (copy.moves, dict(copy.headers)["PlayerO"]) == (record.moves, "B")


@settings(max_examples=20)
@given(games(CONFIGS), st.sampled_from(WRITTEN))
def test_games_read_back_from_every_format(positions, to):
    record, config = record_of(positions), positions[0].config
    text = "\n".join([write_game(record, to, is_one_of_many=True)] * 2)
    is_bare = to in ("psq", "moves")
    options = {
        "board_size": config.board_size,
        "win_length": config.win_length,
        "rule": config.rule,
    }
    copies = read_games(text, **options if is_bare else {})
    assert [copy.moves for copy in copies] == [record.moves] * 2
    if to != "moves" or positions[0].first_player == X:
        assert copies[0].positions() == positions


@settings(max_examples=150)
@given(st.sampled_from(WRITTEN), st.data())
def test_a_damaged_file_gives_errors_or_games_that_atn_can_hold(to, data):
    text = write_game(ANNOTATED, to)
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        added = data.draw(st.text('()[]{};:,."\\ \n\r\t\xa0é019ahBW-#', max_size=3))
        text = text[:at] + added + text[at + data.draw(st.integers(0, 3)) :]
    found = list(read_each(text))
    assert found
    for game in found:
        assert game.line > 0 if isinstance(game, Exception) else write_atn(game)


@pytest.mark.parametrize("kind", ["atn", "sgf", "psq"])
def test_what_release_2_wrote_opens_whole(kind):
    game = read_game((SAMPLES / f"game-with-rule.{kind}").read_text("utf-8"))
    assert [each.move for each in game.moves] == [112, 98, 84, 82]
    assert (game.start.config.name, game.result, game.warnings) == ("15x15-k5-renju", "0-1", ())
    assert {("PlayerX", "Zoë"), ("PlayerO", "Bo]b")} <= set(game.headers)
    if kind != "psq":
        notes = (
            game.comment,
            game.moves[0].suffix,
            game.moves[0].comment,
            dict(game.headers)["Mood"],
        )
        assert notes == ("Opening", "!", "The centre.", "calm")
