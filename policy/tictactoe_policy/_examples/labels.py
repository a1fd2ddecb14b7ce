"""Training examples for a line network: policy and value targets for a set of positions.

The teacher's proofs decide which moves are right. Among those, the policy target leans from the
network's own policy towards the moves that it values most: regularised policy iteration, which
lets it outgrow a shallow teacher.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np
import torch

from tictactoe_policy._boards import Array
from tictactoe_policy._examples.sampling import best_outcomes, narrowed
from tictactoe_policy._networks.architectures import LineNetwork, in_parts
from tictactoe_policy._training.losses import divergence, log_probabilities, wrong_move_loss
from tictactoe_runtime.rules import required_blocks, winning_moves
from tictactoe_search import Teacher

# In units of game result: the target's bonus for entropy, and its penalty for leaving the policy.
_ENTROPY_WEIGHT = 0.025
_KL_WEIGHT = 0.08

_TACTIC_WEIGHT = 4  # of a win or block in one, against a deeper proof

# Of the teacher's word on one move's value, against 1 for the return of a move that was played.
_TEACHER_VALUE_WEIGHT = 0.05


@dataclass
class Examples:
    """Arrays of `[position, cell]`, but for the last four, which are of `[position]`."""

    boards: Array
    right_moves: Array
    policy_targets: Array
    action_values: Array
    action_value_weights: Array
    state_values: Array  # the mover's expected result, if it follows the policy target
    wrong_move_weights: Array
    wrong_move_losses: Array
    divergences: Array  # of the network's policy from the target

    def __len__(self) -> int:
        return len(self.boards)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Labeller:
    """`teacher_share` of an unproven move's value comes from the teacher's estimate."""

    network: LineNetwork
    teacher: Teacher
    teacher_share: float

    def label(self, boards: Array) -> Examples:
        config, share = self.teacher.config, self.teacher_share
        teacher_values = self.teacher.move_values(boards)
        scores = self.teacher.scores(teacher_values)
        is_proven = np.abs(scores) == 1
        tactics = winning_moves(config, boards) | required_blocks(config, boards)
        right = narrowed(best_outcomes(boards, scores), tactics)

        log_policy, predicted = self._predict(boards)
        values = np.where(is_proven, scores, share * scores + (1 - share) * predicted)
        logits = (values + _KL_WEIGHT * log_policy.numpy()) / (_ENTROPY_WEIGHT + _KL_WEIGHT)
        # In a decided position, win soonest or lose latest.
        fastest = is_proven & (teacher_values == teacher_values.max(axis=1, keepdims=True))
        targets = torch.tensor(np.where(narrowed(right, fastest), logits, -np.inf)).softmax(1)

        weights = np.where(is_proven, 1, share) * (boards == 0) * _TEACHER_VALUE_WEIGHT
        return Examples(
            boards=boards,
            right_moves=right,
            policy_targets=targets.numpy(),
            action_values=scores,
            action_value_weights=weights.astype(np.float32),
            state_values=(targets.numpy() * values).sum(axis=1),
            wrong_move_weights=np.where(tactics.any(axis=1), _TACTIC_WEIGHT, 1).astype(np.float32),
            wrong_move_losses=wrong_move_loss(log_policy, torch.tensor(right)).numpy(),
            divergences=divergence(log_policy, targets).numpy(),
        )

    def _predict(self, boards: Array) -> tuple[torch.Tensor, Array]:
        # bfloat16 products are compiled anew for each shape, so keep to a few batch sizes.
        padded = np.pad(boards, ((0, -len(boards) % 16 * _has_bfloat16()), (0, 0)))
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
