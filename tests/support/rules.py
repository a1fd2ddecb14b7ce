"""Boards on which the rules differ."""

from functools import cache, reduce
from random import Random

from tests.support.cases import cases, random_game
from tictactoe_game import GameConfig, InputError, O, Position, X, parse_board

RENJU, EXACT = GameConfig(15, 5, "renju"), GameConfig(15, 5, "exact")

DOUBLE_THREE = "l12 j5 l10 a12 k12 d1 k11 j8"
"""X is to move, and j12 would make two threes."""

FORBIDDEN = RENJU.parse_square("j12")

OVERLINE = "a1 a3 b1 c3 c1 e3 e1 g3 f1 i3"
"""X is to move, and d1 would make six."""

TRAP = "c8 d8 h9 e8 h10 f8 i9 a1 j10 o1 a15 g8"
"""X is to move, and could stop O's four only at h8, which would make two threes."""

# X is to move, and every empty cell would make six, or two fours.
STALEMATES = [
    "XX.XXX/OXOXXX/XOXXXO/OOO.XO/OOOXOO/OOXXOO",
    "XXOXOOO/XXXXOOX/XXO.XOO/XXXOXXO/OOOXOXO/OXOXOOX/XOOOXOX",
]


def cells_named(squares, config=RENJU):
    return tuple(map(config.parse_square, squares.split()))


def played(squares, config=RENJU, first_player=X):
    return reduce(Position.play, cells_named(squares, config), Position.empty(config, first_player))


def renju_board(text):
    return Position.from_cells(parse_board(text), rule="renju")


def scattered(config, random):
    """Cells with X's marks crowded into a square, and as many of O's. Play may not reach them."""
    size = config.board_size
    side = random.randint(min(size, 6), min(size, 11))
    top, left = (random.choice([0, (size - side) // 2, size - side]) for _ in range(2))
    square = [(top + row) * size + left + column for row in range(side) for column in range(side)]
    xs = random.sample(square, int(len(square) * random.uniform(0.1, 0.5)))
    os = random.sample([cell for cell in range(config.cell_count) if cell not in xs], len(xs))
    os = os[random.random() < 0.25 :]
    return [(cell in xs) - (cell in os) for cell in range(config.cell_count)]


@cache
def varied_positions(config):
    """The known cases, the ends of random games, and crowded boards. Either side may start."""
    random, positions = Random(config.name), []
    if config == RENJU:
        positions += [played(case["moves"]) for case in cases("renju", "cases")] + [played(TRAP)]
    positions += [each for each in map(renju_board, STALEMATES) if each.config == config]
    for _ in range(1000 // config.cell_count):
        positions += random_game(config, random, random.choice([X, O]))[-4:]
    for _ in range(200):
        first_player = random.choice([X, O])
        cells = [first_player * cell for cell in scattered(config, random)]
        try:
            position = Position.from_cells(cells, config.win_length, first_player, config.rule)
        except InputError:
            continue
        wins = () if position.is_over else position.winning_moves(position.player)
        positions += [position, *map(position.play, wins[:1])]
    return positions
