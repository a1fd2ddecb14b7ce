"""Training the line network in rounds: self-play, then steps on the examples of most priority."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tictactoe_game import InputError
from tictactoe_policy._boards import Array, all_positions, empty_boards, first_of_each
from tictactoe_policy._examples.labels import Examples, Labeller, fast_arithmetic
from tictactoe_policy._examples.sampling import Stream, random_stream, sample_mixed_positions
from tictactoe_policy._examples.self_play import self_play
from tictactoe_policy._networks.architectures import LineNetwork
from tictactoe_policy._networks.checkpoint import read_tensors, write_tensors
from tictactoe_policy._progress import Report
from tictactoe_policy._training.losses import (
    descend,
    divergence,
    log_probabilities,
    wrong_move_loss,
)
from tictactoe_policy._training.muon import Muon
from tictactoe_policy._training.settings import Settings, one_cycle
from tictactoe_search import Teacher

_ROUNDS = 60
_BATCH_SIZE = 128
_RIGHT_MOVE_WEIGHT = 2.0
_VALUE_WEIGHT = 4.0

# The teacher's estimates guide a new network, until its own values are worth more.
_MOST_WARM_UP_ROUNDS = 10
_LEAST_TEACHER_SHARE = 0.03


class LineTraining:
    """One run. After each round its state goes to `state_file`, from which a run can resume."""

    def __init__(
        self, network: LineNetwork, settings: Settings, state_file: Path | None, is_new: bool
    ) -> None:
        self._is_new = is_new
        self._network, self._settings, self._state_file = network, settings, state_file
        self._teacher = Teacher(settings.config, depth=1, threat_depth=settings.search_depth)
        self._rounds = settings.epochs or _ROUNDS
        matrices = {weight for weight in network.rounds.parameters() if weight.dim() == 2}
        self._optimizers = (
            Muon([weight for weight in network.parameters() if weight in matrices], 0.02),
            torch.optim.Adam(
                [weight for weight in network.parameters() if weight not in matrices],
                betas=(0.9, 0.99),
                fused=True,
            ),
        )
        self._round = self._example_count = 0
        self._loss = 0.0
        self._hard_boards = empty_boards(settings.config, 0)

    def run(self, report: Report) -> tuple[int, float]:
        """Return the number of examples, and the last round's loss."""
        while self._round < self._rounds:
            report("Training", self._round, self._rounds)
            random = random_stream(self._settings.seed, Stream.TRAINING, self._round)
            examples = self._collect(random)
            self._fit(examples, random)
            self._network.require_finite()
            self._round += 1
            self._example_count += len(examples)
            if self._state_file:
                write_tensors(self._state_file, self._state())
        report("Training", self._rounds, self._rounds)
        return self._example_count, self._loss

    def resume(self) -> None:
        """Go on from the state file, to the very result of a run that was never interrupted."""
        if not self._state_file or not self._state_file.exists():
            raise InputError(f"There is no run to resume: {self._state_file} does not exist.")
        state = read_tensors(self._state_file)
        if not isinstance(state.get("settings"), dict):
            raise InputError(f"{self._state_file} does not hold the state of a run.")
        theirs, ours = _flattened(state["settings"]), _flattened(self._state()["settings"])
        if others := [
            f"{name}={value}" for name, value in theirs.items() if ours.get(name) != value
        ]:
            raise InputError(
                f"{self._state_file} is from a run with other settings ({', '.join(others)}); "
                "repeat those."
            )
        self._network.load_state_dict(state["network"])
        for optimizer, saved in zip(self._optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self._round, self._example_count, self._loss = state["progress"]
        self._hard_boards = state["hard_boards"].numpy()

    def _state(self) -> dict[str, Any]:
        start = {"parameters": self._network.parameter_count, "start_from": not self._is_new}
        return {
            "settings": asdict(self._settings) | start,
            "network": self._network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "progress": (self._round, self._example_count, self._loss),
            "hard_boards": torch.tensor(self._hard_boards),
        }

    def _collect(self, random: np.random.Generator) -> Examples:
        """Its own games, positions that those would never reach, and its earlier mistakes."""
        config, samples = self._settings.config, self._settings.samples
        warm_up = min(self._rounds / 4, _MOST_WARM_UP_ROUNDS)
        teacher_share = max(self._is_new * (1 - self._round / warm_up), _LEAST_TEACHER_SHARE)
        labeller = Labeller(self._network, self._teacher, teacher_share)
        if self._teacher.is_exact:
            every = all_positions(config, up_to_symmetry=True)
            slices = max(1, len(every) // (2 * samples))
            unfamiliar = every[self._round % slices :: slices]
        else:
            unfamiliar = sample_mixed_positions(config, 1 + samples // 8, random)
        examples = Examples.joined(
            [
                self_play(labeller, samples, random),
                labeller.label(np.concatenate([unfamiliar, self._hard_boards])),
            ]
        )
        # Only a solved game can be learnt to the last position. Elsewhere, mistakes that are
        # beyond the network would pile up and crowd out all else.
        if self._teacher.is_exact:
            distinct = first_of_each(examples.boards)
            hardest = distinct[np.argsort(-examples.wrong_move_losses[distinct], kind="stable")]
            self._hard_boards = examples.boards[hardest[: samples // 2]]
        return examples

    def _fit(self, examples: Examples, random: np.random.Generator) -> None:
        """Prioritised replay: an example is drawn more often the further off the network was."""
        was_played = examples.action_value_weights.max(axis=1) == 1
        mistakes = examples.wrong_move_weights * np.sqrt(examples.wrong_move_losses.clip(0, 1))
        priority = np.sqrt(examples.divergences.clip(0, 1)) + 6 * mistakes
        priority += np.where(was_played, 0.3, 0.02)
        steps = max(1, self._settings.samples // _BATCH_SIZE)
        batches = random.choice(len(examples), (steps, _BATCH_SIZE), p=priority / priority.sum())
        self._loss = 0.0
        for step, rows in enumerate(batches):
            progress = (self._round + step / steps) / self._rounds
            loss = self._loss_of(examples, rows)
            rate = self._settings.peak_rate(0.01) * one_cycle(progress, rise=0.04)
            descend(loss, rate, *self._optimizers)
            self._loss += loss.item() / steps

    def _loss_of(self, examples: Examples, rows: Array) -> torch.Tensor:
        def batch(array: Array) -> torch.Tensor:
            return torch.from_numpy(array[rows])

        boards = batch(examples.boards).float()
        with fast_arithmetic():
            scores, values = self._network.scores_and_move_values(boards)
        log_policy = log_probabilities(scores, boards)
        wrong_moves = wrong_move_loss(log_policy, batch(examples.right_moves))
        value_errors = (values - batch(examples.action_values)).square()
        return (
            divergence(log_policy, batch(examples.policy_targets))
            + _RIGHT_MOVE_WEIGHT * batch(examples.wrong_move_weights) * wrong_moves
            + _VALUE_WEIGHT * (batch(examples.action_value_weights) * value_errors).sum(dim=1)
        ).mean()


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    game: dict[str, Any] = settings.get("config", {})
    return game | {name: value for name, value in settings.items() if name != "config"}
