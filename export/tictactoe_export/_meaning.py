"""What a model's numbers mean. A served file has logits, and a value from -1 to 1."""

import math
from dataclasses import dataclass

import numpy as np

from tictactoe_export._bounds import ANYTHING, SIGNED, UNIT, Bounds
from tictactoe_export._errors import UnfitModelError, log
from tictactoe_export._io_spec import Scores
from tictactoe_export._planes import Array
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_runtime.contract import VALUE_SLACK

LEAST_PROBABILITY = 1e-30
"""Added to each probability, as a logit must be finite."""

LEAST_LOGIT = -1000.0
"""What an empty cell gets in place of a mask."""

_MASK = -9999  # no logit is learnt down to here
_RESULTS = {"win": 1, "draw": 0, "loss": -1}
_TELLING_RISE = 0.3  # of a result's chance, from positions that rule it out to those that ensure it
_ROUNDING = 0.01  # of a sum of probabilities, in half precision
_NEAR_END = 0.15  # of a trained value, on a position that is plainly lost or won


@dataclass(frozen=True)
class Meaning:
    """A value is one number, whose `value_range` runs from a sure loss to a sure win, or else
    one for each result, in `value_order`. What is empty, nobody has said yet."""

    scores: Scores | None = None
    value_range: tuple[float, float] | None = None
    value_order: tuple[str, ...] = ()
    has_value_logits: bool = False
    is_masked: bool = False

    def __post_init__(self) -> None:
        if sorted(self.value_order) not in ([], ["loss", "win"], sorted(_RESULTS)):
            raise InputError(
                "value_order names win, loss and any draw, each once, such as win,draw,loss; "
                f"not {quote(','.join(self.value_order))}."
            )
        ends = self.value_range
        if ends is not None and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise InputError(
                f"value_range is a sure loss's value and then a win's, which is higher, "
                f"such as 0,1; not {quote(ends)}."
            )

    @property
    def results(self) -> Array:
        return np.array([_RESULTS[name] for name in self.value_order])

    @property
    def value_scale_and_shift(self) -> tuple[float, float]:
        loss, win = self.value_range or SIGNED
        return 2 / (win - loss), -(win + loss) / (win - loss)

    def as_served(self, scores: Array, values: Array | None) -> tuple[Array, Array | None]:
        """The exported graph does this itself. Written apart from it, this is its check."""
        if self.is_masked:
            scores = np.nan_to_num(scores, nan=0).clip(LEAST_LOGIT)
        if self.scores == "probabilities":
            if scores.min() < -_ROUNDING:
                raise UnfitModelError(
                    f"The scores go down to {scores.min():.3g}, so they are not probabilities; "
                    "give --scores logits."
                )
            scores = np.log(scores.clip(0) + LEAST_PROBABILITY)
        if values is None:
            return scores, None
        if self.value_order:
            return scores, (_softmax(values) if self.has_value_logits else values) @ self.results
        values = values[:, 0]
        loss, win = self.value_range or SIGNED
        served = 2 * (values - loss) / (win - loss) - 1
        if not np.abs(served).max() <= 1 + VALUE_SLACK:
            raise UnfitModelError(
                f"The value reaches {values[np.abs(served).argmax()]:.3g}, and must stay from "
                f"{loss:g} to {win:g}; give its ends as --value-range LOSS,WIN, end it with tanh, "
                "or leave it out with --value-output none."
            )
        return scores, served


def is_masked(scores: Array) -> bool:
    """Whether the model rules cells out itself, by -inf or by a number that stands for it."""
    if found := bool((scores <= _MASK).any()):
        log.info("The model masks cells; the file leaves the taken ones to the server.")
    return found


def score_kind(scores: Array, with_pass: Array, is_legal: Array, bounds: Bounds) -> Scores:
    """Tell from a sample of `[board, cell]` scores, and from the graph's bounds on them."""
    legal = np.where(is_legal, scores, 0)
    if not legal.min() >= -_ROUNDING or not legal.any():
        return "logits"
    scores, with_pass = scores.clip(_MASK), with_pass.clip(_MASK)
    totals = [legal.sum(axis=1), scores.sum(axis=1)]  # a model may mask the taken cells, or not
    totals += [total + with_pass.sum(axis=1) - totals[1] for total in totals]
    is_graded = not np.isin(legal, (0, 1)).all()  # scores set by hand add up by accident
    adds_up = legal.min() >= 0 and any(np.abs(total - 1).max() <= _ROUNDING for total in totals)
    if bounds.is_within(UNIT) or (is_graded and adds_up):
        log.info("The scores are probabilities, so their logarithms are served as logits.")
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
        log.info("The value can only lie from 0 to 1, so 0 is read as a loss and 0.5 as a draw.")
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
            "say which, with --value-range 0,1 or --value-range -1,1, "
            "or leave it out with --value-output none."
        )
    return SIGNED


def are_chances(values: Array) -> bool:
    """Whether a value of one number for each result is probabilities, and not logits."""
    return bool(values.min() >= 0 and np.abs(values.sum(axis=1) - 1).max() <= _ROUNDING)


def value_order(name: str, width: int, won: Array | None, lost: Array | None) -> tuple[str, ...]:
    """Tell from the values of positions that are plainly won and lost, or else from the name."""
    order = ["win", "draw", "loss"] if width == 3 and "wdl" in name.lower() else []
    if won is not None and lost is not None:
        means = [(each if are_chances(each) else _softmax(each)).mean(0) for each in (won, lost)]
        rise = means[0] - means[1]
        if min(rise.max(), -rise.min()) >= _TELLING_RISE:
            order = ["draw"] * width
            order[rise.argmax()], order[rise.argmin()] = "win", "loss"
    if not order:
        raise UnfitModelError(
            f"The value is {width} numbers, and which is the win is not plain; say so, as with "
            f"--value-order {'win,draw,loss' if width == 3 else 'win,loss'}, "
            "or leave it out with --value-output none."
        )
    log.info(
        "The value is read as %s, and served as a win's chance less a loss's.", ",".join(order)
    )
    return tuple(order)


def _softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
