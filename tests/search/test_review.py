import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import cases, games
from tests.support.engines import GOMOKU, after, as_on_a_large_board, bundled
from tictactoe_game import GameConfig
from tictactoe_game.atn import GameRecord, read_atn, write_atn
from tictactoe_search import Judgement, Limits, Outcome, StopFlag, analyze, review_game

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
    with as_on_a_large_board(is_selective=False):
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
@given(games([GameConfig(6, 4), GameConfig(7, 5), GameConfig(9, 5)]))
def test_each_judgement_follows_from_the_scores_on_either_side_of_its_move(game):
    review = review_game(record_of(game), Limits(max_nodes=300))
    scores = [review.x_expected_score, *(verdict.x_expected_score for verdict in review.verdicts)]
    for position, (before, later), verdict, played in zip(
        game, pairwise(scores), review.verdicts, review.annotated.moves, strict=False
    ):
        fall = round(position.player * (before - later), 9)
        expected = Judgement.MISTAKE if fall > 0.2 else Judgement.INACCURACY if fall > 0.1 else None
        if before == (position.player > 0) != later:  # only a proven win scores 1
            expected = expected or Judgement.INACCURACY
        if verdict.outcome is Outcome.LOSS and fall > 0.01:
            assert verdict.judgement in (Judgement.MISTAKE, Judgement.BLUNDER)
            assert "Better: " in played.comment
        elif min(later, 1 - later) > 0.015 and not verdict.is_blunder:
            assert verdict.judgement is expected
        if said := re.search(r"from (.{4}) to (.{4})", played.comment):
            movers = (score if position.player > 0 else 1 - score for score in (before, later))
            assert said.groups() == tuple(f"{score:.2f}" for score in movers)


def gomoku_record(moves):
    return GameRecord.of(after(""), map(GOMOKU.parse_square, moves.split()))


@pytest.mark.parametrize("has_patterns", [True, False])
@pytest.mark.parametrize("case", cases("gomoku", "reviews"), ids=lambda case: case["moves"])
def test_by_default_the_losing_move_is_found_and_the_review_repeats(case, has_patterns):
    record, patterns = gomoku_record(case["moves"]), has_patterns and bundled("15x15-k5").patterns
    review, index = review_game(record, patterns=patterns), case["move"] - 1
    assert review.verdicts[index].judgement in (Judgement.MISTAKE, Judgement.BLUNDER)
    assert record.moves[index].move not in review.verdicts[index].best_moves
    assert re.search(r"(Better:|prefers) [XO][a-o]", review.annotated.moves[index].comment)
    assert review_game(record, patterns=patterns) == review


@pytest.mark.parametrize(
    ("before", "mark", "comment"),
    [
        ("? Mistake: this misses a forced block. The engine prefers Oa1.", "", ""),
        ("?? {Hm. Blunder: this turns a win into a draw. Better: Oa1, Oc1. Oh!}", "", "Hm. Oh!"),
        ("!? Mistake: this loses by force. Better: Oa1.", "!?", ""),
        ("? Mistake, as marked: this loses by force. Better: Oa1.", "?", ""),
        ("? Mistake: I was tired.", "?", "Mistake: I was tired."),
        (" A win was proven here, but not after this move. The engine prefers Oa1.", "", ""),
        (
            "?! Inaccuracy: the expected score falls from 0.50 to 0.39. The engine prefers Oa1."
            " Mistake: the expected score falls from 0.60 to 0.39. The engine prefers Oa1.",
            "",
            "",
        ),
    ],
)
def test_an_earlier_verdict_goes_and_what_the_author_wrote_stays(before, mark, comment):
    move = review_game(read_atn(f"1. Xb2 Oa3{before}")).annotated.moves[1]
    assert (move.suffix, move.comment) == (mark, comment)


def test_a_mark_that_the_author_and_the_engine_agree_on_stays_the_authors():
    text = write_atn(review_game(read_atn("1. Xb2 Ob3?? {oops}")).annotated)
    assert "oops Blunder, as marked: " in text
    move = review_game(read_atn(text.replace("Ob3", "Oa3"))).annotated.moves[1]
    assert (move.suffix, move.comment) == ("??", "oops")


def test_progress_comes_from_the_last_move_back():
    seen = []
    review = review_game(read_atn("1. Xb2 Ob3 2. Xa3"), on_progress=seen.append)
    assert seen == [review.verdicts[2:], review.verdicts[1:], review.verdicts]


def test_out_of_time_it_still_judges_every_move_with_the_least_search():
    record, hurried = gomoku_record(cases("gomoku", "lost")[0]), StopFlag()
    hurried.hurry()
    for review in (review_game(record, Limits(deadline_ms=1)), review_game(record, stop=hurried)):
        assert len(review.verdicts) == len(record.moves)
        assert review.effort.is_cut_short
        assert review.effort.nodes < 2000 * len(record.moves)


def test_a_review_that_ran_out_of_time_leaves_its_flag_fit_for_the_next():
    record, stop = gomoku_record("h8 i9"), StopFlag()
    review_game(record, Limits(deadline_ms=1), stop)
    assert not review_game(record, Limits(max_nodes=100), stop).effort.is_cut_short


def named_moves(position, played):
    advice = re.search(r"(?:Better:|prefers) (.*)\.", played.comment)
    squares = re.findall(r"[a-t]\d+", advice[1]) if advice else []
    return [position.play(position.config.parse_square(square)) for square in squares]


def test_where_no_better_move_holds_the_earlier_move_that_lost_is_marked():
    record, patterns = gomoku_record("h8 g7 i8 h6 j7 i5"), bundled("15x15-k5").patterns
    moves = review_game(record, patterns=patterns).annotated.moves
    named = [
        end for each in zip(record.positions(), moves, strict=False) for end in named_moves(*each)
    ]
    assert [each.suffix for each in moves] == ["", "", "", "?", "", ""]
    assert named
    for position in named:
        reply = analyze(position, Limits(max_nodes=300_000), lines=1, patterns=patterns)
        assert reply.outcome is not Outcome.WIN
