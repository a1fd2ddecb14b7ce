"""What every network does: map `[batch, cell]` boards, in the mover's view, to logits."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote
from tictactoe_policy._boards import Array
from tictactoe_runtime.patterns import Patterns

_CELLS_PER_PASS = 8192  # keeps the inner layers in the processor's cache


class Network(nn.Module):
    architecture: ClassVar[str]
    usual_hidden_size: ClassVar[int]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def patterns(self) -> Patterns | None:
        """The weights that the engine searches with."""
        return None

    def of_its_kind(self, config: GameConfig, hidden_size: int) -> "Network":
        """A new network, which its weights may fit."""
        return type(self)(config, hidden_size)

    def start_from(self, source: "Network") -> None:
        """Take its weights. If they do not fit, that is a `RuntimeError`."""
        self.load_state_dict(source.state_dict())

    def is_finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())

    def require_finite(self) -> None:
        if not self.is_finite():
            raise InputError("Training diverged, so nothing was saved; lower the learning_rate.")

    def score(self, boards: Array) -> Array:
        """Return the logits of an array of boards, of any length."""
        with torch.no_grad():
            device = self.device
            return torch.cat([self(part.to(device)) for part in in_parts(boards)]).cpu().numpy()


class ValuedNetwork(Network):
    """It also expects a result for the mover, from -1 to 1, and so can learn by self-play."""

    def scores_and_value(
        self, inputs: Tensor, is_first: ArrayLike | None = None
    ) -> tuple[Tensor, Tensor]:
        """`is_first`: whether the mover began the game, on each board or all. Else counts tell."""
        raise NotImplementedError


def constant(values: ArrayLike | Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """A module's own copy, which moves with it to a device, and stays out of its checkpoint."""
    return nn.Buffer(torch.asarray(values, dtype=dtype, copy=True), persistent=False)


def drawn(deviation: float, *shape: int) -> nn.Parameter:
    """Weights to start from."""
    return nn.Parameter(deviation * torch.randn(shape))


def in_parts(boards: Array) -> tuple[Tensor, ...]:
    return torch.split(
        torch.tensor(boards, dtype=torch.float32),
        max(16, _CELLS_PER_PASS // boards.shape[1] // 16 * 16),
    )


def check_hidden_size(hidden_size: int, most: int) -> None:
    if not 1 <= hidden_size <= most:
        raise InputError(f"hidden_size must be from 1 to {most:,}, not {quote(hidden_size)}.")


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads slow matrices this small, and would make the result depend on the core count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
