"""The headers that say which game is played, and from where."""

import re
from collections.abc import Iterable

from tictactoe_game._board_text import format_board, parse_board
from tictactoe_game._config import BOARD_SIZES, board_size_of, config_for
from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import O, Position, X, player_name
from tictactoe_game._rule import Rule

Header = tuple[str, str]

GAME_HEADERS = ("BoardSize", "WinLength", "FirstPlayer", "Rule", "Board", "NextPlayer")

_RULE_NAMES = {rule.value: rule for rule in Rule} | {"exactfive": Rule.EXACT, "exact5": Rule.EXACT}
_NAMES = {name.lower(): name for name in GAME_HEADERS}
_PLAYERS = {"X": X, "O": O}
_FEWEST_CELLS = BOARD_SIZES[0] ** 2


class HeaderError(InputError):
    """The header at `index` does not describe a game."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def headers_of(start: Position) -> list[Header]:
    config = start.config
    headers = [
        ("BoardSize", str(config.board_size)),
        ("WinLength", str(config.win_length)),
        ("FirstPlayer", player_name(start.first_player)),
    ]
    if config.rule is not Rule.FREESTYLE:
        headers.append(("Rule", config.rule.value))
    if start.mark_count or start.player != start.first_player:
        headers += [("Board", format_board(start.cells)), ("NextPlayer", player_name(start.player))]
    return headers


def start_of(headers: Iterable[Header]) -> Position:
    """Return the position before the first move."""
    found: dict[str, tuple[int, str]] = {}
    for index, (key, value) in enumerate(headers):
        name, setting = setting_in(key, value)
        if name and found.setdefault(name, (index, setting))[1] != setting:
            raise HeaderError(index, f"{quote(key)} is given twice, with different values.")

    def choice(name: str, options: dict[str, int], default: int) -> int:
        index, value = found.get(name, (0, None))
        if value is not None and value not in options:
            raise HeaderError(index, f"{name} is one of {', '.join(options)}, not {quote(value)}.")
        return default if value is None else options[value]

    index, board = found.get("Board", (0, ""))
    try:
        cells = parse_board(board) if board else ()
        own_size = board_size_of(len(cells)) if cells else 0
        size = choice("BoardSize", {str(size): size for size in BOARD_SIZES}, own_size or 3)
        if own_size not in (0, size):
            raise InputError(f"Board is {own_size}x{own_size}, but BoardSize is {size}.")
        lengths = {str(length): length for length in range(1, size + 1)}
        win_length, first = (
            choice("WinLength", lengths, 0) or None,
            choice("FirstPlayer", _PLAYERS, X),
        )
        is_named = cells or found.get("NextPlayer", (0, ""))[1] in _PLAYERS
        next_player = choice("NextPlayer", _PLAYERS, 0) if is_named else 0
        board_index, (index, rule) = index, found.get("Rule", (0, Rule.FREESTYLE))
        config, index = config_for(size * size, win_length, rule), board_index
        cells = cells or (0,) * config.cell_count
        return Position.from_cells(
            cells, config.win_length, first, config.rule, next_player or None
        )
    except HeaderError:
        raise
    except InputError as error:
        raise HeaderError(index, str(error).replace("next_player", "NextPlayer")) from None


def setting_in(key: str, value: str) -> tuple[str, str]:
    """Which of `GAME_HEADERS` it is, if any, and its plain value.

    Any header may hold any text. So a `Rule` that names no rule is none of them, and nor is a
    `Board` that is not mostly marks, such as the number of a board in a team's match.
    """
    name, value = _NAMES.get(_plain(key), ""), value.strip().upper()
    if name == "Rule":
        rule = rule_named(value)
        return (name, rule.value) if rule else ("", "")
    if name == "Board" and sum(map(value.count, "XO.")) < max(_FEWEST_CELLS - 1, len(value) // 2):
        return "", ""
    return name, value


def rule_named(value: str) -> Rule | None:
    return _RULE_NAMES.get(_plain(value))


def has_header(headers: Iterable[Header], name: str) -> bool:
    return any(_plain(key) == name.lower() for key, _ in headers)


def _plain(key: str) -> str:
    return re.sub(r"[ _-]", "", key).lower()
