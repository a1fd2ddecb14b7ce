"""RenjuNet's database: XML that lists its rules, players and tournaments, and then the games.

It is read as it comes, since a file holds a hundred thousand games. So an offset here is no index
into a text: it packs a line and a column.
"""

import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from tictactoe_game import Rule
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import MOST_STONES, Draft, Stone, stone_named

_LINE = 1 << 32
_LISTS = ("rule", "player", "tournament", "opening")
_MOST_LISTED, _LONGEST_TEXT = 1_000_000, 100_000
_RESULTS = {"1": "1-0", "0": "0-1", "0.5": "1/2-1/2"}
_HEADERS = {"id": "GameId", "round": "Round", "alt": "OfferedMoves", "swap": "Swaps"}
_HEADERS |= {"btime": "TimeUsedX", "wtime": "TimeUsedO", "publisher": "Publisher"}
_MOVE = re.compile(r"[A-Za-z][0-9]{1,2}|--|(?i:pass)")

_Attributes = dict[str, str]


def place_in_rif(offset: int) -> tuple[int, int]:
    return divmod(offset, _LINE)


def read_rif(chunks: Iterable[bytes] | Iterable[str], checkpoint: CancelCheck) -> Iterator[Draft]:
    database = _Database()
    try:
        for chunk in chunks:
            checkpoint()
            database.parser.Parse(chunk)
            yield from database.take_games()
        database.parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        yield from database.take_games()
        is_xml = isinstance(error, expat.ExpatError)
        cause = expat.ErrorString(database.parser.ErrorCode) if is_xml else error
        failure = Draft(database.offset)
        failure.fail(failure.offset, f"the file cannot be read from here on: {cause}.")
        yield failure


class _Database:
    def __init__(self) -> None:
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._add_text, _refuse_entity
        self._listed: dict[tuple[str, str], _Attributes] = {}
        self._games: list[Draft] = []
        self._game: Draft | None = None
        self._text, self._text_at = "", 0

    @property
    def offset(self) -> int:
        return self.parser.CurrentLineNumber * _LINE + self.parser.CurrentColumnNumber + 1

    def take_games(self) -> list[Draft]:
        games, self._games = self._games, []
        return games

    def _open(self, tag: str, attributes: _Attributes) -> None:
        self._text, self._text_at = "", self.offset
        if tag == "game":
            self._game = self._new_game(attributes)
        elif tag in _LISTS and len(self._listed) < _MOST_LISTED:
            self._listed[tag, attributes.get("id", "")] = attributes
        elif self._game and tag not in ("move", "info"):
            self._game.warn(self.offset, f"{quote(tag)} is left out.")

    def _add_text(self, text: str) -> None:
        if self._game and len(self._text) > _LONGEST_TEXT:
            self._game.fail(self._text_at, f"a text may have {_LONGEST_TEXT:,} characters at most.")
        elif self._game:
            self._text += text

    def _close(self, tag: str) -> None:
        if not (game := self._game):
            return
        if tag == "move":
            words = self._text.split()[:MOST_STONES]
            game.stones = [self._stone(word) for word in words]
        elif tag == "info":
            game.comments += filter(None, [self._text.strip()])
        elif tag == "game":
            self._games.append(game)
            self._game = None

    def _stone(self, word: str) -> Stone:
        if _MOVE.fullmatch(word):
            return stone_named(self._text_at, word)
        return Stone(
            self._text_at, word, None, problem=f"{quote(word)} is not a square, such as h8."
        )

    def _new_game(self, attributes: _Attributes) -> Draft:
        game = Draft(self.offset, rows_run_up=True)

        def listed(kind: str, key: str = "") -> _Attributes:
            return self._listed.get((kind, attributes.pop(key or kind, "")), {})

        rule, tournament = listed("rule"), listed("tournament")
        is_gomoku = rule.get("category") == "2" or "gomoku" in rule.get("name", "").lower()
        headers = {"BoardSize": "15", "Rule": Rule.EXACT.value if is_gomoku else Rule.RENJU.value}
        for key, colour in (("PlayerX", "black"), ("PlayerO", "white")):
            player = listed("player", colour)
            headers[key] = f"{player.get('name', '')} {player.get('surname', '')}"
        result = attributes.pop("bresult", "")
        headers |= {
            "Event": tournament.get("name", ""),
            "Date": tournament.get("start") or tournament.get("year", ""),
            "OpeningRule": rule.get("name", ""),
            "Opening": listed("opening").get("name", ""),
            "Result": _RESULTS.get(result, result),
        }
        for key, value in headers.items():
            game.add_header(game.offset, key, " ".join(value.split()))
        for key, value in attributes.items():
            if key in _HEADERS:
                game.add_header(game.offset, _HEADERS[key], " ".join(value.split()))
            else:
                game.warn(game.offset, f"{quote(key)} is left out.")
        return game


def _refuse_entity(name: str, *_: object) -> None:
    raise ValueError(f"it declares the entity {quote(name)}, and none is read")
