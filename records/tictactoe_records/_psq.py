"""Piskvork's PSQ: `Piskvorky 20x20, 11:11, 0`, then `x,y,ms` from 1,1 at the top left.

The players' names and a status may follow. Gomocup's judge adds the winner and the league.
"""

import re
from collections.abc import Iterator

from tictactoe_game import O, Rule
from tictactoe_game.atn import GameRecord
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import Draft, Stone, rule_in
from tictactoe_records._formats import FENCE

# A spreadsheet may have changed the commas, and added quotes.
_COMMA = r"""["']?(?:[ ]*+[,;\t][ ]*+|[ ]++)["']?"""
_NUMBER = "-?[0-9]{1,12}+"
_LINE = re.compile(r"[^\n]++")
_PADDING = " \t,;\"'\xa0\ufeff\u200b\x1a"
_TITLE = re.compile(
    rf"piskvorky\s*+(?P<size>[0-9]++[x×][0-9]++)(?:.*:[0-9]++{_COMMA}(?P<starter>[01])$)?",
    re.IGNORECASE,
)
_MOVE = re.compile(rf"({_NUMBER}){_COMMA}({_NUMBER})(?:{_COMMA}{_NUMBER})*+")
_MISTYPED_MOVE = re.compile(r"[^\W_]{0,2}[,;.][^,;]{0,4}[,;.]\w*|[0-9]+[,;.]\w{0,3}")
_VERDICT = re.compile(rf"([012]){_COMMA}([^\W\d].{{2,}})")
_RESULTS = {"0": "1/2-1/2", "1": "1-0", "2": "0-1"}
_LEAGUES = {Rule.FREESTYLE: "Freestyle", Rule.EXACT: "Standard", Rule.RENJU: "Renju"}
_LONGEST_LINE = 1000


def read_psq(text: str, checkpoint: CancelCheck) -> Iterator[Draft]:
    game = None
    for match in _LINE.finditer(text):
        checkpoint()
        line = match[0][:_LONGEST_LINE].strip(_PADDING).replace("\xa0", " ")
        if title := _TITLE.search(line):
            if game:
                yield game.draft
            game = _Game(match.start(), title)
        elif game and line and not re.fullmatch(FENCE, line):
            game.read(match.start(), line)
            if game.draft.is_overfull:
                yield game.draft
                game = None
    if game:
        yield game.draft


class _Game:
    def __init__(self, offset: int, title: re.Match[str]) -> None:
        self.draft = Draft(offset, is_result_sure=False)
        self.draft.add_header(offset, "BoardSize", title["size"].lower())
        if title["starter"] == "1":
            self.draft.add_header(offset, "FirstPlayer", "O")
        self._unnamed = ["PlayerX", "PlayerO"]
        self._end_of_moves: tuple[int, str] | None = None

    def read(self, offset: int, line: str) -> None:
        if move := _MOVE.fullmatch(line):
            if self._end_of_moves:
                self._refuse(*self._end_of_moves)
            column, row = int(move[1]), int(move[2])
            self.draft.stones.append(Stone(offset, f"{column},{row}", column - 1, row - 1))
        elif line.startswith("#"):
            self.draft.add_comment(line.lstrip("#"))
        else:
            self._end_of_moves = self._end_of_moves or (offset, line)
            self._read_footer(offset, line)

    def _read_footer(self, offset: int, line: str) -> None:
        if re.fullmatch(_NUMBER, line):  # the manager's status
            self._unnamed.clear()
        elif verdict := _VERDICT.fullmatch(line):
            self.draft.set_result(offset, _RESULTS[verdict[1]])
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

    def _refuse(self, offset: int, line: str) -> None:
        self.draft.fail(offset, f"{quote(line)} is not a move; write column,row,ms, as in 8,8,0.")


def write_psq(record: GameRecord) -> str:
    start, headers = record.positions()[0], dict(record.headers)
    size = start.config.board_size
    lines = [f"Piskvorky {size}x{size}, 0:0, {int(start.first_player == O)}"]
    lines += [f"{each.move % size + 1},{each.move // size + 1},0" for each in record.moves]
    names = [_as_name(headers.get(key, "")) for key in ("PlayerX", "PlayerO")]
    lines += [*names, "-1"] if names != ["?", "?"] else ["-1"]
    for digit, result in _RESULTS.items():
        if result == record.result:
            lines.append(f"{digit},{_LEAGUES[start.config.rule]}")
    return "\n".join(lines) + "\n"


def _as_name(name: str) -> str:
    """One that would read as a move or a status gets brackets."""
    name = name.strip(_PADDING)
    is_plain = name[:1].isalpha() and not (_MISTYPED_MOVE.fullmatch(name) or _TITLE.search(name))
    return name if is_plain else f"({name.replace('Piskvorky', '')})" if name else "?"
