"""A line network's games against itself and varied opponents, and the returns of their moves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, empty_boards, is_large, random_choice
from tictactoe_policy._examples.labels import Examples, Labeller
from tictactoe_policy._examples.sampling import narrowed
from tictactoe_runtime.rules import is_dead_draw, is_lost, is_unfinished, play
from tictactoe_search import Teacher

# An opponent is the network itself, a search of some depth, or the network with random lapses.
# Depth 4 is left out, so that it can judge the result. On a large board, depth 3 costs too much.
ITSELF, CARELESS = 0, -1
_OPPONENTS = {ITSELF: 0.35, 1: 0.1, 2: 0.15, 3: 0.3, CARELESS: 0.1}
_OPPONENTS_ON_A_LARGE_BOARD = {ITSELF: 0.7, 1: 0.05, 2: 0.2, CARELESS: 0.05}
_LAPSE_CHANCE = 0.4
_EXPLORATION = 0.03

_MOST_RANDOM_OPENING_MOVES = 4
_RANDOM_MOVE_REACH = 3
_LONGEST_USUAL_GAME = 32

_LAMBDA = 0.8
_DISCOUNT = 0.99


@dataclass
class _Ply:
    games: Array
    examples: Examples
    moves: Array
    is_random: Array
    wins: Array


def self_play(
    labeller: Labeller,
    positions: int,
    random: np.random.Generator,
    shares: Mapping[int, float] | None = None,
) -> Examples:
    """Play enough games for about that many `positions`, against opponents in those `shares`."""
    config = labeller.teacher.config
    count = 1 + int(positions / min(config.cell_count / 2, _LONGEST_USUAL_GAME))
    shares = shares or (_OPPONENTS_ON_A_LARGE_BOARD if is_large(config) else _OPPONENTS)
    opponents = random.choice(list(shares), count, p=list(shares.values()))
    opponent_turn = random.integers(2, size=count)
    opening_length = random.integers(_MOST_RANDOM_OPENING_MOVES + 1, size=count)
    opening_length += is_large(config)  # its empty board is a quick win, which teaches little

    plies: list[_Ply] = []
    games, boards = np.arange(count), empty_boards(config, count)
    while len(games):
        examples = labeller.label(boards)
        movers = np.where(opponent_turn[games] == len(plies) % 2, opponents[games], ITSELF)
        lapse_chance = np.where(movers == CARELESS, _LAPSE_CHANCE, _EXPLORATION)
        is_random = random.random(len(games)) < lapse_chance
        is_random |= len(plies) < opening_length[games]
        moves = _moves_of(config, examples, movers, random)
        moves[is_random] = _random_moves(config, boards[is_random], random)

        boards = play(boards, moves)
        plies.append(_Ply(games, examples, moves, is_random, is_lost(config, boards)))
        # A dead draw teaches little, unless the opponent may yet throw it away.
        worth_playing = ~is_dead_draw(config, boards) | (opponents[games] == CARELESS)
        goes_on = is_unfinished(config, boards) & worth_playing
        games, boards = games[goes_on], boards[goes_on]

    _assign_returns(plies, count)
    return Examples.joined([ply.examples for ply in plies])


def _moves_of(
    config: GameConfig, examples: Examples, movers: Array, random: np.random.Generator
) -> Array:
    boards = examples.boards
    moves: Array = (examples.policy_targets / random.exponential(size=boards.shape)).argmax(axis=1)
    for depth in np.unique(movers[movers > 0]):
        rows = movers == depth
        moves[rows] = random_choice(Teacher(config, int(depth)).best_moves(boards[rows]), random)
    return moves


def _random_moves(config: GameConfig, boards: Array, random: np.random.Generator) -> Array:
    """On a large board, near one of the marks or else the centre: a far move is a mere pass."""
    if not is_large(config):
        return random_choice(boards == 0, random)
    size = config.board_size
    marks = np.where(boards.any(axis=1), random_choice(boards != 0, random), size // 2 * (size + 1))
    places = np.array(np.divmod(np.arange(config.cell_count), size))
    distances = np.abs(places[:, None, :] - places[:, marks, None]).max(axis=0)
    reach = np.where(boards.any(axis=1, keepdims=True), _RANDOM_MOVE_REACH, size // 2 - 1)
    return random_choice(narrowed(boards == 0, distances <= reach), random)


def _assign_returns(plies: list[_Ply], count: int) -> None:
    """Work back from each game's end, and give every move played its lambda-return."""
    next_value = np.zeros(count, np.float32)  # of each game's next position, for its mover
    for ply in reversed(plies):
        values, state_values = ply.examples.action_values, ply.examples.state_values
        played = np.arange(len(values)), ply.moves
        returns = np.where(ply.wins, 1, -_DISCOUNT * next_value[ply.games])
        values[played] = np.where(np.abs(values[played]) == 1, values[played], returns)
        ply.examples.action_value_weights[played] = 1

        # What follows a random move, or a proof, says nothing new of the position before it.
        trace = np.where(ply.is_random | (np.abs(state_values) > 0.999), 0, _LAMBDA)
        next_value[ply.games] = trace * values[played] + (1 - trace) * state_values
