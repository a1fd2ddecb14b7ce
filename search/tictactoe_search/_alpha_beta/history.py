"""What a selective search learns as it goes: where its evaluator's priors and estimates are off.

Marks stay where they are put, so what a move has done in one line it tends to do in others.
Threads all use the main one's history. If two write a number at once, only a nudge is lost.
"""

import numpy as np

from tictactoe_search._alpha_beta import tuning
from tictactoe_search._board.lines import CELLS
from tictactoe_search._kernels.compile import (
    Array,
    Record,
    address_of,
    int64,
    kernel,
    layout,
    record_at,
    unsigned,
)
from tictactoe_search._values import SCALE

# Each is by the side to move, and from -1 to 1.
HISTORY = layout(
    ("moves", np.float32, (2, CELLS)),
    ("replies", np.float32, (2, 2, CELLS, CELLS)),  # after the last move, or the one before
    ("errors", np.float32, (2, CELLS)),  # by the last move
)

_MOST_TELLING_PLIES = 8.0

_history_at = record_at(HISTORY)


def lend(search: Record, helper: Record) -> None:
    """The search has to outlive the helper."""
    helper["borrowed_history"] = address_of(search["history"])


@kernel
def forget(search: Record) -> None:
    if search.borrowed_history:
        return
    history, board = search.history, search.board
    for side in range(2):
        for cell in range(np.uint64(board.cell_count)):
            history.moves[side, cell] = history.errors[side, cell] = 0
            for reply in range(np.uint64(board.cell_count)):
                history.replies[side, 0, cell, reply] = history.replies[side, 1, cell, reply] = 0


@kernel
def bonus(search: Record, side: int, move: int) -> float:
    """What to add to a move's prior, in logits."""
    history, board = _history_of(search), search.board
    total = tuning.HISTORY_BONUS * history.moves[unsigned(side), unsigned(move)]
    for ago in range(2):
        replies = history.replies[unsigned(side), ago, _played(board, ago)]
        total += tuning.REPLY_BONUS[ago] * replies[unsigned(move)]
    return float(total)


@kernel
def note_cutoff(search: Record, side: int, tried: Array, plies: float) -> None:
    """The last of the moves has refuted a line. Unless the others lose by it, all end up alike."""
    history, board = _history_of(search), search.board
    step = tuning.HISTORY_RATE * min(plies, _MOST_TELLING_PLIES)
    step *= tuning.SHARE_WHEN_FIRST if len(tried) == 1 else 1.0
    for index, move in enumerate(tried):
        signed = step if index == len(tried) - 1 else -tuning.MALUS * step
        _nudge(history.moves[side], int64(move), signed)
        for ago in range(2):
            replies = history.replies[side, ago, _played(board, ago)]
            _nudge(replies, int64(move), tuning.REPLY_PACE * signed)


@kernel
def correction(search: Record, side: int) -> int:
    """What to add to an estimate."""
    error = _history_of(search).errors[unsigned(side), _played(search.board, 0)]
    return int64(tuning.CORRECTION * SCALE * error)


@kernel
def note_error(search: Record, side: int, error: int, plies: float) -> None:
    """A search has found its position to be so much better than the corrected estimate."""
    clipped = max(-tuning.MOST_ERROR, min(error / SCALE, tuning.MOST_ERROR))
    step = tuning.ERROR_RATE * clipped * min(plies + 1, _MOST_TELLING_PLIES)
    _nudge(_history_of(search).errors[side], int64(_played(search.board, 0)), step)


@kernel
def _history_of(search: Record) -> Record:
    return _history_at(search.borrowed_history) if search.borrowed_history else search.history


@kernel
def _nudge(row: Array, cell: int, step: float) -> None:
    """Go that share of the way to 1, or if it is negative, to -1."""
    step = max(-1.0, min(step, 1.0))
    row[cell] += step - abs(step) * row[cell]


@kernel
def _played(board: Record, ago: int) -> int:
    return unsigned(board.played[unsigned(max(board.marks - 1 - ago, 0))])
