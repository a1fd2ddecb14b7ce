"""A mistyped move is reported where it is, and never becomes a comment in silence."""

import re
import string

import pytest

from tests.support.cases import cases
from tictactoe_game.atn import AtnError, read_atn, read_atn_games

KEYS = "XOxoahPz019 .,;%-#!?({[*$`é"

# The moves to mistype are between < and >.
GAMES = {
    "gomoku": '[BoardSize "15"]\n\n<1. Xh8> <Oh7>\n<2. Xi9> <Ok10>\n<3. Xj12> <Of6>\n',
    "X moves last": '[BoardSize "15"]\n\n1. Xh8 Oh7\n<2. Xa15>',
    "O moves last": '[BoardSize "19"]\n1. Xh8 Oh7 2. Xi9 <On11> 0-1',
    "won": "<1. Xb2> <Ob3>\n<2. Xa3> <Oc1>\n<3. Xa1> <Oa2>\n<4. Xc3#>\n1-0\n",
    "one line": "<1.Xb2> <Ob3> <2.Xa3> <Oc1> <3.Xa1>",
    "no numbers": "<Xb2> <Ob3>\n<Xa3> <Oc1>\n<Xa1>\n<Oa2>",
    "annotated": "<1. Xb2!> centre\n<1... Ob3?> {weak}\n<2. Xa3> {a (good) one} <Oc1> is forced\n",
    "O starts": '[FirstPlayer "O"]\n<1. Ob2> <Xb3>\n<2. Oa3> <Xc1>\n',
}


def slips_of(move, keys):
    for at in range(len(move) + 1):
        before, after = move[:at], move[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        yield from (before + key + rest for key in keys for rest in (after, after[1:]))


def mistyped(game, keys):
    """Each text with one slip, and the slip's line. `Xh9` for `Xh8` is just another game."""
    parts = re.split("[<>]", game)
    config = read_atn("".join(parts)).positions()[0].config
    squares = "|".join(map(config.square_name, range(config.cell_count)))
    for index in range(1, len(parts), 2):
        before, move, after = "".join(parts[:index]), parts[index], "".join(parts[index + 1 :])
        player = re.match("[^XO]*.", move)[0]
        for slip in sorted(set(slips_of(move, keys))):
            if not re.fullmatch(f"{re.escape(player)}(?i:{squares})[#!?,;]*\\s?", slip):
                yield before + slip + after, before.count("\n") + 1


def faults(game, keys):
    meant = [each.move for each in read_atn(re.sub("[<>]", "", game)).moves]
    for text, line in mistyped(game, keys):
        try:
            record, *_ = read_atn_games(text)
        except AtnError as error:
            if error.line != line:
                yield text, str(error)
        else:
            is_as_meant = [each.move for each in record.moves] == meant
            if not is_as_meant and line not in [each.line for each in record.warnings]:
                yield text, "in silence"


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
@pytest.mark.parametrize(
    "keys",
    [KEYS, pytest.param(string.printable[:95] + "\tОх", marks=pytest.mark.thorough)],
    ids=["some keys", "every key"],
)
def test_every_slip_of_one_character_is_reported_on_its_line(game, keys):
    assert list(faults(game, keys)) == []


@pytest.mark.parametrize("case", cases("records", "slips"), ids=lambda case: case["quotes"])
def test_a_slip_is_quoted(case):
    try:
        (report,) = read_atn(case["text"]).warnings
    except AtnError as error:
        report = error
    assert (report.line, repr(case["quotes"]) in str(report)) == (case["line"], True)


@pytest.mark.parametrize(
    "comment",
    [
        "Oh well.",
        "One threat is left.",
        "On to the next",
        "OK, fine",
        "Of course",
        "for now",
        "O is lost",
        "2 threats",
        "; Oa1 would lose",
        "{Oh}",
    ],
)
def test_prose_after_the_last_move_gets_no_warning(comment):
    assert read_atn(f'[BoardSize "15"]\n1. Xh8 Oh7 2. Xi9 {comment}').warnings == ()


def test_a_word_is_blamed_once_the_game_shows_that_it_was_a_move():
    with pytest.raises(AtnError, match=r"line 2, column 8: 'Oh' looks like O's move"):
        read_atn('[BoardSize "15"]\n1. Xh8 Oh is usual\n2. Xi9')


def test_a_slip_is_not_blamed_on_a_comment_that_names_the_move():
    with pytest.raises(AtnError, match="At line 2"):
        read_atn("1. Xb2 Ob3 and now Xa3 wins\n3. Xa3")


def test_a_move_onto_a_taken_square_says_where_it_was_taken():
    with pytest.raises(AtnError, match=r"At line 2, .* taken at line 1, column 8"):
        read_atn("1. Xb2 Oa3\n2. Xa3")


@pytest.mark.parametrize("square", ["d4", "z9", "b0"])
def test_an_off_board_move_after_a_comment_is_blamed_and_not_the_line_that_follows(square):
    with pytest.raises(AtnError, match=f"'O{square}' is off the 3x3 board") as refusal:
        read_atn(f"1. Xb2 hmm O{square}\n2. Xc2 Oa1")
    assert (refusal.value.line, refusal.value.column) == (1, 12)
