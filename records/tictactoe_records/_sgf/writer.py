"""A record as SGF."""

import re
from collections.abc import Iterator, Sequence

from tictactoe_game import Position, Rule, X, player_name
from tictactoe_game.atn import GameRecord, RecordedMove
from tictactoe_game.atn.building import setting_in
from tictactoe_records._sgf.properties import ENDINGS, MARKS, PROPERTIES
from tictactoe_records._sgf.syntax import written

_RULE_NAMES = {Rule.FREESTYLE: "Freestyle", Rule.EXACT: "Standard", Rule.RENJU: "Renju"}
_RESULTS = {"1-0": "B+", "0-1": "W+", "1/2-1/2": "0"}

# A header that is not in its property's form goes with those that have no property.
_FORMS = {"DT": r"[0-9]{4}(-[0-9]{2}){0,2}(,[-0-9]+)*", "TM": r"[0-9]+(\.[0-9]+)?"}
_MOVES_ON_A_LINE = 12


def write_sgf(record: GameRecord) -> str:
    start = record.start
    parts = ["(;", *_root_of(record), *_set_up_of(start), "\n"]
    parts += _nodes(record.moves, start.player, start.config.board_size)
    return "".join([*parts, ")\n"]).encode(errors="replace").decode()


def _root_of(record: GameRecord) -> list[str]:
    start, config = record.start, record.start.config
    headers = [header for header in record.headers if not setting_in(*header)[0]]
    root = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": str(config.board_size)}
    root |= {"RU": _RULE_NAMES[config.rule], "RE": _RESULTS.get(record.result, "")}
    for letter, ending in ENDINGS.items():
        if root["RE"].endswith("+") and ("Termination", ending) in headers:
            root["RE"] += letter
            headers.remove(("Termination", ending))
    others = []
    for key, value in headers:
        name = PROPERTIES.get(key, "")
        if name and name not in root and re.fullmatch(_FORMS.get(name, ".+"), value):
            root[name] = value
        else:
            others.append((key, value))
    if config.win_length != min(config.board_size, 5):
        others.append(("WinLength", str(config.win_length)))
    # A reader takes it to be black if stones are set up, and otherwise the side that moves first.
    implied = X if start.mark_count or not record.moves else start.player
    if start.first_player != implied:
        others.append(("FirstPlayer", player_name(start.first_player)))
    root |= {"GC": "\n".join(f'[{key} "{value}"]' for key, value in others), "C": record.comment}
    return [written(name, value) for name, value in root.items() if value]


def _set_up_of(start: Position) -> list[str]:
    if not start.mark_count and start.player == start.first_player:
        return []
    cells, size = start.cells, start.config.board_size
    points = {
        name: [_point(cell, size) for cell, mark in enumerate(cells) if mark == side]
        for name, side in (("AB", X), ("AW", -X))
    }
    stones = [written(name, *each) for name, each in points.items() if each]
    return [*stones, written("PL", _side(start.player))]


def _nodes(line: Sequence[RecordedMove], player: int, size: int) -> Iterator[str]:
    """Where a move has variations, the rest of its line is the first of their branches."""
    forks = []
    for ply, move in enumerate(line):
        mover = -player if ply % 2 else player
        if move.variations:
            forks.append((move.variations, mover))
            yield "\n("
        elif ply and not ply % _MOVES_ON_A_LINE:
            yield "\n"
        yield ";" + written(_side(mover), "" if move.move is None else _point(move.move, size))
        yield written(*MARKS[move.suffix]) if move.suffix in MARKS else ""
        if move.time_left_ms is not None:
            yield written(
                f"{_side(mover)}L", f"{move.time_left_ms / 1000:.3f}".rstrip("0").rstrip(".")
            )
        yield written("C", move.comment) if move.comment else ""
    for variations, mover in reversed(forks):
        yield ")"
        for variation in variations:
            yield from ("\n(", *_nodes(variation, mover, size), ")")


def _side(player: int) -> str:
    return "B" if player == X else "W"


def _point(cell: int, size: int) -> str:
    return "".join(chr(ord("a") + each) for each in reversed(divmod(cell, size)))
