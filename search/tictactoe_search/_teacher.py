"""Labels for many positions at once."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numba
import numpy as np

import tictactoe_game as game
from tictactoe_game import GameConfig, InputError, O, Position, X
from tictactoe_game.checks import check_cells
from tictactoe_search._alpha_beta.root import LARGEST_SMALL_SIZE, begin, deepen
from tictactoe_search._alpha_beta.search import FEW_CELLS, new_search
from tictactoe_search._board.state import make, unmake
from tictactoe_search._exact.numbering import is_solved
from tictactoe_search._exact.solver import solve_moves
from tictactoe_search._kernels.compile import Array, Record, entry_point, kernel
from tictactoe_search._limits import NO_LIMIT, StopFlag, is_spent
from tictactoe_search._table import clear, new_table
from tictactoe_search._threats.vct import vct
from tictactoe_search._values import OCCUPIED, PROVEN, SCALE, as_scores

Tables = tuple[Array, Array]
Settings = tuple[int, int, int]

_CORES, _CHUNKS_PER_CORE = numba.config.NUMBA_DEFAULT_NUM_THREADS, 4
_THREAT_NODES = 20_000  # for each position

# Work this small is done sooner than threads start.
_QUICK_DEPTH, _FEW_BOARDS = 2, 64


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
        values = self._values(boards, lines=1)
        return np.asarray(values == values.max(axis=1, keepdims=True))

    def move_values(self, boards: Array) -> Array:
        """Return an int32 `[position, cell]`: higher is better, and illegal moves are lowest."""
        return self._values(boards, lines=self.config.cell_count)

    def scores(self, values: Array) -> Array:
        """Map values to 1 for a proven win, -1 for a proven loss or no move, and else between."""
        return as_scores(values, SCALE // 2).astype(np.float32)

    def _values(self, boards: Array, lines: int) -> Array:
        boards = _checked(self.config, boards)
        values = self._share_out(boards, lines)
        has_only_forbidden_cells = (values == OCCUPIED).all(axis=1)
        for row in np.flatnonzero(has_only_forbidden_cells).tolist():
            _check_board(self.config, boards, row)
        return values

    def _share_out(self, boards: Array, lines: int) -> Array:
        if len(boards) < 2 or (self.depth <= _QUICK_DEPTH and len(boards) <= _FEW_BOARDS):
            return self._search(lines, boards, StopFlag())
        chunks = np.array_split(boards, _CORES * _CHUNKS_PER_CORE)
        stops = [StopFlag() for _ in chunks]
        with ThreadPoolExecutor(_CORES) as pool:
            try:
                return np.concatenate(list(pool.map(partial(self._search, lines), chunks, stops)))
            finally:
                for stop in stops:
                    stop.set()  # or Ctrl-C would wait for the threads

    def _search(self, lines: int, boards: Array, stop: StopFlag) -> Array:
        if self.is_exact:
            bits = 1 << np.arange(self.config.cell_count)
            return solve_moves(self.config, (boards == 1) @ bits, (boards == -1) @ bits, stop)
        may_prune = self.config.board_size > LARGEST_SMALL_SIZE and self.depth > _QUICK_DEPTH
        settings = min(self.depth, self.config.cell_count), self.threat_depth, lines
        table, proofs = (new_table(8 << 2 * min(depth, 6)) for depth in settings[:2])
        search, values = new_search(self.config), np.empty(boards.shape, np.int32)
        search["widest"] = FEW_CELLS if may_prune else NO_LIMIT
        _label(search, (table, proofs), stop._budget, boards, settings, values)
        return values


def _checked(config: GameConfig, boards: Array) -> Array:
    """Find the boards that may need no move, and leave those to the rules."""
    boards = np.asarray(boards)
    if boards.ndim != 2 or boards.shape[1] != config.cell_count:
        raise game.ModelMismatchError(
            f"The teacher of {config.name} takes boards of shape [count, {config.cell_count}], "
            f"not {list(boards.shape)}."
        )
    is_a_cell = (boards == 1) | (boards == 0) | (boards == -1)
    views = np.where(is_a_cell, boards, 0).astype(np.int8, "C")
    lead, line_sums = views.sum(axis=1), sum(views[:, cells] for cells in np.array(config.lines).T)
    may_be_over = (np.abs(line_sums) == config.win_length).any(axis=1) | views.all(axis=1)
    is_in_doubt = ~is_a_cell.all(axis=1) | may_be_over | (lead < -1) | (lead > 0)
    for row in np.flatnonzero(is_in_doubt).tolist():
        _check_board(config, boards, row)
    return views


def _check_board(config: GameConfig, boards: Array, row: int) -> None:
    cells = boards[row].tolist()
    try:
        check_cells(cells)
        if sum(cells) not in (0, -1):
            raise game.UnreachablePositionError(
                "The mover, who is 1, must have as many marks as the other, or one fewer."
            )
        first_player = O if sum(cells) else X
        Position.from_cells(
            cells, config.win_length, first_player, config.rule
        ).require_in_progress()
    except InputError as error:
        raise type(error)(f"Board {row}, with the mover as X: {error}") from None


@entry_point
def _label(
    search: Record, tables: Tables, budget: Record, views: Array, settings: Settings, values: Array
) -> None:
    """Fill `values[position, cell]`. Each position starts afresh, so their order is no matter."""
    (table, proofs), (depth, threat_depth, lines) = tables, settings
    for row in range(len(views)):
        budget.max_nodes = NO_LIMIT
        if is_spent(budget):
            return
        clear(table)
        begin(search, views[row], -views[row].sum(), views[row], lines)
        deepen(search, table, budget, min(depth, len(views[row]) - search.board.marks), True)
        if threat_depth:
            clear(proofs)
            budget.max_nodes = budget.nodes + _THREAT_NODES
            can_win = _prove_each(search, proofs, budget, 0, threat_depth - 1)
            # If even passing holds, so does every move.
            if not can_win and vct(search.board, proofs, budget, 1, 1, threat_depth):
                _prove_each(search, proofs, budget, 1, threat_depth)
        for cell in range(views.shape[1]):
            values[row, cell] = search.root[cell].value


@kernel
def _prove_each(search: Record, proofs: Array, budget: Record, attacker: int, depth: int) -> bool:
    """Seek a VCT after each move, and return whether some move is proven to win."""
    can_win = False
    for cell in search.order[: search.move_count]:
        move = search.root[cell]
        if abs(move.value) < PROVEN and not is_spent(budget):
            make(search.board, 0, cell)
            value = vct(search.board, proofs, budget, attacker, 1, depth)
            unmake(search.board)
            move.value = (-value if attacker else value) or move.value
        can_win |= move.value > PROVEN
    return can_win
