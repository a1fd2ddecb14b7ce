"""Training a policy on labels that the search engine makes."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch

from tictactoe_game import GameConfig, InputError
from tictactoe_policy._networks.architectures import DENSE, LINES, LineNetwork
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._progress import Report, silent
from tictactoe_policy._training.dense import train_dense
from tictactoe_policy._training.loop import LineTraining
from tictactoe_policy._training.settings import Settings
from tictactoe_support.files import check_writable

__all__ = ["TrainingResult", "train_policy"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class TrainingResult:
    policy: TicTacToePolicy
    example_count: int
    final_loss: float


def train_policy(
    config: GameConfig,
    hidden_size: int = 16,
    samples: int = 10_000,
    search_depth: int = 3,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 42,
    symmetry: bool = True,
    output: _Path | None = None,
    *,
    architecture: str = DENSE,
    fastest_wins: bool = False,
    start_from: _Path | None = None,
    resume: bool = False,
    progress: Report = silent,
) -> TrainingResult:
    """Train a policy, and save it to `output` if that is given. The same seed repeats the run.

    The dense network learns from every position of 3x3, or from `samples` positions of a larger
    game, counted after `symmetry` has turned each into eight. `fastest_wins` also asks it for
    the soonest win and the latest loss. The line network learns in `epochs` rounds of `samples`
    positions, and can `resume` an interrupted run. `start_from` names a checkpoint, or a bundled
    model, whose weights replace random ones. `progress` is called with a stage's name, the work
    done and its total.
    """
    settings = Settings(
        config, samples, search_depth, epochs, learning_rate, seed, symmetry, fastest_wins
    )
    if output is not None:
        check_writable(output)
    if resume and (architecture != LINES or output is None):
        raise InputError(f"Only a run of the {LINES} architecture, with an output, can resume.")
    state_file = None if output is None or architecture != LINES else Path(f"{output}.resume")
    if state_file and state_file.exists() and not resume:
        raise InputError(
            f"{state_file} holds an interrupted run; add --resume, or delete it to start again."
        )

    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed % 2**64)
        policy = TicTacToePolicy(config, hidden_size, architecture=architecture)
        if start_from is not None:
            _copy_weights(start_from, policy)
        if isinstance(policy.network, LineNetwork):
            run = LineTraining(policy.network, settings, state_file, is_new=start_from is None)
            if resume:
                run.resume()
            example_count, loss = run.run(progress)
        else:
            example_count, loss = train_dense(policy.network, settings, progress)

    policy.network.require_finite()
    if output is not None:
        policy.save(output)
    if state_file:
        state_file.unlink(missing_ok=True)
    return TrainingResult(policy, example_count, loss)


def _copy_weights(path: _Path, policy: TicTacToePolicy) -> None:
    source = load_checkpoint(path)
    try:
        policy.network.load_state_dict(source.network.state_dict())
    except RuntimeError as error:
        raise InputError(
            f"Cannot start from {path}: the weights of a {source.architecture} network for "
            f"{source.config.name} with hidden size {source.hidden_size} do not fit this one."
        ) from error
    if source.win_length == policy.win_length:  # a pattern network fits a board of any size
        policy.patterns = source.patterns
