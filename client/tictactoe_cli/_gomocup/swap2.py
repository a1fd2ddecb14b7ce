"""The Swap2 opening: one player sets three stones, and the other chooses a colour."""

import time
from random import Random

from tictactoe_cli._gomocup.thinker import Allowance, Say, Thinker
from tictactoe_game import GameConfig, Position

# Each round gets the same time, and passes its most even openings on to the next.
_ROUNDS = (24, 6, 2)
_SPAN = 5  # the side of the square that holds the stones


def even_opening(
    thinker: Thinker, config: GameConfig, allowance: Allowance, seed: int | None
) -> list[int]:
    """Black, white, black. The opponent will take the better side, so neither should be better."""
    random, deadline = Random(seed), time.monotonic() + allowance.ms / 1000
    openings = [_random_opening(config, random) for _ in range(_ROUNDS[0])]
    for count in _ROUNDS:
        share, leads = allowance.split(count * len(_ROUNDS)), {}
        for opening in openings[:count]:
            if time.monotonic() + share.ms / 1000 > deadline:
                break
            thought = thinker.think(opening, share, lambda _: None)
            leads[opening] = abs(thought.x_expected_score - 0.5)
        openings = sorted(leads, key=leads.__getitem__) or openings
    return list(openings[0].last_moves)


def move_as_white(
    thinker: Thinker, position: Position, allowance: Allowance, say: Say
) -> int | None:
    """Or `None`, to take black."""
    thought = thinker.think(position, allowance, say)
    return None if thought.x_expected_score > 0.5 else thought.move


def _random_opening(config: GameConfig, random: Random) -> Position:
    """It lies along an edge: in the open, black's extra stone is worth too much."""
    size, position = config.board_size, Position.empty(config)
    span = min(_SPAN, size)
    top, left = random.choice((0, size - span)), random.randint(0, size - span)
    for place in random.sample(range(span * span), 3):
        position = position.play((top + place // span) * size + left + place % span)
    return position
