"""Whether a model takes wins and makes blocks. One that is fed wrongly is valid, but does not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tictactoe_export._errors import UnfitModelError, log
from tictactoe_export._games import played_positions
from tictactoe_export._planes import Array
from tictactoe_game import GameConfig
from tictactoe_runtime import ModelOutputError
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import legal_moves, required_blocks, threats, winning_moves

Scorer = Callable[[Positions], Array]
"""Gives `[position, cell]` scores."""

_OF_EACH_KIND = 100
_SOUND, _FAR_BETTER, _ABOVE_CHANCE = 0.9, 0.2, 0.2


@dataclass(frozen=True)
class _Puzzles:
    """A win is contested if the other side threatens one too.

    Only those tell a model whose sides are swapped: it still plays a lone win, as if to block it.
    """

    positions: Positions
    is_legal: Array
    answers: Array
    is_win: Array
    is_contested: Array

    @property
    def chance(self) -> float:
        return float(np.mean(self.answers.sum(axis=1) / self.is_legal.sum(axis=1)))


class _Result(NamedTuple):
    puzzles: _Puzzles
    is_solved: Array

    @property
    def shares(self) -> Array:
        """Solved, of all and of the contested wins."""
        contested = self.is_solved[self.puzzles.is_contested]
        return np.array([self.is_solved.mean(), contested.mean() if len(contested) else 1])

    @property
    def is_like_chance(self) -> bool:
        chance = self.puzzles.chance
        return bool(self.is_solved.mean() < chance + _ABOVE_CHANCE * (1 - chance))

    def __str__(self) -> str:
        wins, blocks = self.is_solved[self.puzzles.is_win], self.is_solved[~self.puzzles.is_win]
        return (
            f"{wins.sum()} of {len(wins)} wins in one, "
            f"and {blocks.sum()} of {len(blocks)} forced blocks"
        )


def report_tactics(config: GameConfig, scorer: Scorer, others: Mapping[str, Scorer]) -> None:
    """`others` are other ways to read the same model, by the change that each would take."""
    puzzles = _puzzles(config)
    result = _solve(puzzles, scorer)
    log.info("It finds %s.", result)
    if result.shares.min() >= _SOUND:
        return
    if better := _far_better(result, others):
        log.warning("Warning: it would play far better %s: it then finds %s.", *better)
    elif result.is_like_chance:
        log.warning(
            "Warning: it finds wins and blocks about as often as random moves do (%.0f%%), so it "
            "is untrained, or its weights or planes are not those that it was trained with.",
            100 * puzzles.chance,
        )


def share_solved(config: GameConfig, scorer: Scorer) -> float:
    return float(_solve(_puzzles(config), scorer).is_solved.mean())


def _far_better(result: _Result, others: Mapping[str, Scorer]) -> tuple[str, _Result] | None:
    better = {}
    for change, scorer in others.items():
        try:
            other = _solve(result.puzzles, scorer)
        except (UnfitModelError, ModelOutputError):  # it cannot be read that way
            continue
        gains = other.shares - result.shares
        if gains[0] > 0 and gains.max() >= _FAR_BETTER and not other.is_like_chance:
            better[change] = other
    return max(better.items(), key=lambda item: item[1].shares[0], default=None)


def _solve(puzzles: _Puzzles, scorer: Scorer) -> _Result:
    moves = np.where(puzzles.is_legal, scorer(puzzles.positions), -np.inf).argmax(1)
    return _Result(puzzles, puzzles.answers[np.arange(len(moves)), moves])


@lru_cache(maxsize=1)
def _puzzles(config: GameConfig) -> _Puzzles:
    positions = played_positions(config)
    views = positions.views
    wins, blocks = winning_moves(config, views), required_blocks(config, views)
    is_win = wins.sum(axis=1) > 0
    is_contested = is_win & (threats(config, views) & ~wins).any(axis=1)
    kinds = [
        np.flatnonzero(is_win & ~is_contested)[:_OF_EACH_KIND],
        np.flatnonzero(is_contested)[:_OF_EACH_KIND],
        np.flatnonzero(blocks.sum(axis=1) == 1)[: 2 * _OF_EACH_KIND],
    ]
    rows = np.concatenate(kinds)
    is_legal, answers = legal_moves(config, views[rows]), (wins | blocks)[rows]
    return _Puzzles(positions[rows], is_legal, answers, is_win[rows], is_contested[rows])


def decided_positions(config: GameConfig) -> tuple[Positions, Positions]:
    """Some that the mover wins at once, and some that it loses to a double threat."""
    positions = played_positions(config)
    is_won = winning_moves(config, positions.views).sum(axis=1) > 0
    is_lost = required_blocks(config, positions.views).sum(axis=1) > 1
    return positions[is_won][:_OF_EACH_KIND], positions[is_lost][:_OF_EACH_KIND]
