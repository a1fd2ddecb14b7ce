"""The rules: which boards play can reach, whose turn it is, and how a game ends."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import reduce
from itertools import compress
from operator import and_, index, or_
from typing import Self

from tictactoe_game._config import GameConfig, config_for
from tictactoe_game._errors import (
    CellValueError,
    ForbiddenMoveError,
    GameOverError,
    IllegalMoveError,
    InputError,
    ModelMismatchError,
    UnreachablePositionError,
    quote,
)
from tictactoe_game._last_moves import MAX_LAST_MOVES, checked_last_moves
from tictactoe_game._masks import (
    Walk,
    bytes_of,
    cells_in,
    filled_starts,
    has_line,
    masks_in,
    walks_of,
)
from tictactoe_game._renju import Foul, forbidden_mask, foul_at
from tictactoe_game._rule import Rule

X = 1
O = -1
EMPTY = 0

_MOST_DEAD_ENDS = 2000
_BOTH_HAVE_WON = "Both X and O have a line, but play stops at the first."


class Status(Enum):
    """How a game stands. The value says it in words."""

    IN_PROGRESS = "the game is in progress"
    X_WON = "X has won"
    O_WON = "O has won"
    DRAW = "it is a draw"


# An enum is slow to look a member up, and every move asks for these several times.
_IN_PROGRESS = Status.IN_PROGRESS
_FREESTYLE = Rule.FREESTYLE
_WINS = (Status.X_WON, Status.O_WON)


def player_name(player: int) -> str:
    """Return `X` for 1 and `O` for -1."""
    return "X" if player == X else "O"


@dataclass(frozen=True, slots=True)
class Position:
    """A board, and whose turn it is. Make one with `empty`, `from_cells` or `play`, which check it.

    `player` is to move, or would be if the game were not over. In renju `first_player` is black.
    `x_marks` and `o_marks` are bit masks: bit i is cell i, counted by rows from the top left.
    `last_moves` are the latest that are known, oldest first. Equal boards are equal without them.
    """

    config: GameConfig
    x_marks: int
    o_marks: int
    first_player: int
    player: int
    status: Status
    last_moves: tuple[int, ...] = field(default=(), compare=False)

    @classmethod
    def empty(cls, config: GameConfig, first_player: int = X) -> Self:
        return cls.from_cells(
            [EMPTY] * config.cell_count, config.win_length, first_player, config.rule
        )

    @classmethod
    def from_cells(
        cls,
        cells: Iterable[int],
        win_length: int | None = None,
        first_player: int = X,
        rule: Rule | str = Rule.FREESTYLE,
        next_player: int | None = None,
    ) -> Self:
        """Check a board of 1 (X), -1 (O) and 0 (empty), given row by row.

        With a `next_player` it is a set-up, of any marks. Without, play must be able to reach it.
        """
        cells = cells if isinstance(cells, array) else tuple(cells)
        config = config_for(len(cells), win_length, rule)
        x_marks, o_marks = _masks_of(cells)
        check_player("first_player", first_player)
        if next_player is not None:
            check_player("next_player", next_player)
            return cls._set_up(config, x_marks, o_marks, first_player, next_player)
        player = _player_by_counts(x_marks.bit_count(), o_marks.bit_count(), first_player)
        status = _status_of(config, x_marks, o_marks, first_player, player)
        position = cls(config, x_marks, o_marks, first_player, player, status)
        if status is not _IN_PROGRESS or config.rule is not _FREESTYLE:
            _check_lines(position)
        return position

    @classmethod
    def _set_up(
        cls, config: GameConfig, x_marks: int, o_marks: int, first_player: int, player: int
    ) -> Self:
        status = _status_of(config, x_marks, o_marks, first_player, player)
        if status is Status.X_WON and _has_won(config, o_marks, first_player == O):
            raise UnreachablePositionError(_BOTH_HAVE_WON + _win_length_note(config))
        loser = {Status.X_WON: O, Status.O_WON: X}.get(status)
        return cls(config, x_marks, o_marks, first_player, loser or int(player), status)

    def with_last_moves(self, moves: Iterable[int]) -> Self:
        """Return this board as reached by up to 16 latest moves, oldest first. It checks them."""
        sides = self.marks_of(self.player), self.marks_of(-self.player)
        checked = checked_last_moves(moves, *sides)
        if checked and self.winning_lines and checked[-1] not in self.winning_cells:
            raise InputError(
                f"last_moves ends in cell {checked[-1]}, but the game was over by then."
            )
        fields = self.config, self.x_marks, self.o_marks, self.first_player, self.player
        return type(self)(*fields, self.status, checked)

    @property
    def cells(self) -> tuple[int, ...]:
        return tuple(array("b", self.cell_bytes))

    @property
    def cell_bytes(self) -> bytes:
        """The cells as int8, as a batch has them."""
        return bytes_of(self.x_marks, self.o_marks, self.config.cell_count)

    @property
    def movers_view(self) -> list[int]:
        """The cells times the player to move: what a policy sees."""
        sides = (self.x_marks, self.o_marks) if self.player == X else (self.o_marks, self.x_marks)
        return array("b", bytes_of(*sides, self.config.cell_count)).tolist()

    @property
    def mark_count(self) -> int:
        return (self.x_marks | self.o_marks).bit_count()

    @property
    def counts_tell_the_turn(self) -> bool:
        lead = (self.x_marks.bit_count() - self.o_marks.bit_count()) * self.first_player
        return lead == (self.player != self.first_player)

    @property
    def is_set_up(self) -> bool:
        """Whether `from_cells` would need its `next_player` to give this board."""
        if not self.counts_tell_the_turn:
            return True
        try:
            if not self.is_forfeited:
                _check_lines(self)
        except UnreachablePositionError:
            return True
        return False

    @property
    def is_over(self) -> bool:
        return self.status is not _IN_PROGRESS

    @property
    def winner(self) -> int:
        """1 if X has won, -1 if O has, otherwise 0."""
        return (self.status is Status.X_WON) - (self.status is Status.O_WON)

    @property
    def is_forfeited(self) -> bool:
        """Whether the game ended with a forbidden move, as only `play_or_forfeit` lets it."""
        return bool(self.winner) and not self._winning_masks()

    @property
    def winning_lines(self) -> tuple[tuple[int, ...], ...]:
        """Every run of `win_length` that the winner holds."""
        return tuple(cells_in(line) for line in self._winning_masks())

    @property
    def winning_cells(self) -> tuple[int, ...]:
        if not (winner := self.winner):
            return ()
        marks, cells = self.marks_of(winner), 0
        for starts, steps in _winning_walks(self.config, marks, winner == self.first_player):
            if runs := filled_starts(starts, steps, marks):
                cells |= reduce(or_, [runs << step for step in steps], runs)
        return cells_in(cells)

    @property
    def legal_moves(self) -> tuple[int, ...]:
        """The empty cells that are not forbidden, ascending; none once the game is over."""
        if self.is_over:
            return ()
        closed = self.x_marks | self.o_marks | self._forbidden_mask()
        count = self.config.cell_count
        return tuple(compress(range(count), bytes_of(~closed & (1 << count) - 1, 0, count)))

    @property
    def forbidden_cells(self) -> tuple[int, ...]:
        """The empty cells that the player to move may not play, ascending. Only renju has any."""
        return () if self.config.rule is _FREESTYLE else cells_in(self._forbidden_mask())

    def marks_of(self, player: int) -> int:
        return self.x_marks if player == X else self.o_marks

    def moves_to_reach(self) -> list[int]:
        """One legal game that leads to this unfinished board, by its `last_moves` if it can."""
        self.require_in_progress()
        if self.is_set_up or (moves := self._moves_to_reach(dead_ends=set())) is None:
            raise UnreachablePositionError(
                f"No order of moves was found that reaches this board in {self.config.name}: "
                "it is set up, or each one tried wins or is forbidden on the way."
            )
        return moves

    def winning_moves(self, player: int) -> tuple[int, ...]:
        """The empty cells on which `player` would win, whoever is to move."""
        own, empty, gaps = self.marks_of(player), ~(self.x_marks | self.o_marks), 0
        for starts, steps in _winning_walks(self.config, own, player == self.first_player):
            for gap in (0, *steps):
                others = (own >> step for step in (0, *steps) if step != gap)
                gaps |= reduce(and_, others, starts & empty >> gap) << gap
        return cells_in(gaps)

    def require_in_progress(self) -> None:
        if self.status is _IN_PROGRESS:
            return
        message = f"The game is over: {self.status.value}, so no move is left."
        if self.winner and self.config.win_length < self.config.board_size:
            message += _win_length_note(self.config)
        raise GameOverError(message)

    def play(self, move: int) -> Self:
        """Return the position after the player to move marks cell `move`."""
        self.require_in_progress()
        config, x_marks, o_marks = self.config, self.x_marks, self.o_marks
        move = index(move)  # a numpy integer would overflow in the shift
        if not 0 <= move < config.cell_count:
            raise IllegalMoveError(
                f"Cell {move} is off the board; cells run from 0 to {config.cell_count - 1}."
            )
        if (x_marks | o_marks) >> move & 1:
            raise IllegalMoveError(
                f"Cell {move} ({config.square_name(move)}) is taken; choose an empty one."
            )
        if config.rule is not _FREESTYLE and (foul := self._foul_at(move)):
            raise ForbiddenMoveError(
                f"Cell {move} ({config.square_name(move)}) is forbidden: it makes {foul}, "
                f"which renju does not allow black ({player_name(self.player)})."
            )
        if self.player == X:
            x_marks |= 1 << move
        else:
            o_marks |= 1 << move
        fields = config, x_marks, o_marks, self.first_player, -self.player
        last_moves = (*self.last_moves[1 - MAX_LAST_MOVES :], move)
        return type(self)(*fields, _status_of(*fields), last_moves)

    def play_or_forfeit(self, move: int | None) -> Self:
        """`play`, for a game's record: `None` passes, and a forbidden move stands but loses."""
        if move is None:
            self.require_in_progress()
            fields = self.config, self.x_marks, self.o_marks, self.first_player, -self.player
            return type(self)(*fields, _status_of(*fields))
        try:
            return self.play(move)
        except ForbiddenMoveError:
            mark = 1 << index(move)
            last_moves = (*self.last_moves[1 - MAX_LAST_MOVES :], index(move))
            after = replace(self, player=-self.player, last_moves=last_moves)
            if self.player == X:
                return replace(after, x_marks=self.x_marks | mark, status=Status.O_WON)
            return replace(after, o_marks=self.o_marks | mark, status=Status.X_WON)

    def _moves_to_reach(self, dead_ends: set[Self]) -> list[int] | None:
        """Take moves back, depth first. In freestyle, the first that is tried always does."""
        if not self.mark_count:
            return []
        marks = cells_in(self.marks_of(-self.player))
        for move in (*self.last_moves[-1:], *reversed(marks)):
            x_marks, o_marks = self.x_marks & ~(1 << move), self.o_marks & ~(1 << move)
            fields = self.config, x_marks, o_marks, self.first_player, -self.player
            earlier = self.last_moves[:-1] if move in self.last_moves[-1:] else ()
            before = type(self)(*fields, _status_of(*fields), earlier)
            if before.is_over or before in dead_ends or before._foul_at(move):
                continue
            if (moves := before._moves_to_reach(dead_ends)) is not None:
                return [*moves, move]
            if len(dead_ends) > _MOST_DEAD_ENDS:
                break
        dead_ends.add(self)
        return None

    def _has_forbidden_moves(self) -> bool:
        is_first_player = self.player == self.first_player
        return not self.is_over and self.config.rule.forbids_moves(is_first_player=is_first_player)

    def _forbidden_mask(self) -> int:
        if self.config.rule is _FREESTYLE or not self._has_forbidden_moves():
            return 0
        own, other = self.marks_of(self.player), self.marks_of(-self.player)
        return forbidden_mask(self.config.board_size, own, other)

    def _foul_at(self, cell: int) -> Foul | None:
        if not self._has_forbidden_moves():
            return None
        own, other = self.marks_of(self.player), self.marks_of(-self.player)
        return foul_at(self.config.board_size, own, other, cell)

    def _winning_masks(self) -> list[int]:
        if not self.winner:
            return []
        marks = self.marks_of(self.winner)
        return _completed_lines(self.config, marks, self.winner == self.first_player)


def position_in(config: GameConfig, board: Iterable[int] | Position) -> Position:
    """Check a board against the rules and against the game that a model plays."""
    if isinstance(board, Position):
        require_game(config, board.config)
        return board
    cells = tuple(board)
    if len(cells) != config.cell_count:
        require_game(config, config_for(len(cells)))
    return Position.from_cells(cells, config.win_length, X, config.rule)


def require_game(model_game: GameConfig, board_game: GameConfig) -> None:
    if board_game is not model_game and board_game != model_game:
        raise ModelMismatchError(
            f"The model plays {model_game.name} ({model_game.cell_count} cells), "
            f"but the board is {board_game.name} ({board_game.cell_count} cells)."
        )


def check_cells(cells: Iterable[object]) -> None:
    for cell, value in enumerate(cells):
        if value not in (EMPTY, X, O):
            raise CellValueError(
                f"Cell {cell} holds {quote(value)}; a cell is 1 (X), -1 (O) or 0 (empty)."
            )


def _masks_of(cells: Sequence[int]) -> tuple[int, int]:
    """Return the bit masks of X's and O's marks."""
    try:
        return masks_in(array("b", cells).tobytes())
    except (TypeError, OverflowError, ValueError):
        check_cells(cells)
        return _masks_of([int(cell) for cell in cells])  # such as 1.0


def _winning_walks(config: GameConfig, marks: int, is_first_player: bool) -> tuple[Walk, ...]:
    """The lines that win if one side fills them. Where an overline does not, none beside its marks.

    With a win length of 1, the first mark ends the game, so there is no overline to tell apart.
    """
    rule = config.rule
    if rule is _FREESTYLE or rule.overline_wins(is_first_player=is_first_player):
        return config._line_walks
    if config.win_length == 1:
        return config._line_walks
    overlines = walks_of(config.board_size, config.win_length + 1)
    return tuple(
        (starts & ~((longer & marks) << reach[0]) & ~(longer & marks >> reach[-1]), steps)
        for (starts, steps), (longer, reach) in zip(config._line_walks, overlines, strict=True)
    )


def _completed_lines(config: GameConfig, marks: int, is_first_player: bool) -> list[int]:
    """Return the masks of the winning lines that lie wholly within `marks`."""
    found = []
    for direction, (starts, steps) in enumerate(_winning_walks(config, marks, is_first_player)):
        shape = sum(1 << step for step in (0, *steps))
        runs = filled_starts(starts, steps, marks)
        found += [(start, direction, shape << start) for start in cells_in(runs)]
    return [line for _, _, line in sorted(found)]


def _has_won(config: GameConfig, marks: int, is_first_player: bool) -> bool:
    return has_line(_winning_walks(config, marks, is_first_player), marks)


def _status_of(
    config: GameConfig, x_marks: int, o_marks: int, first_player: int, mover: int
) -> Status:
    # Few boards have a line at all, and only then does it matter what the rule makes of it.
    for player, marks in ((X, x_marks), (O, o_marks)):
        if (
            marks.bit_count() >= config.win_length
            and has_line(config._line_walks, marks)
            and _has_won(config, marks, player == first_player)
        ):
            return Status.X_WON if player == X else Status.O_WON
    if (x_marks | o_marks).bit_count() == config.cell_count:
        return Status.DRAW
    if config.rule is _FREESTYLE:
        return _IN_PROGRESS
    position = Position(config, x_marks, o_marks, first_player, mover, _IN_PROGRESS)
    empty = (cell for cell in range(config.cell_count) if not (x_marks | o_marks) >> cell & 1)
    return Status.DRAW if all(map(position._foul_at, empty)) else _IN_PROGRESS


def check_player(name: str, player: int) -> None:
    if player not in (X, O):
        raise InputError(f"{name} must be 1 (X) or -1 (O), not {quote(player)}.")


def _player_by_counts(x_count: int, o_count: int, first_player: int) -> int:
    lead = (x_count - o_count) * first_player
    if lead not in (0, 1):
        hint = f"; if {player_name(-first_player)} started, set first_player" if lead == -1 else ""
        raise UnreachablePositionError(
            f"The board has {x_count} X and {o_count} O, but {player_name(first_player)} starts "
            f"and so has as many marks as the other, or one more{hint}. "
            "To set a position up, give next_player."
        )
    return -first_player if lead else first_player


def _check_lines(position: Position) -> None:
    if position.status in _WINS:
        _check_win(position)
    if position.config.rule is not _FREESTYLE:
        _check_overlines(position)


def _check_win(position: Position) -> None:
    config, winner = position.config, position.winner
    name, is_first_player = player_name(winner), winner == position.first_player
    if _has_won(config, position.marks_of(-winner), not is_first_player):
        problem = _BOTH_HAVE_WON
    elif position.player == winner:
        problem = f"{player_name(-winner)} moved after {name} had won, but play stops at a win."
    elif not _last_moves_of_a_win(position):
        problem = f"{name}'s lines have no last move in common, but play stops at the first."
    else:
        return
    raise UnreachablePositionError(problem + _win_length_note(config))


def _last_moves_of_a_win(position: Position) -> list[int]:
    """The marks before which the winner had no line. Taking one from an overline can leave one."""
    marks, is_first = position.marks_of(position.winner), position.winner == position.first_player
    shared = cells_in(reduce(and_, position._winning_masks()))
    return [cell for cell in shared if not _has_won(position.config, marks ^ 1 << cell, is_first)]


def _check_overlines(position: Position) -> None:
    """Where an overline is forbidden, only the move that wins can make one."""
    config, black = position.config, position.first_player
    if not config.rule.forbids_moves(is_first_player=True):
        return
    marks, overlines = position.marks_of(black), walks_of(config.board_size, config.win_length + 1)
    earlier = [marks]
    if position.winner == black:
        earlier = [marks ^ 1 << cell for cell in _last_moves_of_a_win(position)]
    if all(has_line(overlines, before) for before in earlier):
        raise UnreachablePositionError(
            f"{player_name(black)} has more than five in a row, "
            "which renju does not allow black, the side that starts."
        )


def _win_length_note(config: GameConfig) -> str:
    """The caller may not have named the win length, and may have meant another."""
    return f" The win length is taken to be {config.win_length}."
