"""The moves at the root that need a search: one of each set that a symmetry makes alike."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from tictactoe_game import Position, symmetries
from tictactoe_search._kernels.compile import Array
from tictactoe_search._values import OCCUPIED


@cache
def _permutations(size: int) -> Array:
    return np.array(symmetries(size))


class Twins:
    """The lowest cell of each set is its candidate, and stands for it."""

    def __init__(self, position: Position) -> None:
        self.view = view = np.array(position.movers_view, np.int8)
        self.colour = int(position.player != position.first_player)
        permutations = _permutations(position.config.board_size)
        self._kept = permutations[(view[permutations] == view).all(axis=1)]
        self.candidate_of: Array = self._kept.min(axis=0)
        self._is_legal = view == 0
        self._is_legal[list(position.forbidden_cells)] = False
        self.is_narrowed = False
        self.is_candidate: Array = self._is_legal & (self.candidate_of == np.arange(len(view)))

    def keep_only(self, move: int) -> None:
        self.candidate_of[self.candidate_of == self.candidate_of[move]] = move
        self.is_candidate = np.arange(len(self.view)) == move

    def narrow_to(self, moves: Sequence[int]) -> None:
        """Only these are searched, and only they stand for each other."""
        cells, firsts = np.arange(len(self.view)), dict[int, int]()
        candidates = [firsts.setdefault(self.candidate_of[move], move) for move in moves]
        self.candidate_of, self.is_candidate = cells, np.isin(cells, candidates)
        self.candidate_of[list(moves)], self.is_narrowed = candidates, True

    def expand(self, candidates: Sequence[int]) -> list[int]:
        """Every legal move: these with their twins, and then any others."""
        places = np.full(len(self.view), len(self.view))
        places[candidates] = np.arange(len(candidates))
        moves = np.flatnonzero(self._is_legal)
        return list(moves[places[self.candidate_of[moves]].argsort(kind="stable")].tolist())

    def count(self, candidates: Sequence[int]) -> int:
        return int(np.bincount(self.candidate_of)[candidates].sum())

    def spread(self, by_candidate: Array, otherwise: int) -> list[int]:
        known = np.where(self.is_candidate, by_candidate, otherwise)[self.candidate_of]
        return list(np.where(self._is_legal, known, OCCUPIED).tolist())

    def line_after(self, of_candidate: Callable[[int], Sequence[int]], move: int) -> list[int]:
        candidate = int(self.candidate_of[move])
        turn = next(each for each in self._kept if each[candidate] == move)
        return [int(turn[cell]) for cell in of_candidate(candidate)]
