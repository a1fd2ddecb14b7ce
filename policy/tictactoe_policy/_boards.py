"""Sets of boards to learn from: int8 `[position, cell]`, with 1 for the player to move."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import MAX_LAST_MOVES, GameConfig, symmetries
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import is_unfinished, legal_moves

Array = NDArray[Any]

BatchPlayer = Callable[[Array], Array]
"""Answers `[position, cell]` boards with one move each."""


def is_large(config: GameConfig) -> bool:
    """Beyond 8x8, play keeps to a part of the board, and most cells share no line."""
    return config.board_size > 8


def empty_boards(config: GameConfig, count: int) -> Array:
    return np.zeros((count, config.cell_count), np.int8)


def with_x_first(boards: Array) -> Array:
    """Turn the mover's view back into X and O, for a game that X started."""
    cells: Array = np.where(boards.sum(axis=1, keepdims=True) == 0, boards, -boards)
    return cells


def random_choice(allowed: Array, random: np.random.Generator) -> Array:
    """Pick one true cell of each row."""
    choices: Array = np.where(allowed, random.random(allowed.shape), -1).argmax(axis=1)
    return choices


def best_legal(config: GameConfig, boards: Array, scores: Array) -> Array:
    moves: Array = np.where(legal_moves(config, boards), scores, -np.inf).argmax(axis=1)
    return moves


def positions_played(config: GameConfig, games: int, player: BatchPlayer) -> Positions:
    """Let `player` play both sides of several games, and return every unfinished position."""
    positions, seen = Positions.empty(config, games), []
    while len(positions):
        seen.append(positions)
        positions = positions.play(player(positions.views))
        positions = positions[is_unfinished(config, positions.views)]
    return Positions.joined(seen)


def in_every_orientation(config: GameConfig, rows: Array) -> Array:
    """Return eight rows for each row of cells: its rotations and reflections."""
    return rows[:, symmetries(config.board_size)].reshape(-1, config.cell_count)


def first_of_each(boards: Array) -> Array:
    """Return the index of the first of each set of equal boards, ascending."""
    as_bytes = np.ascontiguousarray(boards).view(f"V{boards.shape[1]}").ravel()
    return np.sort(np.unique(as_bytes, return_index=True)[1])


def successors(positions: Positions) -> tuple[Positions, Array]:
    """Return every position one move on, and the index of the one that each came from."""
    parents, moves = np.nonzero(positions.views == 0)
    return positions[parents].play(moves), parents


def position_numbers(config: GameConfig, boards: Array, up_to_symmetry: bool = False) -> Array:
    """Number boards of up to 5x5 in base 3."""
    orders = symmetries(config.board_size)[: 8 if up_to_symmetry else 1]
    numbers: Array = ((boards + 1) @ (3.0 ** np.array(orders).T)).min(axis=1).astype(np.int64)
    return numbers


@cache
def all_positions(config: GameConfig, up_to_symmetry: bool = False) -> Array:
    """Every unfinished position of a game up to 4x4."""
    return _every_position(config, up_to_symmetry, history=0).views


def all_positions_with_history(config: GameConfig) -> Positions:
    """Each has the moves of one of the games that reach it."""
    return _every_position(config, False, MAX_LAST_MOVES)


def _every_position(config: GameConfig, up_to_symmetry: bool, history: int) -> Positions:
    positions, layers, random = Positions.empty(config, 1, history), [], np.random.default_rng(0)
    while len(positions):
        layers.append(positions)
        positions, _ = successors(positions)
        if history:  # or every game would fill the cells in one order
            positions = positions[random.permutation(len(positions))]
        numbers = position_numbers(config, positions.views, up_to_symmetry)
        positions = positions[np.unique(numbers, return_index=True)[1]]
        positions = positions[is_unfinished(config, positions.views)]
    return Positions.joined(layers)
