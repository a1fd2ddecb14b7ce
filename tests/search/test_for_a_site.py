"""What a game site asks of the engine: short wins, mirror images, a clock and Swap2."""

from functools import reduce
from random import Random

import pytest

from tictactoe_game import GameConfig, IllegalMoveError, InputError, O, Position
from tictactoe_game.atn import GameRecord
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import (
    Engine,
    Judgement,
    Limits,
    Outcome,
    Swap2Choice,
    choose_swap2,
    guidance_of,
    plan_time,
    review_game,
)

GOMOKU = GameConfig(15)
WON_IN_ELEVEN = "l8 l7 k8 j7 k7 k6 j8 m8 j5 l6 i8 h8 j6 m9"
NODES = Limits(max_nodes=100_000)


def after(squares, config=GOMOKU, first_player=1):
    moves = map(config.parse_square, squares.split())
    return reduce(Position.play, moves, Position.empty(config, first_player))


@pytest.fixture(scope="module")
def guidance():
    return guidance_of(OnnxPolicy.bundled("15x15-k5"))


@pytest.fixture(params=["guided", "search"])
def engine(request, guidance):
    return Engine(GOMOKU, **guidance) if request.param == "guided" else Engine(GOMOKU)


@pytest.mark.parametrize("lines", [1, 5])
def test_a_proof_is_shortened_and_its_line_ends_in_time(engine, lines):
    start = after(WON_IN_ELEVEN)
    best = engine.analyze(start, NODES, lines=lines).moves[0]
    assert (best.outcome, best.max_plies) == (Outcome.WIN, 11)
    assert reduce(Position.play, best.principal_variation, start).winner == start.player
    assert len(best.principal_variation) <= 11


def test_the_winner_hastens_and_the_loser_holds_out(engine):
    position, said = after(WON_IN_ELEVEN), []
    while not position.is_over:
        said.append((decision := engine.decide(position, NODES)).max_plies)
        position = position.play(decision.move)
    assert said == list(range(11, 0, -1))


@pytest.mark.parametrize("rule", ["freestyle", "exact"])
def test_no_proof_promises_a_sooner_end_than_a_full_search_finds(rule):
    config, random, checked = GameConfig(8, 4, rule), Random(4), 0
    while checked < 25:
        position = Position.empty(config)
        for _ in range(random.randrange(3, 8)):
            position = (
                position if position.is_over else position.play(random.choice(position.legal_moves))
            )
        if position.is_over:
            continue
        best = Engine(config).analyze(position, Limits(max_nodes=20_000), lines=1).moves[0]
        if 5 < (best.max_plies or 0) <= 7:
            depth = Limits(max_depth=best.max_plies - 2)
            exact = Engine(config).analyze(position, depth, only_moves=[best.move]).moves[0]
            assert (exact.outcome, exact.max_plies <= best.max_plies) == (best.outcome, True)
            checked += 1


def test_mirror_images_share_a_line(engine):
    moves = engine.analyze(after("h8"), Limits(max_nodes=5000), lines=3).moves
    searched = [move for move in moves if move.is_searched]
    leaders = {move.move: move for move in searched if move.same_as is None}
    assert len(leaders) == 3 < len(searched)
    assert searched == list(moves[: len(searched)])
    for move in searched:
        leader = leaders[move.move if move.same_as is None else move.same_as]
        distances = [sorted(abs(at - 7) for at in divmod(m.move, 15)) for m in (move, leader)]
        assert (move.score, distances[0]) == (leader.score, distances[1])


def test_only_the_named_moves_are_searched_and_prove_nothing_of_the_others(engine):
    threatened, corner = after("h8 a1 i8 a3 j8"), GOMOKU.parse_square("o15")
    analysis = engine.analyze(threatened, Limits(max_time_ms=50), only_moves=[corner])
    assert [(m.move, m.outcome) for m in analysis.moves if m.is_searched] == [
        (corner, Outcome.LOSS)
    ]
    assert (analysis.outcome, analysis.x_expected_score) == (Outcome.UNKNOWN, 1)
    with pytest.raises(IllegalMoveError, match="taken"):
        engine.analyze(threatened, only_moves=[112])


def test_a_solved_board_answers_for_the_named_moves_alone():
    analysis = Engine(GameConfig(3)).analyze(after("b2", GameConfig(3)), only_moves=[1, 3])
    assert [(m.move, m.max_plies, m.same_as) for m in analysis.moves if m.is_searched] == [
        (1, 6, None),
        (3, 6, 1),
    ]


def test_a_forced_move_takes_little_and_still_has_a_score(engine):
    position = after("h8 g8 i8 a1 j8 a3 k8")
    decision = engine.decide(position, Limits(time_left_ms=3_600_000))
    assert decision.move == GOMOKU.parse_square("l8")
    assert 0 < decision.effort.nodes < 300_000
    assert decision.x_expected_score > 0.5


@pytest.mark.parametrize(("clock", "increment"), [(1000, 0), (60_000, 0), (300, 50), (100, 5000)])
def test_a_clock_lasts_a_full_board_even_if_each_move_takes_its_most(clock, increment):
    left = clock
    for count in range(0, 220, 2):
        position = Position(GOMOKU, (1 << count) - 1, 0, 1, 1, Position.empty(GOMOKU).status)
        plan = plan_time(position, left, increment)
        assert 1 <= plan.target_ms <= plan.most_ms
        left -= plan.most_ms + 3
        assert left > 0
        left += increment
    assert increment or left < clock / 2


def test_swap2_openings_vary_by_seed_and_stay_even_under_a_longer_search(guidance):
    engine, limits = Engine(GOMOKU, **guidance), Limits(max_nodes=150_000)
    steps = [choose_swap2(engine, after(""), limits, seed=seed) for seed in (0, 1, 2, 0)]
    assert {step.choice for step in steps} == {Swap2Choice.PLACE_THREE}
    assert (len({step.moves for step in steps}), steps[0]) == (3, steps[3])
    for step in steps[:3]:
        position = reduce(Position.play, step.moves, after(""))
        assert 0.4 < engine.analyze(position, NODES, lines=1).x_expected_score < 0.6


@pytest.mark.parametrize("first_player", [1, O])
@pytest.mark.parametrize(
    ("stones", "choice", "count"),
    [
        ("h8 a1 i9", Swap2Choice.TAKE_BLACK, 0),
        ("a1 h8 o15", Swap2Choice.TAKE_WHITE, 1),
        ("h8 a1 i9 o1 i8", Swap2Choice.TAKE_BLACK, 0),
        ("a1 h8 o15 i9 a15", Swap2Choice.TAKE_WHITE, 1),
    ],
)
def test_swap2_takes_the_better_colour(engine, stones, choice, count, first_player):
    position = after(stones, first_player=first_player)
    step = choose_swap2(engine, position, Limits(max_nodes=20_000))
    assert (step.choice, len(step.moves)) == (choice, count)


def test_swap2_answers_some_even_openings_with_two_more_stones(guidance):
    engine, limits, steps = Engine(GOMOKU, **guidance), Limits(max_nodes=100_000), []
    for seed in range(5):
        opening = choose_swap2(engine, after(""), limits, seed=seed).moves
        steps.append(
            choose_swap2(engine, reduce(Position.play, opening, after("")), limits, seed=seed)
        )
    assert {len(step.moves) for step in steps if step.choice is Swap2Choice.PLACE_TWO} == {2}


def test_swap2_refuses_another_count_of_stones(engine):
    with pytest.raises(InputError, match="0, 3 or 5 stones before a choice, not 2"):
        choose_swap2(engine, after("h8 i9"))


def test_a_review_marks_the_move_that_leaves_a_proven_win(guidance):
    moves = after("h8 a1 i8 a3 j8 o1 o15 k8").last_moves
    review = review_game(GameRecord.of(after(""), moves), Limits(max_nodes=5000), **guidance)
    missed = review.verdicts[6]
    assert (missed.is_missed_win, missed.judgement in Judgement) == (True, True)
    assert "misses a proven win. Better: X" in review.annotated.moves[6].comment
    assert not any(verdict.is_missed_win for verdict in review.verdicts[1::2])
