"""Reproducible positions from sampled games, and the teacher's labels for them."""

from enum import IntEnum

import numpy as np

from tictactoe_game import GameConfig, InputError, LimitExceededError
from tictactoe_policy._boards import Array, positions_played, random_choice
from tictactoe_policy._progress import Report, silent
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import legal_moves, required_blocks
from tictactoe_search import Teacher

_MAX_SAMPLES = 20_000_000
_LABELS_PER_REPORT = 2048


class Stream(IntEnum):
    """Each purpose draws from its own stream, so equal seeds never test on training data."""

    TRAINING = 1
    EVALUATION = 2
    MATCHES = 3
    DATASET = 5
    REPLAY = 6
    SPARRING = 7


def random_stream(seed: int, stream: Stream, *keys: int) -> np.random.Generator:
    return np.random.default_rng([seed % 2**64, stream, *keys])


def check_samples(samples: int) -> None:
    if samples < 1:
        raise InputError(f"samples must be 1 or more, not {samples}.")
    if samples > _MAX_SAMPLES:
        raise LimitExceededError(f"samples may be at most {_MAX_SAMPLES:,}, not {samples:,}.")


def sample_positions(
    config: GameConfig, count: int, random: np.random.Generator, skill: float = 0.5
) -> Array:
    """Draw unfinished positions from games. `skill` is the share of moves that a search makes."""
    return _sample(config, count, random, skill).views


def _sample(config: GameConfig, count: int, random: np.random.Generator, skill: float) -> Positions:
    player = Teacher(config, depth=1)

    def move(boards: Array) -> Array:
        allowed = legal_moves(config, boards)
        skilled = random.random(len(boards)) < skill
        allowed[skilled] = player.best_moves(boards[skilled])
        return random_choice(allowed, random)

    batches: list[Positions] = []
    while (missing := count - sum(map(len, batches))) > 0:
        batches.append(positions_played(config, 1 + 2 * missing // config.cell_count, move))
    positions = Positions.joined(batches)
    return positions[random.permutation(len(positions))[:count]]


def sample_mixed_positions(config: GameConfig, count: int, random: np.random.Generator) -> Array:
    """Half from random games, which are rich in wins and blocks, and half from skilled ones."""
    return sample_with_history(config, count, random).views


def sample_with_history(config: GameConfig, count: int, random: np.random.Generator) -> Positions:
    """`sample_mixed_positions`, each with its last moves."""
    counts = {0.0: count // 2, 0.6: count - count // 2}
    return Positions.joined(
        [_sample(config, part, random, skill) for skill, part in counts.items() if part]
    )


def right_moves(
    teacher: Teacher, boards: Array, report: Report = silent, *, fastest: bool = False
) -> Array:
    """Boolean `[position, cell]`: the moves that agree with the teacher.

    For the solver these keep the game's value, unless `fastest` asks for the soonest win and
    the latest loss. For a bounded search they share its best score.
    """
    labels = []
    for start in range(0, len(boards), _LABELS_PER_REPORT):
        part = boards[start : start + _LABELS_PER_REPORT]
        if teacher.is_exact and not fastest:
            labels.append(best_outcomes(part, teacher.scores(teacher.move_values(part))))
        else:
            labels.append(teacher.best_moves(part))
        report("Labelling", start + len(part), len(boards))
    return np.concatenate(labels)


def best_outcomes(boards: Array, scores: Array) -> Array:
    """The legal moves that give away nothing proven, going by a teacher's scores."""
    outcomes = np.trunc(scores)
    best: Array = (outcomes == outcomes.max(axis=1, keepdims=True)) & (boards == 0)
    return best


def narrowed(moves: Array, preferred: Array) -> Array:
    """Keep only the preferred among `moves`, on each board that has any."""
    both = moves & preferred
    return np.where(both.any(axis=1, keepdims=True), both, moves)


def with_blocks_first(config: GameConfig, boards: Array, moves: Array) -> Array:
    """Even a lost side should block: its opponent may overlook a second threat."""
    return narrowed(moves, required_blocks(config, boards))
