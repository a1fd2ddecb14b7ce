"""Files of openings: a list in JSON, or plain text with one opening on each line."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tictactoe_game import GameConfig, InputError, LimitExceededError, Position
from tictactoe_game.checks import quote
from tictactoe_support.files import decode

Opening = tuple[int, ...]
"""The first moves of a game, X's first."""

GOMOKU_SIZE = 15

_MAX_BYTES = 2_000_000
_SEPARATORS = r"""[\s,;"'\ufeff\u200b\x1a]"""
_WORD = re.compile(rf"[a-zA-Z][0-9]+|(?:(?!{_SEPARATORS}).)+")
_SMALLEST_BOARD = re.compile("[a-cA-C][1-3]")


@dataclass(frozen=True)
class OpeningsFile:
    """`entries` holds each opening's squares, by its place in the file."""

    path: Path
    entries: dict[str, list[str]]

    @property
    def board_size(self) -> int:
        """For want of a stated size: gomoku's, unless every move fits 3x3."""
        squares = (square for entry in self.entries.values() for square in entry)
        return 3 if all(map(_SMALLEST_BOARD.fullmatch, squares)) else GOMOKU_SIZE

    def on(self, config: GameConfig) -> list[Opening]:
        """Check each opening against the rules of a game."""
        openings, empty = [], Position.empty(config)
        for place, squares in self.entries.items():
            try:
                moves, position = tuple(map(config.parse_square, squares)), empty
                for move in moves:
                    position = position.play(move)
                position.require_in_progress()
            except InputError as error:
                raise InputError(f"{place} of {self.path}, on {config.name}: {error}") from error
            openings.append(moves)
        return openings


def read_openings(name: str | os.PathLike[str]) -> OpeningsFile:
    path = Path(name)
    if not path.exists() or path.is_dir():
        raise InputError(f"The file of openings {path} does not exist.")
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise LimitExceededError(f"A file of openings may be at most 2 MB; {path} is larger.")
    text = decode(content).strip("\ufeff\x1a")
    entries = _from_json(text, path) if text.lstrip().startswith(("{", "[")) else _from_lines(text)
    if not entries:
        raise InputError(f"{path} holds no opening; write one on each line, such as h8 i9 j10.")
    return OpeningsFile(path, entries)


def _from_lines(text: str) -> dict[str, list[str]]:
    lines = (_WORD.findall(line.partition("#")[0]) for line in text.splitlines())
    return {f"Line {number}": squares for number, squares in enumerate(lines, 1) if squares}


def _from_json(text: str, path: Path) -> dict[str, list[str]]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} starts as JSON, but is not: {error}.") from error
    listed = document.get("openings") if isinstance(document, dict) else document
    if not isinstance(listed, list):
        raise InputError(f'{path} needs a list, such as {{"openings": ["h8 i9 j10"]}}.')
    entries = {}
    for number, entry in enumerate(listed, 1):
        if not isinstance(entry, str):
            raise InputError(
                f'Opening {number} of {path} is {quote(entry)}, not text such as "h8 i9 j10".'
            )
        entries[f"Opening {number}"] = _WORD.findall(entry)
    return entries
