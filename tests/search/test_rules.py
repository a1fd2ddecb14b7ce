"""The engine under the exact and renju rules, held to the rules in Python."""

from collections import Counter
from functools import cache
from random import Random

import numpy as np
import pytest

from tests.support.cases import cases, why
from tests.support.engines import GUIDES, after, as_on_a_large_board, assert_true, minimax
from tictactoe_game import GameConfig, O, Position, X
from tictactoe_game.atn import GameRecord
from tictactoe_search import Engine, Judgement, Limits, Outcome, Teacher, analyze, review_game

RENJU, EXACT = GameConfig(15, 5, "renju"), GameConfig(15, 5, "exact")

# White's four at g8 can be blocked only at h8, which would be black's double three.
TRAP = "c8 d8 h9 e8 h10 f8 i9 a1 j10 o1 a15"


def crowded_game(config, random, spared):
    """Each side leans to its own patches of the board, and shuns fours and the `spared` cells."""
    size, position = config.board_size, Position.empty(config, random.choice([X, O]))
    patches = np.kron(np.reshape(random.choices([X, O], k=49), (7, 7)), np.ones((3, 3)))
    owners, spared = patches[:size, :size].ravel(), random.sample(range(size * size), spared)
    while not position.is_over:
        yield position
        player, wins = position.player, position.winning_moves(position.player)
        moves = [move for move in position.legal_moves if move not in wins] or list(wins)
        moves.sort(key=lambda m: (m in spared, random.random() - 0.4 * (owners[m] == player)))
        blocks = [move for move in position.winning_moves(-player) if move in moves]
        if blocks and random.random() < 0.9:
            moves = blocks
        is_calm = (m for m in moves[:6] if not position.play(m).winning_moves(player))
        position = position.play(next(is_calm, moves[0]))


@cache
def endgames(config, count, empty_cells=7):
    """In renju, only those in which black has a forbidden cell."""
    random, found = Random(config.name), []
    while len(found) < count:
        game = crowded_game(config, random, empty_cells)
        end = [each for each in game if config.cell_count - each.mark_count <= empty_cells]
        if config.rule != "renju" or any(each.forbidden_cells for each in end):
            found += end
    return found


def assert_the_teacher_knows_what_is_legal_and_wins(positions):
    teacher, engine = Teacher(positions[0].config, 1), Engine(positions[0].config)
    values = teacher.move_values(np.array([each.movers_view for each in positions]))
    illegal = values.min()
    for position, row, scores in zip(positions, values, teacher.scores(values), strict=True):
        assert tuple(np.flatnonzero(row > illegal)) == position.legal_moves
        if wins := position.winning_moves(position.player):
            assert tuple(np.flatnonzero(row == row.max())) == wins
        for move in np.flatnonzero(scores == 1)[:2]:
            if move not in wins:
                reply = engine.analyze(position.play(move), Limits(1), lines=1)
                assert reply.outcome != Outcome.WIN


@pytest.mark.parametrize("case", cases("renju", "cases"), ids=why)
def test_the_kernels_know_the_forbidden_cells_and_the_wins(case):
    position = after(case["moves"], RENJU)
    forbidden, wins = (
        set(map(RENJU.parse_square, case[key].split())) for key in ("forbidden", "wins")
    )
    view = np.array(position.movers_view)
    (values,) = Teacher(RENJU, 1).move_values(view[None])
    assert set(np.flatnonzero((values == values.min()) & (view == 0))) == forbidden
    assert {m.move for m in analyze(position, Limits(1)).moves if m.plies == 1} == wins


@pytest.mark.parametrize(
    "game",
    [(9, 5, "renju"), (15, 5, "renju"), (20, 5, "renju"), (8, 3, "exact"), (11, 5, "exact")],
    ids=str,
)
def test_on_crowded_boards_the_kernels_agree_with_python(game):
    config, random, positions = GameConfig(*game), Random(1), []
    while len(positions) < 600:
        positions += crowded_game(config, random, config.cell_count // 4)
    assert (sum(len(each.forbidden_cells) for each in positions) > 100) == (game[2] == "renju")
    assert_the_teacher_knows_what_is_legal_and_wins(positions)


ENDGAMES = [
    *(GameConfig(size, 5, "renju") for size in (6, 7, 9)),
    *(GameConfig(*game, "exact") for game in ((5, 2), (5, 3), (6, 4), (8, 5))),
]


@pytest.mark.parametrize("config", ENDGAMES, ids=lambda config: config.name)
def test_every_search_proves_only_what_a_plain_minimax_says(config, monkeypatch):
    monkeypatch.setattr("tictactoe_search._tree.search._MOST_PROVER_NODES", 1)
    engines = [Engine(config, **guide, is_repeatable=False) for guide in GUIDES.values()]
    proven, full_width, teacher = Counter(), Engine(config), Teacher(config, 1, 3)
    for position in endgames(config, 60):
        truth = minimax(position)
        analysis = full_width.analyze(position, Limits())
        assert_true(analysis, truth)
        assert all(m.plies or m.outcome is Outcome.DRAW for m in analysis.moves)
        assert full_width.choose_move(position, Limits(1), level=2) in truth
        for engine in engines:
            with as_on_a_large_board(is_selective=True):
                analysis = engine.analyze(position, Limits(max_nodes=100), lines=3)
            assert_true(analysis, truth)
            assert_the_lines_are_legal(position, analysis)
            proven.update(move.outcome for move in analysis.moves)
        (scores,) = teacher.scores(teacher.move_values(np.array([position.movers_view])))
        for move, (outcome, _) in truth.items():
            assert {1: Outcome.WIN, -1: Outcome.LOSS}.get(scores[move], outcome) == outcome
    assert proven[Outcome.WIN] + proven[Outcome.LOSS] > 20


def assert_the_lines_are_legal(position, analysis):
    for move in analysis.moves:
        end = position
        for cell in move.principal_variation:
            end = end.play(cell)
        if end.is_over and move.outcome is Outcome.WIN:
            assert end.winner == position.player


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_the_solver_plays_by_the_exact_rule(length):
    config, random = GameConfig(4, length, "exact"), Random(length)
    games = [list(crowded_game(config, random, 0)) for _ in range(30)]
    for position in (each for game in games for each in game if length == 1 or each.mark_count > 8):
        assert {m.move: (m.outcome, m.plies) for m in analyze(position).moves} == minimax(position)


@pytest.mark.parametrize("guide", GUIDES)
def test_white_wins_by_forcing_black_onto_a_forbidden_cell(guide):
    position = after(TRAP, RENJU)
    analysis = analyze(position, Limits(max_nodes=500), **GUIDES[guide])
    assert analysis.outcome is Outcome.WIN
    assert RENJU.square_name(analysis.moves[0].move) == "g8"
    for move in analysis.principal_variation:
        position = position.play(move)
    assert position.winner == O
    assert analyze(after(TRAP), Limits(max_nodes=500), **GUIDES[guide]).outcome is not Outcome.WIN


def test_an_overline_neither_wins_nor_needs_a_block_under_the_exact_rule():
    moves = "c8 a1 d8 a3 e8 a5 g8 o1 h8"
    assert analyze(after(moves), Limits(2)).best_moves == (EXACT.parse_square("f8"),)
    for position in (after(moves, EXACT), after(f"{moves} o3", EXACT)):
        assert all(move.plies not in (1, 2) for move in analyze(position, Limits(2)).moves)


@pytest.mark.parametrize("config", [RENJU, EXACT], ids=lambda config: config.name)
def test_every_proven_win_is_won_against_the_best_defence(config):
    random, engine = Random(2), Engine(config)
    for _ in range(4):
        position = after("h8 i9 g9", config)
        while (
            analysis := engine.analyze(position, Limits(max_nodes=15_000))
        ).outcome != Outcome.WIN:
            position = position.play(random.choice(analysis.moves[:4]).move)
        winner, position = position.player, position.play(analysis.moves[0].move)
        while not position.is_over:
            position = position.play(engine.choose_move(position, Limits(max_nodes=100_000)))
        assert position.winner == winner


def test_one_engine_answers_alike_whichever_colour_it_served_before():
    engine = Engine(RENJU)
    for position in list(crowded_game(RENJU, Random(3), 60))[40:60]:
        limits = Limits(max_nodes=2000)
        assert engine.analyze(position, limits) == analyze(position, limits)


def test_a_review_takes_a_forbidden_move_for_the_loss_that_it_is():
    moves = map(RENJU.parse_square, ["l12", "j5", "l10", "a12", "k12", "d1", "k11", "j8", "j12"])
    review = review_game(GameRecord.of(Position.empty(RENJU), moves), Limits(max_nodes=2000))
    last = review.verdicts[-1]
    assert (last.outcome, last.x_expected_score) == (Outcome.LOSS, 0)
    assert last.judgement in (Judgement.MISTAKE, Judgement.BLUNDER)
    assert "this move is forbidden" in review.annotated.moves[-1].comment
    assert review_game(review.annotated, Limits(max_nodes=2000)).annotated == review.annotated
