"""All that a run of the loop has made, and the files in which it keeps that."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from tictactoe_game import InputError
from tictactoe_policy._examples.examples import Examples
from tictactoe_policy._networks.checkpoint import (
    CheckpointError,
    checkpoint_of,
    read_tensors,
    write_tensors,
)
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._training.devices import copy_on_cpu
from tictactoe_policy._training.gate import Gate
from tictactoe_policy._training.learner import Learner
from tictactoe_support.files import write_atomically


@dataclass
class Run:
    """`recipe` holds the settings that must stay the same if the run is resumed."""

    policy: TicTacToePolicy
    learner: Learner
    recipe: dict[str, Any]
    gate: Gate
    buffer: Examples = field(default_factory=Examples.none)
    rounds: int = 0
    position_count: int = 0
    loss: float = 0.0
    log: list[dict[str, Any]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return float(self.log[-1]["seconds"]) if self.log else 0.0

    def save(self, path: Path) -> None:
        """The file is also a checkpoint, of the champion."""
        policy = self.policy
        state = checkpoint_of(policy.config, policy.hidden_size, policy.network) | {
            "settings": self.recipe,
            "network": self.learner.weights(),
            "optimizers": [copy_on_cpu(each.state_dict()) for each in self.learner.optimizers],
            "progress": (self.rounds, self.position_count, self.loss),
            "gate": vars(self.gate),
            "buffer": {name: torch.tensor(column) for name, column in vars(self.buffer).items()},
            "log": self.log,
        }
        write_tensors(path, state | {"state_dict": self.gate.champion or state["network"]})

    def resume(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"There is no run to resume: {path} does not exist.")
        state = read_tensors(path)
        if not isinstance(state.get("settings"), dict):
            raise InputError(f"{path} does not hold the state of a run.")
        theirs = state["settings"].pop("config", {}) | state["settings"]
        if others := [
            f"{name}={value}" for name, value in theirs.items() if self.recipe.get(name) != value
        ]:
            raise InputError(
                f"{path} is from a run with other settings ({', '.join(others)}); repeat those."
            )
        try:
            self._take(state)
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise CheckpointError(f"Cannot resume {path}: parts of it are damaged.") from error

    def _take(self, state: dict[str, Any]) -> None:
        """The first form of the file has no gate, buffer or log."""
        self.policy.network.load_state_dict(state["network"])
        for optimizer, saved in zip(self.learner.optimizers, state["optimizers"], strict=True):
            for group in saved["param_groups"]:  # it may have been saved on another device
                group["fused"] = optimizer.defaults.get("fused")
            optimizer.load_state_dict(saved)
        self.rounds, self.position_count, self.loss = state["progress"]
        self.gate = Gate(**state.get("gate", {"champion": state["network"]}))
        if buffer := state.get("buffer"):
            self.buffer = Examples(**{name: column.numpy() for name, column in buffer.items()})
        self.log = state.get("log", [])


class RunFiles:
    """They are named after the checkpoint, which is written only at the end."""

    def __init__(self, output: Path) -> None:
        self.state, self.log, self.plot = (
            output.with_name(f"{output.name}.{ending}") for ending in ("resume", "jsonl", "png")
        )

    def write(self, run: Run) -> None:
        run.save(self.state)
        write_atomically(self.log, "".join(f"{json.dumps(line)}\n" for line in run.log).encode())

    def draw(self, run: Run) -> None:
        from matplotlib.figure import Figure  # slow to import

        figure = Figure(figsize=(7, 6), layout="constrained")
        ratings, moves, values = figure.subplots(3, sharex=True)
        for axes, name, label, style in (
            (ratings, "challenger_rating", "challenger", "."),
            (ratings, "rating", "champion", "-"),
            (moves, "policy_loss", "", ".-"),
            (values, "value_loss", "", ".-"),
        ):
            points = [(line["round"], line[name]) for line in run.log if line[name] is not None]
            axes.plot([x for x, _ in points], [y for _, y in points], style, label=label)
            axes.grid(alpha=0.3)
        ratings.set(title=f"{run.policy.config.name}, {run.policy.architecture}", ylabel="Elo")
        ratings.legend()
        moves.set(ylabel="policy loss")
        values.set(ylabel="value loss", xlabel="round")
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=120)
        write_atomically(self.plot, image.getvalue())
