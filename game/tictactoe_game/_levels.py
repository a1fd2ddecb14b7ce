"""Playing at a level. Below full strength, a player errs as people do: by short sight.

It may think a move through, and then plays its engine's choice. Otherwise it plays what looks good
at a glance: a cell near the marks, on lines that are filling up. It may notice an open three, but
never a double threat.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from random import Random
from typing import NamedTuple

from tictactoe_game._errors import InputError, quote
from tictactoe_game._masks import cells_in, walks_of
from tictactoe_game._position import Position
from tictactoe_game._sampling import random_source

FULL_STRENGTH = 5

# Scores this close differ only by float32 rounding.
_ROUNDING = 1e-5

_WORTH_OF_A_MARK = 4
_TWO_AWAY = 0.25  # people mostly play beside a mark


class _Sight(NamedTuple):
    sees_a_win: float
    sees_a_block: float
    thinks: float
    sees_a_three: float  # an open one, to block or to extend, if it does not think
    wariness: float  # what the other side's lines count for at a glance, against its own
    focus: float  # the power of a cell's appeal that gives its chance


_SIGHTS = {
    1: _Sight(0.9, 0.5, thinks=0, sees_a_three=0.15, wariness=0.1, focus=1.6),
    2: _Sight(0.99, 0.97, thinks=0.18, sees_a_three=0.52, wariness=0.1, focus=1.7),
    3: _Sight(1, 1, thinks=0.37, sees_a_three=0.9, wariness=0.25, focus=2),
    4: _Sight(1, 1, thinks=0.75, sees_a_three=0.97, wariness=0.5, focus=2.5),
}
# On a cramped board a sound defender draws, so only more slips can set the levels apart.
_SIGHTS_WHEN_CRAMPED = {
    1: _Sight(0.75, 0.25, thinks=0, sees_a_three=0, wariness=0.1, focus=1),
    2: _Sight(0.99, 0.97, thinks=0, sees_a_three=0.08, wariness=0.05, focus=1),
    3: _Sight(1, 1, thinks=0.15, sees_a_three=0.1, wariness=0.25, focus=1.8),
    4: _Sight(1, 1, thinks=0.44, sees_a_three=0.1, wariness=0.4, focus=2.5),
}
_LARGEST_CRAMPED_SIZE = 10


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
    is_cramped = position.config.board_size <= _LARGEST_CRAMPED_SIZE
    if not (sight := (_SIGHTS_WHEN_CRAMPED if is_cramped else _SIGHTS).get(level)):
        return None
    legal, sides = set(position.legal_moves), (position.player, -position.player)
    wins, blocks = ([m for m in position.winning_moves(side) if m in legal] for side in sides)
    for urgent, chance in ((wins, sight.sees_a_win), (blocks, sight.sees_a_block)):
        if urgent and random.random() < chance:
            return random.choice(urgent)
    if not wins and not blocks and random.random() < sight.thinks:
        return None
    nearness, moves = _nearness(position), None
    for side in sides:
        if not moves and sight.sees_a_three and random.random() < sight.sees_a_three:
            moves = sorted(legal & _open_fours(position, side))
    moves = moves or sorted(legal & nearness.keys()) or sorted(legal)
    appeal = _appeal(position, sight.wariness)
    weights = [appeal[move] ** sight.focus * nearness.get(move, 1) for move in moves]
    return random.choices(moves, weights)[0]


def _nearness(position: Position) -> dict[int, float]:
    """The cells that a person looks at, with how readily: those around a mark, or the centre."""
    size, nearness = position.config.board_size, dict[int, float]()
    marks = cells_in(position.x_marks | position.o_marks) or (size // 2 * (size + 1),)
    for reach, weight in ((2, _TWO_AWAY), (1, 1)):
        for row, column in (divmod(mark, size) for mark in marks):
            rows, columns = (
                range(max(at - reach, 0), min(at + reach + 1, size)) for at in (row, column)
            )
            nearness |= {down * size + across: weight for down in rows for across in columns}
    return nearness


def _open_fours(position: Position, side: int) -> set[int]:
    """The cells that would leave a side one short of a line at both ends: an open three's."""
    own, other, length = (
        position.marks_of(side),
        position.marks_of(-side),
        position.config.win_length,
    )
    empty, found = ~(own | other), set[int]()
    for starts, steps in walks_of(position.config.board_size, length + 1):
        inside = steps[:-1]
        for gap in inside:
            ends = starts & empty & empty >> steps[-1] & empty >> gap
            runs = reduce(and_, (own >> step for step in inside if step != gap), ends)
            found |= set(cells_in(runs << gap))
    return found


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
