"""Labels for many positions at once."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from tictactoe_game import GameConfig, InputError
from tictactoe_search._compile import Array
from tictactoe_search._deepening import BEST_MOVES_ONLY, EVERY_MOVE, deepen_all
from tictactoe_search._exact import solve_moves
from tictactoe_search._limits import StopFlag
from tictactoe_search._lines import new_workspace
from tictactoe_search._small_board import is_solved
from tictactoe_search._table import new_table
from tictactoe_search._values import PROVEN

_CHUNKS_PER_THREAD = 4


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Teacher:
    """The exact solver up to 4x4, and a search of `depth` moves beyond.

    Boards are unfinished positions, `[position, cell]`, with 1 for the player to move and -1
    for the other. Labels depend on neither the boards' order nor the number of cores.
    """

    config: GameConfig
    depth: int = 3
    max_nodes: int | None = None

    def __post_init__(self) -> None:
        if self.depth < 1:
            raise InputError(f"search_depth must be 1 or more, not {self.depth}.")

    @property
    def is_exact(self) -> bool:
        return is_solved(self.config)

    @property
    def name(self) -> str:
        return "exact minimax" if self.is_exact else f"bounded search at depth {self.depth}"

    def best_moves(self, boards: Array) -> Array:
        """Return a boolean `[position, cell]`: the moves that share the best value."""
        values = self._values(boards, BEST_MOVES_ONLY)
        best: Array = values == values.max(axis=1, keepdims=True)
        return best

    def move_values(self, boards: Array) -> Array:
        """Return an int32 `[position, cell]`: higher is better, and occupied cells are lowest."""
        return self._values(boards, EVERY_MOVE)

    @staticmethod
    def outcomes(values: Array) -> Array:
        """Turn values into 1 for a proven win, -1 for a proven loss or no move, and else 0."""
        signs: Array = (values > PROVEN).astype(np.int8) - (values < -PROVEN)
        return signs

    def _values(self, boards: Array, margin: int) -> Array:
        threads = usable_cores()
        stop = StopFlag()
        if len(boards) < 2 * threads or threads == 1 and len(boards) < 64:
            return self._search(boards, margin, stop)
        chunks = np.array_split(boards, threads * _CHUNKS_PER_THREAD)
        with ThreadPoolExecutor(threads) as pool:
            try:
                searched = pool.map(lambda chunk: self._search(chunk, margin, stop), chunks)
                return np.concatenate(list(searched))
            finally:
                stop.set()  # or Ctrl-C would wait for the threads

    def _search(self, boards: Array, margin: int, stop: StopFlag) -> Array:
        bits = np.int64(1) << np.arange(self.config.cell_count)
        own, other = (boards == 1) @ bits, (boards == -1) @ bits
        if self.is_exact:
            return solve_moves(self.config, own, other, stop)[0]
        depth = min(self.depth, self.config.cell_count)
        work = new_workspace(self.config)
        work.max_nodes = self.max_nodes or work.max_nodes
        values = np.empty(boards.shape, np.int32)
        deepen_all(work, new_table(min(depth, 6)), stop._cell, own, other, depth, margin, values)
        return values
