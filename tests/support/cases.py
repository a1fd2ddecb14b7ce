"""Small inputs with known answers."""

import json
from pathlib import Path

from hypothesis import strategies as st

from tictactoe_game import GameConfig, O, Position, X, parse_board

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests" / "samples"
ALL_GAMES = [GameConfig(size, length) for size in range(3, 9) for length in range(1, size + 1)]
WIDE_GAMES = [
    GameConfig(*game) for game in ((9, 2), (10, 10), (12, 9), (15, 5), (19, 6), (20, 5), (20, 20))
]


def cases(file, group):
    return json.loads((ROOT / "tests" / "cases" / f"{file}.json").read_text("utf-8"))[group]


def why(case):
    return case["why"]


def position(text, win_length=None, first_player="X"):
    return Position.from_cells(parse_board(text), win_length, X if first_player == "X" else O)


def position_of(case):
    return position(case["board"], case["win_length"], case["first_player"])


def value_for_x(config):
    """1 if X wins with perfect play, and 0 if it is a draw, from published results."""
    (row,) = (row for row in cases("counts", "values") if row["board_size"] == config.board_size)
    return int(config.win_length <= row["x_wins_up_to_k"])


def random_game(config, random, first_player=X):
    """Every position of one random game, the finished one last."""
    positions = [Position.empty(config, first_player)]
    while not positions[-1].is_over:
        positions.append(positions[-1].play(random.choice(positions[-1].legal_moves)))
    return positions


def every_position(config):
    layer, found = {Position.empty(config)}, []
    while layer:
        found += sorted(layer, key=lambda position: position.cells)
        layer = {before.play(move) for before in layer for move in before.legal_moves}
    return found


def games(configs=ALL_GAMES):
    sides = st.sampled_from([X, O])
    return st.builds(random_game, st.sampled_from(configs), st.randoms(use_true_random=True), sides)


def unfinished_positions(configs=ALL_GAMES):
    return games(configs).flatmap(lambda game: st.sampled_from(game[:-1]))
