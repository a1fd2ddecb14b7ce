"""Piskvork's PSQ: `Piskvorky 20x20, 11:11, 0`, then `x,y,ms` from 1,1 at the top left.

The players' names and a status may follow. Gomocup's judge adds the winner and the league. Its 1 is
the engine that moved first after the opening stones, which are those with a time of 0.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tictactoe_game import O, Rule, X
from tictactoe_game.atn import GameRecord
from tictactoe_game.atn.building import ParseError
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import Draft, Stone, rule_in
from tictactoe_records._formats import FENCE

# A spreadsheet may have changed the commas, and added quotes.
_COMMA = r"""["']?(?:[ ]*+[,;\t][ ]*+|[ ]++)["']?"""
_NUMBER = "-?[0-9]{1,12}+"
_LINE = re.compile(r"[^\n]++")
_PADDING = " \t,;\"'\xa0\ufeff\u200b\x1a"
_TITLE = re.compile(
    rf"piskvorky\s*+(?P<size>[0-9]++[x×][0-9]++)"
    rf"(?:{_COMMA}[ ]*+[0-9]++[: ][0-9]++(?:{_COMMA}(?P<starter>[01]))?)?(?P<rest>.*)",
    re.IGNORECASE,
)
_MOVE = re.compile(
    rf"({_NUMBER}){_COMMA}({_NUMBER})(?:{_COMMA}({_NUMBER}))?(?:{_COMMA}{_NUMBER})*+"
)
# No name: a line with a digit and at most one letter, or one with the commas of a move.
_MISTYPED_MOVE = re.compile(
    r"(?!\(.*\)$)(?=.*[0-9])[\W\d_]*+\w?[\W\d_]*+|[^\W_]{0,2}[,;.][^,;]{0,4}[,;.]\w*"
)
_VERDICT = re.compile(rf"([012]){_COMMA}([^\W\d].{{2,}})")
_RESULTS = {X: ("1/2-1/2", "1-0", "0-1"), O: ("1/2-1/2", "0-1", "1-0")}  # by engine 1, and digit
_LEAGUES = {Rule.FREESTYLE: "Freestyle", Rule.EXACT: "Standard", Rule.RENJU: "Renju"}
_LONGEST_LINE = 1000


def read_psq(text: str, checkpoint: CancelCheck) -> Iterator[Draft]:
    game = None
    if not _TITLE.search(text):
        problem = "a game starts with a title, such as Piskvorky 15x15, 11:11, 0."
        yield Draft(0, error=ParseError(0, problem))
    for match in _LINE.finditer(text):
        checkpoint()
        line = match[0][:_LONGEST_LINE].strip(_PADDING).replace("\xa0", " ")
        if title := _TITLE.search(line):
            if game:
                yield game.finished()
            game = _Game(match.start(), title)
        elif game and line and not re.fullmatch(FENCE, line):
            game.read(match.start(), line)
            if game.draft.is_overfull:
                yield game.draft
                game = None
    if game:
        yield game.finished()


class _Game:
    def __init__(self, offset: int, title: re.Match[str]) -> None:
        self.draft = Draft(offset, is_result_sure=False)
        self.draft.add_header(offset, "BoardSize", title["size"].lower())
        self._first_player = O if title["starter"] == "1" else X
        if self._first_player == O:
            self.draft.add_header(offset, "FirstPlayer", "O")
        if rest := title["rest"].strip(_PADDING):
            self.draft.warn(offset, f"{quote(rest)}, at the end of the title, is left out.")
        self._unnamed = ["PlayerX", "PlayerO"]
        self._lines_by_count: dict[int, list[tuple[int, str]]] = {}  # of their numbers
        self._end_of_moves: tuple[int, str] | None = None

    def read(self, offset: int, line: str) -> None:
        if move := _MOVE.fullmatch(line):
            if self._end_of_moves:
                self._refuse(*self._end_of_moves)
            count = len(re.findall(_NUMBER, line))
            self._lines_by_count.setdefault(count, []).append((offset, line))
            column, row = int(move[1]), int(move[2])
            stone = Stone(
                offset, f"{column},{row}", (column - 1, row - 1), time_ms=int(move[3] or 0)
            )
            self.draft.stones.append(stone)
        elif line.startswith("#"):
            self.draft.add_comment(line.lstrip("#"))
        else:
            self._end_of_moves = self._end_of_moves or (offset, line)
            self._read_footer(offset, line)

    def finished(self) -> Draft:
        counts = self._lines_by_count
        usual = max(counts, key=lambda count: (len(counts[count]), count == 3), default=0)
        for offset, line in (each for count in counts if count != usual for each in counts[count]):
            self.draft.warn(offset, f"{quote(line)} has not {usual} numbers, as other moves have.")
        if not any(stone.time_ms for stone in self.draft.stones):
            for stone in self.draft.stones:
                stone.time_ms = None
        return self.draft

    def _read_footer(self, offset: int, line: str) -> None:
        if re.fullmatch(_NUMBER, line):  # the manager's status
            self._unnamed.clear()
        elif verdict := _VERDICT.fullmatch(line):
            engine = _first_engine(self._first_player, [each.time_ms for each in self.draft.stones])
            self.draft.set_result(offset, _RESULTS[engine][int(verdict[1])])
            if verdict[2] not in _LEAGUES.values():
                self.draft.add_header(offset, "Event", verdict[2])
            if rule_in(verdict[2]) or "caro" in verdict[2].lower():
                self.draft.add_header(offset, "Rule", verdict[2])
        elif len(self._unnamed) == 2 and _MISTYPED_MOVE.fullmatch(line):
            self._refuse(offset, line)
        elif self._unnamed:
            self.draft.add_header(offset, self._unnamed.pop(0), "" if line == "?" else line)
        else:
            self.draft.add_comment(line)
            if _MISTYPED_MOVE.match(line):
                self.draft.warn(offset, f"{quote(line)} is read as a comment.")

    def _refuse(self, offset: int, line: str) -> None:
        self.draft.fail(offset, f"{quote(line)} is not a move; write column,row,ms, as in 8,8,0.")


def _first_engine(first_player: int, times: Sequence[int | None]) -> int:
    """The side that the judge calls 1. With no times to go by, that is X."""
    timed = (ply for ply, time in enumerate(times) if time)
    return next((-first_player if ply % 2 else first_player for ply in timed), X)


def write_psq(record: GameRecord) -> str:
    """It has no pass, so it ends before the first."""
    start, headers = record.start, dict(record.headers)
    size, moves = start.config.board_size, [*takewhile(lambda m: m.move is not None, record.moves)]
    lines = [f"Piskvorky {size}x{size}, 0:0, {int(start.first_player == O)}"]
    for each in moves:
        row, column = divmod(each.move or 0, size)
        lines.append(f"{column + 1},{row + 1},{each.time_ms or 0}")
    names = [_as_name(headers.get(key, "")) for key in ("PlayerX", "PlayerO")]
    lines += [*names, "-1"] if names != ["?", "?"] else ["-1"]
    if record.result:
        results = _RESULTS[_first_engine(start.first_player, [each.time_ms for each in moves])]
        lines.append(f"{results.index(record.result)},{_LEAGUES[start.config.rule]}")
    return "\n".join(lines) + "\n"


def _as_name(name: str) -> str:
    """One that would read as a move or a status gets brackets."""
    name = name.strip(_PADDING)
    is_plain = name[:1].isalpha() and not (_MISTYPED_MOVE.fullmatch(name) or _TITLE.search(name))
    return name if is_plain else f"({name.replace('Piskvorky', '')})" if name else "?"
