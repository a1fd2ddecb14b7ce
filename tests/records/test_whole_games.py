"""Set-ups, passes, variations and times, through each format that can hold them."""

import io
import re
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf_grammar

from tests.support.cases import cases, why
from tests.support.commands import run
from tictactoe_game import GameConfig, InputError, O, Position, X, player_name
from tictactoe_game.atn import GameRecord, RecordedMove, read_atn, write_atn
from tictactoe_records import decode_record, left_out, read_file, read_game, read_games, write_game

TREE = "(;GM[4]SZ[15];B[hh](;W[ig]WL[59.5];B[ii](;W[aa])(;W[]))(;C[or]W[hg]BM[1];B[gg])(;W[gi]))"
TIMED = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,0\n10,10,0\n7,7,900\n9,9,0\na\nb\n-1\n2,Renju\n"
DATABASE = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE database [<!ELEMENT database ANY>]>
<database><!-- &copy; -->
<rules><rule id="1" name="RIF" category="1"/><rule id="7" name="Gomoku" category="2"/></rules>
<players><player id="1" name="Zoë" surname="A"/><player id="2" surname="B &amp; C"/></players>
<tournaments><tournament id="3" name="Open" start="2005-08-01"/></tournaments>
<games>
{}</games></database>
"""
GAME = '<game id="5" tournament="3" rule="{}" black="1" white="2" bresult="0.5">\n{}</game>\n'


def database(*games):
    return io.BytesIO(DATABASE.format("".join(games)).encode("latin-1"))


def stones(position, side):
    return {position.config.square_name(n) for n, mark in enumerate(position.cells) if mark == side}


@pytest.mark.parametrize("case", cases("set-ups", "reads"), ids=why)
@pytest.mark.parametrize("through", [None, "atn", "sgf"])
def test_a_real_programs_file_ends_as_it_should(case, through):
    (record,) = read_file(io.BytesIO(case["text"].encode(case.get("encoding", "utf-8"))), 9999)
    record = read_game(write_game(record, through)) if through else record
    end = record.positions()[-1]
    found = {
        "result": record.result,
        "rule": end.config.rule,
        "next_player": player_name(end.player),
    }
    found |= {"player_x": dict(record.headers).get("PlayerX")}
    assert found | case == case | found
    if "black" in case:
        assert [stones(end, X), stones(end, O)] == [{*case[k].split()} for k in ("black", "white")]


@pytest.mark.parametrize("case", cases("set-ups", "named"), ids=why)
def test_what_is_not_carried_over_is_named(case):
    result = run("tictactoe", "convert", "-", "--to", "atn", stdin=case["text"])
    assert case["names"] in result.stderr or (case["names"], "0-1") == (
        "White wins",
        result.stdout[-4:-1],
    )


def test_variations_hang_from_the_move_that_they_replace():
    record = read_game(TREE)
    _, second, _, fourth = record.moves
    assert second.variations == (
        (RecordedMove(97, "?", "or"), RecordedMove(96)),
        (RecordedMove(126),),
    )
    assert (fourth.variations, second.time_left_ms) == (((RecordedMove(None),),), 59_500)
    assert read_game(write_game(record, "sgf")) == record
    assert (left_out(record, "sgf"), left_out(record, "atn")) == ([], ["variations", "times"])
    assert [each.move for each in read_atn(write_atn(record)).moves] == [112, 98, 128, 0]


def test_psq_keeps_its_times_and_so_its_judges_digit():
    record = read_game(TIMED)
    assert ([each.time_ms for each in record.moves], record.result) == ([0, 0, 0, 900, 0], "1-0")
    assert write_game(record, "psq") == TIMED.replace("11:11", "0:0")
    assert (left_out(record, "psq"), left_out(record, "sgf")) == ([], ["times"])


def test_a_bare_format_takes_no_set_up_and_psq_ends_at_a_pass():
    record = read_game("h8 pass i9")
    assert read_game(write_game(record, "moves")).moves == record.moves
    assert len(read_game(write_game(record, "psq")).moves) == 1
    assert left_out(record, "psq") == ["a pass, or the moves after one"]
    with pytest.raises(InputError, match="A set-up has no place in PSQ"):
        write_game(read_game("(;AB[aa];W[bb])"), "psq")


def test_short_games_in_one_list_stay_apart():
    text = run("tictactoe", "convert", "-", "--to", "moves", stdin="(;B[hh];W[ii])(;B[aa])" * 2)
    assert [len(game.moves) for game in read_games(text.stdout)] == [2, 1, 2, 1]


@st.composite
def set_up_games(draw):
    config = draw(st.sampled_from([GameConfig(4), GameConfig(9, 5, "renju"), GameConfig(20)]))
    random, cells = draw(st.randoms(use_true_random=True)), [0] * config.cell_count
    for cell in random.sample(range(config.cell_count), random.choice([0, 1, 3])):
        cells[cell] = random.choice([X, O])
    first, following = random.choices([X, O], k=2)
    start = position = Position.from_cells(cells, config.win_length, first, config.rule, following)
    moves = []
    while not position.is_over and len(moves) < 6 and random.random() < 0.8:
        may_pass = random.random() < 0.3 and moves[-1:] != [None]
        moves.append(None if may_pass else random.choice(position.legal_moves))
        position = position.play_or_forfeit(moves[-1])
    return GameRecord.of(start, moves)


@settings(max_examples=150)
@given(set_up_games())
def test_any_start_and_passes_read_back_and_our_sgf_is_sgfmills_too(record):
    sgf = write_game(record, "sgf")
    assert read_game(sgf) == read_game(write_atn(record)) == read_atn(write_atn(record)) == record
    root, *nodes = sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(sgf.encode()))
    assert len(root.get("AB", []) + root.get("AW", [])) == record.start.mark_count
    points = [node.get("B") or node["W"] for node in nodes]
    assert [each == [b""] for each in points] == [each.move is None for each in record.moves]


def test_sgf_gets_a_date_or_a_time_limit_only_in_its_own_form():
    for date, limit, is_kept in (("2024-05-01,02", "90.5", True), ("May 2024", "5 min", False)):
        record = replace(read_game("h8"), headers=(("Date", date), ("TimeLimit", limit)))
        record = replace(record, headers=record.headers + read_game("h8").headers)
        text = write_game(record, "sgf")
        assert (f"DT[{date}]" in text, f"TM[{limit}]" in text) == (is_kept, is_kept)
        assert read_game(text) == record


def test_sgfs_escapes_and_soft_line_breaks():
    record = read_game("(;PB[a\nb\\:\\\\]C[one\\\ntwo\tthree\nfour\\]];B[hh])")
    assert (dict(record.headers)["PlayerX"], record.comment) == ("a b:\\", "onetwo three\nfour]")


@pytest.mark.parametrize("moves", ["1. Ob2 Xa1 2. Oc1", "1... Ob2 2. Xa1 Oc1"])
def test_atn_numbers_a_set_ups_turns_from_either_side(moves):
    record = read_atn(f'[Board "X../.../..."]\n{moves}')
    assert (record.start.player, len(record.moves), record.warnings) == (O, 3, ())


def test_a_board_header_that_draws_no_board_is_any_header():
    assert read_atn('[Board "3"]\n[NextPlayer "Ann"]\n1. Xb2').start == Position.empty(
        GameConfig(3)
    )


def test_a_database_gives_each_game_its_names_rule_and_place():
    games = (
        GAME.format(1, "<move>h8 h9</move><info>Quick</info>"),
        GAME.format(7, "<move>h8</move>"),
    )
    first, second, bad = read_file(database(*games, GAME.format(1, "<move>h8 hh</move>")), 0)
    named = {"PlayerX": "Zoë A", "PlayerO": "B & C", "Event": "Open", "Date": "2005-08-01"}
    assert named.items() <= set(first.headers)
    assert (first.result, first.comment, first.start.config.rule) == ("1/2-1/2", "Quick", "renju")
    assert second.start.config.rule == "exact"
    assert (bad.game, bad.line, "'hh' is not a square" in str(bad)) == (3, 13, True)


def test_a_database_is_streamed_in_flat_memory_and_tells_how_far_it_is():
    file, done = database(GAME.format(1, f"<move>h8</move><info>{'a' * 4000}</info>") * 1000), []
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_file(file, 0, on_progress=done.append)) == 1000
        assert tracemalloc.get_traced_memory()[1] < 1_500_000
    finally:
        tracemalloc.stop()
    assert (len(done) > 50, done[-1]) == (True, len(file.getvalue()))


@pytest.mark.parametrize("entity", ['"aaaa"', 'SYSTEM "names.txt"'])
def test_a_database_may_declare_no_entity(entity):
    text = f"<!DOCTYPE database [<!ENTITY a {entity}>]><database>&a;</database>"
    with pytest.raises(InputError, match="declares the entity 'a'"):
        read_game(text)


def test_a_database_that_is_cut_short_gives_its_whole_games_first():
    whole = database(GAME.format(1, "<move>h8</move>") * 2).getvalue()
    game, error = read_file(io.BytesIO(whole[:-40]), 0)
    assert (len(game.moves), "cannot be read from here on" in str(error)) == (1, True)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.bin", b"\xffRenLib\xff\3\0", r"RenLib's \(.lib\).*SGF"),
        ("a.POS", b"\3pqr", r"\(.pos\).*SGF"),
        ("a.rec", b"A\nB\n8 8\n", r"\(.rec\).*PSQ"),
        ("a.sgf", b"PK\3\4", "ZIP"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, words):
    with pytest.raises(InputError, match=words):
        decode_record(content, name=name)
    assert decode_record(b"h8 i9", name=name) == "h8 i9"


# Each record, and a pattern that finds its stones in a text that is plainly well formed.
RECORDS = {
    "SGF": (
        "(;GM[4]SZ[15]\nAB[cc]AW[dd]\n;B[hh]\n;W[ig]C[fine]\n;B[]\n;W[gg])\n",
        r"(?<![A-Z])(A?[BWE])[a-z]*\s*\[\s*([a-z]{2}|)\s*\]",
    ),
    "PSQ": (
        "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,10\n10,6,20\n11,12,30\n",
        r"(?m)^[ ,;]*[0-9]+[ ,;]+[0-9]+[ ,;]+[0-9]+[ ,;]*$",
    ),
    "a column": ("h8\ni9\nh11\ng7\nf10\n", r"(?i)([a-o])([1-9][0-9]?)"),
    "numbered": ('[Black "A"]\n1. h8 i9\n2. h11 pass\n3. f10\n', r"(?i)([a-o][1-9][0-9]?|pass)"),
    "ATN": (
        '[BoardSize "15"]\n\n1. Xh8 Oi9\n2. Xh11 Opass\n3. Xf10\n',
        r"(?i)[XO]([a-o][1-9][0-9]?|pass)",
    ),
}


def plies_in(record):
    return record.start.mark_count + len(record.moves)


@pytest.mark.parametrize("name", RECORDS)
def test_a_change_of_any_one_character_is_harmless_or_meant_or_named_with_its_line(name):
    text, stone = RECORDS[name]
    meant, faults = read_game(text), []
    for at, key in ((at, key) for at in range(len(text)) for key in ["", *"aBWlx01 ,;([]\\é"]):
        changed, line = text[:at] + key + text[at + 1 :], text.count("\n", 0, at) + 1
        try:
            games = read_games(changed)
            messages = [str(each) for game in games for each in game.warnings]
        except InputError as error:
            games, messages = [], [str(error)]
        is_same = [each.positions() for each in games] == [meant.positions()]
        is_as_it_says = len(games) == 1 and plies_in(games[0]) == plies_in(meant)
        is_as_it_says &= len(re.findall(stone, changed)) == plies_in(meant)
        if not (is_same or is_as_it_says or re.search(rf"line {line}\b", " ".join(messages))):
            faults.append((changed, messages))
    assert faults == []
