"""A batch: packing boards, splitting long inputs, and joining the answers."""

import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tictactoe_game as game
from tictactoe_api import MAX_BATCH_BOARDS, MAX_BATCH_CELLS
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._boards import (
    Board,
    Moves,
    cells_of,
    is_list_of_moves,
    last_moves_of,
    listed_moves,
    mover_of,
    next_player_of,
    played,
)
from tictactoe_client._errors import ModelNotFoundError, refusing_bad_input
from tictactoe_client._fields import Choice, integer, player_of, rule_of, text
from tictactoe_client._requests import SLOW_SECONDS, Call
from tictactoe_game import (
    BOARD_SIZES,
    MAX_LAST_MOVES,
    InputError,
    LastMovesNeededError,
    ModelMismatchError,
    board_size_of,
)

# Sent in place of a board that cannot be packed, so that the server refuses just that one.
_BAD_CELL = b"\x7f"
_RESTARTS = 3


class _Game(NamedTuple):
    win_length: int | None = None
    rule: Choice = None
    first_player: Choice = None
    next_player: Choice = None


@dataclass
class _Packed:
    cell_count: int
    content: bytes
    errors: dict[int, InputError] = field(default_factory=dict)
    last_moves: list[bytes] = field(default_factory=list)

    @property
    def boards_per_call(self) -> int:
        return min(MAX_BATCH_BOARDS, MAX_BATCH_CELLS // self.cell_count)


class Batch:
    """Send each `next_call`, and `take` its response. The model that answers first answers all."""

    @refusing_bad_input
    def __init__(
        self,
        request: Any,
        boards: Any,
        model: str | None,
        last_moves: Iterable[Moves] | None,
        *,
        board_size: int | None = None,
        win_length: int | None = None,
        rule: Choice = None,
        first_player: Choice = None,
        next_player: Choice = None,
    ) -> None:
        asked = _Game(win_length, rule, first_player, next_player)
        if isinstance(boards, list):
            boards = [
                _played(board, board_size, asked) if is_list_of_moves(board, board_size) else board
                for board in boards
            ]
            asked = _game_of(boards, asked)
        self._packed = packed = _pack(boards)
        packed.last_moves = _pack_last_moves(boards, asked, last_moves)
        request.rule = rule_of(asked.rule) or pb.RULE_UNSPECIFIED
        request.first_player = player_of(asked.first_player) or pb.PLAYER_UNSPECIFIED
        request.next_player = player_of(asked.next_player, "next_player") or pb.PLAYER_UNSPECIFIED
        if packed.content or not model:
            request.board_size = integer("board_size", board_size) or board_size_of(
                packed.cell_count
            )
        if asked.win_length is not None:
            request.win_length = integer("win_length", asked.win_length)
        self._request, self._model, self._restarts_left = request, text("model", model), _RESTARTS
        self._start(leader=0)

    def next_call(self) -> Call[Any] | None:
        if not self._due:
            return None
        request, packed, count = self._request, self._packed, self._packed.boards_per_call
        first, cells = self._due[0] * count, packed.cell_count
        request.boards = packed.content[first * cells : (first + count) * cells]
        request.last_moves = b"".join(packed.last_moves[first : first + count])
        return Call(type(request).__name__.removesuffix("Request"), request, SLOW_SECONDS)

    def take(self, piece: Any) -> None:
        self._pieces[self._due.pop(0)] = piece
        self._request.model = f"{piece.model}@{piece.model_version}"
        # An alias chose its model by the first piece. If another lacks last moves, lead with that.
        may_choose_again = not (self._due or self._leader or piece.model == self._model)
        if may_choose_again and (leader := _first_to_lack_moves(self._pieces)):
            self._start(leader)

    def start_over_after(self, error: ModelNotFoundError) -> None:
        """If the pinned version was replaced in mid-batch, all is answered by the new one."""
        if self._request.model == self._model or not self._restarts_left:
            raise error
        self._restarts_left -= 1
        self._start(self._leader)

    def joined(self) -> Any:
        return _joined(self._pieces, self._packed)

    def _start(self, leader: int) -> None:
        step = self._packed.boards_per_call * self._packed.cell_count
        self._pieces: list[Any] = [None] * len(range(0, len(self._packed.content) or 1, step))
        self._due = list(dict.fromkeys([leader, *range(len(self._pieces))]))
        self._leader, self._request.model = leader, self._model


def _played(moves: Any, board_size: int | None, asked: _Game) -> game.Position | InputError:
    try:
        return played(moves, board_size, asked.win_length, asked.rule, asked.first_player)
    except InputError as error:
        return error


def _first_to_lack_moves(pieces: list[Any]) -> int:
    reasons = ({error.reason for error in piece.errors} for piece in pieces)
    return next((n for n, each in enumerate(reasons) if LastMovesNeededError.reason in each), 0)


def _joined(pieces: list[Any], packed: _Packed) -> Any:
    whole = pieces[0]
    has_scores = isinstance(whole, pb.BatchMoveScoresResponse)
    scores = b"".join(piece.scores for piece in pieces) if has_scores and pieces[1:] else None
    for number, piece in enumerate(pieces[1:], 1):
        for error in piece.errors:
            error.index += number * packed.boards_per_call
        whole.MergeFrom(piece)
    if scores:
        whole.scores = scores
    for error in whole.errors:
        if own := packed.errors.get(error.index):
            error.reason, error.message = own.reason, str(own)
    return whole


def _is_integer_array(boards: Any) -> bool:
    return getattr(getattr(boards, "dtype", None), "kind", "") in ("i", "u") and boards.ndim > 1


@refusing_bad_input
def as_batch(boards: Any) -> Any:
    """An array of integers as it is, or else a list."""
    if _is_integer_array(boards):
        return boards
    if isinstance(boards, str) or not isinstance(boards, Iterable):
        raise InputError("boards must be a list or an array of boards, not one board.")
    return list(boards)


def _has_positions(boards: list[Board]) -> bool:
    return any(issubclass(kind, pb.Position | game.Position) for kind in set(map(type, boards)))


def _game_of(boards: list[Board], asked: _Game) -> _Game:
    """Positions name their game, and one batch has only one."""
    games: set[tuple[int | None, Choice]] = set()
    rules: set[Choice] = set()
    for board in boards if _has_positions(boards) else ():
        if isinstance(board, pb.Position):
            games.add((board.win_length or None, board.first_player or pb.PLAYER_X))
            rules.add(board.rule)
        elif isinstance(board, game.Position):
            games.add((board.config.win_length, player_of(board.first_player)))
            rules.add(rule_of(board.config.rule))
    if len(games) > 1 or len({rule or pb.RULE_FREESTYLE for rule in rules}) > 1:
        raise InputError(
            "The positions of a batch must share their win_length, rule and first_player."
        )
    own_length, own_player = games.pop() if games else (None, None)
    return _Game(
        own_length if asked.win_length is None else asked.win_length,
        asked.rule or next(filter(None, rules), None),
        asked.first_player or own_player,
        asked.next_player or (_mover_of_set_ups(boards) if rules else None),
    )


def _mover_of_set_ups(boards: list[Board]) -> Choice:
    """One set-up makes all the boards set-ups, so they must agree on whose turn it is."""
    positions = [board for board in boards if isinstance(board, pb.Position | game.Position)]
    if not any(map(next_player_of, positions)):
        return None
    mover, *others = set(map(mover_of, positions))
    if others or len(positions) < len(boards):
        raise InputError("Beside a set-up, all the boards of a batch must share their next_player.")
    return int(mover)


def _pack(boards: Any) -> _Packed:
    """An array is packed by its own methods, so that the client need not import numpy."""
    if not _is_integer_array(boards):
        return _pack_list(boards)
    rows = boards.reshape(len(boards), boards[:1].size or boards.shape[-1] ** (boards.ndim - 1))
    board_size_of(rows.shape[1])
    packed = _Packed(rows.shape[1], b"")
    narrow = rows.astype("int8")
    if rows.size and not -128 <= int(rows.min()) <= int(rows.max()) <= 127:
        wrapped = (narrow != rows).any(axis=1).nonzero()[0].tolist()
        errors = _pack_list(rows[wrapped].tolist()).errors
        packed.errors = {wrapped[place]: error for place, error in errors.items()}
        narrow[wrapped] = _BAD_CELL[0]
    packed.content = narrow.tobytes()
    return packed


def _pack_last_moves(boards: Any, asked: _Game, given: Iterable[Moves] | None) -> list[bytes]:
    """A row for each board, or none if no board has a move."""
    if given is None and (_is_integer_array(boards) or not _has_positions(boards)):
        return []
    lists = [None] * len(boards) if given is None else listed_moves(given)
    if len(lists) != len(boards):
        raise InputError(f"last_moves has {len(lists):,} lists, for {len(boards):,} boards.")
    rows = [
        last_moves_of(board, asked.first_player, asked.next_player, moves)
        for board, moves in zip(boards, lists, strict=True)
    ]
    width = max(map(len, rows), default=0)
    if width > MAX_LAST_MOVES:
        raise InputError(f"last_moves holds {width} moves; give only the last {MAX_LAST_MOVES}.")
    pack = struct.Struct(f"<{width}h").pack
    return [pack(*[-1] * (width - len(row)), *row) for row in rows] if width else []


def _pack_list(boards: list[Board]) -> _Packed:
    rows = [_pack_board(board) for board in boards]
    counts = Counter(len(row) for row in rows if isinstance(row, bytes))
    if not counts:
        sized = (len(board) for board in boards if isinstance(board, list | tuple))
        counts = Counter(count for count in sized if count**0.5 in BOARD_SIZES)
    cell_count = counts.most_common(1)[0][0] if counts else 9

    packed, parts = _Packed(cell_count, b""), []
    for place, row in enumerate(rows):
        if isinstance(row, bytes) and len(row) != cell_count:
            row = ModelMismatchError(f"The board has {len(row)} cells, the batch's {cell_count}.")
        if isinstance(row, InputError):
            packed.errors[place], row = row, _BAD_CELL * cell_count
        parts.append(row)
    packed.content = b"".join(parts)
    return packed


def _pack_board(board: Board | InputError) -> bytes | InputError:
    try:
        return board if isinstance(board, InputError) else cells_of(board)
    except InputError as error:
        return error
