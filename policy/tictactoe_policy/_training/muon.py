"""The Muon optimiser, which gets more out of each position than Adam does.

torch's own takes one matrix at a time; with matrices this small that is a fifth of a step.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, for square matrices of one size."""

    def __init__(self, matrices: Iterable[nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        matrices = group["params"]
        gradients = torch.stack([matrix.grad for matrix in matrices])
        momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
        momentum.lerp_(gradients, 1 - _MOMENTUM)
        updates = _orthogonalised(gradients.lerp(momentum, _MOMENTUM))
        for index, matrix in enumerate(matrices):
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(updates[index], alpha=group["lr"])


def _orthogonalised(matrices: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.square().sum(dim=(1, 2), keepdim=True).sqrt() + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = a * matrices + (b * gram + c * gram @ gram) @ matrices
    return matrices
