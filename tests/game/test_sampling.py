import math
from collections import Counter

import pytest

from tests.support.cases import position
from tictactoe_game import InputError, pick_move, rank_moves, softmax

EMPTY = position(".........")
DESCENDING = [9.0 - cell for cell in range(9)]


def test_ties_go_to_the_lowest_cell():
    assert rank_moves(position("X...O...."), [5, 1, 2, 2, 5, 1, 0, 0, 2]) == [2, 3, 8, 1, 5, 6, 7]


def test_at_full_strength_a_seed_varies_only_among_equals():
    scores = [0, 1, 0, 1 + 1e-7, 0.999, 0, 0, 1, 0]
    assert {pick_move(EMPTY, scores, seed=seed) for seed in range(50)} == {1, 3, 7}


def test_lower_levels_slip_more_and_mostly_to_the_next_best_move():
    picks = [
        Counter(pick_move(EMPTY, DESCENDING, level, seed) for seed in range(1000))
        for level in range(1, 6)
    ]
    best_counts = [counts[0] for counts in picks]
    assert best_counts == sorted(set(best_counts))
    assert best_counts[-1] == 1000
    assert picks[0][1] > picks[0][3] > picks[0][7]


def test_a_low_level_varies_unless_it_is_seeded():
    assert len({pick_move(EMPTY, DESCENDING, 1) for _ in range(100)}) > 1
    assert len({pick_move(EMPTY, DESCENDING, 1, seed=7) for _ in range(100)}) == 1


def test_softmax_follows_the_temperature():
    assert softmax([math.log(3), 0, -math.inf]) == pytest.approx([0.75, 0.25, 0])
    assert softmax([math.log(3), 0], 0.5) == pytest.approx([0.9, 0.1])
    assert softmax([1, 0], 5e-324) == [1, 0]


@pytest.mark.parametrize("temperature", [0, -1, math.nan, math.inf])
def test_a_bad_temperature_is_refused(temperature):
    with pytest.raises(InputError, match="temperature"):
        softmax([0, 1], temperature)
