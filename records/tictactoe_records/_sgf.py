"""The Smart Game Format, in which gomoku is `GM[4]` and `aa` is the top left. Black is X."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from sgfmill import sgf_grammar as grammar

from tictactoe_game import O, Rule, X
from tictactoe_game.atn import GameRecord
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import MOST_STONES, SETTINGS, Draft, SlipError, Stone, rule_in

_Node = dict[str, list[bytes]]
_Token = tuple[str, bytes]

_PROPERTIES = {
    "PlayerX": "PB",
    "PlayerO": "PW",
    "RankX": "BR",
    "RankO": "WR",
    "Event": "EV",
    "Round": "RO",
    "Site": "PC",
    "Date": "DT",
    "Title": "GN",
    "Opening": "ON",
    "TimeLimit": "TM",
    "Overtime": "OT",
    "Annotator": "AN",
    "Source": "SO",
    "Copyright": "CP",
}
_HEADERS = {name: key for key, name in _PROPERTIES.items()}
_HEADERS |= {"SZ": "BoardSize", "RU": "Rule", "RE": "Result"}
_MARKS = {
    "!": ("TE", b"1"),
    "!!": ("TE", b"2"),
    "?": ("BM", b"1"),
    "??": ("BM", b"2"),
    "!?": ("IT", b""),
    "?!": ("DO", b""),
}
_ENDINGS = {"R": "resignation", "T": "time", "F": "forfeit"}
_RULE_NAMES = {Rule.FREESTYLE: "Freestyle", Rule.EXACT: "Standard", Rule.RENJU: "Renju"}
_SIDES = {"B": X, "W": O}
_NOT_STONES = ("", "pass", "resign", "swap")

_NO_POINTS = (*_NOT_STONES, "tt")

# Only a root has these, so a game that is cut short does not swallow the next one.
_ROOT = re.compile(r"\(\s*+;(?=[^;()]{0,200}?(?<![A-Z])(?:FF|GM|SZ)\[[0-9]++\])")
_TREE = re.compile(r"\(\s*+;", re.ASCII)
_NAME = re.compile(r"\s*+[A-Za-z]{1,64}")
_STRAY_MOVE = re.compile(r";\s*+[BW]\s*+\[")
_VALUE = r"\[(?P<value>(?:[^\\\]]++|\\.?)*+)\]?"
_BRACKET_OR_VALUE = re.compile(rf"[()]|{_VALUE}", re.DOTALL)
_TOKEN = re.compile(rf"[();]|(?P<name>[A-Za-z]++)|{_VALUE}", re.DOTALL)
_MOST_TOKENS = 50_000
_STONE_NAMES = ("B", "W", "AB", "AW")
_POINT = re.compile("[a-z]{2}")

# SGF has no property for most headers. They go in the game's description, as ATN writes them.
_HEADER_LINE = re.compile(r'\[([^\[\]"“”\s][^\[\]"“”]*?) "(.*)"\]')


def read_sgf(text: str, checkpoint: CancelCheck) -> Iterator[Draft]:
    starts = sorted({0, len(text), *(root.start() for root in _ROOT.finditer(text))})
    for start, end in pairwise(starts):
        yield from _read_stretch(text, start, end, checkpoint)


def _read_stretch(text: str, start: int, end: int, checkpoint: CancelCheck) -> Iterator[Draft]:
    # What mail and web pages put for a space is one outside the brackets too.
    plain = re.sub("[\xa0\u202f]", " ", text[start:end]).encode(errors="replace").decode()
    offset = 0
    while tree := _TREE.search(plain, offset):
        checkpoint()
        draft, offset = Draft(start + tree.start()), _end_of_tree(plain, tree.start())
        source = plain[tree.start() : offset]
        if len(source) > _MOST_TOKENS:  # the library would take a hundred bytes for each of these
            source = _main_line(draft, source)
        tokens, _ = grammar.tokenise(source.encode())
        try:
            game = grammar.parse_sgf_game(source.encode())
        except ValueError:
            at, problem = _syntax_slip(tokens, plain, tree.start())
            draft.fail(start + at, problem)
            yield draft
            return
        for at, node in zip(_nodes(tokens, source), grammar.main_sequence_iter(game), strict=False):
            checkpoint()
            _read_node(draft, draft.offset + at, node)
        following = _TREE.search(plain, offset)
        if stray := _STRAY_MOVE.search(
            plain, offset, following.start() if following else len(plain)
        ):
            draft.fail(start + stray.start(), "this move is outside the game's ( and ).")
        yield draft


def _end_of_tree(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET_OR_VALUE.finditer(text, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end()
    return len(text)


def _main_line(draft: Draft, source: str) -> str:
    """The game without its side lines, and only as far as a board could hold its stones."""
    name, stones, depth = "", 0, 0
    for count, token in enumerate(_TOKEN.finditer(source)):
        name, depth = token["name"] or name, depth + (token[0] == "(")
        stones += name in _STONE_NAMES and (token["value"] or "").strip().lower() not in _NO_POINTS
        if count > _MOST_TOKENS:
            problem = f"a main line may have {_MOST_TOKENS:,} nodes, names and values at most."
            draft.fail(draft.offset + token.start(), problem)
            return "(;)"
        if token[0] == ")" or stones > MOST_STONES:
            return source[: token.end()] + ")" * depth
    return source


def _places(tokens: list[_Token], text: str, offset: int) -> Iterator[int]:
    """Where each token ends, which the library does not say."""
    for kind, token in tokens:
        if kind == "I" and (name := _NAME.match(text, offset)):
            offset = name.end()
        else:
            written = f"[{token.decode()}]" if kind == "V" else token.decode()
            offset = text.index(written, offset) + len(written)
        yield offset


def _nodes(tokens: list[_Token], text: str) -> list[int]:
    """Where each node starts."""
    ends = _places(tokens, text, 0)
    return [end - 1 for token, end in zip(tokens, ends, strict=True) if token == ("D", b";")]


def _syntax_slip(tokens: list[_Token], text: str, start: int) -> tuple[int, str]:
    """The first token that may not follow the one before it, or else what stopped the reading."""
    may_follow = {"(": ";", ";": ";()I", ")": "()", "I": "V", "V": ";()IV"}
    kinds = [token.decode() if kind == "D" else kind for kind, token in tokens]
    starts = [start, *_places(tokens, text, start)]
    pairs = enumerate(pairwise([*kinds, "$"]))
    last = next(index for index, (kind, following) in pairs if following not in may_follow[kind])
    end = starts[last if kinds[last] == "I" else last + 1]  # a name with no value is the slip
    rest = text[end:].lstrip()
    if not rest or rest.startswith(("```", "~~~")):
        return end, "the game is cut short: its ( is never closed."
    at, found = len(text) - len(rest), quote(rest[:20].partition("\n")[0])
    if "[" in rest and "]" not in rest:
        return at, f"the [ of {found} is never closed."
    return at, f"{found} is out of place; a move is written as ;B[hh]."


def _read_node(draft: Draft, offset: int, node: _Node) -> None:
    for name in filter(node.__contains__, _HEADERS):
        draft.add_header(offset, _HEADERS[name], _line(node[name][0]))
    _read_game_facts(draft, offset, node)
    if node.keys() & {"AB", "AW", "AE"}:
        _read_set_up(draft, offset, node)
    for side in filter(_SIDES.__contains__, node):
        for point in map(_line, node[side]):
            if point.lower() not in _NOT_STONES and not _is_old_pass(draft, point):
                _add_stone(draft, offset, side, point)
                draft.stones[-1].suffix = _mark_of(node)
    for value in (*node.get("N", ()), *node.get("C", ())):
        draft.add_comment(grammar.text_value(value).decode())


def _read_game_facts(draft: Draft, offset: int, node: _Node) -> None:
    game, rule, result = (_line(node.get(name, [b""])[0]) for name in ("GM", "RU", "RE"))
    if game not in ("", "4") and not rule_in(rule):  # editors that were made for Go write GM[1]
        problem = f"GM[{game[:9]}] is not gomoku, which is GM[4], and no five in a row ends it."
        draft.unless_five_win = SlipError(offset, problem)
    if ending := _ENDINGS.get(result[2:3].upper()) if result[1:2] == "+" else None:
        draft.add_header(offset, "Termination", ending)
    elif result and "TE" in node and not node.keys() & _SIDES:  # as c-gomoku-cli writes it
        draft.add_header(offset, "Termination", _line(node["TE"][0]))
    for value in node.get("GC", ()):
        for line in grammar.text_value(value).decode().split("\n"):
            if header := _HEADER_LINE.fullmatch(line.strip()[:2000]):
                draft.add_header(offset, header[1].strip(), header[2])
            else:
                draft.add_comment(line)


def _read_set_up(draft: Draft, offset: int, node: _Node) -> None:
    black, white = (list(map(_line, node.get(name, ()))) for name in ("AB", "AW"))
    if draft.stones or "AE" in node or len(black) - len(white) not in (0, 1):
        draft.fail(offset, "the stones that AB, AW or AE set up are not those of moves in turn.")
        return
    for pair in zip_longest(black, white):
        for side, point in zip("BW", pair, strict=True):
            if point is not None:
                _add_stone(draft, offset, side, point)
    if len(black) > 1:
        draft.warn(offset, "the order of the stones that are set up here is made up.")


def _is_old_pass(draft: Draft, point: str) -> bool:
    return point == "tt" and draft.settings.get("BoardSize", (0, ""))[1] != "20"


def _add_stone(draft: Draft, offset: int, side: str, point: str) -> None:
    text = f"{side}[{point}]"
    if not _POINT.fullmatch(point):
        problem = f"{quote(text)} is not a move; a point is two small letters, as in B[hh]."
        draft.stones.append(Stone(offset, text, 0, 0, problem=problem))
        return
    if not draft.stones and side == "W":
        draft.settings["FirstPlayer"] = offset, "O"
    column, row = (ord(letter) - ord("a") for letter in point)
    draft.stones.append(Stone(offset, text, column, row, _SIDES[side]))


def _mark_of(node: _Node) -> str:
    return next((mark for mark, (name, value) in _MARKS.items() if node.get(name) == [value]), "")


def _line(value: bytes) -> str:
    return str(grammar.simpletext_value(value).decode().strip())


def write_sgf(record: GameRecord) -> str:
    positions = record.positions()
    size = positions[0].config.board_size
    tree = grammar.Coarse_game_tree()
    tree.sequence.append(_root_of(record))
    for position, played in zip(positions, record.moves, strict=False):
        point = bytes(ord("a") + each for each in reversed(divmod(played.move, size)))
        node = {"B" if position.player == X else "W": [point]}
        if played.suffix in _MARKS:
            name, value = _MARKS[played.suffix]
            node[name] = [value]
        tree.sequence.append(node | _values({"C": played.comment}))
    return str(grammar.serialise_game_tree(tree).decode())


def _root_of(record: GameRecord) -> _Node:
    config, headers = record.positions()[0].config, dict(record.headers)
    root = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": str(config.board_size), "C": record.comment}
    root["RU"] = _RULE_NAMES[config.rule]
    root["RE"] = {"1-0": "B+", "0-1": "W+", "1/2-1/2": "0"}.get(record.result, "")
    for letter, ending in _ENDINGS.items():
        if root["RE"].endswith("+") and headers.get("Termination") == ending:
            root["RE"] += letter
            del headers["Termination"]
    root |= {name: headers.pop(key) for key, name in _PROPERTIES.items() if key in headers}
    others = {key: value for key, value in headers.items() if key not in SETTINGS}
    if config.win_length != min(config.board_size, 5):
        others["WinLength"] = str(config.win_length)
    root["GC"] = "\n".join(f'[{key} "{value}"]' for key, value in others.items())
    return _values(root)


def _values(texts: dict[str, str]) -> _Node:
    escaped = {
        name: grammar.escape_text(text.encode(errors="replace")) for name, text in texts.items()
    }
    return {name: [value] for name, value in escaped.items() if value}
