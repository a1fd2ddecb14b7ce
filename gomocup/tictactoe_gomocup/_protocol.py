"""A manager's commands, and the game that they make."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import reduce
from itertools import chain, takewhile, zip_longest
from typing import NoReturn

from tictactoe_client import TicTacToeError
from tictactoe_game import (
    EMPTY,
    MAX_LAST_MOVES,
    GameConfig,
    InputError,
    O,
    Position,
    Rule,
    Status,
    X,
)
from tictactoe_game.checks import quote
from tictactoe_gomocup._pipes import Pipes
from tictactoe_gomocup._settings import Settings, UnknownRuleError
from tictactoe_gomocup._thinker import Allowance, Thinker, coordinates
from tictactoe_support.commands import EXIT_BAD_INPUT, EXIT_FAILURE
from tictactoe_support.release import version

_OWN, _OTHER = X, O
Stones = dict[int, int]  # each cell's owner, in the order in which they came
_MOST_ROWS = 401  # one more than any board has cells

# Some managers pass over an `ERROR`, and wait on for a move. They do notice that we have gone.
_SECONDS_TO_CHANGE_THE_RULE = 1.5
_MS_BEFORE_THE_END = 300  # for each move that a script asks for ahead of its `END`


class Brain:
    """A command that fails is answered with `ERROR`, and changes nothing."""

    def __init__(self, thinker: Thinker, pipes: Pipes, win_length: int, start_ms: int) -> None:
        self._thinker, self._pipes, self._win_length = thinker, pipes, win_length
        self._is_thinking = self._is_ending = False
        self._start_ms, self._lines = start_ms, pipes.lines(self._on_arrival)
        self._settings = Settings(start_up_ms=round(1000 * time.process_time()))
        self._board: GameConfig | None = None
        self._stones: Stones = {}
        self._asked_at = time.monotonic()
        self._commands: dict[str, Callable[[str], str | None]] = {
            "START": self._start,
            "RECTSTART": self._start,
            "RESTART": lambda _: self._start(str(self._started().board_size)),
            "INFO": self._note,
            "BEGIN": lambda _: self._move({}),
            "TURN": lambda square: self._move(self._marked(self._stones, square, _OTHER)),
            "BOARD": lambda _: self._move(self._read_board()),
            "SWAP2BOARD": lambda _: self._swap2_board(self._read_rows()),
            "TAKEBACK": self._take_back,
            "ABOUT": lambda _: f'name="tictactoe", version="{version()}"',
            "END": lambda _: pipes.hang_up(0),
        }

    def run(self) -> NoReturn:
        parting = None
        for line in self._lines:
            if parting:
                parting.cancel()
            try:
                self._carry_out(line)
            except (InputError, TicTacToeError) as error:
                self._pipes.write(f"ERROR {error}")
                if isinstance(error, UnknownRuleError):
                    parting = threading.Timer(
                        _SECONDS_TO_CHANGE_THE_RULE, self._pipes.hang_up, [EXIT_BAD_INPUT]
                    )
                    parting.start()
            except Exception as error:  # a traceback has nowhere to go
                self._pipes.write(f"ERROR The engine failed: {error!r}")
                self._pipes.hang_up(EXIT_FAILURE)
        self._pipes.hang_up(0)

    def _carry_out(self, line: str) -> None:
        self._asked_at = time.monotonic()
        word, *rest = line.split(maxsplit=1)
        command = self._commands.get(word.upper(), lambda _: f"UNKNOWN {quote(word)}")
        if answer := command("".join(rest)):
            self._pipes.write(answer)

    def _on_arrival(self, line: str) -> None:
        if line.upper() == "END":
            self._is_ending = True
            if self._is_thinking:  # nobody waits for that move
                self._pipes.hang_up(0)

    def _start(self, sides: str) -> str:
        width, *height = _numbers(sides, 2 if re.search(r"[,\s]", sides) else 1)
        if height not in ([], [width]):
            raise InputError("Only square boards are played.")
        board, is_first = GameConfig(width, self._win_length), not self._board
        self._settings.is_yixin_board |= bool(height) and "," not in sides
        self._prepare(board, self._start_ms / 1000 if is_first else 0)
        self._board, self._stones = board, {}
        self._settings.start_game()
        self._settings.start_up_ms += self._ms_since_asked()
        return "OK"

    def _note(self, setting: str) -> None:
        """The manager reads no answer to `INFO`, so a rule is refused only at the next move."""
        if match := re.fullmatch(r"(\w+)\s+(-?[0-9]{1,20})", setting):
            self._settings.note(match[1].lower(), int(match[2]))
            if self._board:
                self._prepare(self._board, 0)

    def _prepare(self, board: GameConfig, seconds: float) -> None:
        with suppress(InputError):
            board = replace(board, rule=self._settings.known_rule())
        self._thinker.prepare(board, seconds)

    def _read_rows(self) -> list[str]:
        """Read on to `DONE` before judging any line, or the rest would be taken for commands."""
        rows: list[str] = []
        while (line := next(self._lines, "END")).upper() != "DONE":
            if line.upper() == "END":  # half a board gets no move
                self._pipes.hang_up(0)
            if len(rows) < _MOST_ROWS:
                rows.append(line)
        return rows

    def _read_board(self) -> Stones:
        rows, stones = self._read_rows(), Stones()
        self._game()  # a rule that is not played has fields of its own
        for row in rows:
            square, _, owner = row.rpartition(",")
            if owner.strip() not in ("1", "2"):
                raise InputError(
                    f"{quote(row)} is not X,Y,1 for our mark or X,Y,2 for the other's."
                )
            stones = self._marked(stones, square, _OWN if owner.strip() == "1" else _OTHER)
        return stones

    def _take_back(self, square: str) -> str:
        if not self._stones.pop(self._cell_at(square), None):
            raise InputError(f"{square} is empty.")
        return "OK"

    def _move(self, stones: Stones, lines: int = 1) -> str:
        position = self._position_of(stones)
        if position.status is Status.DRAW and EMPTY in position.cells:
            # The protocol has no pass and no claim of a draw, and the manager waits for a move.
            self._say("Every empty cell is forbidden, so the game is a draw.")
            move = position.cells.index(EMPTY)
        else:
            position.require_in_progress()
            position = position.with_last_moves(_in_turns(stones)[-MAX_LAST_MOVES:])
            with self._thinking() as allowance:
                move = self._thinker.think(position, allowance, self._say, lines)
        self._end_turn(stones | {move: _OWN})
        return coordinates(position.config, move)

    @contextmanager
    def _thinking(self) -> Iterator[Allowance]:
        self._is_thinking, allowance = True, self._settings.allowance()
        if self._is_ending:
            allowance = replace(allowance, ms=min(allowance.ms, _MS_BEFORE_THE_END))
        try:
            yield allowance
        finally:
            self._is_thinking = False

    def _swap2_board(self, rows: list[str]) -> str:
        config = self._game()
        if len(rows) not in (0, 3, 5):
            raise InputError(f"Swap2 has 0, 3 or 5 stones before a choice, not {len(rows)}.")
        return coordinates(config, *self._swap2(map(self._cell_at, rows))) or "SWAP"

    def _swap2(self, moves: Iterable[int]) -> Sequence[int]:
        """The board is kept with our colour as ours, for a manager that goes on with `TURN`."""
        position = reduce(Position.play, moves, Position.empty(self._game()))
        with self._thinking() as allowance:
            stones = self._thinker.swap2(position, allowance, self._say)
        position = reduce(Position.play, stones, position)
        view = position.movers_view
        self._end_turn({cell: -view[cell] for cell in position.last_moves})
        return stones

    def _position_of(self, stones: Stones) -> Position:
        """We are X, and to move. The protocol does not say who is black, which only renju needs."""
        config = self._game()
        cells = [stones.get(cell, EMPTY) for cell in range(config.cell_count)]
        is_set_up = sum(cells) not in (0, -1)
        if is_set_up and config.rule is Rule.RENJU:
            raise InputError(
                "In renju the side to move must have as many marks as the other, or one fewer."
            )
        players = (O if sum(cells) else X), config.rule, X if is_set_up else None
        return Position.from_cells(cells, config.win_length, *players)

    def _end_turn(self, stones: Stones) -> None:
        self._stones = stones
        self._settings.spend(self._ms_since_asked())

    def _say(self, message: str) -> None:
        self._pipes.write(f"MESSAGE {message}")

    def _ms_since_asked(self) -> int:
        return round(1000 * (time.monotonic() - self._asked_at))

    def _marked(self, stones: Stones, square: str, mark: int) -> Stones:
        if (cell := self._cell_at(square)) in stones:
            raise InputError(f"{square} is taken.")
        return stones | {cell: mark}

    def _cell_at(self, square: str) -> int:
        size = self._started().board_size
        column, row = _numbers(square, 2)
        if max(column, row) >= size:
            raise InputError(f"{square} is off the board.")
        return row * size + column

    def _game(self) -> GameConfig:
        return replace(self._started(), rule=self._settings.known_rule())

    def _started(self) -> GameConfig:
        if not self._board:
            raise InputError("There is no game; send START first.")
        return self._board


def _in_turns(stones: Stones) -> list[int]:
    """The other's last. Outside renju a manager may list one side and then the other."""
    sides = ([cell for cell in reversed(stones) if stones[cell] == side] for side in (_OTHER, _OWN))
    in_turns = takewhile(lambda cell: cell is not None, chain(*zip_longest(*sides)))
    return [*in_turns][::-1]


def _numbers(text: str, count: int) -> list[int]:
    parts = re.split(r"\s*,\s*|\s+", text.strip())
    if len(parts) != count or not all(re.fullmatch(r"[0-9]{1,9}", part) for part in parts):
        raise InputError(f"{quote(text)} is not {'a number' if count == 1 else 'two numbers'}.")
    return list(map(int, parts))
