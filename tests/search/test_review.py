from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import games
from tictactoe_game import GameConfig
from tictactoe_game.atn import GameRecord, read_atn
from tictactoe_search import Judgement, Limits, Outcome, analyze, review_game

RANKS = {Outcome.LOSS: 0, Outcome.DRAW: 1, Outcome.WIN: 2}


def indifferent(boards):
    return np.zeros(boards.shape), None


def record_of(game):
    marks = [position.x_marks | position.o_marks for position in game]
    return GameRecord.of(game[0], [(b ^ a).bit_length() - 1 for a, b in pairwise(marks)])


def test_only_a_move_that_gives_an_outcome_away_is_a_blunder():
    review = review_game(read_atn("1. Xb2 Ob3 2. Xa2 Oc1 3. Xc2"))
    assert [verdict.is_blunder for verdict in review.verdicts] == [False, True, False, False, False]
    assert review.verdicts[1].best_moves == (0, 2, 6, 8)
    assert review.annotated.moves[1].suffix == "??"
    assert review.annotated.moves[1].comment.endswith("Better: Oa3, Oc3, Oa1, Oc1.")
    assert review.annotated.result == "1-0"


def test_the_authors_mark_and_comment_stay_and_a_second_review_adds_nothing():
    annotated = review_game(read_atn("1. Xb2 Ob3!! {so clever}")).annotated
    assert annotated.moves[1].suffix == "!!"
    assert annotated.moves[1].comment.startswith("so clever Blunder")
    assert review_game(annotated).annotated == annotated


@pytest.mark.parametrize("network", [None, indifferent])
def test_a_missed_block_is_a_mistake_and_without_a_proof_of_the_block_no_blunder(network):
    text = '[BoardSize "8"] [WinLength "5"] Xa1 Oh8 Xb1 Oh6 Xc1 Oe8 Xd1 Oa6 Xe1#'
    review = review_game(read_atn(text), Limits(max_depth=2), network=network)
    slip = review.verdicts[7]
    assert (slip.judgement, slip.best_moves, slip.x_expected_score) == (Judgement.MISTAKE, (60,), 1)
    assert review.annotated.moves[7].suffix == "?"
    assert "misses a forced block" in review.annotated.moves[7].comment
    assert not any(verdict.is_blunder for verdict in review.verdicts)


def test_a_missed_block_in_a_lost_game_is_no_slip():
    text = '[BoardSize "8"] [WinLength "5"] Xb1 Oh8 Xc1 Oh6 Xd1 Oe8 Xe1 Oa6 Xf1#'
    assert review_game(read_atn(text), Limits(max_depth=2)).verdicts[7].judgement is None


@pytest.mark.parametrize("nodes", [3000, 30_000])
def test_an_unproven_move_is_not_taken_for_better_than_one_proven_to_lose(nodes):
    record = read_atn('[BoardSize "8"] [WinLength "4"] 1. Xd5 Oc6')
    review = review_game(record, Limits(max_nodes=nodes))
    assert not review.verdicts[1].is_blunder
    assert "Better" not in review.annotated.moves[1].comment


@settings(max_examples=120)
@given(
    games([GameConfig(4, 3), GameConfig(4, 4)]),
    st.builds(Limits, st.none() | st.integers(1, 3), st.integers(1, 60)),
    st.sampled_from([None, indifferent]),
)
def test_at_small_limits_every_blunder_and_proof_is_the_solvers(game, limits, network):
    record = record_of(game)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tictactoe_search._analysis.is_solved", lambda _: False)
        review = review_game(record, limits, network=network)
    for position, played, verdict in zip(game, record.moves, review.verdicts, strict=False):
        truth = {move.move: move.outcome for move in analyze(position).moves}
        assert verdict.outcome in (Outcome.UNKNOWN, truth[played.move])
        assert (verdict.x_expected_score in (0, 1)) == (
            verdict.outcome in (Outcome.WIN, Outcome.LOSS)
        )
        if verdict.is_blunder:
            assert all(
                RANKS[truth[move]] > RANKS[truth[played.move]] for move in verdict.best_moves
            )


@settings(max_examples=25)
@given(games([GameConfig(6, 4), GameConfig(7, 5)]))
def test_each_judgement_follows_from_the_scores_on_either_side_of_its_move(game):
    review = review_game(record_of(game), Limits(max_nodes=300))
    scores = [review.x_expected_score, *(verdict.x_expected_score for verdict in review.verdicts)]
    for position, (before, after), verdict in zip(
        game, pairwise(scores), review.verdicts, strict=False
    ):
        fall = round(position.player * (before - after), 9)
        expected = Judgement.MISTAKE if fall > 0.2 else Judgement.INACCURACY if fall > 0.1 else None
        if not verdict.is_blunder and not position.winning_moves(-position.player):
            assert verdict.judgement is expected
