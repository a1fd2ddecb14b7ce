"""The settings of one training run."""

import math
from dataclasses import dataclass

from tictactoe_game import GameConfig, InputError, LimitExceededError
from tictactoe_policy._examples.sampling import check_samples

_MOST = {"workers": 512, "batch_size": 8192}


@dataclass(frozen=True)
class Settings:
    """See `train_policy`. `None` leaves the choice to the training method."""

    config: GameConfig
    samples: int
    search_depth: int
    epochs: int | None
    learning_rate: float | None
    seed: int
    symmetry: bool
    fastest_wins: bool

    def __post_init__(self) -> None:
        check_samples(self.samples)
        for name in ("search_depth", "epochs"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise InputError(f"{name} must be 1 or more, not {value}.")
        if self.learning_rate is not None and not 0 <= self.learning_rate < math.inf:
            raise InputError(
                f"learning_rate must be a finite number from 0 up, not {self.learning_rate}."
            )

    def peak_rate(self, default: float) -> float:
        return default if self.learning_rate is None else self.learning_rate


@dataclass(frozen=True)
class LoopSettings:
    """See `train_policy`. These are for the networks that learn by self-play."""

    minutes: float | None = None
    nodes: int = 3000
    reuse: float = 5
    batch_size: int = 128
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name in ("minutes", "nodes", "reuse", "batch_size", "workers"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a finite number above 0, not {value}.")
            if name in _MOST and (value or 0) > _MOST[name]:
                raise LimitExceededError(f"{name} may be at most {_MOST[name]}, not {value}.")
        if self.workers and self.scheduler is not None:
            raise InputError(
                "A scheduler has its own workers; give workers or scheduler, not both."
            )


def one_cycle(progress: float, rise: float = 0.3) -> float:
    """The share of the peak learning rate at `progress`, from 0 to 1: a cosine up, then down."""
    if progress < rise:
        return 0.04 + 0.96 * (1 - math.cos(math.pi * progress / rise)) / 2
    return (1 + math.cos(math.pi * (progress - rise) / (1 - rise))) / 2
