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
from tictactoe_policy._networks.patterns.network import MOST_LOGIT, PatternNetwork
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._training.devices import copy_on_cpu, fused_on
from tictactoe_policy._training.gate import Weights
from tictactoe_policy._training.losses import descend, log_probabilities
from tictactoe_policy._training.muon import Muon

_VALUE_WEIGHT, _DRIFT_WEIGHT, _HIGHEST_LOGIT = 6.0, 1e-3, 0.75 * MOST_LOGIT

# How often a position is drawn. A pattern network need not learn its wins and blocks.
_PRIORITIES = {Kind.OPEN: 1, Kind.WON: 0.6, Kind.LOST: 0.3}
_OBVIOUS_PRIORITY = {"lines": 1, "patterns": 0.15}


class Learner:
    def __init__(self, policy: TicTacToePolicy) -> None:
        assert isinstance(policy.network, LineNetwork | PatternNetwork)
        self._policy, self._network = policy, policy.network
        self.optimizers = _optimizers(policy.network)
        self._average, self._share = copy.deepcopy(policy.network), 1.0

    def weights(self) -> Weights:
        weights: Weights = copy_on_cpu(self._network.state_dict())
        return weights

    def start_average(self, steps: float) -> None:
        """A running average over about so many steps plays better than the last step's weights."""
        self._average.load_state_dict(self._network.state_dict())
        self._share = min(1 / steps, 1)

    def average(self) -> Weights:
        weights: Weights = copy_on_cpu(self._average.state_dict())
        return weights

    def contender(self, weights: Weights | None) -> Contender:
        """A pattern network plays inside the engine, and a line network alone."""
        is_led = isinstance(self._network, PatternNetwork)
        if weights is None:
            return Contender(None if is_led else self._network.patterns())
        network = copy.deepcopy(self._network).cpu()
        network.load_state_dict(weights)
        return Contender(network.patterns(), None if is_led else network.score)

    def batches(
        self, examples: Examples, size: int, random: np.random.Generator
    ) -> Iterator[Array]:
        """Rows of the examples, without end."""
        priorities = _PRIORITIES | {Kind.OBVIOUS: _OBVIOUS_PRIORITY[self._network.architecture]}
        ends = np.array([priorities.get(kind, 0) for kind in Kind])[examples.kinds].cumsum()
        while True:
            yield np.searchsorted(ends, ends[-1] * random.random(size), side="right")

    def step(self, examples: Examples, rows: Array, rate: float) -> tuple[float, float]:
        """Return the cross-entropy of the moves, and the squared error of the values."""
        tensor = partial(torch.tensor, device=self._network.device)
        boards = tensor(examples.boards(self._policy.config, rows), dtype=torch.float32)
        best, targets = (
            tensor(examples.best[rows], dtype=torch.int64),
            tensor(examples.values[rows]),
        )

        def losses(logits: Tensor, values: Tensor, has_move: Tensor | int = 1) -> Tensor:
            surprise = -log_probabilities(logits, boards).gather(1, best[:, None]).squeeze(1)
            errors = (values - targets.nan_to_num()) * ~targets.isnan()
            return torch.stack([(surprise * has_move).mean(), errors.square().mean()])

        if isinstance(self._network, PatternNetwork):
            whole, trunk = self._network.estimates(boards, examples.plies[rows] % 2 == 0)
            is_seen = whole.logits.gather(1, best[:, None]).squeeze(1) != -MOST_LOGIT
            has_move = is_seen & tensor(examples.kinds[rows] != Kind.OBVIOUS)
            shown = losses(*whole, has_move)
            learnt = shown.lerp(losses(*trunk, has_move), self._network.trunk_share)
            drift = _drift(whole.logits)
        else:
            with torch.autocast("cpu", torch.bfloat16, enabled=boards.is_cpu and _has_bfloat16()):
                scores, move_values = self._network.scores_and_move_values(boards)
            shown = learnt = losses(scores, state_value(boards, scores.detach(), move_values))
            drift = scores.new_zeros(())
        descend(learnt[0] + _VALUE_WEIGHT * learnt[1] + drift, rate, *self.optimizers)
        for mean, now in zip(self._average.parameters(), self._network.parameters(), strict=True):
            mean.detach().lerp_(now.detach(), self._share)
        policy_loss, value_loss = shown.tolist()
        return policy_loss, value_loss


def _drift(logits: Tensor) -> Tensor:
    """A softmax leaves its logits free to drift, but a file's are cut off, and would then tie."""
    return _DRIFT_WEIGHT * (logits.amax(dim=1) - _HIGHEST_LOGIT).relu().square().mean()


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
