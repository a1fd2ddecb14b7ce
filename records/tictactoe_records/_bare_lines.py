"""Lines of squares with no numbers or headers: one game, or a game each?"""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

from tictactoe_records._draft import Draft, Stone

_Line = list[Stone]

_BLANK_LINE = re.compile(r"\n[^\w\n]*+\n")
_A_TURN = 2


def games_in(draft: Draft, text: str) -> list[Draft]:
    """A blank line ends a game, and so does any line if squares repeat, as in one game none can."""
    paragraphs = _paragraphs_of(draft.stones, text)
    if all(len(line) <= _A_TURN for line in chain(*paragraphs)):
        columns = [list(chain(*lines)) for lines in paragraphs]
        is_several = max(map(len, columns)) > _A_TURN and _share_squares(columns)
        return _shared_out(draft, columns) if is_several else [draft]
    games: list[_Line] = []
    for lines in paragraphs:
        if _share_squares(lines):
            games += lines
            continue
        games.append(list(chain(*lines)))
        for line in lines[1:2]:
            doubt = "this line goes on with the game above; a blank line would start another."
            draft.warnings.append((line[0].offset, doubt))
    return _shared_out(draft, games)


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
    squares = [[stone.text.lower() for stone in line if stone.text] for line in lines]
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
