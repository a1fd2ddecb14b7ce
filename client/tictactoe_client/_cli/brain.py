"""`tictactoe brain`: the engine's side of the Gomocup (Piskvork) protocol."""

import io
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import click

from tictactoe_client._cli.engines import strongest_search
from tictactoe_client._cli.options import (
    level_option,
    search_engine_option,
    seed_option,
    with_client,
)
from tictactoe_client._client import Client
from tictactoe_client._errors import TicTacToeError
from tictactoe_client._fields import Budget
from tictactoe_game import EMPTY, GameConfig, InputError, O, Position, X
from tictactoe_game.checks import check_level, quote

_OWN, _OTHER = 1, -1
_LONGEST_LINE = 4096
_RULES = {1: "exactly five", 2: "a continuous game", 4: "renju", 8: "caro"}

_MOST_THINKING_MS = 30_000  # what a server allows by default
_MOVES_TO_PLAN_FOR = 20

# Kept back from a turn, for the way to the server and back.
_RESERVED_SHARE, _RESERVED_MS = 0.1, 25


@click.command()
@click.option("--win-length", default=5, help="Marks in a row.")
@search_engine_option
@level_option
@seed_option
@with_client
def brain(client: Client, win_length: int, engine: str | None, **choice: Any) -> None:
    """Play for a Gomocup (Piskvork) manager, on standard input and output."""
    if choice["level"] is not None:
        check_level(choice["level"])
    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace")
    lines = filter(None, map(str.strip, iter(lambda: text.readline(_LONGEST_LINE), "")))

    @cache
    def engine_for(config: GameConfig) -> str:
        return engine or strongest_search(client, config)

    def choose_move(position: Position, limits: Budget) -> int:
        engine = engine_for(position.config)
        return client.choose_move(position, engine=engine, limits=limits, **choice).move

    _Brain(choose_move, lines, win_length).run()


@dataclass
class _Clock:
    turn_ms: int = 5000
    match_ms: int = 0  # no limit
    left_ms: int | None = None

    def thinking_ms(self) -> int:
        allowed = self.turn_ms
        if self.left_ms is not None:
            allowed = min(allowed, self.left_ms // _MOVES_TO_PLAN_FOR)
        return max(1, min(int(allowed * (1 - _RESERVED_SHARE)) - _RESERVED_MS, _MOST_THINKING_MS))

    def reset(self) -> None:
        self.left_ms = self.match_ms or None

    def spend(self, seconds: float) -> None:
        """For a manager that does not say what is left before each move."""
        if self.left_ms is not None:
            self.left_ms -= int(1000 * seconds)


class _Brain:
    """A command that fails is answered with `ERROR`, and changes nothing."""

    def __init__(
        self,
        choose_move: Callable[[Position, Budget], int],
        lines: Iterator[str],
        win_length: int,
    ) -> None:
        self._choose_move, self._lines, self._win_length = choose_move, lines, win_length
        self._config: GameConfig | None = None
        self._cells: list[int] = []
        self._clock, self._rule = _Clock(), 0

    def run(self) -> None:
        commands: dict[str, Callable[[str], str | None]] = {
            "START": self._start,
            "RECTSTART": self._start_rectangle,
            "RESTART": lambda _: self._start(str(self._game().board_size)),
            "INFO": self._note,
            "BEGIN": lambda _: self._move([EMPTY] * self._game().cell_count),
            "TURN": lambda square: self._move(self._marked(self._cells, square, _OTHER)),
            "BOARD": lambda _: self._move(self._read_board()),
            "TAKEBACK": self._take_back,
            "ABOUT": lambda _: _about(),
        }
        for line in self._lines:
            word, *rest = line.split(maxsplit=1)
            if word.upper() == "END":
                return
            try:
                command = commands.get(word.upper(), lambda _, word=word: f"UNKNOWN {quote(word)}")
                answer = command("".join(rest))
            except (InputError, TicTacToeError) as error:
                answer = f"ERROR {error}"
            if answer:
                click.echo(answer.encode("ascii", "replace"))

    def _start(self, size: str) -> str:
        config = GameConfig(_numbers(size, 1)[0], self._win_length)
        # Connect now, off the clock, and find out whether the server can search at all.
        self._choose_move(Position.empty(config), {"max_depth": 1})
        self._config, self._cells = config, [EMPTY] * config.cell_count
        self._clock.reset()
        return "OK"

    def _start_rectangle(self, sides: str) -> str:
        width, height = _numbers(sides, 2)
        if width != height:
            raise InputError("Only square boards are played.")
        return self._start(str(width))

    def _note(self, setting: str) -> None:
        """The manager reads no answer to `INFO`, so a rule is refused only at the next move."""
        if not (match := re.fullmatch(r"(\w+)\s+(-?[0-9]{1,18})", setting)):
            return
        key, value = match[1].lower(), int(match[2])
        if key == "timeout_turn":
            self._clock.turn_ms = value
        elif key == "timeout_match":
            self._clock.match_ms = value
            self._clock.reset()
        elif key == "time_left":
            self._clock.left_ms = value
        elif key == "rule":
            self._rule = value

    def _read_board(self) -> list[int]:
        """Read on to `DONE` before judging any line, or the rest would be taken for commands."""
        rows: list[str] = []
        for line in self._lines:
            if line.upper() == "DONE":
                break
            if line.upper() == "END":
                raise SystemExit
            rows = [*rows[-len(self._cells) :], line]
        else:
            raise SystemExit  # the input ended, so the board is only a part of one
        cells = [EMPTY] * self._game().cell_count
        for row in rows:
            square, _, owner = row.rpartition(",")
            if owner.strip() not in ("1", "2"):
                raise InputError(
                    f"{quote(row)} is not X,Y,1 for our mark or X,Y,2 for the other's."
                )
            cells = self._marked(cells, square, _OWN if owner.strip() == "1" else _OTHER)
        return cells

    def _take_back(self, square: str) -> str:
        if not self._cells[cell := self._cell_at(square)]:
            raise InputError(f"{square} is empty.")
        self._cells[cell] = EMPTY
        return "OK"

    def _move(self, cells: list[int]) -> str:
        config, started = self._game(), time.monotonic()
        if self._rule:
            rules = " with ".join(name for bit, name in _RULES.items() if self._rule & bit)
            raise InputError(f"Only freestyle (rule 0) is played, not {rules or 'that rule'}.")
        if sum(cells) not in (0, -1):
            raise InputError("The side to move must have as many marks as the other, or one fewer.")
        position = Position.from_cells(cells, config.win_length, O if sum(cells) else X)
        move = self._choose_move(position, {"max_time_ms": self._clock.thinking_ms()})
        self._cells = [*cells[:move], _OWN, *cells[move + 1 :]]
        self._clock.spend(time.monotonic() - started)
        return f"{move % config.board_size},{move // config.board_size}"

    def _marked(self, cells: list[int], square: str, mark: int) -> list[int]:
        if cells[cell := self._cell_at(square)]:
            raise InputError(f"{square} is taken.")
        return [*cells[:cell], mark, *cells[cell + 1 :]]

    def _cell_at(self, square: str) -> int:
        size = self._game().board_size
        column, row = _numbers(square, 2)
        if max(column, row) >= size:
            raise InputError(f"{square} is off the board.")
        return row * size + column

    def _game(self) -> GameConfig:
        if not self._config:
            raise InputError("There is no game; send START first.")
        return self._config


def _numbers(text: str, count: int) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) != count or not all(re.fullmatch(r"[0-9]{1,9}", part) for part in parts):
        raise InputError(f"{quote(text)} is not {'a number' if count == 1 else 'two numbers'}.")
    return list(map(int, parts))


def _about() -> str:
    from importlib.metadata import version  # slow to import

    return f'name="tictactoe", version="{version("tictactoe-service")}"'
