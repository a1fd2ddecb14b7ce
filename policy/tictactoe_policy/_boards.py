"""Sets of boards to learn from: int8 `[position, cell]`, with 1 for the player to move."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, symmetries
from tictactoe_runtime.rules import is_unfinished, legal_moves, play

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


def positions_played(config: GameConfig, games: int, player: BatchPlayer) -> Array:
    """Let `player` play both sides of several games, and return every unfinished position."""
    boards, seen = empty_boards(config, games), []
    while len(boards):
        seen.append(boards)
        boards = play(boards, player(boards))
        boards = boards[is_unfinished(config, boards)]
    return np.concatenate(seen)


def in_every_orientation(config: GameConfig, rows: Array) -> Array:
    """Return eight rows for each row of cells: its rotations and reflections."""
    return rows[:, symmetries(config.board_size)].reshape(-1, config.cell_count)


def first_of_each(boards: Array) -> Array:
    """Return the index of the first of each set of equal boards, ascending."""
    as_bytes = np.ascontiguousarray(boards).view(f"V{boards.shape[1]}").ravel()
    return np.sort(np.unique(as_bytes, return_index=True)[1])


def successors(boards: Array) -> tuple[Array, Array]:
    """Return every board one move on, and the index of the board that each came from."""
    parents, moves = np.nonzero(boards == 0)
    return play(boards[parents], moves), parents


def position_numbers(config: GameConfig, boards: Array, up_to_symmetry: bool = False) -> Array:
    """Number boards of up to 5x5 in base 3."""
    orders = symmetries(config.board_size)[: 8 if up_to_symmetry else 1]
    numbers: Array = ((boards + 1) @ (3.0 ** np.array(orders).T)).min(axis=1).astype(np.int64)
    return numbers


@cache
def all_positions(config: GameConfig, up_to_symmetry: bool = False) -> Array:
    """Every unfinished position of a game up to 4x4."""
    boards, layers = empty_boards(config, 1), []
    while len(boards):
        layers.append(boards)
        boards, _ = successors(boards)
        numbers = position_numbers(config, boards, up_to_symmetry)
        boards = boards[np.unique(numbers, return_index=True)[1]]
        boards = boards[is_unfinished(config, boards)]
    return np.concatenate(layers)
