"""One bounded search of one position, from its limits to its findings."""

from tictactoe_game import Position
from tictactoe_search._compile import Array, sides
from tictactoe_search._deepening import deepen, expected_move, has_exact_distance
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._lines import every_move_draws, new_workspace
from tictactoe_search._table import new_table
from tictactoe_search._values import PROVEN

# Where every move is known to draw, search only looks for one that sets the opponent problems.
_DEPTH_IN_A_DRAW = 4


class BoundedSearch:
    """Searches on construction. A fresh table, the default, makes the answer repeatable."""

    def __init__(
        self,
        position: Position,
        limits: Limits,
        stop: StopFlag,
        margin: int,
        table: Array | None = None,
    ) -> None:
        self._position = position
        self._work = work = new_workspace(position.config)
        self._is_drawn = every_move_draws(work, *sides(position))
        empty_cells = len(position.legal_moves)
        max_depth = min(limits.max_depth or empty_cells, empty_cells)
        if self._is_drawn:
            max_depth = min(max_depth, _DEPTH_IN_A_DRAW)
        self._table = new_table(max_depth) if table is None else table
        work.max_nodes = min(limits.max_nodes or work.max_nodes, work.max_nodes)

        time_limits = filter(None, (limits.max_time_ms, limits.deadline_ms))
        with stop._also_after(min(time_limits, default=None)):
            self.depth = deepen(work, self._table, stop._cell, *sides(position), max_depth, margin)
        self.nodes = int(work.nodes)
        self.values: list[int] = work.values[: position.config.cell_count].tolist()

    def is_draw(self, move: int) -> bool:
        saw_every_ending = self.depth == len(self._position.legal_moves)
        return self._is_drawn or (saw_every_ending and abs(self.values[move]) < PROVEN)

    def has_exact_distance(self, move: int) -> bool:
        depth = int(self._work.depths[move])
        return has_exact_distance(self.values[move], self._position.mark_count, depth)

    def expected_move(self, position: Position) -> int | None:
        move = expected_move(self._work, self._table, *sides(position))
        return None if move < 0 else move
