"""A match between two players, and how sure its result is."""

import math
from contextlib import closing
from dataclasses import dataclass
from random import Random

from tictactoe_game import GameConfig, InputError, Position, Tally, play_game
from tictactoe_policy._boards import is_large
from tictactoe_policy._contestants import contestant
from tictactoe_policy._progress import Report, silent

_Z_95 = 1.96

# On a board larger than 8x8, a mark near the edge would be a move thrown away.
_OPENING_REACH = 3


@dataclass(frozen=True)
class MatchResult:
    """From the first player's point of view."""

    config: GameConfig
    results_as_x: tuple[int, ...]
    results_as_o: tuple[int, ...]

    @property
    def total(self) -> Tally:
        return Tally.of(self.results_as_x + self.results_as_o)

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """A 95% interval for the score.

        The two games of an opening are not independent, so each pair is one observation. Two
        won and two lost pairs are added, so that a short or one-sided match claims no certainty.
        """
        pairs = [(x + o + 2) / 4 for x, o in zip(self.results_as_x, self.results_as_o, strict=True)]
        pairs += [0, 0, 1, 1]
        mean = sum(pairs) / len(pairs)
        error = _Z_95 * math.sqrt(sum((pair - mean) ** 2 for pair in pairs)) / len(pairs)
        return max(0.0, mean - error), min(1.0, mean + error)


def play_match(
    first: str,
    second: str,
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    games: int = 100,
    opening_moves: int = 2,
    seed: int = 42,
    progress: Report = silent,
) -> MatchResult:
    """Play each random opening twice, with colours swapped."""
    if games < 2 or games % 2:
        raise InputError(f"games must be even, as each opening is played twice; {games} is not.")
    ours, theirs = contestant(first), contestant(second)
    config = _common_game([ours.config, theirs.config], board_size, win_length)
    random = Random(seed)
    as_x, as_o = [], []
    with closing(ours), closing(theirs):
        for pair in range(games // 2):
            start = _random_opening(config, opening_moves, random)
            players = [side.for_game(config, random.getrandbits(31)) for side in (ours, theirs) * 2]
            as_x.append(play_game(start, players[0], players[1]).winner)
            as_o.append(-play_game(start, players[3], players[2]).winner)
            progress("Playing", 2 * (pair + 1), games)
    return MatchResult(config, tuple(as_x), tuple(as_o))


def _common_game(
    model_games: list[GameConfig | None], board_size: int | None, win_length: int | None
) -> GameConfig:
    games = list(dict.fromkeys(config for config in model_games if config))
    if not games:
        return GameConfig(3 if board_size is None else board_size, win_length)
    if len(games) > 1:
        raise InputError(f"The models play different games: {games[0].name} and {games[1].name}.")
    (game,) = games
    if board_size not in (None, game.board_size) or win_length not in (None, game.win_length):
        raise InputError(f"The model plays {game.name}; leave out the board size and win length.")
    return game


def _random_opening(config: GameConfig, moves: int, random: Random) -> Position:
    # Stop short of any move that could end the game.
    longest = min(2 * config.win_length - 2, config.cell_count - 1)
    if moves < 0:
        raise InputError(f"opening_moves must be 0 or more, not {moves}.")
    position = Position.empty(config)
    for _ in range(min(moves, longest)):
        central = [move for move in position.legal_moves if _is_central(config, move)]
        position = position.play(random.choice(central or position.legal_moves))
    return position


def _is_central(config: GameConfig, cell: int) -> bool:
    size = config.board_size
    distance = max(abs(place - size // 2) for place in divmod(cell, size))
    return not is_large(config) or distance <= _OPENING_REACH
