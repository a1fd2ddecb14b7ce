import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import SAMPLES, cases, games, why
from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.atn import AtnError, GameRecord, RecordedMove, read_atn, write_atn

FRAGMENTS = ["Xb2", "Oa1", "2.", "1...", "…", "1-0", "½-½", "{", "}", "\\", "#", "!", " ", "\n"]
FRAGMENTS += ["[A", '"b"', "]", '[BoardSize "4"]', "good", "\t", "1952.", ",", "\u2028"]
TRICKY_TEXT = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)
TRICKY_TEXT |= st.text(st.characters(codec="utf-8", exclude_characters="\r"), max_size=12)


@pytest.mark.parametrize("case", cases("atn", "reads"), ids=why)
def test_games_as_people_write_them(case):
    record = read_atn(case["text"])
    assert [move.move for move in record.moves] == case["moves"]
    assert record.positions()[-1].status.name == case["status"]
    comments = {str(ply): move.comment for ply, move in enumerate(record.moves) if move.comment}
    assert comments == case.get("comments", {})
    assert case.get("headers", {}).items() <= dict(record.headers).items()
    assert read_atn(write_atn(record)) == record


@pytest.mark.parametrize("case", cases("atn", "refused"), ids=why)
def test_an_error_has_its_line(case):
    with pytest.raises(AtnError, match=f"line {case['line']}, column"):
        read_atn(case["text"])


def test_the_stored_sample_reads_whole():
    assert read_atn((SAMPLES / "game.atn").read_text("utf-8")) == GameRecord(
        headers=(("PlayerX", 'Zoë "Ace"'), ("BoardSize", "3")),
        moves=(
            RecordedMove(4),
            RecordedMove(1, "", "Oa1 holds; this {does} not"),
            RecordedMove(3, "!!", "A comment on the next line."),
            RecordedMove(8, "??", "One line,\nand another."),
            RecordedMove(5, "#", "Text after the result."),
        ),
        result="1-0",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1. Xb2 Ob2", "line 1, column 8: Ob2 is illegal"),
        ("1. Xb2 Oa1\n1. Xa1", "line 2, column 1: a second game"),
        ('1. Xb2 1-0\n\n[Event "B"]\n1. Xa1', "line 3, column 1: a second game"),
        ("1. Xb2!!! Oa1", "column 7: '!!!' is not a mark"),
        ("1. Xb2 {open", "column 8: this { is never closed"),
        ("1. Xb2 1-0 Oa1", "after the end"),
        ("1. Xb2 1-0 0-1", "result already"),
        ("My game\n1. Xb2", "not 'My game'"),
        ("1. Ob2", "FirstPlayer"),
        ('[A "b"]\n[BoardSize "21"]\n1. Xb2', "line 2, column 1: BoardSize"),
        ('[BoardSize "4"]\n[BoardSize "5"]', "given twice"),
        ('[BoardSize "5"][WinLength "3"] Xa1 Oa5 Xb1 Ob5 Xd1 Od4 Xe1 Oe5 Xc1##', "completes 1"),
        (" \n", "no game"),
    ],
)
def test_an_error_says_what_is_wrong(text, message):
    with pytest.raises(AtnError, match=message):
        read_atn(text)


def test_the_limit_counts_bytes():
    assert read_atn("1. Xb2 " + "e" * 999_993).moves[0].move == 4
    with pytest.raises(LimitExceededError, match="1 MB"):
        read_atn("1. Xb2 " + "é" * 500_000)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "unit",
    ["1 ", "[a ", "9", " ", ". ", '["', "1.\n", "[", "{}", '[a"', "(", "(Xa1) ", "Oa1x ", "$1 "],
)
def test_a_megabyte_of_near_misses_is_one_comment(unit):
    """A reader that backtracks would not finish this."""
    record = read_atn("1. Xb2 z" + " " + unit * (990_000 // len(unit)))
    assert len(record.moves) == 1


@pytest.mark.parametrize(
    ("comment", "is_braced"),
    [
        ("in 1952. Not Xa1", False),
        ("then Oa1", True),
        ("a\nb", False),
        ("Oa1 next", True),
        ("not 1-0 yet", True),
    ],
)
def test_braces_are_written_only_where_needed(comment, is_braced):
    assert ("{" in write_atn(GameRecord(moves=(RecordedMove(4, "", comment),)))) == is_braced


def test_a_record_that_would_not_read_back_is_refused():
    with pytest.raises(InputError):
        write_atn(GameRecord(headers=(("Event", "two\nlines"),), moves=(RecordedMove(4),)))


@settings(max_examples=150)
@given(games(), st.data())
def test_any_game_round_trips(game, data):
    cells = [
        next(cell for cell in before.legal_moves if after.cells[cell])
        for before, after in itertools.pairwise(game)
    ]
    values = data.draw(st.lists(TRICKY_TEXT.filter(lambda text: "\n" not in text), max_size=2))
    record = GameRecord.of(game[0], cells, [("Key name", value) for value in values])
    marks = st.sampled_from(["", "!", "?", "!!", "??", "!?", "?!"])
    notes = data.draw(st.lists(st.tuples(marks, TRICKY_TEXT), min_size=1, max_size=5))
    moves = tuple(
        RecordedMove(move.move, move.suffix or mark, comment)
        for move, (mark, comment) in zip(record.moves, itertools.cycle(notes))
    )
    record = replace(record, moves=moves)
    assert read_atn(write_atn(record)) == record


@settings(max_examples=1000)
@given(st.sampled_from(["", "1. Xb2 "]), st.lists(TRICKY_TEXT, max_size=4).map(" ".join))
def test_any_text_is_a_game_that_round_trips_or_an_error_with_a_place(start, rest):
    text = start + rest
    try:
        record = read_atn(text)
    except AtnError as error:
        line = error.line
    else:
        line = 1
        assert read_atn(write_atn(record)) == record
    assert 1 <= line <= text.count("\n") + 1
