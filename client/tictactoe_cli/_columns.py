"""Which of a table's columns hold the board and the game's settings: by name, or by `--columns`."""

import re
from contextlib import suppress
from functools import lru_cache

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote

Layout = tuple[list[int], dict[int, str]]
"""The board's columns in the cells' order, if anything tells; and the name of each setting's."""

_SETTINGS = ("winlength", "rule", "firstplayer", "nextplayer", "boardsize", "lastmoves")
_WHOLE_BOARDS = ("cells", "board", "position", "moves")
_PLACES = [a + b for a in ("top", "middle", "bottom") for b in ("left", "middle", "right")]


def layout_of(header: tuple[str, ...], spec: str | None) -> Layout:
    names = {index: plain_name(name) for index, name in enumerate(header)}
    settings = {index: name for index, name in names.items() if name in _SETTINGS}
    if spec is not None:
        chosen = [index for item in spec.split(",") for index in _span(item, [*names.values()])]
        return _squares({index: names.get(index, "") for index in chosen}) or chosen, settings
    rest = {index: name for index, name in names.items() if name and index not in settings}
    whole = [i for known in _WHOLE_BOARDS for i in rest if rest[i] == known]
    return _squares(rest) or _numbered(rest) or whole[:1] or [*rest] * bool(settings), settings


@lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    """`Win Length`, `win_length` and `winLength` are one name."""
    return re.sub(r"[\W_]|square", "", name.casefold())


def _squares(names: dict[int, str]) -> list[int]:
    count = sum(bool(re.fullmatch(r"[a-t][0-9]{1,2}", name)) for name in names.values())
    config = GameConfig(min(max(round(count**0.5), 3), 20))
    ours = [config.square_name(cell) for cell in range(config.cell_count)]
    for order in (ours, _PLACES, [a + b for a in "tmb" for b in "lmr"]):
        found = sorted((order.index(name), i) for i, name in names.items() if name in order)
        if [cell for cell, _ in found] == [*range(len(order))]:
            return [index for _, index in found]
        if 3 * len(found) > 2 * len(order):
            raise InputError(f"The header must name each square once, {order[0]} to {order[-1]}.")
    return []


def _numbered(names: dict[int, str]) -> list[int]:
    """`0` to `8` in any order. From 1, as in `V1` to `V9`, only rising: it could be a keypad's."""
    matches = {i: re.fullmatch(r"(?!move)\D*([0-9]{1,3})", name) for i, name in names.items()}
    numbers = {index: int(match[1]) for index, match in matches.items() if match}
    cells, from_one = [*range(len(numbers))], [number - 1 for number in numbers.values()]
    is_whole = len(cells) > 8 and cells in (sorted(numbers.values()), from_one)
    return sorted(numbers, key=numbers.__getitem__) if is_whole else []


def _span(item: str, names: list[str]) -> range:
    """Read `1-9`, `board` or `TL-BR`. Numbers count from 1, and come before names."""

    def index_of(column: str) -> int:
        if re.fullmatch(r"[-:. 0-9]*", column):
            return range(1, 16_385).index(int(column))  # a spreadsheet has no more
        return names.index(plain_name(column))

    splits = [(item[: m.start()], item[m.end() :]) for m in re.finditer(r"[-:]|\.\.", item)]
    for first, last in [(item, item), *splits]:
        with suppress(ValueError):
            if span := range(index_of(first), index_of(last) + 1):
                return span
    kinds = "a column's number (from 1), a name in the header, or a rising range such as 1-9"
    raise InputError(f"--columns {quote(item)} is not {kinds}.")
