"""One question each, for a caller that keeps no engine."""

from tictactoe_game import FULL_STRENGTH, GameConfig, Position
from tictactoe_search._engine.analysis import Analysis
from tictactoe_search._engine.engine import DEFAULT_LIMITS, DEFAULT_LINES, Engine
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._exact.census import count_games
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._tree.search import Network


def analyze(
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    stop: StopFlag | None = None,
    *,
    lines: int = DEFAULT_LINES,
    network: Network | None = None,
    patterns: Patterns | None = None,
) -> Analysis:
    """`Engine.analyze`, by a new engine."""
    engine = Engine(position.config, network, patterns)
    return engine.analyze(position, limits, lines=lines, stop=stop)


def choose_move(
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    *,
    level: int = FULL_STRENGTH,
    seed: int | None = None,
    stop: StopFlag | None = None,
    network: Network | None = None,
    patterns: Patterns | None = None,
) -> int:
    """`Engine.choose_move`, by a new engine."""
    engine = Engine(position.config, network, patterns)
    return engine.choose_move(position, limits, level=level, seed=seed, stop=stop)


def warm_up() -> None:
    """Compile, or load from the cache, all that analysis, play and the census use."""
    small = Position.empty(GameConfig(3))
    analyze(small)
    count_games(small)
    engine = Engine(GameConfig(5, 4), network=lambda boards: (boards, None))
    for _ in range(2):  # the second clears the table of the first
        engine.analyze(Position.empty(engine.config), Limits(max_nodes=2))
