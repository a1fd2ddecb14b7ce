"""The teacher's labels for sampled positions, as a file that any trainer can read."""

import io
from pathlib import Path

import numpy as np

from tictactoe_game import GameConfig, Rule
from tictactoe_policy._boards import Array, all_positions_with_history
from tictactoe_policy._examples.sampling import (
    Stream,
    best_outcomes,
    check_samples,
    narrowed,
    random_stream,
    sample_with_history,
    with_blocks_first,
)
from tictactoe_policy._progress import Report
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import is_dead_draw, winning_moves
from tictactoe_search import Teacher
from tictactoe_support.files import check_writable, write_atomically

_BOARDS_PER_STEP = 4096

# When fewer than this share of fresh samples are new, the game has no more to give.
_LEAST_YIELD = 0.02


def write_dataset(
    config: GameConfig, output: Path, samples: int, search_depth: int, seed: int, progress: Report
) -> dict[str, int]:
    """Return how many positions it holds, and how many of their values are proven."""
    check_samples(samples)
    check_writable(output)
    teacher = Teacher(config, search_depth)
    random = random_stream(seed, Stream.DATASET)
    boards, last_moves = _distinct_positions(config, samples, random, progress).arrays
    targets = np.empty(boards.shape, np.float32)
    values, proven = np.empty(len(boards), np.float32), np.empty(len(boards), np.bool_)
    for start in range(0, len(boards), _BOARDS_PER_STEP):
        rows = slice(start, start + _BOARDS_PER_STEP)
        targets[rows], values[rows], proven[rows] = label(teacher, boards[rows])
        progress("Labelling", min(rows.stop, len(boards)), len(boards))

    content = io.BytesIO()
    np.savez_compressed(
        content,
        boards=boards,
        last_moves=last_moves,
        targets=targets,
        values=values,
        proven=proven,
        format_version=1 if config.rule is Rule.FREESTYLE else 2,  # a reader of 1 knows no rule
        board_size=config.board_size,
        win_length=config.win_length,
        rule=config.rule.value,
        teacher=teacher.name,
    )
    write_atomically(output, content.getvalue())
    return {"positions": len(boards), "proven": int(proven.sum())}


def label(teacher: Teacher, boards: Array) -> tuple[Array, Array, Array]:
    """Return each board's move target, its value for the mover, and whether that is proven."""
    config = teacher.config
    move_values = teacher.move_values(boards)
    scores = teacher.scores(move_values)
    if teacher.is_exact:
        right = best_outcomes(boards, scores)
    else:
        right = move_values == move_values.max(axis=1, keepdims=True)
    right = with_blocks_first(config, boards, narrowed(right, winning_moves(config, boards)))

    values = scores.max(axis=1)
    is_decided = np.abs(values) == 1
    saw_every_ending = teacher.is_exact | ((boards == 0).sum(axis=1) <= teacher.depth)
    is_draw = ~is_decided & (saw_every_ending | is_dead_draw(config, boards))
    targets = right / right.sum(axis=1, keepdims=True)
    return targets, np.where(is_draw, 0, values), is_decided | is_draw


def _distinct_positions(
    config: GameConfig, count: int, random: np.random.Generator, progress: Report
) -> Positions:
    if config.board_size == 3:
        every = all_positions_with_history(config)
        return every[random.permutation(len(every))[:count]]
    found: dict[bytes, bytes] = {}
    while len(found) < count:
        progress("Sampling", len(found), count)
        before, fresh = len(found), sample_with_history(config, _BOARDS_PER_STEP, random)
        for board, moves in zip(*fresh[random.permutation(len(fresh))].arrays, strict=True):
            found.setdefault(board.tobytes(), moves.tobytes())
        if len(found) - before < _LEAST_YIELD * _BOARDS_PER_STEP:
            break
    progress("Sampling", count, count)
    boards = np.frombuffer(b"".join(found), np.int8).reshape(len(found), -1)
    last_moves = np.frombuffer(b"".join(found.values()), np.int16).reshape(len(found), -1)
    return Positions(boards, last_moves)[random.permutation(min(count, len(found)))]
