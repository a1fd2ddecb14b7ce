"""The players that the arena knows, by the names that people give them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from tictactoe_game import (
    FULL_STRENGTH,
    GameConfig,
    InputError,
    Player,
    Position,
    Rule,
    pick_move_lazily,
)
from tictactoe_game.checks import check_level, quote
from tictactoe_policy._judging.piskvork import PiskvorkEngine
from tictactoe_policy._networks.loading import find_model, load_policy
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_search import Engine, Limits, guidance_of, warm_up
from tictactoe_support.commands import require_extra

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy

_PISKVORK = "piskvork:PATH"
_SEARCH_OPTIONS = {"depth": None, "nodes": None, "ms": None, "level": FULL_STRENGTH, "threads": 1}
_OPTIONS: dict[str, Mapping[str, int | None]] = {
    "random": {},
    _PISKVORK: {"ms": None, "nodes": None, "depth": None},
    "mcts": {"rollouts": 2000},
    "search": _SEARCH_OPTIONS,
    "guided": _SEARCH_OPTIONS,
}
_MODEL_OPTIONS = {"level": FULL_STRENGTH}
_SEARCH_LIMITS = Limits(max_depth=4)
_PATTERN_LIMITS, _TREE_LIMITS = Limits(max_nodes=100_000), Limits(max_nodes=256)
_MODEL_OPTION = re.compile(r"(?:^|,)model=(.+?)(?=,\w+=|$)", re.DOTALL)
_SPEC = re.compile(r"(?P<name>.*?)(:(?P<options>\w+=[^:/\\]*))?", re.DOTALL)

_PlayerMaker = Callable[[GameConfig, int], Player]


@dataclass(frozen=True)
class Contestant:
    """`config` is the one game that a model plays. `for_game` makes a player from a seed.

    Whatever is not thinking happens there or in `wait_until_ready`, and is not timed.
    """

    config: GameConfig | None
    for_game: _PlayerMaker
    close: Callable[[], None] = lambda: None
    wait_until_ready: Callable[[], None] = lambda: None


def contestant(spec: str) -> Contestant:
    """Read `NAME` or `NAME:option=number,...`."""
    match = _SPEC.fullmatch(spec)
    assert match  # the pattern takes any text
    name = match["name"]
    if spec.partition(":")[0] == "guided":  # its model's path may have any character
        return _guided(spec.partition(":")[2])
    if name.startswith("piskvork:"):
        engine = PiskvorkEngine(name.partition(":")[2], _read_options(_PISKVORK, match["options"]))
        return Contestant(None, engine.for_game, engine.close, engine.wait_until_ready)
    options = _read_options(name, match["options"])
    if name == "random":
        return Contestant(None, _random_player)
    if name == "mcts":
        require_extra("mcts", "pyspiel")
        return Contestant(None, partial(_MctsPlayer, options["rollouts"]))
    if name == "search":
        return Contestant(None, _searcher(options, lambda _: None))
    return _model(name, options["level"])


def _read_options(name: str, text: str | None) -> dict[str, int]:
    known = _OPTIONS.get(name, _MODEL_OPTIONS)
    options = {key: value for key, value in known.items() if value is not None}
    for item in text.split(",") if text else []:
        key, _, value = item.partition("=")
        if key not in known or not re.fullmatch(r"[1-9][0-9]{0,8}", value):
            takes = f"{', '.join(known)}, each a number from 1 up" if known else "none"
            takes += ", and a model" * (name == "guided")
            raise InputError(f"{quote(item)} is not an option of {name}; it takes {takes}.")
        options[key] = int(value)
    return options


def _random_player(_config: GameConfig, seed: int) -> Player:
    random = Random(seed)
    return lambda position: random.choice(position.legal_moves)


def _limits(options: dict[str, int], default: Limits) -> Limits:
    limits = Limits(options.get("depth"), options.get("nodes"), options.get("ms"))
    return default if limits == Limits() else limits


def _searcher(
    options: dict[str, int],
    guide_for: Callable[[GameConfig], "OnnxPolicy | TicTacToePolicy | None"],
) -> _PlayerMaker:
    """One engine plays all of its games."""
    check_level(options["level"])
    warm_up()

    @cache
    def player_for(config: GameConfig) -> Callable[..., int]:
        engine, default = Engine(config), _SEARCH_LIMITS
        if guide := guide_for(config):
            engine = Engine(config, **guidance_of(guide))
            default = _PATTERN_LIMITS if guide.patterns else _TREE_LIMITS
        engine.threads = options["threads"]
        return partial(engine.choose_move, limits=_limits(options, default), level=options["level"])

    return lambda config, seed: partial(player_for(config), seed=seed)


def _guided(text: str) -> Contestant:
    """With no `model`, the game's bundled model guides it, if there is one."""
    options = _read_options("guided", _MODEL_OPTION.sub("", text).strip(","))
    if named := _MODEL_OPTION.search(text):
        policy = load_policy(find_model(named[1]))
        return Contestant(policy.config, _searcher(options, lambda _: policy))
    return Contestant(None, _searcher(options, _bundled_policy))


def _bundled_policy(config: GameConfig) -> "OnnxPolicy | TicTacToePolicy | None":
    path = bundled_models().get(config.name)
    return load_policy(path) if path else None


def _model(name: str, level: int) -> Contestant:
    check_level(level)
    path = bundled_models().get(name, Path(name))
    if not path.is_file():
        raise InputError(
            f"{name} is not a file, a bundled model ({', '.join(bundled_models())}) "
            f"or one of {', '.join(_OPTIONS)}."
        )
    policy = load_policy(path)

    def for_game(_config: GameConfig, seed: int) -> Player:
        return lambda position: pick_move_lazily(
            position, partial(policy.move_scores, position), level, seed
        )

    return Contestant(policy.config, for_game)


class _MctsPlayer:
    """OpenSpiel's Monte Carlo tree search, with one random rollout for each simulation."""

    def __init__(self, rollouts: int, config: GameConfig, seed: int) -> None:
        import pyspiel

        if config.rule is not Rule.FREESTYLE:
            raise InputError(f"mcts plays only freestyle games, not {config.name}.")
        # The same rules as its `mnk`, and so the same moves, in a tenth of the time.
        shape = {"size": config.board_size, "connect": config.win_length}
        self._game = pyspiel.load_game("gomoku", shape)
        self._evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        self._bot = pyspiel.MCTSBot(
            self._game,
            self._evaluator,
            uct_c=2.0,
            max_simulations=rollouts,
            max_memory_mb=1000,
            solve=True,
            seed=seed,
            verbose=False,
        )

    def __call__(self, position: Position) -> int:
        state = self._game.new_initial_state()
        for move in position.moves_to_reach():
            state.apply_action(move)
        return int(self._bot.step(state))
