"""What a model's numbers mean. A served file has logits, and a value from -1 to 1."""

import logging
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tictactoe_export._bounds import ANYTHING, SIGNED, UNIT, Bounds
from tictactoe_export._errors import UnfitModelError
from tictactoe_export._planes import Array
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_runtime.contract import VALUE_SLACK

Scores = Literal["logits", "probabilities"]

LEAST_PROBABILITY = 1e-30
"""Added to each probability, as a logit must be finite."""

_ROUNDING = 0.01  # of a sum of probabilities, in half precision
_NEAR_END = 0.15  # of a trained value, on a position that is plainly lost or won

_log = logging.getLogger("tictactoe_export")


@dataclass(frozen=True)
class Meaning:
    """`value_range` runs from a sure loss to a sure win. `None` is what nobody has said yet."""

    scores: Scores | None = None
    value_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.scores not in (None, "logits", "probabilities"):
            raise InputError(f"scores is logits or probabilities, not {quote(self.scores)}.")
        ends = self.value_range
        if ends is not None and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise InputError(
                f"value_range is a sure loss's value and then a win's, which is higher, "
                f"such as 0,1; not {quote(ends)}."
            )

    @property
    def value_scale_and_shift(self) -> tuple[float, float]:
        loss, win = self.value_range or SIGNED
        return 2 / (win - loss), -(win + loss) / (win - loss)

    def as_served(self, scores: Array, values: Array | None) -> tuple[Array, Array | None]:
        """The exported graph does this itself. Written apart from it, this is its check."""
        if self.scores == "probabilities":
            if scores.min() < -_ROUNDING:
                raise UnfitModelError(
                    f"The scores go down to {scores.min():.3g}, so they are not probabilities."
                )
            scores = np.log(scores.clip(0) + LEAST_PROBABILITY)
        if values is None:
            return scores, None
        loss, win = self.value_range or SIGNED
        served = 2 * (values - loss) / (win - loss) - 1
        if not np.abs(served).max() <= 1 + VALUE_SLACK:
            raise UnfitModelError(
                f"The value reaches {values[np.abs(served).argmax()]:.3g}, and must stay from "
                f"{loss:g} to {win:g}; end it with tanh, or give its ends as --value-range."
            )
        return scores, served


def score_kind(scores: Array, is_legal: Array, bounds: Bounds) -> Scores:
    """Tell from a sample of `[board, cell]` scores, and from the graph's bounds on them."""
    legal = np.where(is_legal, scores, 0)
    if not legal.min() >= -_ROUNDING or not legal.any():
        return "logits"
    totals = [legal.sum(axis=1), scores.sum(axis=1)]  # a model may mask the taken cells, or not
    is_graded = not np.isin(legal, (0, 1)).all()  # scores set by hand add up by accident
    adds_up = legal.min() >= 0 and any(np.abs(total - 1).max() <= _ROUNDING for total in totals)
    if bounds.is_within(UNIT) or (is_graded and adds_up):
        _log.info("The scores are probabilities, so their logarithms are served as logits.")
        return "probabilities"
    is_percent = any(np.abs(total / 100 - 1).max() <= _ROUNDING / 10 for total in totals)
    if is_graded and legal.min() >= 0 and (is_percent or totals[0].max() <= 1 + _ROUNDING):
        raise UnfitModelError(
            "The scores are never negative, and add up as shares of a whole would; "
            "say what they are, with --scores logits or --scores probabilities."
        )
    return "logits"


def value_range(values: Array, bounds: Bounds) -> tuple[float, float]:
    """Tell from a sample of values, and from the graph's bounds on them."""
    seen = Bounds(float(values.min()), float(values.max()))
    if bounds.is_within(UNIT) and bounds.low < bounds.high:
        _log.info("The value can only lie from 0 to 1, so 0 is read as a loss and 0.5 as a draw.")
        return UNIT
    if not 0 < seen.high <= 1 + VALUE_SLACK:
        return SIGNED  # one that passes 1 is refused for that
    # A tanh is meant to be signed, though untrained it may stay above zero. One that has learnt
    # results from 0 to 1 spans just those, and its draws lie at 0.5, not at 0.
    spans_unit = abs(seen.low) < _NEAR_END and seen.high > 1 - _NEAR_END
    may_be_a_chance = seen.low >= 0 and (bounds == ANYTHING or bounds.low >= 0)
    if may_be_a_chance or (spans_unit and np.median(values) > 0.25):
        raise UnfitModelError(
            f"The value stays from {seen.low:.2g} to {seen.high:.2g}, so a loss may be 0 or -1; "
            "say which, with --value-range 0,1 or --value-range -1,1."
        )
    return SIGNED
