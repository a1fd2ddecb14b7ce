"""Between the contract's messages and the game's values."""

from array import array
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from tictactoe_api.packed import cells_in, packed_cells
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, InputError, O, Position, Rule, Status, X, config_for
from tictactoe_game.checks import check_cells, require_game
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.split import Split
from tictactoe_server._work.boards import Board, Played

if TYPE_CHECKING:
    from tictactoe_search import Effort

_Meaning = TypeVar("_Meaning")
_Answer = TypeVar(
    "_Answer",
    pb.ChooseMoveResponse,
    pb.ChooseSwap2Response,
    pb.MoveScoresResponse,
    pb.QuantumBranchResponse,
    pb.AnalyzeResponse,
    pb.ReviewGameResponse,
)
_Number = TypeVar("_Number", bound=int)

# An enum is slow to look a member up.
_FREESTYLE, _IN_PROGRESS = Rule.FREESTYLE, Status.IN_PROGRESS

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


def read_next_player(value: "pb.Player.ValueType") -> int | None:
    return read_enum("next_player", value, _FIRST_PLAYERS) if value else None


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


def read_board(
    message: pb.Position, model_name: str, catalog: Catalog
) -> tuple[Board, Split | None]:
    """Return the board, unchecked, and the models that the request names, if it does."""
    named, count = catalog.named(model_name) if model_name else None, len(message.cells)
    win_length = message.win_length if message.HasField("win_length") else None
    rule = read_rule(message.rule) if message.rule else None
    config = read_game(count, win_length, rule, named.config if named else None)
    first_player = read_first_player(message.first_player) if message.first_player else X
    if (cells := cells_in(message)) is None:
        check_cells(message.cells)
        cells = array("b", message.cells).tobytes()
    needs_last_moves = bool(named and named.least_history)
    players = first_player, read_next_player(message.next_player)
    return Board(config, cells, *players, message.last_moves[:], needs_last_moves), named


def read_position(
    message: pb.Position, model_name: str, catalog: Catalog
) -> tuple[Position, Split | None]:
    board, named = read_board(message, model_name, catalog)
    return board.checked(), named


def credited(response: _Answer, model: OnnxPolicy | None) -> _Answer:
    if model:
        response.model, response.model_version = model.name, model.version
    return response


def write_effort(message: pb.Effort, effort: "Effort") -> None:
    message.depth, message.nodes = effort.depth, effort.nodes
    message.time_ms, message.is_cut_short = effort.time_ms, effort.is_cut_short


def write_position(message: pb.Position, position: Position | Played) -> None:
    """Fill in a message in place, which spares a copy of it."""
    message.MergeFromString(
        _setting(position.config, position.first_player) + packed_cells(position.cell_bytes)
    )
    message.last_moves.extend(position.last_moves)
    if position.is_set_up:
        message.next_player = PLAYERS[position.player]


def write_state(state: pb.GameState, position: Position | Played) -> None:
    write_position(state.position, position)
    status = position.status
    if status is _IN_PROGRESS:
        state.status, state.next_player = pb.GAME_STATUS_IN_PROGRESS, PLAYERS[position.player]
        if forbidden := position.forbidden_cells:
            state.forbidden_cells.extend(forbidden)
    else:
        state.status = _STATUSES[status]
        state.winning_cells.extend(position.winning_cells)


def move_response(after: Position | Played) -> pb.ChooseMoveResponse:
    response = pb.ChooseMoveResponse()
    response.move, response.player = after.last_moves[-1], PLAYERS[-after.player]
    write_state(response.state, after)
    return response


@cache
def _setting(config: GameConfig, first_player: int) -> bytes:
    """The part of a position that stays the same all through a game."""
    first, rule = PLAYERS[first_player], RULES[config.rule]
    return pb.Position(
        win_length=config.win_length, first_player=first, rule=rule
    ).SerializeToString()
