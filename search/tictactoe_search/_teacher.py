"""Labels for many positions at once."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from tictactoe_game import (
    GameConfig,
    InputError,
    ModelMismatchError,
    O,
    Position,
    UnreachablePositionError,
    X,
)
from tictactoe_game.checks import check_cells
from tictactoe_search._board import load, new_workspace
from tictactoe_search._compile import Array, Record, kernel
from tictactoe_search._deepening import LARGEST_FULL_WIDTH_SIZE, deepen
from tictactoe_search._exact import solve_moves
from tictactoe_search._limits import StopFlag, is_stopped
from tictactoe_search._root import BEST_MOVES_ONLY, EVERY_MOVE
from tictactoe_search._small_board import is_solved
from tictactoe_search._table import clear, new_table
from tictactoe_search._threats import prove_moves
from tictactoe_search._values import as_scores

_CHUNKS_PER_THREAD = 4
_THREAT_NODES = 20_000  # for each position

# Work this small is done sooner than threads start.
_QUICK_DEPTH, _FEW_BOARDS = 2, 64


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Teacher:
    """The exact solver up to 4x4, and a search of `depth` moves beyond.

    With a `threat_depth`, it also seeks proofs by that many threats in a row, past its horizon.
    Boards are unfinished positions, `[position, cell]`, with 1 for the player to move and -1
    for the other; any other board is an `InputError`. Labels depend on neither the boards' order
    nor the number of cores.
    """

    config: GameConfig
    depth: int = 3
    threat_depth: int = 0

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

    def scores(self, values: Array) -> Array:
        """Map values to 1 for a proven win, -1 for a proven loss or no move, and else between."""
        return as_scores(values, self.config.win_length).astype(np.float32)

    def _values(self, boards: Array, margin: int) -> Array:
        boards = _checked(self.config, boards)
        threads = usable_cores()
        stop = StopFlag()
        if len(boards) < 2 or (self.depth <= _QUICK_DEPTH and len(boards) <= _FEW_BOARDS):
            return self._search(boards, margin, stop)
        chunks = np.array_split(boards, threads * _CHUNKS_PER_THREAD)
        with ThreadPoolExecutor(threads) as pool:
            try:
                searched = pool.map(lambda chunk: self._search(chunk, margin, stop), chunks)
                return np.concatenate(list(searched))
            finally:
                stop.set()  # or Ctrl-C would wait for the threads

    def _search(self, boards: Array, margin: int, stop: StopFlag) -> Array:
        if self.is_exact:
            bits = 1 << np.arange(self.config.cell_count)
            return solve_moves(self.config, (boards == 1) @ bits, (boards == -1) @ bits, stop)[0]
        depth = min(self.depth, self.config.cell_count)
        may_prune = self.config.board_size > LARGEST_FULL_WIDTH_SIZE
        values = np.empty(boards.shape, np.int32)
        table, proofs = (new_table(8 << 2 * min(deep, 6)) for deep in (depth, self.threat_depth))
        settings = depth, self.threat_depth, margin, may_prune
        _label(new_workspace(self.config), table, proofs, stop._cell, boards, settings, values)
        return values


def _checked(config: GameConfig, boards: Array) -> Array:
    """Find the first board that needs no move, if there is one, and have the rules say why."""
    boards = np.asarray(boards)
    if boards.ndim != 2 or boards.shape[1] != config.cell_count:
        raise ModelMismatchError(
            f"The teacher of {config.name} takes boards of shape [count, {config.cell_count}], "
            f"not {list(boards.shape)}."
        )
    views = np.where((boards == 1) | (boards == 0) | (boards == -1), boards, 2).astype(np.int8, "C")
    if (row := _first_unplayable(new_workspace(config), views)) < 0:
        return views
    cells = boards[row].tolist()
    try:
        check_cells(cells)
        if sum(cells) not in (0, -1):
            raise UnreachablePositionError(
                "The mover, who is 1, must have as many marks as the other, or one fewer."
            )
        Position.from_cells(cells, config.win_length, O if sum(cells) else X).require_in_progress()
    except InputError as error:
        raise type(error)(f"Board {row}, with the mover as X: {error}") from None
    raise AssertionError("the rules accept a board that the teacher cannot label")


@kernel
def _first_unplayable(work: Record, views: Array) -> int:
    for row, view in enumerate(views):
        lead, is_bad, is_full = 0, False, True
        for mark in view:
            lead, is_bad, is_full = lead + mark, is_bad | (mark > 1), is_full & (mark != 0)
        for line in range(work.line_count):
            total = 0
            for index in range(work.win_length):
                total += view[work.line_starts[line] + index * work.line_steps[line]]
            is_bad |= abs(total) == work.win_length
        if is_bad or is_full or not -1 <= lead <= 0:
            return row
    return -1


@kernel
def _label(
    work: Record,
    table: Array,
    proofs: Array,
    stop: Array,
    views: Array,
    settings: tuple[int, int, int, bool],
    values: Array,
) -> None:
    """Fill `values[position, cell]`. Each position starts afresh, so their order is no matter."""
    depth, threat_depth, margin, may_prune = settings
    for row, view in enumerate(views):
        if is_stopped(stop):
            return
        clear(table)
        clear(proofs)
        load(work, view)
        deepen(work, table, proofs, stop, depth, margin, may_prune)
        if threat_depth:
            prove_moves(work, proofs, stop, threat_depth, work.cell_count, _THREAT_NODES)
        for cell in range(work.cell_count):
            values[row, cell] = work.values[cell]
