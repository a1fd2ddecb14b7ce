"""Pairs of games between two networks, from varied starts. The engine labels every position.

The same games test the challenger at the gate, and fill the replay buffer. Workers import this
module, so it keeps clear of torch.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tictactoe_game import GameConfig, Position
from tictactoe_policy._boards import Array, is_large
from tictactoe_policy._examples.examples import Examples, Kind, plies_to
from tictactoe_policy._examples.sampling import Stream, random_stream
from tictactoe_search import Assessment, Engine, Limits, Patterns

_LONGEST_OPENING, _OPENING_REACH = 7, 3
_OFF_CENTRE_SHARE = 0.5
_TRIES_FOR_BALANCE, _MOST_LEAD = 5, 0.35

# A network has to learn to punish mistakes: plausible ones, made at a glance, and blind ones.
_GLANCE_CHANCE, _STRAY_CHANCE, _STRAY_REACH = 0.05, 0.015, 2
_GLANCE = Limits(max_nodes=30)

# One that has to learn its wins and blocks needs the crowded boards that sound play never reaches.
_CARELESS_SHARE, _CARELESS_CHANCE = 0.2, 0.6

_LAMBDA = 0.8


class Contender(NamedTuple):
    """The engine searches with its `patterns`, if any. With `scores`, it moves by those alone."""

    patterns: Patterns | None = None
    scores: Callable[[Array], Array] | None = None


class Played(NamedTuple):
    examples: Examples
    half_points: list[int]  # the challenger's in each pair, from 0 to 4


@dataclass(frozen=True)
class Match:
    config: GameConfig
    challenger: Contender
    champion: Contender
    nodes: int
    seed: int

    def play(self, positions: int, starts: Sequence[Position], *keys: int) -> Played:
        """Play pairs until they hold that many positions. The same `keys` give the same games.

        They begin at some of the `starts`, or with none after random openings.
        """
        random = random_stream(self.seed, Stream.TRAINING, *keys)
        challenger, champion = (
            _Player(self.config, contender, Limits(max_nodes=self.nodes), random)
            for contender in (self.challenger, self.champion)
        )
        games: list[Examples] = []
        half_points = []
        while sum(map(len, games)) < positions:
            if starts:
                start = starts[int(random.integers(len(starts)))]
                opening = plies_to(start)
            else:
                opening = _balanced_opening(champion, self.config, random)
                start = after(self.config, opening)
            is_careless = bool(self.challenger.scores) and random.random() < _CARELESS_SHARE
            as_first, one = _play(opening, start, (challenger, champion), is_careless)
            as_second, other = _play(opening, start, (champion, challenger), is_careless)
            games += as_first, as_second
            half_points.append(2 + start.first_player * (one - other))
        return Played(Examples.joined(games), half_points)


class _Player:
    def __init__(
        self, config: GameConfig, contender: Contender, limits: Limits, random: np.random.Generator
    ) -> None:
        self._scores, self._limits = contender.scores, limits
        self._engine = Engine(config, patterns=contender.patterns, is_repeatable=False)
        self._random = random

    def assess(self, position: Position) -> Assessment:
        return self._engine.assess(position, self._limits)

    def choose(self, position: Position, is_careless: bool) -> tuple[int, int, Assessment]:
        """Return the move to play, the move to learn, and what the search made of the position."""
        assessment, chance = self.assess(position), self._random.random()
        move = best = _any_of(assessment.best_moves, self._random)
        if is_careless and chance < _CARELESS_CHANCE:
            move = _any_of(position.legal_moves, self._random)
        elif self._scores:
            scores = self._scores(np.array([position.movers_view]))[0]
            move = max(position.legal_moves, key=scores.__getitem__)
        elif assessment.is_obvious or not position.last_moves:
            pass
        elif chance < _STRAY_CHANCE:
            move = _move_near(position, position.last_moves[-1], _STRAY_REACH, self._random)
        elif chance < _STRAY_CHANCE + _GLANCE_CHANCE:
            move = self._engine.assess(position, _GLANCE).best_moves[0]
        return move, best, assessment


def _play(
    opening: list[int], position: Position, players: tuple[_Player, _Player], is_careless: bool
) -> tuple[Examples, int]:
    """Return the game and its winner. The `opening` leads to the `position`."""
    played, best, assessments = list(opening), list(opening), []
    while not position.is_over:
        move, label, assessment = players[len(played) % 2].choose(position, is_careless)
        played.append(move)
        best.append(label)
        assessments.append(assessment)
        position = position.play(move)
    values = [math.nan] * len(opening) + _returns(played[len(opening) :], assessments)
    kinds = [Kind.UNLABELLED] * len(opening) + [_kind_of(each) for each in assessments]
    return Examples.of_game(played, best, values, kinds), position.winner


def _returns(moves: list[int], assessments: list[Assessment]) -> list[float]:
    """Lambda-returns: each search's value, drawn towards those of the searches that followed."""
    returns, later = [], 0.0  # a last move that is not known to win draws
    for move, assessment in zip(reversed(moves), reversed(assessments), strict=True):
        value = math.nan if assessment.value is None else assessment.value
        # What follows a proof, or another move than the best, says nothing new of the position.
        if move in assessment.best_moves and abs(value) != 1 and not math.isnan(later):
            value = -later if math.isnan(value) else (1 - _LAMBDA) * value - _LAMBDA * later
        returns.append(later := value)
    return returns[::-1]


def _kind_of(assessment: Assessment) -> Kind:
    if assessment.is_obvious:
        return Kind.OBVIOUS
    return {1.0: Kind.WON, -1.0: Kind.LOST}.get(assessment.value or 0, Kind.OPEN)


def _balanced_opening(judge: _Player, config: GameConfig, random: np.random.Generator) -> list[int]:
    """Most random openings are already won, and both games of such a pair tell little."""
    for _ in range(_TRIES_FOR_BALANCE):
        opening = random_opening(config, random)
        if not opening or abs(judge.assess(after(config, opening)).value or 0) < _MOST_LEAD:
            break
    return opening


def random_opening(config: GameConfig, random: np.random.Generator) -> list[int]:
    size, position = config.board_size, Position.empty(config)
    centre, reach = size // 2 * (size + 1), _OPENING_REACH if is_large(config) else size
    if random.random() < _OFF_CENTRE_SHARE:
        centre = int(random.integers(config.cell_count))
    lengths = np.arange(min(_LONGEST_OPENING, config.cell_count // 3) + 1)
    moves: list[int] = []
    for _ in range(random.choice(lengths, p=(lengths + 1) / (lengths + 1).sum())):
        move = _move_near(position, centre, reach, random)
        position = position.play(move)
        if position.is_over:
            break
        moves.append(move)
    return moves


def _move_near(position: Position, centre: int, reach: int, random: np.random.Generator) -> int:
    """On a large board, a move far from the fight is a mere pass."""
    moves, size = np.array(position.legal_moves), position.config.board_size
    distances = np.maximum(abs(moves // size - centre // size), abs(moves % size - centre % size))
    return int(random.choice(moves[distances <= max(reach, distances.min())]))


def _any_of(moves: tuple[int, ...], random: np.random.Generator) -> int:
    return moves[random.integers(len(moves))]


def after(config: GameConfig, moves: list[int]) -> Position:
    *_, position = accumulate(moves, Position.play, initial=Position.empty(config))
    return position
