"""One bounded search of one position, from its limits to its findings."""

from collections.abc import Callable

import numpy as np

from tictactoe_game import Position
from tictactoe_search._board import every_move_draws, load, new_workspace
from tictactoe_search._compile import Array, Record
from tictactoe_search._deepening import (
    LARGEST_FULL_WIDTH_SIZE,
    deepen,
    expected_move,
    has_exact_distance,
)
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._patterns import Patterns, use_patterns
from tictactoe_search._table import new_table
from tictactoe_search._values import PROVEN, as_scores, estimate_scale

# Where every move is known to draw, search only looks for one that sets the opponent problems.
_DEPTH_IN_A_DRAW = 4

_ENTRIES_A_MILLISECOND = 500
_PROOF_ENTRIES = 1 << 14


class BoundedSearch:
    """Searches on construction. A fresh table, the default, makes the answer repeatable.

    `advise` may first put handicaps in the workspace, and moves to try first in the table.
    `patterns` take the place of line counts where the search may be selective.
    """

    def __init__(
        self,
        position: Position,
        limits: Limits,
        stop: StopFlag,
        margin: int,
        table: Array | None = None,
        advise: Callable[[Record, Array], None] | None = None,
        patterns: Patterns | None = None,
    ) -> None:
        self._position = position
        self._work = work = new_workspace(position.config)
        load(work, np.array(position.movers_view, np.int8))
        self._is_drawn = every_move_draws(work)
        self._empty_cells = position.config.cell_count - position.mark_count
        max_depth = min(limits.max_depth or self._empty_cells, self._empty_cells)
        if self._is_drawn:
            max_depth = min(max_depth, _DEPTH_IN_A_DRAW)
        may_prune = position.config.board_size > LARGEST_FULL_WIDTH_SIZE or bool(
            limits.max_time_ms or limits.max_nodes
        )
        self._table = new_table(_entries_for(limits, max_depth)) if table is None else table
        self.proofs = new_table(_PROOF_ENTRIES if may_prune else 0)
        work.max_nodes = min(limits.max_nodes or work.max_nodes, work.max_nodes)
        if patterns:
            use_patterns(work, patterns)
        if advise:
            advise(work, self._table)

        with stop._also_after(limits._shortest_ms):
            self.depth = deepen(
                work, self._table, self.proofs, stop._cell, max_depth, margin, may_prune
            )
        self.nodes = int(work.nodes)
        self.values: list[int] = work.values[: position.config.cell_count].tolist()
        self._depths: list[int] = work.depths[: position.config.cell_count].tolist()
        self._saw_every_ending = self.depth == self._empty_cells and not work.is_selective

    def is_draw(self, move: int) -> bool:
        return self._is_drawn or (self._saw_every_ending and abs(self.values[move]) < PROVEN)

    def has_exact_distance(self, move: int) -> bool:
        return has_exact_distance(self.values[move], self._position.mark_count, self._depths[move])

    def estimate(self, move: int) -> float:
        return float(as_scores(self.values[move], self._position.config.win_length))

    def root_estimate(self) -> float:
        """Whoever makes the last move of a depth looks the better, so take the mean of two."""
        best = np.array([max(self.values), self._work.earlier_best])
        return float(0.9 * np.tanh(best / estimate_scale(self._position.config.win_length)).mean())

    def expected_move(self, position: Position) -> int | None:
        """The move that the search expects in a position below its root."""
        player = position.player
        if urgent := position.winning_moves(player) or position.winning_moves(-player):
            return urgent[0]
        load(self._work, np.array(position.movers_view, np.int8))
        move = expected_move(self._work, self._table, self.proofs, StopFlag()._cell)
        return None if move < 0 else move


def _entries_for(limits: Limits, max_depth: int) -> int:
    """A short search gets a small table, as clearing a large one would outlast it."""
    by_time = limits.max_time_ms and limits.max_time_ms * _ENTRIES_A_MILLISECOND
    return min(filter(None, (8 << 2 * min(max_depth, 10), limits.max_nodes, by_time)))
