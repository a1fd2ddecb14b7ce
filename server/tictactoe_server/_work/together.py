"""The calls that wait for one model are checked, run and answered as one array."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from time import perf_counter
from typing import Any

import numpy as np

from tictactoe_game import MAX_LAST_MOVES, O, Position, Rule, Status, X
from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_runtime import Evaluation, rules
from tictactoe_runtime.history import rows_of
from tictactoe_server._work.boards import Board, Played
from tictactoe_server._work.jobs import Batch, PickMove, ScoreMoves

# For fewer, the cost of starting each step on an array is more than that of the boards.
_FEWEST_MOVES = 4

_WON_BY = {X: Status.X_WON, O: Status.O_WON}


def run_together(jobs: Sequence[Any], check: CancelCheck = never_cancel) -> list[Any]:
    """Return each job's result, or its exception. They are of one model and one `group`."""
    started_at = perf_counter()
    for job in jobs:
        job.started_at = started_at
    try:
        if isinstance(first := jobs[0], Batch):
            return _evaluate(jobs, check)
        if isinstance(first, ScoreMoves):
            return [first.model.score_one(first.position, first.with_value)]
        return _play(jobs) if len(jobs) >= _FEWEST_MOVES else list(map(_play_alone, jobs))
    except Exception as error:  # a board that breaks the model must fail alone
        return [error] if len(jobs) == 1 else [run_together([job], check)[0] for job in jobs]


def _evaluate(jobs: Sequence[Batch], check: CancelCheck) -> list[Evaluation]:
    """A caller who sees scores has runs of its own, or others would sway their last digits."""
    first, sizes, is_alone = jobs[0], [len(job.cells) for job in jobs], len(jobs) == 1
    whole = first.model.evaluate(
        first.cells if is_alone else np.concatenate([job.cells for job in jobs]),
        first.first_player if is_alone else np.repeat([job.first_player for job in jobs], sizes),
        next_player=first.next_player,
        last_moves=first.last_moves,
        with_moves=first.with_moves,
        with_values=first.with_values,
        runs=sizes if first.with_scores or first.with_values else (),
        checkpoint=check,
    )
    if is_alone:
        return [whole]
    return [whole.rows(*span) for span in pairwise(accumulate(sizes, initial=0))]


def _play(jobs: Sequence[PickMove]) -> list[Any]:
    """A board that the array refuses goes on alone, for its message. So does a seed's tie."""
    boards = [job.board for job in jobs]
    cells = np.frombuffer(bytearray().join([board.cells for board in boards]), np.int8)
    cells = cells.reshape(len(boards), -1)
    first_players = np.array([board.first_player for board in boards], np.int8)
    last_moves = [board.last_moves for board in boards]
    recent = rows_of(last_moves, MAX_LAST_MOVES) if any(last_moves) else None
    found = jobs[0].model.evaluate(cells, first_players, last_moves=recent)
    assert found.moves is not None
    assert found.are_tied is not None

    cells[np.arange(len(cells)), found.moves] = found.players
    results: list[Any] = _after(boards, cells, first_players, found.players, found.moves)
    for row in (found.are_tied | (found.players == 0)).nonzero()[0].tolist():
        if jobs[row].seed is not None or not found.players[row]:
            results[row] = _play_alone(jobs[row])
    return results


def _after(
    boards: Sequence[Board], cells: Any, first_players: Any, players: Any, moves: Any
) -> list[Played]:
    """`cells` have the `players`' moves on them."""
    config, content, size = boards[0].config, cells.tobytes(), cells.shape[1]
    in_progress, starts = Status.IN_PROGRESS, range(0, len(content), size)
    results = [
        Played(
            config,
            content[start : start + size],
            board.first_player,
            (*board.last_moves[1 - MAX_LAST_MOVES :], move),
            -player,
            in_progress,
        )
        for board, start, player, move in zip(
            boards, starts, players.tolist(), moves.tolist(), strict=True
        )
    ]
    next_players = rules.movers(config, cells, first_players)
    if len(ended := (next_players != -players).nonzero()[0]):
        lines = rules.winning_cells(config, cells[ended] * -players[ended, None])
        for row, line in zip(ended.tolist(), lines, strict=True):
            played = results[row]
            played.winning_cells = line.nonzero()[0].tolist()
            played.status = _WON_BY.get(-played.player * bool(played.winning_cells), Status.DRAW)
    if config.rule is Rule.RENJU:
        forbidden = rules.forbidden_cells(config, cells * next_players[:, None])
        for played, closed in zip(results, forbidden, strict=True):
            played.forbidden_cells = closed.nonzero()[0].tolist()
    return results


def _play_alone(job: PickMove) -> Position | Exception:
    try:
        position = job.board.playable()
        return position.play(job.model.pick_move(position, job.level, job.seed))
    except Exception as error:
        return error
