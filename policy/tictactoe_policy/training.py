"""Training a policy: on labels that the search engine makes, or by its self-play."""

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from tictactoe_game import GameConfig, InputError, Position
from tictactoe_policy._examples.examples import Examples
from tictactoe_policy._examples.positions import sample_positions
from tictactoe_policy._examples.records import read_records
from tictactoe_policy._examples.sampling import Stream, random_stream
from tictactoe_policy._networks.architectures import DENSE, LINES, PATTERNS
from tictactoe_policy._networks.base import one_thread
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._progress import Report, silent
from tictactoe_policy._training.dense import train_dense
from tictactoe_policy._training.devices import working_device
from tictactoe_policy._training.gate import Gate
from tictactoe_policy._training.learner import Learner
from tictactoe_policy._training.loop import Loop
from tictactoe_policy._training.run import Run, RunFiles
from tictactoe_policy._training.settings import LoopSettings, Settings
from tictactoe_policy._training.sparring import spar
from tictactoe_policy._training.start import starting_policy, take_kind_of_run
from tictactoe_policy._training.workers import workers_for
from tictactoe_support.files import check_writable

__all__ = ["TrainingResult", "spar_policy", "train_policy"]

_Path = str | os.PathLike[str]

_MOST_STARTS = 200_000


@dataclass(frozen=True)
class TrainingResult:
    policy: TicTacToePolicy
    example_count: int
    final_loss: float


def train_policy(
    config: GameConfig,
    hidden_size: int | None = None,
    samples: int = 10_000,
    search_depth: int = 3,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 42,
    symmetry: bool = True,
    output: _Path | None = None,
    *,
    architecture: str | None = None,
    fastest_wins: bool = False,
    start_from: _Path | None = None,
    minutes: float | None = None,
    resume: bool = False,
    records: Sequence[_Path] = (),
    positions: Sequence[_Path] = (),
    nodes: int | None = None,
    reuse: float | None = None,
    batch_size: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: Report = silent,
    warn: Callable[[str], object] = warnings.warn,
) -> TrainingResult:
    """Train a policy, and save it to `output` if that is given. The same seed repeats the run.

    The dense network learns from every position of 3x3, or from `samples` positions of a larger
    game, counted after `symmetry` has turned each into eight. `fastest_wins` also asks it for
    the soonest win and the latest loss.

    Pattern and line networks learn by self-play, for `epochs` rounds of `samples` positions or for
    `minutes`, and can `resume` an interrupted run. The engine searches `nodes` for each move, in
    `workers` processes or under a Dask `scheduler`. A position is trained on about `reuse` times,
    in steps of `batch_size`. `records` names files of games to learn from too, and `warn` is told
    of each bad one, and of a cluster that has no worker. With `positions`, from captures or games,
    self-play starts there.

    `start_from` names a checkpoint, or a bundled model, whose weights replace random ones.
    The trainer runs on the torch `device`; the policy that it returns is on the CPU.
    `progress` is called with a stage's name, the work done and its total.
    """
    settings = Settings(
        config, samples, search_depth, epochs, learning_rate, seed, symmetry, fastest_wins
    )
    given: dict[str, Any] = {"minutes": minutes, "nodes": nodes, "reuse": reuse}
    given |= {"batch_size": batch_size, "workers": workers, "scheduler": scheduler}
    given = {name: value for name, value in given.items() if value is not None}
    loop = LoopSettings(**given)
    if output is not None:
        check_writable(output)

    files = None
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed % 2**64)
        policy = starting_policy(config, architecture, hidden_size, start_from)
        if resume and output is not None:
            take_kind_of_run(policy, RunFiles(Path(output)).state)
        policy.network.to(working_device(device))
        if policy.architecture == DENSE:
            asked = {"resume": resume, "records": records, "positions": positions}
            _refuse_for_dense([*given, *(name for name, value in asked.items() if value)])
            example_count, loss = train_dense(policy.network, settings, progress)
        else:
            files = _files_for(output, resume)
            games = read_records(records, config, warn, progress)
            starts = _starts_in(positions, settings, warn, progress)
            run = _new_run(policy, settings, loop, games, starts, is_trained=start_from is not None)
            if files and resume:
                run.resume(files.state)
            with workers_for(loop.workers, loop.scheduler, warn) as players, one_thread():
                Loop(run, settings, loop, games, starts, files, players, progress).play_out()
            example_count, loss = run.position_count + len(games), run.loss

    policy.network.cpu().require_finite()
    if output is not None:
        policy.save(output)
    if files:
        files.state.unlink(missing_ok=True)
    return TrainingResult(policy, example_count, loss)


def spar_policy(
    model: _Path,
    games: int = 20_000,
    seed: int = 42,
    output: _Path | None = None,
    *,
    progress: Report = silent,
) -> TicTacToePolicy:
    """Have a trained pattern network play itself with no search, so that it plays better alone.

    `model` names a checkpoint or a bundled model. The result is saved to any `output`.
    """
    if games < 1:
        raise InputError(f"games must be 1 or more, not {games}.")
    if output is not None:
        check_writable(output)
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), one_thread():
        policy = load_checkpoint(model)
        if policy.architecture != PATTERNS:
            raise InputError(
                f"Only a pattern network spars, and {model} is a {policy.architecture} network."
            )
        spar(policy, games, random_stream(seed, Stream.SPARRING), progress)
    policy.network.require_finite()
    if output is not None:
        policy.save(output)
    return policy


def _refuse_for_dense(names: list[str]) -> None:
    if names:
        raise InputError(
            f"The {DENSE} network does not learn by self-play, so it takes no {names[0]}; "
            f"choose the architecture {PATTERNS} or {LINES}."
        )


def _files_for(output: _Path | None, resume: bool) -> RunFiles | None:
    if output is None:
        if resume:
            raise InputError("Only a run with an output can resume.")
        return None
    files = RunFiles(Path(output))
    if files.state.exists() and not resume:
        raise InputError(
            f"{files.state} holds an interrupted run; add --resume, or delete it to start again."
        )
    for path in vars(files).values():
        check_writable(path)
    return files


def _starts_in(
    paths: Sequence[_Path], settings: Settings, warn: Callable[[str], object], progress: Report
) -> list[Position]:
    """Each once, however often it was met: traffic is full of the same few openings."""
    if not paths:
        return []
    sample = sample_positions(paths, settings.config, _MOST_STARTS, settings.seed, warn, progress)
    return list(dict.fromkeys(sample.positions))


def _new_run(
    policy: TicTacToePolicy,
    settings: Settings,
    loop: LoopSettings,
    records: Examples,
    starts: list[Position],
    is_trained: bool,
) -> Run:
    recipe = asdict(settings)
    recipe |= recipe.pop("config") | {
        "rule": settings.config.rule.value,
        "parameters": policy.parameter_count,
        "start_from": is_trained,
        "nodes": loop.nodes,
        "reuse": loop.reuse,
        "records": hashlib.sha256(records.played.data).hexdigest()[:12] if records else None,
        "positions": bool(starts),  # and not which, as a folder of captures goes on growing
    }
    learner = Learner(policy)
    return Run(policy, learner, recipe, Gate(learner.weights() if is_trained else None))
