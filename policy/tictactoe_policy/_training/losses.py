"""What training minimises, as one loss for each position, and the step that does it."""

import torch
from torch import Tensor

_IMPOSSIBLE = -1e4  # finite, as -inf would make gradients NaN


def log_probabilities(scores: Tensor, boards: Tensor) -> Tensor:
    """The log of the softmax over the legal cells. Transposed, short rows vectorise."""
    return scores.masked_fill(boards != 0, _IMPOSSIBLE).T.log_softmax(dim=0).T


def wrong_move_loss(log_policy: Tensor, right: Tensor) -> Tensor:
    """-log of the total chance of the right moves. They share it in any way that suits."""
    # This is -logsumexp, which is several times slower where most terms underflow.
    shares = log_policy.detach().masked_fill(~right, _IMPOSSIBLE).T.log_softmax(dim=0).T
    return (shares.clamp(min=-80).exp() * right * (shares - log_policy)).sum(dim=1)


def divergence(log_policy: Tensor, target: Tensor) -> Tensor:
    """The Kullback-Leibler divergence from a target distribution."""
    return (target.xlogy(target) - target * log_policy).sum(dim=1)


def descend(loss: Tensor, rate: float, *optimizers: torch.optim.Optimizer) -> None:
    torch.autograd.backward(loss)
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
