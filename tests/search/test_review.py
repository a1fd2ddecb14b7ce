from tictactoe_game.atn import read_atn
from tictactoe_search import Limits, Outcome, review_game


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


def test_on_a_large_board_a_missed_block_is_a_blunder_and_unproven_moves_are_not():
    text = '[BoardSize "8"] [WinLength "5"] Xa1 Oh8 Xb1 Oh6 Xc1 Oe8 Xd1 Oa6 Xe1#'
    verdicts = review_game(read_atn(text), Limits(max_depth=2)).verdicts
    assert [ply for ply, verdict in enumerate(verdicts) if verdict.is_blunder] == [7]
    assert (verdicts[0].outcome, verdicts[7].best_moves) == (Outcome.UNKNOWN, (60,))
