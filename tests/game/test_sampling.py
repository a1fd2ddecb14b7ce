import math

import pytest

from tests.support.cases import position
from tictactoe_game import GameConfig, InputError, Position, pick_move, rank_moves, softmax

EMPTY = position(".........")
DESCENDING = [9.0 - cell for cell in range(9)]


def test_ties_go_to_the_lowest_cell():
    assert rank_moves(position("X...O...."), [5, 1, 2, 2, 5, 1, 0, 0, 2]) == [2, 3, 8, 1, 5, 6, 7]


def test_at_full_strength_a_seed_varies_only_among_equals():
    scores = [0, 1, 0, 1 + 1e-7, 0.999, 0, 0, 1, 0]
    assert {pick_move(EMPTY, scores, seed=seed) for seed in range(50)} == {1, 3, 7}


def test_a_lower_level_plays_its_engines_choice_less_often():
    counts = [
        sum(
            pick_move(EMPTY, [cell == 1 for cell in range(9)], level, seed) == 1
            for seed in range(1000)
        )
        for level in range(1, 6)
    ]
    assert counts == sorted(set(counts))
    assert counts[-1] == 1000


@pytest.mark.parametrize(
    ("board", "right"),
    [
        ("OXXXX.../......../......../......../......../......../......../O.O.....", 5),
        ("OXXXX.../......../......../.......X/......../......../......../.OOOO...", 5),
    ],
    ids=["block", "win"],
)
@pytest.mark.parametrize(("level", "misses"), [(2, range(1, 25)), (3, [0]), (4, [0]), (5, [400])])
def test_a_win_or_a_block_is_seen_from_level_3_and_no_rule_overrides_level_5(
    board, right, level, misses
):
    start, blind = position(board, 5), [-(cell == right) for cell in range(64)]
    assert sum(pick_move(start, blind, level, seed) != right for seed in range(400)) in misses


def test_a_beginners_moves_stay_near_the_play():
    start = Position.empty(GameConfig(15, 5)).play(112).play(113)
    moves = [pick_move(start, [0] * 225, 1, seed) for seed in range(200)]
    assert sum(max(abs(move // 15 - 7), abs(move % 15 - 7)) <= 4 for move in moves) > 170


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
