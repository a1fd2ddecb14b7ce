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
from tictactoe_search._compile import Array, Record, count_bits, kernel
from tictactoe_search._deepening import BEST_MOVES_ONLY, EVERY_MOVE, deepen
from tictactoe_search._exact import solve_moves
from tictactoe_search._limits import StopFlag, is_stopped
from tictactoe_search._lines import new_workspace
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
        own, other = _sides(boards)
        if self.is_exact:
            return solve_moves(self.config, own, other, stop)[0]
        depth = min(self.depth, self.config.cell_count)
        work = new_workspace(self.config)
        values = np.empty(boards.shape, np.int32)
        table = new_table(min(depth + self.threat_depth, 6))
        _label(work, table, stop._cell, own, other, depth, self.threat_depth, margin, values)
        return values


def _sides(boards: Array) -> tuple[Array, Array]:
    bits = np.int64(1) << np.arange(boards.shape[1])
    return (boards == 1) @ bits, (boards == -1) @ bits


def _checked(config: GameConfig, boards: Array) -> Array:
    """Find the first board that needs no move, if there is one, and have the rules say why."""
    boards = np.asarray(boards)
    if boards.ndim != 2 or boards.shape[1] != config.cell_count:
        raise ModelMismatchError(
            f"The teacher of {config.name} takes boards of shape [count, {config.cell_count}], "
            f"not {list(boards.shape)}."
        )
    own, other = _sides(boards)
    row = _first_unplayable(new_workspace(config), own, other, (boards == 0).sum(axis=1))
    if row < 0:
        return boards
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
def _first_unplayable(work: Record, own: Array, other: Array, empty_cells: Array) -> int:
    for row in range(len(own)):
        ours, theirs = count_bits(own[row]), count_bits(other[row])
        is_bad = not empty_cells[row] or not 0 <= theirs - ours <= 1
        is_bad |= ours + theirs + empty_cells[row] != work.cell_count
        for index in range(work.line_count):
            line = work.lines[index]
            is_bad |= (own[row] & line == line) | (other[row] & line == line)
        if is_bad:
            return row
    return -1


@kernel
def _label(
    work: Record,
    table: Array,
    stop: Array,
    own: Array,
    other: Array,
    depth: int,
    threat_depth: int,
    margin: int,
    values: Array,
) -> None:
    """Fill `values[position, cell]`. Each position starts afresh, so their order is no matter."""
    unlimited = work.max_nodes
    for row in range(len(own)):
        if is_stopped(stop):
            return
        clear(table)
        work.max_nodes = unlimited
        deepen(work, table, stop, own[row], other[row], depth, margin)
        if threat_depth:
            clear(table)
            work.max_nodes = work.nodes + _THREAT_NODES
            prove_moves(work, table, stop, own[row], other[row], threat_depth)
        for cell in range(work.cell_count):
            values[row, cell] = work.values[cell]
