"""ATN with the habits of PGN, or with slips, and what the first release wrote."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import cases, why
from tests.support.first_release import first_release_text
from tictactoe_game.atn import (
    AtnError,
    GameRecord,
    RecordedMove,
    read_atn,
    read_atn_games,
    write_atn,
)

READS = [
    *((case["text"], case["moves"]) for case in cases("atn-slips", "reads")),
    ("1. Xb2 !? Ob3 ? 2. Xa3 $14 Oc1", [4, 1, 0, 8]),
    ("1. Xb2 (1. Xa1 Ob2 (1... Oa2 {no :)} 2. Xb2)) Ob3 2. Xa3", [4, 1, 0]),
    ("1. Xb2 Ob3 (1... Oa3\n2. Xc1 Oc3)\n2. Xa3\n", [4, 1, 0]),
    ("1. Xb2 Ob3 (1... Oa3\n2. Xc1 Oc3)\n", [4, 1]),
    ("1. Xb2 (sad\n1... Ob3 2. Xa3", [4, 1, 0]),
    ("1. Xb2 $1 Ob3\n2. Xa3 Oc1\n", [4, 1, 0, 8]),
]
WARNED = [
    *((case["text"], case["line"]) for case in cases("atn-slips", "warned")),
    ("1. Xb2\n0b3", 2),
    ("1. Xb2 Ob3\n2) Xa3", 2),
    ("1. Xb2 Ob3\n2. Xa33x", 2),
    ("1. Xb2 and then Ob3", 1),
    ("1. Xb2 Ob3\nwhich allows 2. Xa3 next", 2),
    ("1. Xb2\nOa1 is the best reply", 2),
    ("1. Xb2 Ob3 (1... Oa3\n2. Xc1", 2),
    ('[Result "1-0"]\n[Result "1-0"]\n1. Xb2', 2),
]


@pytest.mark.parametrize(("text", "moves"), READS)
def test_what_is_clear_is_read_without_a_warning(text, moves):
    record = read_atn(text)
    assert ([move.move for move in record.moves], record.warnings) == (moves, ())
    assert read_atn(write_atn(record)) == record


def test_nothing_is_dropped_but_what_becomes_a_mark():
    record = read_atn("{Hello.} 1. Xb2 $1 $14 (1. Xa1\n Ob2), said he 1... Ob3 ?! * odd\n*")
    assert record == GameRecord(
        moves=(RecordedMove(4, "!", "$14 (1. Xa1\nOb2), said he"), RecordedMove(1, "?!", "* odd")),
        comment="Hello.",
    )


@pytest.mark.parametrize(("text", "line"), WARNED)
def test_what_is_doubtful_opens_with_a_warning_on_its_line(text, line):
    record = read_atn(text)
    assert record.warnings[0].line == line
    assert record == GameRecord(record.headers, record.moves, record.result)


@pytest.mark.parametrize("case", cases("atn", "reads"), ids=why)
def test_plain_games_have_no_warning(case):
    assert read_atn(case["text"]).warnings == ()


def test_an_error_names_the_slip_that_it_follows_from():
    with pytest.raises(AtnError, match=r"line 3, .* follow from line 2, column 8, where 'O c1'"):
        read_atn("1. Xb2 Ob3\n2. Xa3 O c1\n3. Xa1")


@pytest.mark.parametrize(
    "text",
    [
        '[Event "A"]\n1. Xb2 1-0\n[Event "B"]\n1. Xa1',
        '[Event "A"]\n[Site "X"]\n\n[Round "2"]\n[Event "B"]\n\n1. Xa1\n',
        '[Event "A"]\n\n*\n\n[Site "B"]\n1. Xa1',
        '1. Xb2 * [Event "B"] 1. Xa1',
        "1. Xb2 Ob3\n\n1. Xa1\n",
    ],
)
def test_several_games_stay_apart(text):
    first, second = read_atn_games(text)
    assert [move.move for move in second.moves] == [6]
    assert not set(first.headers) & set(second.headers)
    assert len(first.headers + second.headers) == text.count("[")
    with pytest.raises(AtnError, match="second game"):
        read_atn(text)


WORDS = [
    "(",
    ")",
    "(1... Oa3",
    "Oc3)",
    "$4",
    "!",
    "??",
    "#",
    "*",
    "Xa3",
    "Oc1",
    "2.",
    "2 Xa3",
    "X c3",
]
WORDS += ["1-0", "{", "}", ":)", "good", "\n", '[A "b"]', "b3", "(2. Xa1)"]
COMMENTS = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


@settings(max_examples=600)
@given(st.lists(COMMENTS, min_size=1, max_size=5), st.sampled_from(["", "0-1"]), st.booleans())
def test_what_the_first_release_wrote_opens_with_the_same_moves_and_words(
    comments, result, repeats
):
    def words(comment):
        return [word for word in comment.split() if not re.fullmatch(r"[*!?#]+|\$4", word)]

    headers = (("Event", "A"),) * (1 + repeats)
    moves = tuple(map(RecordedMove, [4, 1, 0, 8, 6], [""] * 5, comments))
    record = read_atn(first_release_text(headers, moves, result))
    assert (record.headers, record.result) == (headers, result)
    assert [(m.move, words(m.comment)) for m in record.moves] == [
        (m.move, words(m.comment)) for m in moves
    ]
    assert read_atn(write_atn(GameRecord(headers, moves, result))).moves == moves
