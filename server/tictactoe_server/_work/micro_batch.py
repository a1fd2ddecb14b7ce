"""Running together the moves that wait for one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tictactoe_game.checks import Checkpoint
from tictactoe_runtime import BatchResult
from tictactoe_server._work.jobs import MoveJob, PickMove, PickMoves


def places_taken_by(job: MoveJob) -> int:
    """In a slice. A board that runs alone costs several times what it would in a batch."""
    return 1 if isinstance(job, PickMove) else 4


def run_moves(jobs: Sequence[MoveJob]) -> list[Any]:
    """Return each job's result, or its exception. All the jobs are for one model."""
    turns = [(job.position, job.level, job.seed) for job in jobs if isinstance(job, PickMove)]
    try:
        moves = iter(jobs[0].model.pick_moves(turns))
    except Exception as error:
        # A board that breaks the model must fail alone.
        return [error] if len(jobs) == 1 else [run_moves([job])[0] for job in jobs]
    return [next(moves) if isinstance(job, PickMove) else _scores(job) for job in jobs]


def run_together(jobs: Sequence[PickMoves], checkpoint: Checkpoint) -> list[BatchResult]:
    """On a small board, starting a run costs as much as hundreds of boards. It is paid once."""
    model, cells = jobs[0].model, np.concatenate([job.cells for job in jobs])
    whole = model.batch_choose_move(cells, jobs[0].first_player, checkpoint=checkpoint)
    results, start = [], 0
    for job in jobs:
        end = start + job.boards
        errors = {row - start: error for row, error in whole.errors.items() if start <= row < end}
        results.append(BatchResult(whole.values[start:end], errors))
        start = end
    return results


def _scores(job: MoveJob) -> tuple[list[float], float | None] | Exception:
    try:
        return job.model.scores_and_value(job.position)
    except Exception as error:
        return error
