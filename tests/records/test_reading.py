"""Games as sites, managers and people write them."""

import tracemalloc
from itertools import count
from random import Random

import pytest

from tests.support.cases import cases, why
from tictactoe_game import GameConfig, InputError, LimitExceededError, O
from tictactoe_records import (
    RecordError,
    decode_record,
    format_of,
    read_each,
    read_game,
    read_games,
)

FIVE = "h8 a1 i8 a2 j8 a3 k8 a5 l8"
OVERLINE = "h8 a1 i8 a2 j8 a3 l8 a5 m8 a7 k8"
DOUBLE_THREE = "h8 a1 i8 a3 j9 a5 j10 a7 j8"
PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,120\n10,6,80\n"
HABITS = {
    "a column": "h8\ni9\nj10\n",
    "a column with blank lines": "h8\n\ni9\n\nj10\n",
    "a turn to a line": "1. h8 i9\n2. j10\n",
    "a number for each move": "1. h8 2. i9 3. j10",
    "numbers with no spaces": "1.H8 2.I9 3.J10",
    "numbers in brackets": "1) h8 i9 2) j10",
    "the second move's number": "1. h8 {good} 1... i9 2. j10 *",
    "a table": "Turn;Black;White\r\n1;h8;i9\r\n2;j10;\r\n",
    "dashes": "h8-i9-j10",
    "JSON": '["h8", "i9", "j10"]',
    "a title and a label": "Club night\nMoves: h8 i9 j10.\n",
    "a chat": "Look at this:\n```text\nh8i9j10\n```\nThanks!\n",
    "a variation": "1. h8 i9 (1... i8 2. h9) 2. j10!",
    "old Mac lines": "\ufeff# mine\rh8 i9\rj10\r\x1a",
    "ATN with no size": "1. Xh8 Oi9 2. Xj10",
    "SGF with no facts": "(;B[hh];W[ig];B[jf])",
    "SGF in a mail": "See h8:\n( ;GM[4]\xa0SZ[15:15]\n;B[hh]\n;W[ig] ;B[jf];W[resign])\nBye",
    "SGF with long names": "(;GaMe[4]SiZe[15];Black[hh];White[ig];Black[jf])",
    "PSQ from a spreadsheet": '"Piskvorky 15x15";" 11:11";0\n8;8;0\n\n9;7;120\n;;\n10;6;80\n-1;;\n',
    "PSQ with no times": "```\nPiskvorky 15x15, 0:0, 0\n8, 8\n9, 7\n10, 6\n```",
}


def squares(record):
    config = record.positions()[0].config
    return " ".join(config.square_name(each.move) for each in record.moves)


def config_of(record):
    return record.positions()[0].config


def as_sgf(moves, root=""):
    points = (f"{name[0]}{chr(ord('p') - int(name[1:]))}" for name in moves.split())
    return f"(;{root}" + "".join(f";{'BW'[n % 2]}[{at}]" for n, at in enumerate(points)) + ")"


def as_atn(moves, headers=""):
    return headers + " ".join("XO"[n % 2] + name for n, name in enumerate(moves.split()))


@pytest.mark.parametrize("case", cases("records", "reads"), ids=why)
def test_each_format_is_told_by_its_content(case):
    record = read_game(case["text"])
    rule = "exact" if "GameType" in case["text"] else "freestyle"
    assert (squares(record), config_of(record)) == (case["moves"], GameConfig(15, 5, rule))
    assert record.warnings == ()


@pytest.mark.parametrize("text", HABITS.values(), ids=HABITS)
def test_a_game_reads_the_same_however_it_is_laid_out(text):
    record = read_game(text)
    assert (squares(record), config_of(record).name) == ("h8 i9 j10", "15x15-k5")
    assert record.warnings == ()


@pytest.mark.parametrize("case", cases("atn", "reads"), ids=why)
def test_atn_is_never_taken_for_another_format(case):
    assert [each.move for each in read_game(case["text"]).moves] == case["moves"]


def test_a_comment_does_not_choose_the_format():
    assert format_of('[Note "(;B[hh])"]\n{h8 i9\nPiskvorky 9x9}\n1. Xb2\nb3 is next') == "atn"
    assert format_of("(;C[\n1. Xb2]B[hh])") == "sgf"
    assert format_of("{\nXb2 is not this}\nh8") == "moves"


@pytest.mark.parametrize(
    ("text", "options", "game"),
    [
        ("1. Xb2 Oa3", {}, "3x3-k3"),
        ("b2 a3", {}, "15x15-k5"),
        ("1. Xb2 Oa3", {"board_size": 4, "win_length": 3}, "4x4-k3"),
        ("1. Xb2 Oa3", {"rule": "renju"}, "15x15-k5-renju"),
        ('[WinLength "5"] 1. Xh8', {}, "15x15-k5"),
        ('[BoardSize "9"] 1. Xb2', {"board_size": 20, "rule": "exact"}, "9x9-k5-exact"),
        ("t20", {"board_size": 20}, "20x20-k5"),
        ('[GameType "61,19"]\n1. s19', {"board_size": 15}, "19x19-k5-exact"),
        ("Rule: Renju\nSize: 13x13\nh8", {}, "13x13-k5-renju"),
        ("(;SZ[8];B[aa])", {}, "8x8-k5"),
        ("(;SZ[20]RU[1];B[tt])", {"rule": "renju"}, "20x20-k5-exact"),
        ("(;RU[Taraguchi-10];B[hh])", {}, "15x15-k5-renju"),
        (PSQ, {"rule": "renju"}, "15x15-k5-renju"),
        (PSQ + "a\nb\n-1\n1,Standard2\n", {}, "15x15-k5-exact"),
    ],
)
def test_the_options_fill_in_only_what_a_record_leaves_out(text, options, game):
    record = read_game(text, **options)
    assert (config_of(record).name, record.warnings, bool(record.moves)) == (game, (), True)


def test_names_results_and_comments_are_kept():
    record = read_game(
        "(;GM[4]PB[Zoë]PW[a\\]b]DT[2024-05-01]RE[W+Resign]C[Round one];B[hh]TE[1]C[two\nlines])"
    )
    headers = {"PlayerX": "Zoë", "PlayerO": "a]b", "Date": "2024-05-01"}
    assert headers.items() | {("Termination", "resignation")} <= set(record.headers)
    assert (record.result, record.comment) == ("0-1", "Round one")
    assert (record.moves[0].suffix, record.moves[0].comment) == ("!", "two\nlines")

    record = read_game(PSQ + "ONE.zip\nTWO.zip\n-1\n2,Fastgame\n")
    assert record.headers[:2] == (("PlayerX", "ONE.zip"), ("PlayerO", "TWO.zip"))
    assert record.result == "1-0"  # white moved first after the opening, so is the judge's 1
    assert read_game(PSQ.replace("11, 0", "11, 1")).positions()[0].first_player == O


@pytest.mark.parametrize(
    ("moves", "black", "result"),
    [("2. e3 white 3. -- c4", "A", "1-0"), ("2. e3 black 3. c4", "B", "0-1")],
)
def test_after_a_swap_the_player_who_started_has_white(moves, black, result):
    record = read_game(f'[Black "A"]\n[White "B"]\n[Result "1-0"]\n\n1. c3 d3 {moves} 1-0')
    assert (squares(record), record.warnings) == ("c3 d3 e3 c4", ())
    assert (dict(record.headers)["PlayerX"], record.result) == (black, result)


@pytest.mark.parametrize("write", [str, as_sgf, as_atn])
@pytest.mark.parametrize("rest", ["", " a9 k8"])
def test_a_forbidden_move_ends_the_game_as_a_win_for_white(write, rest):
    record = read_game(write(DOUBLE_THREE + rest), rule="renju")
    assert (squares(record), record.result or "0-1") == (DOUBLE_THREE, "0-1")
    assert record.positions()[-1].winner == O
    assert ["is forbidden" in each.message for each in record.warnings] == [True] * bool(rest)


def test_play_that_goes_on_past_an_overline_shows_the_rule():
    assert config_of(read_game(OVERLINE)).rule == "freestyle"
    record = read_game(f"{OVERLINE} o15")
    assert config_of(record).rule == "exact"
    assert "taken to be exact" in record.warnings[0].message
    with pytest.raises(RecordError, match="o15 comes after the end"):
        read_game(f"{OVERLINE} o15", rule="freestyle")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("h8 i9\nj1O k9", 2, "'j1O' is not a square.*read as a list of moves"),
        ("h8\nii9\nj10", 2, "'ii9' is not a square"),
        ("h8i9\nj10p9", 2, "p9 is off the 15x15 board. No other size"),
        ("h8 i9\nj0", 2, "j0 is off"),
        ("h8 i9 j10\nk9 i9 a1", 2, "taken at line 1, column 4"),
        ("1. h8 i9\n2. j10\n3. k9 a1\n4. a2", 3, "the next number is 2"),
        ("h8 i9 j10 k9 a1 a2\n-- a3", 2, "'--' is not a square"),
        ("h8 {open\ni9", 1, "never closed"),
        (f"1. {FIVE}\no15", 2, "after the end of the game: X has won"),
        ("(;SZ[15]\n;B[hh]\n;W[hh])", 3, r"W\[hh\] is illegal.*read as SGF"),
        ("(;SZ[15]\n;B[hh]\n;B[ii])", 3, "it is O's move"),
        ("(;SZ[15]C[é\né]\n;B[h8])", 3, "two small letters"),
        ("(;SZ[15]\n;B[hh]\n;W[ii]\n", 3, "cut short"),
        ("(;SZ[15]\n;B[hh]\n;W[ii", 3, "never closed"),
        ("(;SZ[15]\n;B[hh]\n;Wii];B[aa])", 3, "'Wii.*out of place"),
        ("(;SZ[15]\n;B[hh])\n;W[ii])", 3, "outside the game"),
        ("\n(;SZ[25];B[hh])", 2, "from 3 to 20"),
        ("(;SZ[15:20];B[hh])", 1, "square"),
        ("(;GM[1]SZ[19]RE[B+3.5];B[pd];W[dp])", 1, r"GM\[1\] is not gomoku"),
        ("(;GM[4];B[hh]\n;AW[aa])", 2, "only a start can be set up"),
        ("(;GM[4]AB[aa][hh]\n;W[hh])", 2, "taken in the set-up"),
        ("(;GM[4]\nAB[aa:ae]AW[ba:be])", 2, "Both X and O have a line"),
        ("(;GM[4]\nAB[aa:zz])", 2, "is off the 15x15 board"),
        ("(;B[hh];W[];B[]\n;W[])", 2, "a third pass"),
        ('[Board "XO./.X./O.."]\n[BoardSize "4"]\n1. Xc1', 1, "BoardSize is 4"),
        ('[Event "A"]\n[Board "XX./.../..."]\n1. Oc3', 2, "give NextPlayer"),
        ('[Board "XO./.X?/O.."]\n1. Xc1', 1, "Cell 5"),
        (PSQ + "16,1,0\n", 5, "16,1 is off the 15x15 board.*read as PSQ"),
        (PSQ + "0,1,0\n", 5, "0,1 is off"),
        (PSQ + "1O,1,0\n-1", 5, "'1O,1,0' is not a move"),
        (PSQ + "oops\n1,1,0\n", 5, "'oops' is not a move"),
        ("1. Xb2 Oa3\n2. Xa3", 2, "taken.*read as ATN"),
        ("1. Xh8 Oi9\n2. Xh8", 2, "taken"),
        ("1. Xa1 Ob1 2. Xa2 Ob2 3. Xa3 {not Xd4}\n3... Ob3", 2, "after the end"),
        ("", 1, "there is no game"),
    ],
)
def test_an_error_names_its_line_and_the_format(text, line, words):
    with pytest.raises(RecordError, match=words) as caught:
        read_game(text)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("h8 i9 j10\nk9 l8 m7", "goes on with the game above"),
        ("h8 i9\nthen came j10", "j10 is not played"),
        ("(;RU[Caro];B[hh])", "sets no rule"),
        ("(;GM[1]SZ[19];B[pd];W[dp])", "GM[1] is not gomoku"),
        ("(;RE[adjourned];B[hh])", "sets no result"),
        ("(;AB[aa][bb][cc])", "nothing says whose turn it is"),
        ("(;AB[aa]PL[B];W[hh])", "PL names the other side"),
        ("(;B[hh]LB[aa:A];W[ii]LB[bb:B])", "'LB[aa:A]' is left out"),
        ("(;B[hh](;W[ii])(;W[ij];B[ij]))", "Its variation is left out from here"),
        (as_sgf(FIVE, "RE[W+]"), "the result is 1-0, not 0-1"),
        ("1. Xb2 Od3 2. Xa1", "d3 is not on 3x3"),
    ],
)
def test_a_guess_gets_a_warning(text, words):
    (warning,) = read_game(text).warnings
    assert words in warning.message


def test_an_sgf_that_says_go_is_gomoku_if_five_end_it():
    assert read_game(as_sgf(FIVE, "GM[1]SZ[15]")).result == "1-0"


@pytest.mark.parametrize(
    "game",
    [
        "h8 i9 {}\n",
        "h8i9{}\n\n",
        "1. h8 i9 2. {} 1-0\n",
        '[Black "A"]\n[White "B"]\n\n1. h8 i9\n2. {}\n\n',
        "1. Xh8 Oi9\n2. X{}\n",
        '[Event "A"]\n[BoardSize "15"]\n\n1. Xh8 Oi9\n2. X{}\n\n',
    ],
)
@pytest.mark.parametrize("slip", ["h8", "j10 {open", "z99"])
def test_a_bad_game_is_named_and_the_next_is_read(game, slip):
    first, bad, last = read_each("".join(map(game.format, ["j10", slip, "a1"])))
    assert (squares(first), squares(last)) == ("h8 i9 j10", "h8 i9 a1")
    line = (game + game.partition("{}")[0]).count("\n") + 1
    assert (bad.game, bad.line, "Game 2" in str(bad)) == (2, line, True)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("(;FF[4];B[hh])\n", "(;FF[4];B[hh]\n"),
        ("(;FF[4];B[hh])\n", "(;FF[4];B[hh\n"),
        ("(;B[hh])", "(;B[hh];W[hh])"),
        (PSQ, PSQ + "8,8,0\n"),
        ('[BoardSize "9"]\n\n1. Xh8\n\n', '[BoardSize "99"]\n[Event "A"]\n\n1. Xh8\n\n'),
    ],
)
def test_a_broken_game_takes_no_other_with_it(good, bad):
    assert list(map(type, read_each(good + bad + good + bad))).count(RecordError) == 2
    assert list(read_each(bad + good + good))[1:] == [read_game(good)] * 2
    with pytest.raises(RecordError, match="a second game starts here"):
        read_game(good + good)


def test_only_read_each_takes_more_than_a_megabyte():
    text = "h8 i9 j10 {" + "long " * 200_000 + "}"
    assert list(map(squares, read_each(text))) == ["h8 i9 j10"]
    with pytest.raises(LimitExceededError):
        read_games(text)


def test_options_that_make_no_game_are_refused_at_once():
    with pytest.raises(InputError, match="Renju is five in a row"):
        read_each("h8", board_size=15, win_length=4, rule="renju")


@pytest.mark.parametrize("encoding", ["gb2312", "Shift_JIS", "utf-8"])
def test_an_sgf_file_is_read_in_the_encoding_that_it_names(encoding):
    text = f"(;GM[4]CA[{encoding}]PB[五目];B[hh])"
    assert decode_record(text.encode(encoding)) == decode_record(text.encode()) == text


def test_spaces_around_a_header_in_an_sgf_description_change_nothing():
    text = '(;GM[4]GC[[Club "North"\\] \t\n  [Table "2"\\]];B[hh])'
    headers = dict(read_game(text).headers)
    assert (headers["Club"], headers["Table"]) == ("North", "2")


MEGABYTES_OF_BAD_MOVES = {
    "a line": "g7 " * 330_000,
    "a column": "g7\n" * 330_000,
    "lines": "g7 g7 g7\n" * 110_000,
    "paragraphs": "g7 g7 g7\n\n" * 99_000,
    "typos": "h8 " + "zz " * 330_000,
    "under a header": '[Black "A"]\n' + "g7 " * 330_000,
    "SGF": "(;GM[4]" + ";B[aa]" * 165_000 + ")",
    "SGF's set-up": "(;GM[4]AB" + "[aa]" * 245_000 + ")",
    "SGF's side lines": "(;GM[4];B[aa]" + "(;B[aa])" * 120_000 + ")",
    "PSQ": "Piskvorky 15x15, 11:11, 0\n" + "1,1,0\n" * 165_000,
    "ATN": "Xg7\n" * 245_000,
}


@pytest.mark.parametrize("name", MEGABYTES_OF_BAD_MOVES)
def test_a_megabyte_of_bad_moves_is_refused_at_its_start_in_little_memory(name):
    text, steps = MEGABYTES_OF_BAD_MOVES[name], count()
    tracemalloc.start()
    try:
        with pytest.raises(RecordError) as refusal:
            read_game(text, checkpoint=steps.__next__)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (refusal.value.line <= 3, refusal.value.column < 20) == (True, True)
    assert peak < 10_000_000
    assert next(steps) < 10_000


@pytest.mark.parametrize(
    ("between_moves", "between_games"), [(" ", "\n"), (" ", "\n\n"), ("\n", "\n\n")], ids=repr
)
def test_a_long_list_is_read_in_parts_as_a_short_one_is_and_goes_on_past_a_bad_game(
    between_moves, between_games
):
    random, config = Random(1), GameConfig(15)
    cells = [cell for cell in range(225) if cell % 3 == 0 and cell // 15 % 3 == 0 and cell != 0]
    games = [[0, *random.sample(cells, random.randint(2, 20))] for _ in range(500)]
    games[250] = [0] * 5000
    text = between_games.join(between_moves.join(map(config.square_name, game)) for game in games)
    read = list(read_each(text))
    assert isinstance(read.pop(250), RecordError)
    assert [[each.move for each in game.moves] for game in read] == games[:250] + games[251:]
    assert not any(game.warnings for game in read)


@pytest.mark.parametrize("node", [";B[]", ";Black[aa]"])
def test_an_endless_main_line_is_refused_and_the_next_game_is_read(node):
    bad, good = read_each(f"(;B[aa]{node * 60_000})(;B[hh];W[ii])")
    assert (bad.column < 20, len(good.moves)) == (True, 2)


def test_a_game_may_have_many_side_lines():
    game = read_game("(;GM[4];B[hh]C[a ) b](;W[ii];B[jj])" + "(;W[aa];B[bb])" * 9000 + ")")
    assert len(game.moves[1].variations) == 9000
    assert [(each.move, each.comment) for each in game.moves] == [
        (112, "a ) b"),
        (128, ""),
        (144, ""),
    ]
