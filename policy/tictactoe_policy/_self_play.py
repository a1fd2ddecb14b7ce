"""A line network's practice games against varied opponents, and what their results teach."""

from dataclasses import dataclass

import numpy as np

from tictactoe_policy._boards import (
    Array,
    empty_boards,
    is_dead_draw,
    is_lost,
    is_unfinished,
    play,
    random_choice,
)
from tictactoe_policy._lessons import Lessons, Tutor
from tictactoe_search import Teacher

# An opponent is the network itself, a search of some depth, or the network with random lapses.
# Depth 4 is left out, so that it can judge the result.
_ITSELF, _CARELESS = 0, -1
_OPPONENT_SHARES = {_ITSELF: 0.35, 1: 0.1, 2: 0.15, 3: 0.3, _CARELESS: 0.1}
_LAPSE_CHANCE = 0.4
_MOST_RANDOM_OPENING_MOVES = 4
_EXPLORATION = 0.03

# How much of a move's value comes from the moves that followed, rather than the next estimate.
_HINDSIGHT = 0.8
_DISCOUNT = 0.99


@dataclass
class _Ply:
    games: Array
    lessons: Lessons
    moves: Array
    is_random: Array
    wins: Array


def practice_games(tutor: Tutor, count: int, random: np.random.Generator) -> Lessons:
    """Play `count` games side by side, and return a lesson for each of their positions."""
    config = tutor.teacher.config
    opponents = random.choice(list(_OPPONENT_SHARES), count, p=list(_OPPONENT_SHARES.values()))
    opponent_turn = random.integers(2, size=count)
    opening_length = random.integers(_MOST_RANDOM_OPENING_MOVES + 1, size=count)

    plies: list[_Ply] = []
    games, boards = np.arange(count), empty_boards(config, count)
    while len(games):
        lessons = tutor.lessons(boards)
        movers = np.where(opponent_turn[games] == len(plies) % 2, opponents[games], _ITSELF)
        lapse_chance = np.where(movers == _CARELESS, _LAPSE_CHANCE, _EXPLORATION)
        is_random = random.random(len(games)) < lapse_chance
        is_random |= len(plies) < opening_length[games]
        moves = _moves_of(tutor, lessons, movers, is_random, random)

        boards = play(boards, moves)
        plies.append(_Ply(games, lessons, moves, is_random, is_lost(config, boards)))
        # A dead draw teaches little, unless the opponent may yet throw it away.
        worth_playing = ~is_dead_draw(config, boards) | (opponents[games] == _CARELESS)
        goes_on = is_unfinished(config, boards) & worth_playing
        games, boards = games[goes_on], boards[goes_on]

    _credit_results(plies, count)
    return Lessons.joined([ply.lessons for ply in plies])


def _moves_of(
    tutor: Tutor, lessons: Lessons, movers: Array, is_random: Array, random: np.random.Generator
) -> Array:
    boards = lessons.boards
    moves: Array = (lessons.target / random.exponential(size=boards.shape)).argmax(axis=1)
    for depth in np.unique(movers[movers > 0]):
        rows = movers == depth
        best = Teacher(tutor.teacher.config, int(depth)).best_moves(boards[rows])
        moves[rows] = random_choice(best, random)
    moves[is_random] = random_choice(boards[is_random] == 0, random)
    return moves


def _credit_results(plies: list[_Ply], count: int) -> None:
    """Work back from each game's end, and give every move played its lambda-return."""
    next_value = np.zeros(count, np.float32)  # of each game's next position, for its mover
    for ply in reversed(plies):
        lessons = ply.lessons
        played = np.arange(len(lessons)), ply.moves
        is_proven = np.abs(lessons.values[played]) == 1
        results = np.where(ply.wins, 1, -_DISCOUNT * next_value[ply.games])
        lessons.values[played] = np.where(is_proven, lessons.values[played], results)
        lessons.value_weights[played] = 1

        # What follows a random move, or a proof, says nothing new of the position before it.
        hindsight = np.where(ply.is_random | (np.abs(lessons.expected) > 0.999), 0, _HINDSIGHT)
        next_value[ply.games] = (
            hindsight * lessons.values[played] + (1 - hindsight) * lessons.expected
        )
