"""What a line network should learn from a set of positions.

The teacher's proofs decide which moves are right. Among those, the target leans from the
network's own policy towards the moves that it values most: regularised policy iteration, which
lets it outgrow a shallow teacher.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np
import torch

from tictactoe_policy._boards import Array, required_blocks, winning_moves
from tictactoe_policy._losses import divergence, log_probabilities, wrong_move_loss
from tictactoe_policy._networks import LineNetwork, in_parts
from tictactoe_policy._sampling import best_outcomes, narrowed
from tictactoe_search import Teacher

# In units of game result: how much the target values variety, and staying near the last policy.
_ENTROPY_WEIGHT = 0.025
_INERTIA = 0.08

_URGENCY = 4  # of a win or block in one, against a deeper proof

# Of the teacher's word on one move's value, against 1 for the result of a move that was played.
_TEACHER_VALUE_WEIGHT = 0.05


@dataclass
class Lessons:
    """Arrays of `[position, cell]`, but for the last four, which are of `[position]`."""

    boards: Array
    right: Array
    target: Array
    values: Array
    value_weights: Array
    expected: Array  # the result to be expected for the mover, if it follows the target
    urgency: Array  # how much a wrong move matters
    wrongness: Array
    surprise: Array

    def __len__(self) -> int:
        return len(self.boards)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Tutor:
    """`trust` is the share of an unproven move's value that comes from the teacher's estimate."""

    network: LineNetwork
    teacher: Teacher
    trust: float

    def lessons(self, boards: Array) -> Lessons:
        config = self.teacher.config
        teacher_values = self.teacher.move_values(boards)
        scores = self.teacher.scores(teacher_values)
        is_proven = np.abs(scores) == 1
        urgent = winning_moves(config, boards) | required_blocks(config, boards)
        right = narrowed(best_outcomes(boards, scores), urgent)

        log_chances, learnt = self._predict(boards)
        values = np.where(is_proven, scores, self.trust * scores + (1 - self.trust) * learnt)
        preference = (values + _INERTIA * log_chances.numpy()) / (_ENTROPY_WEIGHT + _INERTIA)
        # In a decided position, win soonest or lose latest.
        fastest = is_proven & (teacher_values == teacher_values.max(axis=1, keepdims=True))
        target = torch.tensor(np.where(narrowed(right, fastest), preference, -np.inf)).softmax(1)

        weights = np.where(is_proven, 1, self.trust) * (boards == 0) * _TEACHER_VALUE_WEIGHT
        return Lessons(
            boards=boards,
            right=right,
            target=target.numpy(),
            values=scores,
            value_weights=weights.astype(np.float32),
            expected=(target.numpy() * values).sum(axis=1),
            urgency=np.where(urgent.any(axis=1), _URGENCY, 1).astype(np.float32),
            wrongness=wrong_move_loss(log_chances, torch.tensor(right)).numpy(),
            surprise=divergence(log_chances, target).numpy(),
        )

    def _predict(self, boards: Array) -> tuple[torch.Tensor, Array]:
        # bfloat16 products are compiled anew for each shape, so keep to a few batch sizes.
        padded = np.pad(boards, ((0, -len(boards) % 16), (0, 0)))
        with torch.no_grad(), fast_arithmetic():
            parts = [self.network.scores_and_move_values(part) for part in in_parts(padded)]
        scores, values = (torch.cat(each)[: len(boards)] for each in zip(*parts, strict=True))
        return log_probabilities(scores, torch.tensor(boards)), values.numpy()


def fast_arithmetic() -> torch.autocast:
    """bfloat16, which is twice as fast where the processor has it, and far slower elsewhere."""
    return torch.autocast("cpu", torch.bfloat16, enabled=_has_bfloat16())


@cache
def _has_bfloat16() -> bool:
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
