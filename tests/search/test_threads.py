"""Threads share one search through its table, and the table takes the memory that it is allowed."""

import threading
from collections import Counter
from functools import reduce
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import unfinished_positions
from tests.support.engines import GUIDES, as_on_a_large_board, assert_true
from tests.support.searches import gomoku_after
from tictactoe_game import GameConfig, InputError, Position
from tictactoe_search import Engine, Limits, StopFlag, analyze
from tictactoe_search._alpha_beta.root import begin, deepen
from tictactoe_search._alpha_beta.search import new_search
from tictactoe_search._board.state import make, unmake
from tictactoe_search._kernels.compile import entry_point, kernel
from tictactoe_search._table import AT_LEAST, AT_MOST, Entry, claim, new_table, probe, store

OPEN_GAME = gomoku_after("h8 i9 j10")
GOMOKU = OPEN_GAME.config


def helpers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("helper")]


@settings(max_examples=150)
@given(
    unfinished_positions([GameConfig(4, 3), GameConfig(4, 4), GameConfig(4, 3, "exact")]),
    st.sampled_from([guide for guide in GUIDES if "tree" not in guide]),
    st.booleans(),
)
def test_proofs_are_true_when_threads_crowd_a_small_table(position, guide, is_selective):
    truth = {move.move: (move.outcome, move.plies) for move in analyze(position).moves}
    with as_on_a_large_board(is_selective=is_selective):
        engine = Engine(position.config, **GUIDES[guide], threads=4)
        assert_true(engine.analyze(position, Limits(max_time_ms=10, max_table_bytes=512)), truth)


@kernel
def claim_every_other_move(table, board, side, plies):
    if not plies:
        return 0
    for cell in range(board.cell_count):
        if not board.cells[cell]:
            if (cell + board.marks) % 2:
                claim(table, board, side, cell)
            make(board, side, cell)
            claim_every_other_move(table, board, 1 - side, plies - 1)
            unmake(board)
    return 0


def test_moves_that_another_thread_has_claimed_are_put_off_and_never_left_out():
    claim_all = entry_point(
        lambda table, board, plies: claim_every_other_move(table, board, 0, plies)
    )

    def value(position, claimed_plies):
        search, table = new_search(position.config), new_table(1 << 16)
        search["widest"], search["is_shared"] = 100, bool(claimed_plies)
        view = np.array(position.movers_view, np.int8)
        begin(search, view, 0, (view != 0).view(np.int8), 1)
        claim_all(table, search["board"], claimed_plies)
        deepen(search, table, StopFlag()._budget, 5, False)
        put_off["at the root"] += search["root"]["is_put_off"].sum()
        put_off["below"] += search["pickers"]["put_off"]["resumed"].sum()
        return search["root"]["value"][search["order"][0]]

    random, put_off = Random(1), Counter()
    for _ in range(60):
        position = reduce(
            Position.play, random.sample(range(25), 4), Position.empty(GameConfig(5, 4))
        )
        assert value(position, 3) == value(position, 0)
    assert min(put_off.values()) > 10


def test_helpers_learn_into_the_main_threads_history():
    engine = Engine(GOMOKU, threads=2)
    engine.analyze(OPEN_GAME, Limits(max_time_ms=1))
    main, (helper,) = engine._alpha_beta.state, engine._alpha_beta._helpers
    main["history"]["moves"] = 0
    deepen(helper, new_table(1 << 12), StopFlag()._budget, 12, False)
    assert main["history"]["moves"].any()
    assert not helper["history"]["moves"].any()


def test_an_entry_that_two_threads_have_each_half_written_matches_no_position():
    keep = entry_point(lambda table, board, entry: store(table, board, 0, entry))
    find = entry_point(lambda table, board: probe(table, board, 0))
    board = new_search(GameConfig(5, 4))["board"]
    written = {(1, 2): Entry(-5, -7, 32, 3, AT_LEAST, 1), (4, 8): Entry(9, 0, 0, -1, AT_MOST, 0)}
    words = []
    for keys, entry in written.items():
        board["keys"], table = keys, new_table(2)
        keep(table, board, entry)
        words.append(table[0].item())

    found = []
    for mixture, keys in product(product(*zip(*words, strict=True)), product((1, 4), (2, 8))):
        table[0], board["keys"] = mixture, keys
        if (entry := find(table, board)).bound:
            found.append((keys, entry))
    assert found == list(written.items())


@pytest.mark.parametrize("limit", [{"max_nodes": 20_000}, {"max_depth": 7, "max_time_ms": 60_000}])
def test_under_a_limit_of_nodes_or_depth_threads_change_nothing(limit):
    one, four = (Engine(GOMOKU, threads=n).analyze(OPEN_GAME, Limits(**limit)) for n in (1, 4))
    assert one == four


def test_helpers_work_for_the_length_of_a_search_and_no_longer():
    engine, stop, seen = Engine(GOMOKU, threads=3), StopFlag(), []

    def note(analysis):
        seen.append(len(helpers()))
        if analysis.nodes > 2 * stop._budget["nodes"]:  # the helpers have done the most
            stop.set()

    analysis = engine.analyze(OPEN_GAME, Limits(max_time_ms=60_000), stop=stop, on_progress=note)
    assert (set(seen), analysis.effort.is_cut_short, helpers()) == ({2}, True, [])
    with pytest.raises(ZeroDivisionError):
        engine.analyze(OPEN_GAME, Limits(max_time_ms=60_000), on_progress=lambda _: 1 / 0)
    assert helpers() == []


def test_a_number_of_threads_that_cannot_be_is_named():
    with pytest.raises(InputError, match="threads must be from 1"):
        Engine(GOMOKU, threads=0)


@pytest.mark.parametrize(("allowed", "taken"), [(None, 16), (5 << 20, 4), (100 << 20, 64)])
def test_a_long_search_takes_the_largest_table_that_it_is_allowed(allowed, taken):
    engine = Engine(GOMOKU)
    engine.analyze(OPEN_GAME, Limits(max_time_ms=60_000, deadline_ms=50, max_table_bytes=allowed))
    table = engine._alpha_beta._table
    assert table.nbytes == taken << 20
    assert all(part["facts"].any() for part in np.split(table, 8))
