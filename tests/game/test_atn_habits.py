"""ATN with the habits of PGN, or with slips, and what the first release wrote."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import SAMPLES, cases, why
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
    with pytest.raises(AtnError, match=r"line 3, .* follow from line 2, column 17, where 'Oc1'"):
        read_atn("1. Xb2 Ob3\n2. Xa3 and then Oc1\n3. Xa1")


@pytest.mark.parametrize(
    "case", [case for case in cases("records", "reads") if case["name"] == "a.atn"], ids=why
)
def test_gomoku_as_people_have_it(case):
    record = read_atn(case["text"])
    config = record.positions()[0].config
    assert " ".join(config.square_name(move.move) for move in record.moves) == case["moves"]
    assert (config.name, record.warnings) == ("15x15-k5", ())
    assert read_atn(write_atn(record)) == record


@pytest.mark.parametrize(
    ("text", "comments"),
    [
        ("; one\n% two\n1. Xb2 Ob3\n", ["one\ntwo", "", ""]),
        ('[A "b"]\n;; one {\n[C "d"]\n1. Xb2 Ob3\n', ["one {", "", ""]),
        ("1. Xb2 Ob3 ; not 2. Xb2 1-0\n", ["", "", "not 2. Xb2 1-0"]),
        ("1. Xb2; then 2. Xa1\n1... Ob3\n% 2. Xa1 Oa2\n;\n", ["", "then 2. Xa1", "2. Xa1 Oa2"]),
        ("1. Xb2 good ; see 2. Xa1\nOb3", ["", "good ; see 2. Xa1", ""]),
        ("1. Xb2; Ob3;", ["", "", ""]),
        ("1. Xb2 ;) 90%\n% more\nOb3", ["", ";) 90%\nmore", ""]),
        ("```atn\r\n1. Xb2 Ob3 weak\r\n```\r\n", ["", "", "weak"]),
        ("```1. Xb2 Ob3```", ["", "", ""]),
        ("My game:\n\n~~~ text\n1. Xb2 Ob3\n~~~\nThoughts?", ["My game:", "", "Thoughts?"]),
    ],
)
def test_remarks_are_comments_and_code_fences_are_passed_over(text, comments):
    record = read_atn(text)
    assert ([move.move for move in record.moves], record.warnings) == ([4, 1], ())
    assert [record.comment, *(move.comment for move in record.moves)] == comments
    assert read_atn(write_atn(record)) == record


FIVE_IN_A_ROW = '[BoardSize "9"]\n\n' + "".join(
    f"{turn}. X{column}1 O{column}{2 + turn % 2}\n" for turn, column in enumerate("abcdefgh", 1)
)


@pytest.mark.parametrize(
    ("text", "assumed"),
    [
        (FIVE_IN_A_ROW, 'WinLength "5"'),
        ('[BoardSize "5"] Xa1 Oa2 Xb1 Ob2 Xc1 Oc2 Xd1#', 'WinLength "5"'),
        ("1. Xh8", 'BoardSize "3"'),
    ],
)
def test_an_error_says_which_game_was_assumed(text, assumed):
    with pytest.raises(AtnError, match=assumed):
        read_atn(text)


def test_a_stored_game_that_ends_with_a_whole_row_opens_without_its_win_length():
    record = read_atn(FIVE_IN_A_ROW + "9. Xi1#\n1-0\n")
    assert (record.headers[-1], len(record.moves)) == (("WinLength", "9"), 17)
    assert read_atn(write_atn(record)) == record


def test_the_stored_sample_with_braces_and_pgns_habits_reads_whole():
    written, typed = read_atn_games((SAMPLES / "games-with-braces.atn").read_text("utf-8"))
    assert written == GameRecord(
        headers=(("BoardSize", "15"), ("WinLength", "15"), ("FirstPlayer", "O")),
        moves=(
            RecordedMove(112, "!", "; calm ;-)\n% of wins: 60"),
            RecordedMove(98, "", "(1... Xi8 2. Oh9) $14 {x}"),
            RecordedMove(0, "??", "a corner; why?"),
        ),
        result="1-0",
        comment="An opening comment.",
    )
    assert typed == GameRecord(
        headers=(("Event", "Club"),),
        moves=(
            RecordedMove(4, "!"),
            RecordedMove(1, "?", "(1... Oa3 2. Xc1) $18"),
            RecordedMove(0),
        ),
    )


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
WORDS += ["1-0", "{", "}", ":)", "good", "\n", '[A "b"]', "b3", "(2. Xa1)", ";", "%", "```"]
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
