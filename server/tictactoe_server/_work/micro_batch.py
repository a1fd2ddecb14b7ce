"""Running the single moves that wait for one model."""

from collections.abc import Sequence
from typing import Any

from tictactoe_server._work.jobs import MoveJob, PickMove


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


def _scores(job: MoveJob) -> tuple[list[float], float | None] | Exception:
    try:
        return job.model.scores_and_value(job.position)
    except Exception as error:
        return error
