import threading
from functools import cache, reduce
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import ALL_GAMES, position, random_game, unfinished_positions
from tictactoe_game import GameConfig, Position
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_search import Limits, Outcome, StopFlag, analyze, choose_move
from tictactoe_search._analysis import summarize
from tictactoe_search._guided import GuidedSearch
from tictactoe_search._root import EVERY_MOVE

LARGE_GAMES = [config for config in ALL_GAMES if config.board_size > 4] + [GameConfig(15, 5)]


def noise(boards):
    """A network that knows nothing, and is sure of it."""
    random = np.random.default_rng(list(boards.astype(np.int8).tobytes()))
    return 8 * random.normal(size=boards.shape), random.uniform(-1, 1, len(boards))


def without_a_value(boards):
    return noise(boards)[0], None


@cache
def bundled(name):
    return OnnxPolicy.load(bundled_models()[name]).predict


@pytest.fixture
def only_the_tree(monkeypatch):
    monkeypatch.setattr("tictactoe_search._guided._MOST_PROVER_NODES", 1)


@settings(max_examples=300)
@given(
    unfinished_positions([GameConfig(4, 3), GameConfig(4, 4), GameConfig(3)]),
    st.builds(Limits, st.none() | st.integers(1, 9), st.integers(1, 300)),
    st.sampled_from([noise, without_a_value]),
)
def test_whatever_it_calls_proven_is_what_the_solver_says(only_the_tree, position, limits, network):
    guided = summarize(position, GuidedSearch(position, limits, StopFlag(), EVERY_MOVE, network))
    exact = analyze(position)
    truth = {move.move: move for move in exact.moves}
    assert guided.outcome in (Outcome.UNKNOWN, exact.outcome)
    if guided.outcome is Outcome.UNKNOWN:
        assert 0 < guided.x_expected_score < 1
    else:
        assert guided.x_expected_score == exact.x_expected_score
    assert sorted(move.move for move in guided.moves) == sorted(truth)
    for move in guided.moves:
        assert move.outcome in (Outcome.UNKNOWN, truth[move.move].outcome)
        assert move.plies in (None, truth[move.move].plies)


def test_the_tree_alone_proves_wins_and_draws(only_the_tree):
    won = analyze(
        Position.empty(GameConfig(6, 4)), Limits(max_nodes=500), network=bundled("6x6-k4")
    )
    assert (won.outcome, won.x_expected_score) == (Outcome.WIN, 1)
    start = Position.empty(GameConfig(3))
    drawn = summarize(
        start, GuidedSearch(start, Limits(), StopFlag(), EVERY_MOVE, lambda b: (0 * b, 0 * b[:, 0]))
    )
    assert {move.outcome for move in drawn.moves} == {Outcome.DRAW}


@pytest.mark.parametrize("config", [GameConfig(5, 4), GameConfig(15, 5)], ids=str)
def test_no_network_makes_it_miss_a_win_or_a_block(config):
    positions = [each for seed in range(6) for each in random_game(config, Random(seed))[:-1]]
    urgent = {p: p.winning_moves(p.player) or p.winning_moves(-p.player) for p in positions}
    assert any(urgent.values())
    for each in filter(urgent.get, urgent):
        assert choose_move(each, Limits(max_nodes=2), network=noise) in urgent[each]


def test_it_follows_the_networks_priors_and_then_its_values():
    start = position("X..../...../...../...../.....", 4)

    def likes(cell, value_after):
        return lambda boards: (np.eye(25)[[cell]] * 3, boards[:, 13] * value_after)

    assert choose_move(start, Limits(max_nodes=8), network=likes(6, 0)) == 6
    assert choose_move(start, Limits(max_nodes=8), network=likes(12, 0)) == 12
    assert analyze(start, Limits(max_nodes=400), network=likes(6, 0.9)).moves[0].move == 13


def test_beyond_8x8_the_network_sways_a_quiet_choice():
    start = Position.empty(GameConfig(15, 5)).play(112)
    for cells in ([96, 98, 126, 128], [97, 111, 113, 127]):

        def likes(boards, cells=cells):
            return 9.0 * np.isin(np.arange(225), cells)[None], np.zeros(1)

        assert choose_move(start, Limits(max_nodes=8), network=likes) in cells


def test_beyond_8x8_no_network_talks_it_into_a_lost_game():
    """X has two open pairs that cross at 112, and the network looks only at a far corner."""
    start = reduce(Position.play, [110, 0, 111, 14, 82, 210, 97], Position.empty(GameConfig(15, 5)))

    def astray(boards):
        return 20 * np.eye(225)[[224]], np.zeros(1)

    def x_after(move):
        return analyze(start.play(move), Limits(max_nodes=20_000)).outcome

    assert x_after(224) is Outcome.WIN
    choices = {choose_move(start, Limits(max_nodes=4), network=astray) for _ in range(2)}
    assert [x_after(move) for move in choices] == [Outcome.UNKNOWN]


@settings(max_examples=30)
@given(unfinished_positions(LARGE_GAMES), st.integers(1, 60), st.none() | st.integers(1, 4))
def test_node_and_depth_limits_are_kept_and_repeat_the_answer(position, nodes, depth):
    first = analyze(position, Limits(depth, nodes), network=noise)
    assert first.nodes <= nodes
    assert first.depth <= (depth or position.config.cell_count)
    assert analyze(position, Limits(depth, nodes), network=noise) == first


def test_it_ends_by_a_depth_the_clock_or_a_flag():
    start, stop = Position.empty(GameConfig(8, 5)), StopFlag()
    assert analyze(start, Limits(max_depth=2), network=noise).nodes <= 64
    assert analyze(start, Limits(max_time_ms=20), stop, network=noise).nodes < 20_000
    threading.Timer(0.05, stop.set).start()
    assert analyze(start, Limits(), stop, network=noise).nodes < 20_000


@pytest.mark.parametrize("model", [None, "8x8-k5"])
def test_the_score_of_the_empty_board_is_steady_from_depth_to_depth(model):
    start, network = Position.empty(GameConfig(8, 5)), model and bundled(model)
    scores = [
        analyze(start, Limits(depth), network=network).x_expected_score for depth in range(1, 6)
    ]
    assert max(scores) - min(scores) < 0.05


def test_on_a_solved_board_the_network_only_chooses_among_the_best_moves():
    start = position(".../.X./...")
    assert (
        choose_move(start, network=lambda _: (np.array([[0, 9, 0, 0, 0, 0, 5, 0, 0]]), None)) == 6
    )
