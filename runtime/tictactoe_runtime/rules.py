"""The rules over arrays. Boards are `[position, cell]`, with 1 for the player to move.

That player is the one who moved first if both have as many marks, unless `is_first` says.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, Position, Rule, Status, X
from tictactoe_game.checks import CancelCheck, never_cancel

__all__ = [
    "cell_lines",
    "forbidden_cells",
    "has_won",
    "is_dead_draw",
    "is_lost",
    "is_unfinished",
    "legal_moves",
    "movers",
    "play",
    "required_blocks",
    "threats",
    "winning_cells",
    "winning_moves",
]

Array = NDArray[Any]


def play(boards: Array, moves: Array) -> Array:
    """Make one move on each board, and turn it to face the next player."""
    after = -boards
    after[np.arange(len(boards)), moves] = -1
    return after


@lru_cache(maxsize=32)
def cell_lines(config: GameConfig) -> Array:
    """`[cell, line]`: 1 where the cell is on the line."""
    matrix = np.zeros((config.cell_count, len(config.lines)), np.float32)
    for index, line in enumerate(config.lines):
        matrix[list(line), index] = 1
    return matrix


def has_won(config: GameConfig, boards: Array, is_first_player: Array | bool) -> Array:
    """Whether the side whose cells hold 1 has a winning line. The boards are not checked."""
    return _any_in_row(_lines_with(config, boards, config.win_length, is_first_player))


def is_lost(config: GameConfig, boards: Array) -> Array:
    """Whether the move just made won."""
    return has_won(config, -boards, ~_moves_first(boards))


def is_unfinished(config: GameConfig, boards: Array) -> Array:
    unfinished: Array = ~is_lost(config, boards) & _has_a_legal_move(config, boards)
    return unfinished


def legal_moves(config: GameConfig, boards: Array, is_first: bool | None = None) -> Array:
    """Boolean `[position, cell]`: the empty cells that are not forbidden, on unfinished boards."""
    legal: Array = (boards == 0) & ~forbidden_cells(config, boards, is_first)
    return legal


def forbidden_cells(
    config: GameConfig,
    boards: Array,
    is_first: bool | None = None,
    checkpoint: CancelCheck = never_cancel,
) -> Array:
    """Boolean `[position, cell]`: the empty cells that the player to move may not play."""
    forbidden = np.zeros(boards.shape, np.bool_)
    if config.rule.forbids_moves(is_first_player=True):
        rows = np.flatnonzero(_any_in_row(_may_be_forbidden(config, boards, is_first)))
        sides = (np.packbits(boards[rows] == side, axis=1, bitorder="little") for side in (1, -1))
        for row, *marks in zip(rows.tolist(), *sides, strict=True):
            checkpoint()
            own, other = (int.from_bytes(each, "little") for each in marks)
            if cells := Position(config, own, other, X, X, Status.IN_PROGRESS).forbidden_cells:
                forbidden[row, cells] = True
    return forbidden


def winning_moves(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: where the player to move wins."""
    return _completing_cells(config, boards, _moves_first(boards))


def threats(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: where the opponent would win, if it were to move."""
    return _completing_cells(config, -boards, ~_moves_first(boards))


def required_blocks(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: the threats that may be blocked, unless the mover wins first."""
    can_win = winning_moves(config, boards).any(axis=1, keepdims=True)
    blocks: Array = threats(config, boards) & ~can_win
    rows = blocks.any(axis=1)
    blocks[rows] &= legal_moves(config, boards[rows])
    return blocks


def is_dead_draw(config: GameConfig, boards: Array) -> Array:
    """Whether each side can block all the other's lines, by the theorem of Erdos and Selfridge."""
    own, other = (boards == 1) @ cell_lines(config), (boards == -1) @ cell_lines(config)
    our_sum, their_sum = (2**own * (other == 0)).sum(axis=1), (2**other * (own == 0)).sum(axis=1)
    dead: Array = np.maximum(2 * our_sum, their_sum) < 2**config.win_length
    if config.rule.forbids_moves(is_first_player=True):
        # Black's blocks may be forbidden, so white must have no line left to block.
        dead &= np.where(_moves_first(boards), their_sum, our_sum) == 0
    return dead


def winning_cells(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: the lines with which the move just made won."""
    lines = _lines_with(config, -boards, config.win_length, ~_moves_first(boards))
    cells: Array = lines.astype(np.float32) @ cell_lines(config).T > 0
    return cells


def movers(
    config: GameConfig, boards: Array, first_player: Array | int, next_player: int | None = None
) -> Array:
    """For boards of X and O: the player to move, or 0 where a board needs no move.

    It may be finished, or beyond the rules. With a `next_player`, they are all set-ups.
    """
    cells = _by_cell(boards if boards.dtype == np.int8 else boards.clip(-2, 2))
    marks, sums = np.abs(cells).view(np.uint8), _line_sums(config, cells)
    if config.rule is Rule.EXACT:  # under the others, an overline ends the game as a line does
        sums *= ~np.where(sums > 0, *(_is_overline(config, boards * x).T for x in (1, -1)))
    elif config.rule is Rule.RENJU and next_player:  # but one of black's may be set up
        sums *= ~((sums * first_player > 0) & _is_overline(config, boards * first_player).T)
    due = next_player or first_player - 2 * cells.sum(axis=0, dtype=np.int32)
    playable = (abs(due) == 1) & (np.abs(sums).max(axis=0) < config.win_length)
    playable &= (marks.max(axis=0) <= 1) & (marks.min(axis=0) == 0)
    players: Array = (due * playable).astype(np.int8)
    if config.rule is Rule.RENJU:
        is_first = bool(next_player == first_player) if next_player else None
        players *= _has_a_legal_move(config, cells.T * players[:, None], is_first)
    return players


def _by_cell(boards: Array) -> Array:
    """int8 `[cell, position]`, as numpy is slow to reduce rows as short as a board."""
    return boards.T.astype(np.int8, order="C")


def _line_sums(config: GameConfig, cells: Array) -> Array:
    """`[line, position]`. A product with `cell_lines` would push a model out of the cache."""
    sums: Array = cells.take(_cells_of_lines(config), axis=0).sum(axis=0, dtype=np.int8)
    return sums


@lru_cache(maxsize=32)
def _cells_of_lines(config: GameConfig) -> Array:
    return np.array(config.lines).T.copy()


def _any_in_row(rows: Array) -> Array:
    return np.asarray(rows.any(axis=1))


def _moves_first(boards: Array) -> Array:
    is_first: Array = boards.sum(axis=1) == 0
    return is_first


def _lines_with(
    config: GameConfig, boards: Array, marks: int, is_first_player: Array | bool
) -> Array:
    """Boolean `[position, line]`: whether it sums to `marks`, and would win if 1 filled it."""
    lines: Array = np.equal(_line_sums(config, _by_cell(boards)).T, marks)
    for is_first in (True, False):
        if not config.rule.overline_wins(is_first_player=is_first):
            rows = lines.any(axis=1) & (is_first_player == is_first)
            lines[rows] &= ~_is_overline(config, boards[rows])
    return lines


def _completing_cells(config: GameConfig, boards: Array, is_first_player: Array) -> Array:
    one_short = _lines_with(config, boards, config.win_length - 1, is_first_player)
    cells: Array = (one_short.astype(np.float32) @ cell_lines(config).T > 0) & (boards == 0)
    return cells


def _is_overline(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, line]`: whether 1 holds a cell just beyond either end of the line."""
    is_longer: Array = (boards == 1) @ _cells_beyond_lines(config) > 0
    return is_longer


@lru_cache(maxsize=32)
def _cells_beyond_lines(config: GameConfig) -> Array:
    """`[cell, line]`: 1 where the cell would make the line longer."""
    matrix = np.zeros_like(cell_lines(config))
    if 1 < config.win_length < config.board_size:
        numbers = {line: number for number, line in enumerate(config.lines)}
        for line in GameConfig(config.board_size, config.win_length + 1).lines:
            matrix[line[0], numbers[line[1:]]] = matrix[line[-1], numbers[line[:-1]]] = 1
    return matrix


def _has_a_legal_move(config: GameConfig, boards: Array, is_first: bool | None = None) -> Array:
    is_empty = boards == 0
    if not config.rule.forbids_moves(is_first_player=True):
        return _any_in_row(is_empty)
    has_move: Array = (is_empty & ~_may_be_forbidden(config, boards, is_first)).any(axis=1)
    has_move[~has_move] = legal_moves(config, boards[~has_move], is_first).any(axis=1)
    return has_move


def _may_be_forbidden(config: GameConfig, boards: Array, is_first: bool | None) -> Array:
    """Boolean `[position, cell]`. It spares most boards the rule itself, which is not of arrays."""
    lines = cell_lines(config)
    own, other = (boards == 1) @ lines, (boards == -1) @ lines
    # Every foul has two lines through its cell, each with two black marks or more and no white.
    is_promising = ((own > 1) & (other == 0)).astype(np.float32)
    is_black = _moves_first(boards)[:, None] if is_first is None else is_first
    suspects: Array = (is_promising @ lines.T > 1) & (boards == 0) & is_black
    return suspects
