"""The trainer: steps of gradient descent on the replay buffer."""

import copy
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from tictactoe_policy._boards import Array
from tictactoe_policy._examples.examples import Examples, Kind
from tictactoe_policy._examples.self_play import Contender
from tictactoe_policy._networks.lines.network import LineNetwork, state_value
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._training.devices import copy_on_cpu, fused_on
from tictactoe_policy._training.gate import Weights
from tictactoe_policy._training.losses import descend, log_probabilities
from tictactoe_policy._training.muon import Muon

BATCH_SIZE = 128
_VALUE_WEIGHT = 4.0
_HEAD_WEIGHT = 0.5  # with more, the trunk serves the head at the engine's cost

# How often a position is drawn. A pattern network need not learn its wins and blocks.
_PRIORITIES = {Kind.OPEN: 1, Kind.WON: 0.6, Kind.LOST: 0.3}
_OBVIOUS_PRIORITY = {LineNetwork: 1, PatternNetwork: 0.15}


class Learner:
    def __init__(self, policy: TicTacToePolicy) -> None:
        assert isinstance(policy.network, LineNetwork | PatternNetwork)
        self._policy, self._network = policy, policy.network
        self.optimizers = _optimizers(policy.network)

    def weights(self) -> Weights:
        weights: Weights = copy_on_cpu(self._network.state_dict())
        return weights

    def contender(self, weights: Weights | None) -> Contender:
        """A pattern network plays inside the engine, and a line network alone."""
        if weights is None:
            return Contender(self._policy.inherited_patterns)
        network = copy.deepcopy(self._network).cpu()
        network.load_state_dict(weights)
        if isinstance(network, PatternNetwork):
            return Contender(network.patterns())
        return Contender(self._policy.patterns, network.score)

    def batches(self, examples: Examples, random: np.random.Generator) -> Iterator[Array]:
        """Rows of the examples, without end."""
        priorities = _PRIORITIES | {Kind.OBVIOUS: _OBVIOUS_PRIORITY[type(self._network)]}
        ends = np.array([priorities.get(kind, 0) for kind in Kind])[examples.kinds].cumsum()
        while True:
            yield np.searchsorted(ends, ends[-1] * random.random(BATCH_SIZE), side="right")

    def step(self, examples: Examples, rows: Array, rate: float) -> tuple[float, float]:
        """Return the cross-entropy of the moves, and the squared error of the values."""
        tensor = partial(torch.tensor, device=self._network.device)
        boards = tensor(examples.boards(self._policy.config, rows), dtype=torch.float32)
        best, targets = (
            tensor(examples.best[rows], dtype=torch.int64),
            tensor(examples.values[rows]),
        )

        def cross_entropy(logits: Tensor) -> Tensor:
            return -log_probabilities(logits, boards).gather(1, best[:, None]).squeeze(1)

        if isinstance(self._network, PatternNetwork):
            scores, values, priors = self._network.scores_value_and_priors(boards)
            is_searched = tensor(examples.kinds[rows] != Kind.OBVIOUS)
            policy_loss = (cross_entropy(scores) * is_searched).mean()
            loss = _HEAD_WEIGHT * policy_loss + (cross_entropy(priors) * is_searched).mean()
        else:
            with torch.autocast("cpu", torch.bfloat16, enabled=boards.is_cpu and _has_bfloat16()):
                scores, move_values = self._network.scores_and_move_values(boards)
            values = state_value(boards, scores.detach(), move_values)
            loss = policy_loss = cross_entropy(scores).mean()
        value_loss = ((values - targets.nan_to_num()) * ~targets.isnan()).square().mean()
        descend(loss + _VALUE_WEIGHT * value_loss, rate, *self.optimizers)
        return policy_loss.item(), value_loss.item()


def _optimizers(network: LineNetwork | PatternNetwork) -> tuple[torch.optim.Optimizer, ...]:
    fused = fused_on(network.device)
    if isinstance(network, PatternNetwork):
        adam = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=fused
        )
        return (adam,)
    matrices = {weight for weight in network.rounds.parameters() if weight.dim() == 2}
    others = [weight for weight in network.parameters() if weight not in matrices]
    return (
        Muon([weight for weight in network.parameters() if weight in matrices], 0.02),
        torch.optim.Adam(others, betas=(0.9, 0.99), fused=fused),
    )


@cache
def _has_bfloat16() -> bool:
    """It is twice as fast where the processor has it, and far slower elsewhere."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
