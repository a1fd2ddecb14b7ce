"""Whatever a search calls proven is true, with any evaluator and at any limit."""

from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import random_game, unfinished_positions
from tests.support.engines import (
    GUIDES,
    after,
    as_on_a_large_board,
    assert_true,
    endgame,
    minimax,
)
from tictactoe_game import GameConfig, Position
from tictactoe_search import Engine, Limits, Outcome, Teacher, analyze, choose_move

SMALL_GAMES = [GameConfig(3), *(GameConfig(4, k) for k in (1, 2, 3, 3, 3, 4))]
SMALL_GAMES += [GameConfig(4, k, "exact") for k in (2, 3, 3)]
LIMITS = st.builds(Limits, st.none() | st.integers(1, 16), st.integers(1, 20_000))


@cache
def long_lived(config, guide):
    return Engine(config, **GUIDES[guide], is_repeatable=False)


@settings(max_examples=1500)
@given(
    unfinished_positions(SMALL_GAMES),
    LIMITS,
    st.sampled_from([1, 2, 16]),
    st.sampled_from(list(GUIDES)),
    st.booleans(),
)
def test_every_search_agrees_with_the_solver(position, limits, lines, guide, is_selective):
    truth = {move.move: (move.outcome, move.plies) for move in analyze(position).moves}
    if "tree" in guide:
        limits = Limits(limits.max_depth, 1 + limits.max_nodes % 100)
    with as_on_a_large_board(is_selective=is_selective), pytest.MonkeyPatch.context() as patch:
        patch.setattr("tictactoe_search._tree.search._MOST_PROVER_NODES", 1 + limits.max_nodes % 7)
        analysis = long_lived(position.config, guide).analyze(position, limits, lines=lines)
    assert_true(analysis, truth)


@settings(max_examples=100)
@given(unfinished_positions(SMALL_GAMES))
def test_with_no_limit_full_width_finds_all_that_the_solver_does(position):
    exact = {(move.move, move.outcome, move.plies) for move in analyze(position).moves}
    with as_on_a_large_board(is_selective=False):
        assert {(m.move, m.outcome, m.plies) for m in analyze(position, Limits()).moves} == exact


@pytest.mark.parametrize(
    "game", [(5, 4), (6, 4), (7, 5), (8, 5), (11, 5), (15, 6), (20, 7)], ids=str
)
def test_endgames_are_what_a_plain_minimax_says(game):
    config, random, proven = GameConfig(*game), Random(game[0]), set()
    for _ in range(8):
        position = endgame(config, 7, random)
        truth = minimax(position)
        assert {m.move: (m.outcome, m.plies) for m in analyze(position, Limits()).moves} == truth
        for guide in GUIDES.values():
            with as_on_a_large_board(is_selective=True):
                analysis = analyze(position, Limits(max_nodes=300), lines=3, **guide)
            assert_true(analysis, truth)
            proven |= {move.outcome for move in analysis.moves}
    assert proven & {Outcome.WIN, Outcome.LOSS}


@pytest.mark.parametrize("guide", ["line counts", "patterns"])
@pytest.mark.parametrize("config", [GameConfig(7, 4), GameConfig(8, 5)], ids=str)
def test_a_selective_search_claims_nothing_that_full_width_does_not_confirm(config, guide):
    random, confirmed = Random(4), 0
    for _ in range(12):
        position = random.choice(random_game(config, random)[:-1][3:16])
        full = {move.move: move for move in analyze(position, Limits(max_depth=5)).moves}
        for move in analyze(position, Limits(max_nodes=40_000), **GUIDES[guide]).moves:
            truth = full[move.move]
            if Outcome.UNKNOWN not in (move.outcome, truth.outcome):
                assert move.outcome == truth.outcome
                confirmed += 1
            assert move.plies in (None, truth.plies)
    assert confirmed > 10


def test_every_proven_win_on_15x15_is_won_against_the_best_defence():
    random = Random(2)
    for _ in range(4):
        position = after("h8 i9 g9")
        while (analysis := analyze(position, Limits(max_nodes=15_000))).outcome != Outcome.WIN:
            position = position.play(random.choice(analysis.moves[:4]).move)
        winner, position = position.player, position.play(analysis.moves[0].move)
        while not position.is_over:
            position = position.play(choose_move(position, Limits(max_nodes=100_000)))
        assert position.winner == winner


@settings(max_examples=200)
@given(unfinished_positions(SMALL_GAMES[2:]), st.integers(1, 4))
def test_the_teachers_threat_proofs_are_what_the_solver_says(position, threat_depth):
    class BoundedTeacher(Teacher):
        is_exact = False

    board = np.array([position.movers_view])
    teacher = BoundedTeacher(position.config, 1, threat_depth)
    claimed, truth = teacher.move_values(board), Teacher(position.config).move_values(board)
    is_proven = abs(teacher.scores(claimed)) == 1
    assert (np.sign(claimed) == np.sign(truth))[is_proven].all()
    assert (abs(claimed) <= abs(truth))[is_proven].all()  # never sooner than is possible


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
