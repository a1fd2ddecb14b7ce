"""What 8 bits gain and cost, measured against the model in floats."""

import math
from dataclasses import dataclass

import numpy as np

from tictactoe_export._errors import UnfitModelError, log
from tictactoe_export._games import played_positions
from tictactoe_export._planes import Array
from tictactoe_export._quantize import FloatGraph, quantized_files
from tictactoe_export._tactics import share_solved
from tictactoe_runtime import ModelFileError, ModelOutputError, OnnxPolicy
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import legal_moves
from tictactoe_support.clocks import work_time

_CALIBRATION_BOARDS = 256
_MOST_BOARDS, _FEWEST_BOARDS, _SECONDS_TO_COMPARE = 2048, 256, 10
_BATCH, _FEWEST_TIMINGS, _SECONDS_TO_TIME = 32, 5, 0.5

_LEAST_SPEED_UP = 1.05  # less is within the error of the timing
_LEAST_AGREEMENT, _MOST_TACTICS_LOST, _MOST_VALUE_ERROR = 0.8, 0.03, 0.05
_TIE = 1e-4


@dataclass(frozen=True)
class TradeOff:
    """`agreement` is the share of the `positions` on which it makes the original's move.

    `tactics` are the shares of wins in one and forced blocks that each finds. `value_error` is its
    mean distance from the original's value, if they have one.
    """

    speed_up_alone: float
    speed_up_in_batches: float
    positions: int
    agreement: float
    tactics: float
    original_tactics: float
    value_error: float | None

    def __str__(self) -> str:
        return (
            f"In 8 bits it runs {self.speed_up_alone:.1f} times as fast alone, and "
            f"{self.speed_up_in_batches:.1f} times in batches. It makes the same move on "
            f"{self.agreement:.1%} of {self.positions:,} boards, and finds {self.tactics:.1%} of "
            f"the wins and blocks, against {self.original_tactics:.1%}."
        )

    @property
    def fault(self) -> str | None:
        lost = self.original_tactics - self.tactics
        if min(self.speed_up_alone, self.speed_up_in_batches) < _LEAST_SPEED_UP:
            return "it is no faster on this processor"
        if self.agreement < _LEAST_AGREEMENT or lost > _MOST_TACTICS_LOST:
            return "it plays clearly worse"
        if (self.value_error or 0) > _MOST_VALUE_ERROR:
            return f"its value is off by {self.value_error:.2f} on average"
        return None


class QuantizedPolicy(OnnxPolicy):
    trade_off: TradeOff


def quantized(graph: FloatGraph, original: OnnxPolicy) -> tuple[bytes, QuantizedPolicy]:
    """The fastest of the quantized files that still plays like the original."""
    positions = played_positions(original.config)
    affordable = max(_FEWEST_BOARDS, int(_SECONDS_TO_COMPARE / original.seconds_for(1)))
    others = positions[_CALIBRATION_BOARDS:][: min(affordable, _MOST_BOARDS)]
    baseline, tried = _Baseline(original, others), []
    for content in quantized_files(graph, positions[:_CALIBRATION_BOARDS]):
        try:
            policy = QuantizedPolicy(content, original.name)
            policy.trade_off = baseline.beside(policy)
        except (ModelFileError, ModelOutputError) as error:
            cause = str(error).rstrip(".")
            raise UnfitModelError(f"In 8 bits it fails ({cause}); leave out --quantize.") from error
        tried.append((content, policy))
    content, best = max(
        tried, key=lambda each: (not each[1].trade_off.fault, each[1].trade_off.speed_up_alone)
    )
    if fault := best.trade_off.fault:
        raise UnfitModelError(
            f"{best.trade_off} Nothing was written, as {fault}; leave out --quantize."
        )
    log.info("%s", best.trade_off)
    return content, best


class _Baseline:
    def __init__(self, original: OnnxPolicy, positions: Positions) -> None:
        self._original, self._positions = original, positions
        self._is_legal = legal_moves(original.config, positions.views)
        self._scores, self._values = self._outputs_of(original)
        self._tactics = _tactics_of(original)

    def beside(self, policy: OnnxPolicy) -> TradeOff:
        scores, values = self._outputs_of(policy)
        chosen = np.take_along_axis(self._scores, scores.argmax(axis=1)[:, None], axis=1)[:, 0]
        errors = None if values is None or self._values is None else abs(values - self._values)
        return TradeOff(
            round(self._speed_up(policy, 1), 2),
            round(self._speed_up(policy, _BATCH), 2),
            len(self._positions),
            round(float(np.mean(chosen >= self._scores.max(axis=1) - _TIE)), 4),
            _tactics_of(policy),
            self._tactics,
            None if errors is None else round(float(errors.mean()), 4),
        )

    def _outputs_of(self, policy: OnnxPolicy) -> tuple[Array, Array | None]:
        scores, values = policy.predict(*self._positions.arrays)
        return np.where(self._is_legal, scores, -np.inf), values

    def _speed_up(self, policy: OnnxPolicy, boards: int) -> float:
        """They take turns, and each keeps its best time, so a busy machine slows neither more."""
        best = {self._original: math.inf, policy: math.inf}
        inputs, turns, end = self._positions[:boards].arrays, 0, work_time() + _SECONDS_TO_TIME
        while (turns := turns + 1) <= _FEWEST_TIMINGS or work_time() < end:
            for each in best:
                started = work_time()
                each.predict(*inputs)
                best[each] = min(best[each], work_time() - started)
        return best[self._original] / best[policy]


def _tactics_of(policy: OnnxPolicy) -> float:
    return round(share_solved(policy.config, lambda each: policy.predict(*each.arrays)[0]), 4)
