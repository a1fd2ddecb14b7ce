"""A Gomocup engine as a player: the manager's side of the Piskvork protocol."""

import os
import queue
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from tictactoe_game import GameConfig, InputError, Player, Position, Rule
from tictactoe_game.checks import quote

_WIN_LENGTH = 5
_RULE_BITS = {Rule.FREESTYLE: 0, Rule.EXACT: 1, Rule.RENJU: 4}
_DEFAULT_MS, _UNTIMED_MS = 1000, 60_000

# An engine has hung once it is this far past twice its time.
_GRACE_SECONDS = 5
_START_SECONDS = 120

# Some engines drop a command that comes hard on the heels of their own answer.
_PAUSE_SECONDS = 0.02

_LONGEST_LINE = 4096
_REMARKS = ("MESSAGE", "DEBUG", "INFO")

# Beyond the protocol, but understood by Yixin, Rapfi and others. An engine ignores what it lacks.
_LIMIT_KEYS = {"nodes": "max_node", "depth": "max_depth"}


class EngineError(OSError):
    """An engine died, hung, refused a command or moved illegally."""


class PiskvorkEngine:
    """One process plays all of a match's games, one after another."""

    def __init__(self, path: str, options: Mapping[str, int]) -> None:
        program = str(Path(path).resolve()) if Path(path).is_file() else shutil.which(path)
        if not program or not shutil.which(program):
            raise InputError(f"{quote(path)} is not a program that can be run.")
        self._program, self._name = program, Path(path).name
        is_limited = options.keys() & _LIMIT_KEYS.keys()
        self._ms = options.get("ms", _UNTIMED_MS if is_limited else _DEFAULT_MS)
        self._settings = {"timeout_turn": self._ms, "timeout_match": 0, "time_left": 2**31 - 1}
        self._settings |= {_LIMIT_KEYS[key]: options[key] for key in is_limited}
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: queue.Queue[str | None] = queue.Queue(1000)
        self._answered_at = 0.0

    def for_game(self, config: GameConfig, _seed: int) -> Player:
        if config.win_length != _WIN_LENGTH:
            raise InputError(f"{self._name} plays five in a row, not {config.name}.")
        size = config.board_size
        self._settings["rule"] = _RULE_BITS[config.rule]
        self._start_game(size)
        last_left: Position | None = None

        def move(position: Position) -> int:
            nonlocal last_left
            if last_left is None:
                answer = self._ask(_board_command(position))
            else:
                theirs = (position.x_marks ^ last_left.x_marks) | (
                    position.o_marks ^ last_left.o_marks
                )
                answer = self._ask(f"TURN {_coordinates(theirs.bit_length() - 1, size)}")
            if answer.upper().startswith("SUGGEST"):  # it makes no move until it is told to
                answer = self._ask(f"PLAY {answer[len('SUGGEST') :].strip()}")
            cell = self._read_move(answer, position)
            last_left = position.play_or_forfeit(cell)
            return cell

        return move

    def wait_until_ready(self) -> None:
        time.sleep(max(0, self._answered_at + _PAUSE_SECONDS - time.monotonic()))

    def close(self) -> None:
        if process := self._process:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._send("END")
                process.wait(1)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()
            with suppress(OSError):
                _pipe(process.stdin).close()
            self._process = None

    def _start_game(self, size: int) -> None:
        if self._process and not self._ask("RESTART", _START_SECONDS).upper().startswith("OK"):
            self.close()  # the command is optional
        if not self._process:
            self._launch()
            if not (answer := self._ask(f"START {size}", _START_SECONDS)).upper().startswith("OK"):
                raise EngineError(f"{self._name} answered START {size} with {quote(answer)}.")
        self._send("\r\n".join(f"INFO {key} {value}" for key, value in self._settings.items()))

    def _launch(self) -> None:
        self._process = subprocess.Popen(
            [self._program],
            cwd=Path(self._program).parent,  # where engines keep their settings and weights
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Our own brain would sooner play without its search than keep a manager waiting.
            env={"TICTACTOE_START_MS": str(900 * _START_SECONDS), **os.environ},
        )
        self._lines = queue.Queue(1000)
        output = _pipe(self._process.stdout)
        threading.Thread(target=_relay, args=(output, self._lines), daemon=True).start()

    def _ask(self, command: str, seconds: float | None = None) -> str:
        seconds = seconds or 2 * self._ms / 1000 + _GRACE_SECONDS
        self._send(command)
        deadline, verb = time.monotonic() + seconds, command.split()[0]
        while True:
            try:
                if (left := deadline - time.monotonic()) <= 0:
                    raise queue.Empty
                line = self._lines.get(timeout=left)
            except queue.Empty:
                raise EngineError(
                    f"{self._name} hung: no answer to {verb} in {seconds:.0f} s."
                ) from None
            if line is None:
                raise EngineError(f"{self._name} died before it answered {verb}.")
            if line and not line.upper().startswith(_REMARKS):
                self._answered_at = time.monotonic()
                return line

    def _send(self, command: str) -> None:
        assert self._process
        self.wait_until_ready()
        with suppress(BrokenPipeError):  # the end of its output says so
            _pipe(self._process.stdin).write(f"{command}\r\n".encode("ascii", "replace"))
            _pipe(self._process.stdin).flush()

    def _read_move(self, answer: str, position: Position) -> int:
        match = re.fullmatch(r"(-?[0-9]{1,9}) *, *(-?[0-9]{1,9})", answer)
        if not match:
            raise EngineError(f"{self._name} answered {quote(answer)} where a move was due.")
        size, (column, row) = position.config.board_size, map(int, match.groups())
        empty_cells = position.legal_moves + position.forbidden_cells  # the latter lose the game
        if not 0 <= column < size or row * size + column not in empty_cells:
            raise EngineError(f"{self._name} moved illegally: {answer} is taken, or off the board.")
        return row * size + column


def _board_command(position: Position) -> str:
    """The marks alternate, as some engines take their order for that of the moves."""
    if not position.mark_count:
        return "BEGIN"
    size, view = position.config.board_size, position.movers_view
    rows = (
        f"{_coordinates(cell, size)},{1 if view[cell] == 1 else 2}"
        for cell in position.moves_to_reach()
    )
    return "\r\n".join(["BOARD", *rows, "DONE"])


def _coordinates(cell: int, size: int) -> str:
    return f"{cell % size},{cell // size}"


def _pipe(stream: IO[bytes] | None) -> IO[bytes]:
    assert stream
    return stream


def _relay(output: IO[bytes], lines: "queue.Queue[str | None]") -> None:
    """A line may end in CR alone. Python's reader would wait to see whether LF follows."""
    rest = b""
    with output:
        while chunk := os.read(output.fileno(), _LONGEST_LINE):
            *whole, rest = re.split(b"[\r\n]", rest[:_LONGEST_LINE] + chunk)
            for line in filter(None, whole):
                lines.put(line.decode("ascii", "replace").strip())
    lines.put(None)
