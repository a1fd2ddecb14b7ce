"""Lines of squares with no numbers or headers: one game, or a game each?"""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

from tictactoe_records._draft import Draft, Stone

_Line = list[Stone]

_BLANK_LINE = re.compile(r"\n[^\w\n]*+\n")
_LINE_END = re.compile(r"\n")
_A_TURN = 2
_GOES_ON = "this line goes on with the game above; a blank line would start another."


class BareLines:
    """A blank line ends a game, and so does any line if squares repeat, as in one game none can.

    A long text comes to it in parts. What the earlier parts have shown holds for the next.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._has_several = False
        self._is_a_game_a_line = False  # of the paragraph under way

    def games_in(self, draft: Draft) -> list[Draft]:
        paragraphs = _paragraphs_of(draft.stones, self._text)
        if all(len(line) <= _A_TURN for line in chain(*paragraphs)) and not self._is_a_game_a_line:
            columns = [list(chain(*lines)) for lines in paragraphs]
            is_several = max(map(len, columns)) > _A_TURN and _share_squares(columns)
            return _shared_out(draft, columns) if is_several or self._has_several else [draft]

        games: list[_Line] = []
        doubts = []
        for index, lines in enumerate(paragraphs):
            self._is_a_game_a_line = (self._is_a_game_a_line and not index) or _share_squares(lines)
            if self._is_a_game_a_line:
                games += lines
                continue
            games.append(list(chain(*lines)))
            doubts += [(line[0].offset, _GOES_ON) for line in lines[1:2]]
        return _shared_out(replace(draft, warnings=draft.warnings + doubts), games)

    def split_off(self, draft: Draft) -> tuple[list[Draft], Draft]:
        """Return the games that have ended, and the one that may go on."""
        *ended, last = self.games_in(draft)
        self._has_several |= bool(ended)
        return ended, replace(last, warnings=[w for w in last.warnings if w[1] != _GOES_ON])

    def end_of(self, game: Draft) -> int:
        """Where the text goes on after a game, or else its length."""
        first, last = game.stones[0].offset, game.stones[-1].offset
        is_one_line = self._text.find("\n", first, last) < 0
        ending = (_LINE_END if is_one_line else _BLANK_LINE).search(self._text, last)
        return ending.end() if ending else len(self._text)


def _paragraphs_of(stones: list[Stone], text: str) -> list[list[_Line]]:
    paragraphs = [[stones[:1]]]
    for last, stone in pairwise(stones):
        gap = text[last.offset : stone.offset]
        if _BLANK_LINE.search(gap):
            paragraphs.append([[]])
        elif "\n" in gap:
            paragraphs[-1].append([])
        paragraphs[-1][-1].append(stone)
    return paragraphs


def _share_squares(lines: list[_Line]) -> bool:
    """A single repeat is more likely a slip, unless two lines open with it."""
    squares = [[stone.text.lower() for stone in line if stone.square] for line in lines]
    counts = Counter(chain(*map(set, squares)))
    first_squares = [each[0] for each in squares if each]
    return counts.total() - len(counts) > 1 or len(set(first_squares)) < len(first_squares)


def _shared_out(draft: Draft, games: list[_Line]) -> list[Draft]:
    """The opening comment is the first game's, and the result is the last one's."""
    drafts = [
        replace(draft, offset=game[0].offset, stones=game, comments=[], result="", warnings=[])
        for game in games
    ]
    drafts[0].comments, drafts[-1].result = draft.comments, draft.result
    starts = [game[0].offset for game in games[1:]]
    for warning in draft.warnings:
        drafts[bisect_right(starts, warning[0])].warnings.append(warning)
    return drafts
