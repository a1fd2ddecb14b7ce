"""Playing at a level. Below full strength, a player errs as people do: by short sight.

It may think a move through, and then plays its engine's choice. Otherwise it plays what looks good
at a glance: a cell on lines that are filling up, whatever follows.
"""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from tictactoe_game._errors import InputError, quote
from tictactoe_game._masks import cells_in
from tictactoe_game._position import Position
from tictactoe_game._sampling import random_source

FULL_STRENGTH = 5

# Scores this close differ only by float32 rounding.
_ROUNDING = 1e-5

_WORTH_OF_A_MARK = 4


class _Sight(NamedTuple):
    sees_a_win: float
    sees_a_block: float
    thinks: float
    wariness: float  # what the other side's lines count for at a glance, against its own
    focus: float  # the power of a cell's appeal that gives its chance


_SIGHTS = {
    1: _Sight(sees_a_win=0.75, sees_a_block=0.25, thinks=0, wariness=0.1, focus=1.7),
    2: _Sight(sees_a_win=0.99, sees_a_block=0.97, thinks=0.05, wariness=0.1, focus=2),
    3: _Sight(sees_a_win=1, sees_a_block=1, thinks=0.2, wariness=0.35, focus=2.5),
    4: _Sight(sees_a_win=1, sees_a_block=1, thinks=0.42, wariness=0.6, focus=3.5),
}


def check_level(level: int) -> None:
    if level != FULL_STRENGTH and level not in _SIGHTS:
        raise InputError(f"level must be from 1 to {FULL_STRENGTH}, not {quote(level)}.")


def pick_move(
    position: Position, scores: Sequence[float], level: int = FULL_STRENGTH, seed: int | None = None
) -> int:
    """Pick a legal move, given a score for each cell, as a player of `level` would.

    At full strength it is the best-scored move, and a seed only chooses among equals.
    """
    return pick_move_lazily(position, lambda: scores, level, seed)


def pick_move_lazily(
    position: Position, score: Callable[[], Sequence[float]], level: int, seed: int | None
) -> int:
    """`pick_move`, for scores that are costly: a weak player seldom looks at them."""
    check_level(level)
    position.require_in_progress()
    if level == FULL_STRENGTH and seed is None:
        return max(position.legal_moves, key=score().__getitem__)
    random = random_source(position, seed)
    move = _without_thought(position, level, random)
    return _best(position.legal_moves, score(), random) if move is None else move


def scores_at_a_glance(position: Position) -> list[float]:
    """How good each cell looks with no search and no model. It overlooks wins and blocks."""
    return _appeal(position, wariness=0.9)


def _without_thought(position: Position, level: int, random: Random) -> int | None:
    """Or `None`, if the player thinks this move through."""
    if not (sight := _SIGHTS.get(level)):
        return None
    wins, threats = (position.winning_moves(side) for side in (position.player, -position.player))
    blocks = tuple(move for move in threats if move not in position.forbidden_cells)
    for urgent, chance in ((wins, sight.sees_a_win), (blocks, sight.sees_a_block)):
        if urgent and random.random() < chance:
            return random.choice(urgent)
    if not wins and not blocks and random.random() < sight.thinks:
        return None
    appeal, moves = _appeal(position, sight.wariness), position.legal_moves
    return random.choices(moves, [appeal[move] ** sight.focus for move in moves])[0]


def _best(moves: Sequence[int], scores: Sequence[float], random: Random) -> int:
    ranked = sorted(moves, key=scores.__getitem__, reverse=True)
    top = scores[ranked[0]]
    equals = [
        move
        for move in ranked
        if math.isclose(scores[move], top, rel_tol=_ROUNDING / 10, abs_tol=_ROUNDING)
    ]
    return min(equals, key=lambda _: random.random())


def _appeal(position: Position, wariness: float) -> list[float]:
    """For each cell, the worth of the open lines through it. One that is a mark short is unseen."""
    config = position.config
    own, other = position.marks_of(position.player), position.marks_of(-position.player)
    appeal = [0.01] * config.cell_count
    for starts, steps in config._line_walks:
        shape = sum(1 << step for step in (0, *steps))
        for start in cells_in(starts):
            ours, theirs = (own >> start & shape).bit_count(), (other >> start & shape).bit_count()
            if (ours and theirs) or ours + theirs == config.win_length - 1:
                continue
            # On a board with marks, an untouched line draws the eye little.
            worth = _WORTH_OF_A_MARK ** (ours + theirs) * (
                wariness if theirs else 1 if ours else 0.1
            )
            for step in (0, *steps):
                appeal[start + step] += worth
    return appeal
