import threading
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import ALL_GAMES, WIDE_GAMES, random_game, unfinished_positions
from tictactoe_game import GameConfig, Position
from tictactoe_search import Limits, Outcome, StopFlag, Teacher, analyze, choose_move
from tictactoe_search._analysis import summarize
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._root import EVERY_MOVE
from tictactoe_search._table import new_table

FOUR_BY_FOUR = [GameConfig(4, k) for k in (2, 3, 3, 4)]
LARGE_GAMES = [config for config in ALL_GAMES if config.board_size > 4] + WIDE_GAMES[:-1]
LIMITS = st.builds(Limits, st.none() | st.integers(1, 16), st.none() | st.integers(1, 20_000))
WARM_TABLES = {config: new_table(2048) for config in FOUR_BY_FOUR}


@settings(max_examples=600)
@given(unfinished_positions(FOUR_BY_FOUR), LIMITS, st.booleans())
def test_whatever_it_calls_proven_on_4x4_is_what_the_solver_says(position, limits, is_warm):
    table = WARM_TABLES[position.config] if is_warm else None
    bounded = summarize(position, BoundedSearch(position, limits, StopFlag(), EVERY_MOVE, table))
    exact = analyze(position)
    truth = {move.move: move for move in exact.moves}
    assert bounded.outcome in (Outcome.UNKNOWN, exact.outcome)
    for move in bounded.moves:
        assert move.outcome in (Outcome.UNKNOWN, truth[move.move].outcome)
        assert move.plies in (None, truth[move.move].plies)
        assert move.plies or limits != Limits()


@settings(max_examples=200)
@given(unfinished_positions(FOUR_BY_FOUR), st.integers(1, 4))
def test_threat_proofs_on_4x4_are_what_the_solver_says(position, threat_depth):
    class BoundedTeacher(Teacher):
        is_exact = False

    board = np.array([position.movers_view])
    teacher = BoundedTeacher(position.config, 1, threat_depth)
    claimed, truth = teacher.move_values(board), Teacher(position.config).move_values(board)
    is_proven = abs(teacher.scores(claimed)) == 1
    assert (np.sign(claimed) == np.sign(truth))[is_proven].all()
    assert (abs(claimed) <= abs(truth))[is_proven].all()  # never sooner than is possible


@pytest.mark.parametrize(
    "config", [c for c in LARGE_GAMES if c.win_length < 10], ids=lambda config: config.name
)
def test_the_least_budget_still_wins_at_once_and_blocks(config):
    random, stopped = Random(1), StopFlag()
    stopped.set()
    checked = 0
    while checked < 15:
        for position in random_game(config, random)[:-1]:
            if urgent := (
                position.winning_moves(position.player) or position.winning_moves(-position.player)
            ):
                assert choose_move(position, Limits(max_nodes=1)) in urgent
                assert analyze(position, stop=stopped).moves[0].move in urgent
                checked += 1


@pytest.mark.parametrize("config", [GameConfig(5, 3), GameConfig(6, 4), GameConfig(15, 4)], ids=str)
def test_it_proves_published_wins(config):
    position = Position.empty(config)
    analysis = analyze(position, Limits(max_depth=8))
    assert analysis.outcome == Outcome.WIN
    for move in analysis.principal_variation:
        position = position.play(move)
    assert position.winner == 1


def test_it_proves_a_draw_that_needs_no_search_and_admits_one_that_does():
    assert analyze(Position.empty(GameConfig(8, 8))).outcome == Outcome.DRAW
    unknown = analyze(Position.empty(GameConfig(8, 5)), Limits(max_depth=3))
    assert (unknown.outcome, unknown.depth) == (Outcome.UNKNOWN, 3)
    assert all(move.plies is None and abs(move.score) < 1 for move in unknown.moves)


@settings(max_examples=30)
@given(unfinished_positions(LARGE_GAMES), st.integers(1, 5000))
def test_a_node_limit_is_kept_and_repeats_the_answer(position, nodes):
    first = analyze(position, Limits(max_nodes=nodes))
    assert first.nodes <= nodes + 2 * position.config.cell_count
    assert analyze(position, Limits(max_nodes=nodes)) == first


def test_a_search_that_could_never_finish_ends_by_the_clock_or_a_flag():
    position, stop = Position.empty(GameConfig(8, 5)), StopFlag()
    assert analyze(position, Limits(max_time_ms=20), stop).depth < 20
    assert not stop.is_set()
    threading.Timer(0.05, stop.set).start()
    assert analyze(position, Limits(), stop).depth < 20


def test_the_threat_search_may_fill_the_board_whatever_its_memory_held(monkeypatch):
    def dirty(shape, dtype):
        return np.frombuffer(bytearray(b"\x7f" * np.dtype(dtype).itemsize * shape), dtype)

    config = GameConfig(5, 4)
    late = [p.movers_view for s in range(200) for p in random_game(config, Random(s))[21:-1]]
    clean = Teacher(config, 1, 3).move_values(np.array(late))
    numpy = SimpleNamespace(empty=dirty, recarray=np.recarray, uint8=np.uint8)
    monkeypatch.setattr("tictactoe_search._board.np", numpy)
    assert (Teacher(config, 1, 3).move_values(np.array(late)) == clean).all()


def test_labels_do_not_depend_on_their_order():
    config = GameConfig(6, 4)
    boards = np.array(
        [p.movers_view for s in range(8) for p in random_game(config, Random(s))[:-1]]
    )
    teacher = Teacher(config, 3, 2)
    assert (teacher.move_values(boards) == teacher.move_values(boards[::-1])[::-1]).all()
