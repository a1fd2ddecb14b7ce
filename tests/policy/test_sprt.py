import math
from random import Random

import numpy as np
import pytest
from scipy.optimize import minimize

from tictactoe_game import InputError
from tictactoe_policy._judging.sprt import LLR_BOUND, Sprt

SCORES = np.linspace(0, 1, 5)


def score_at(elo):
    return 1 / (1 + 10 ** (-elo / 400))


@pytest.mark.parametrize(
    ("bounds", "pairs", "llr"),
    [
        ((0.5, 2.5), (223, 9863, 21279, 10037, 246), -3.07),
        ((0, 2), (871, 26175, 55983, 26678, 821), -4.98),
    ],
)
def test_the_ratio_is_the_one_that_fastchess_publishes(bounds, pairs, llr):
    test = Sprt(*bounds, pairs)
    assert (test.llr, test.verdict) == (pytest.approx(llr, abs=0.01), "H0")


@pytest.mark.parametrize("pairs", [(3, 5, 20, 9, 7), (10, 0, 30, 0, 25), (0, 1, 2, 9, 0)])
def test_the_ratio_is_that_of_the_likeliest_distributions(pairs):
    def most_likely(mean):
        return -minimize(
            lambda shares: -np.dot(pairs, np.log(shares)),
            np.full(5, 0.2),
            bounds=[(1e-9, 1)] * 5,
            constraints={"type": "eq", "fun": lambda p: [p.sum() - 1, p @ SCORES - mean]},
            tol=1e-12,
        ).fun

    expected = most_likely(score_at(30)) - most_likely(score_at(-10))
    assert Sprt(-10, 30, pairs).llr == pytest.approx(expected, abs=1e-4)


def test_results_without_variance_give_no_early_verdict():
    assert Sprt(0, 10).llr == 0
    assert Sprt(0, 10, (0, 0, 0, 0, 7)).llr == pytest.approx(7 * math.log(score_at(10) / 0.5))
    # To lift the mean, the likeliest distribution moves just enough pairs from even to won.
    assert Sprt(0, 10, (0, 0, 7, 0, 0)).llr == pytest.approx(7 * math.log(2 - 2 * score_at(10)))


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (100, "H0")])
def test_about_one_verdict_in_twenty_is_wrong(elo, wrong):
    random, verdicts = Random(0), []
    for _ in range(200):
        pairs = [0] * 5
        while not (verdict := Sprt(0, 100, tuple(pairs)).verdict):
            pairs[sum(2 * (random.random() < score_at(elo)) for _ in range(2))] += 1
        verdicts.append(verdict)
    assert 2 <= verdicts.count(wrong) <= 16
    assert round(LLR_BOUND, 2) == 2.94


@pytest.mark.parametrize("bounds", [(5, 5), (10, 0), (0, math.inf), (math.nan, 5)])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="the lower first"):
        Sprt(*bounds)
