"""Between the contract's messages and the game's values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, InputError, O, Position, Rule, Status, X, config_for
from tictactoe_game.checks import require_game
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.split import Split, has_history_for

if TYPE_CHECKING:
    from tictactoe_search import Effort

_Meaning = TypeVar("_Meaning")
_Answer = TypeVar(
    "_Answer",
    pb.ChooseMoveResponse,
    pb.QuantumBranchResponse,
    pb.AnalyzeResponse,
    pb.ReviewGameResponse,
)
_Number = TypeVar("_Number", bound=int)

_FREESTYLE = Rule.FREESTYLE  # an enum is slow to look a member up

PLAYERS = {X: pb.PLAYER_X, O: pb.PLAYER_O}
_FIRST_PLAYERS = {pb.PLAYER_UNSPECIFIED: X, pb.PLAYER_X: X, pb.PLAYER_O: O}
RULES = {rule: pb.Rule.Value(f"RULE_{rule.name}") for rule in Rule}
_RULES_READ = {pb.RULE_UNSPECIFIED: None} | {value: rule for rule, value in RULES.items()}
_ENGINES = {value: value for value in pb.Engine.values()}
_STATUSES = {status: pb.GameStatus.Value(f"GAME_STATUS_{status.name}") for status in Status}


def read_enum(field: str, value: _Number, meanings: Mapping[_Number, _Meaning]) -> _Meaning:
    if value not in meanings:
        raise InputError(f"{field} must be from 0 to {max(meanings)}, not {value}.")
    return meanings[value]


def read_engine(value: "pb.Engine.ValueType") -> "pb.Engine.ValueType":
    return read_enum("engine", value, _ENGINES)


def read_first_player(value: "pb.Player.ValueType") -> int:
    return read_enum("first_player", value, _FIRST_PLAYERS)


def read_rule(value: "pb.Rule.ValueType") -> Rule | None:
    return read_enum("rule", value, _RULES_READ)


def read_game(
    cell_count: int, win_length: int | None, rule: Rule | None, named: GameConfig | None
) -> GameConfig:
    """The game of a named model is fixed, and the board is checked against it."""
    if named and cell_count == named.cell_count:
        if win_length is None and rule in (None, named.rule):
            return named
        if win_length is None and rule is not Rule.RENJU:
            win_length = named.win_length
        if win_length == named.win_length:
            rule = rule or named.rule
    config = config_for(cell_count, win_length, rule or _FREESTYLE)
    if named:
        require_game(named, config)
    return config


def read_position(
    message: pb.Position, model_name: str, catalog: Catalog
) -> tuple[Position, Split | None]:
    """Return a checked position, and the models that the request names, if it does."""
    named = catalog.named(model_name) if model_name else None
    cells = message.cells
    win_length = message.win_length if message.HasField("win_length") else None
    rule = read_rule(message.rule) if message.rule else None
    config = read_game(len(cells), win_length, rule, named.config if named else None)
    first_player = read_first_player(message.first_player)
    position = Position.from_cells(cells[:], config.win_length, first_player, config.rule)
    if last_moves := message.last_moves:
        position = _with_last_moves(position, last_moves[:], named)
    return position, named


def _with_last_moves(position: Position, moves: list[int], named: Split | None) -> Position:
    """A caller that knows nothing of them may add a mark to a returned position, and send it back.

    They are then one move behind, and no longer the last.
    """
    try:
        return position.with_last_moves(moves)
    except InputError as error:
        if (named and named.least_history) or position.mark_count <= len(moves):
            raise
        try:
            replace(position, first_player=-position.first_player).with_last_moves(moves)
        except InputError:
            raise error from None
        return position


def choose_guide(
    catalog: Catalog,
    engine: "pb.Engine.ValueType",
    named: Split | None,
    position: Position,
    seed: int | None = None,
) -> OnnxPolicy | None:
    """The model that leads a search. Unasked, only one with a pattern network makes it stronger."""
    if engine == pb.ENGINE_SEARCH:
        return None
    if engine == pb.ENGINE_GUIDED:
        split = named or catalog.guide_for(position.config)
        return split.for_position(position, seed) if split else None
    split = named or catalog.defaults.get(position.config)
    if not split:
        return None
    model = split.draw(seed, lambda m: m.patterns is None or has_history_for(position, m))
    if model.patterns is None:
        return None
    model.require_history(position)
    return model


def credited(response: _Answer, model: OnnxPolicy | None) -> _Answer:
    if model:
        response.model, response.model_version = model.name, model.version
    return response


def write_effort(message: pb.Effort, effort: "Effort") -> None:
    message.depth, message.nodes = effort.depth, effort.nodes
    message.time_ms, message.is_cut_short = effort.time_ms, effort.is_cut_short


def write_state(state: pb.GameState, position: Position) -> None:
    """Fill in a message in place, which spares a copy of it."""
    message = state.position
    message.cells.extend(position.cells)
    message.win_length = position.config.win_length
    message.first_player = PLAYERS[position.first_player]
    message.rule = RULES[position.config.rule]
    message.last_moves.extend(position.last_moves)
    state.status = _STATUSES[position.status]
    if position.is_over:
        state.winning_cells.extend(position.winning_cells)
    else:
        state.next_player = PLAYERS[position.player]
        if forbidden := position.forbidden_cells:
            state.forbidden_cells.extend(forbidden)
