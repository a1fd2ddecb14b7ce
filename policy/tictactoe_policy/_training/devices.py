"""Where the trainer runs. Players and files are given their weights on the CPU."""

from typing import Any

import torch

from tictactoe_game import InputError
from tictactoe_game.checks import quote


def working_device(name: str) -> torch.device:
    try:
        probe = torch.ones(1, device=name)
        probe.item()
    except (AssertionError, ImportError, RuntimeError) as error:  # each backend has its own
        reason = str(error).splitlines()[0].partition(". ")[0].rstrip(".")
        raise InputError(f"Cannot train on the device {quote(name)}: {reason}.") from error
    return probe.device


def fused_on(device: torch.device) -> bool | None:
    """An optimiser's `fused`. Not every device can, so beyond these torch chooses."""
    return device.type in ("cpu", "cuda") or None


def copy_on_cpu(state: Any) -> Any:
    """Of a network's `state_dict`, or an optimiser's."""
    if isinstance(state, dict):
        return {key: copy_on_cpu(value) for key, value in state.items()}
    return state.to("cpu", copy=True) if isinstance(state, torch.Tensor) else state
