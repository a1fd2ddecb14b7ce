"""The tree search, for a model that has no pattern network."""

import numpy as np
import pytest

from tests.support.cases import position
from tests.support.engines import after, as_on_a_large_board, bundled, noise
from tictactoe_game import GameConfig, Position
from tictactoe_search import Engine, Limits, Outcome, analyze, choose_move


def test_the_tree_alone_proves_wins_and_draws(monkeypatch):
    monkeypatch.setattr("tictactoe_search._tree.search._MOST_PROVER_NODES", 1)
    start, network = Position.empty(GameConfig(6, 4)), bundled("6x6-k4").predict
    won = analyze(start, Limits(max_nodes=500), network=network)
    assert (won.outcome, won.x_expected_score) == (Outcome.WIN, 1)
    with as_on_a_large_board(is_selective=False):
        drawn = analyze(position(".../.../..."), Limits(), network=lambda b: (0 * b, 0 * b[:, 0]))
    assert {move.outcome for move in drawn.moves} == {Outcome.DRAW}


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


def test_a_limit_on_depth_also_limits_the_visits():
    start = Position.empty(GameConfig(8, 5))
    assert 16 < analyze(start, Limits(max_depth=2), network=noise).nodes <= 64


@pytest.mark.parametrize("model", [None, "8x8-k5"])
def test_the_score_of_the_empty_board_is_steady_from_depth_to_depth(model):
    start, network = Position.empty(GameConfig(8, 5)), model and bundled(model).predict
    scores = [
        analyze(start, Limits(depth), network=network).x_expected_score for depth in range(1, 6)
    ]
    assert max(scores) - min(scores) < 0.05


def test_on_a_solved_board_the_network_only_chooses_among_the_best_moves():
    start = position(".../.X./...")
    assert (
        choose_move(start, network=lambda _: (np.array([[0, 9, 0, 0, 0, 0, 5, 0, 0]]), None)) == 6
    )


def test_it_says_so_if_the_deadline_cut_short_its_search_for_proofs(monkeypatch):
    monkeypatch.setattr("tictactoe_search._tree.search._PROVER_SHARE", 1e-9)
    monkeypatch.setattr("tictactoe_search._tree.search._PROVER_NODES_A_VISIT", 10**6)
    start, limits = Position.empty(GameConfig(8, 5)), Limits(max_nodes=2, deadline_ms=60_000)
    assert analyze(start, limits, network=noise).effort.is_cut_short


@pytest.mark.parametrize("moves", ["", "d4", "d4 e5 c5"])
def test_progress_gives_each_depth_once_and_the_answer_is_no_shallower(moves):
    position, seen = after(moves, GameConfig(8, 5)), []
    engine, limits = Engine(position.config, bundled("8x8-k5").predict), Limits(max_nodes=300)
    last = engine.analyze(position, limits, on_progress=seen.append)
    depths = [analysis.depth for analysis in seen]
    assert depths == sorted(set(depths)) != []
    assert last.depth >= depths[-1]
    assert last == engine.analyze(position, limits)
