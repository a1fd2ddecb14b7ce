"""The engine's signature: node counts at fixed depths, which any change of behaviour alters."""

from functools import cache, reduce
from pathlib import Path

from tictactoe_game import GameConfig, Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits

# Not the bundled one, so that new weights leave the signature alone.
FIXED_MODEL = Path(__file__).parents[1] / "tests" / "samples" / "model-with-patterns.onnx"

GOMOKU = [
    "h8 i9 j10",
    "h8 i7 j6 j7 g7 h6",
    "h8 i7 j6 j7 g7 h6 c3",
    "d4 e5 f4 e4 e3 c5 d5 d6",
    "h8 h9 j8 i8 j7 j9 i9 g7 k7 l6 i7 h7 g9 i6",
]

# For each search: its game, its positions, its depth and its lines.
SEARCHES = {
    "pattern network": ((15, 5), GOMOKU, 14, 1),
    "and sooner wins": ((15, 5), GOMOKU, 14, 1),
    "line counts": ((15, 5), GOMOKU, 11, 2),
    "full width": ((8, 5), ["d4 e5", "d4 d5 e4 c4 e5"], 8, 1),
}


@cache
def _engine(name: str) -> Engine:
    config = GameConfig(*SEARCHES[name][0])
    is_thorough = name == "and sooner wins"
    has_patterns = is_thorough or name == "pattern network"
    patterns = OnnxPolicy.load(FIXED_MODEL).patterns if has_patterns else None
    return Engine(config, patterns=patterns, is_thorough=is_thorough)


def count_nodes(name: str) -> int:
    _, positions, depth, lines = SEARCHES[name]
    engine, config, nodes = _engine(name), _engine(name).config, 0
    for moves in positions:
        cells = map(config.parse_square, moves.split())
        position = reduce(Position.play, cells, Position.empty(config))
        nodes += engine.analyze(position, Limits(max_depth=depth), lines=lines).nodes
    return nodes
