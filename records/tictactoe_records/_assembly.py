"""From a draft to a record: its settings give the start, and its stones go to the builder."""

from collections.abc import Mapping
from contextlib import suppress

from tictactoe_game import BOARD_SIZES, InputError, Position, Rule, player_name
from tictactoe_game.atn import RESULTS, AtnWarning, GameRecord, RecordedMove
from tictactoe_game.atn.building import (
    HeaderError,
    LineBuilder,
    ParseError,
    PlaceOf,
    headers_of,
    mark_of_a_win,
    start_of,
)
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import Draft, Square, Stone

_GOMOKU_SIZE, _GOMOKU_LENGTH = "15", 5
_MOST_WARNINGS = 100

_Settings = dict[str, tuple[int, str]]


def record_of(
    draft: Draft, defaults: Mapping[str, str], place_of: PlaceOf, checkpoint: CancelCheck
) -> GameRecord:
    """`defaults` are headers for the settings that the draft leaves out."""
    if draft.error:
        raise draft.error
    settings = {key: (draft.offset, value) for key, value in defaults.items()} | draft.settings
    if "Board" in settings and "BoardSize" not in draft.settings:
        settings.pop("BoardSize", None)
    assembly = _Assembly(draft, settings, place_of, checkpoint)
    try:
        return assembly.record()
    except ParseError as error:
        if assembly.may_be_exact:
            with suppress(ParseError):  # few sites name their rule
                exact = settings | {"Rule": (draft.offset, Rule.EXACT.value)}
                doubt = error.offset, "an overline did not win, so the rule is taken to be exact."
                return _Assembly(draft, exact, place_of, checkpoint).record(doubt)
        problem, doubts = error.problem, filter(None, (*draft.warnings, draft.other_game))
        if earlier := [each for each in doubts if each[0] < error.offset]:
            (line, column), cause = place_of(max(earlier)[0]), max(earlier)[1]
            problem += f" It may follow from line {line}, column {column}, where {cause}"
        raise ParseError(error.offset, problem) from None


class _Assembly:
    def __init__(
        self, draft: Draft, settings: _Settings, place_of: PlaceOf, checkpoint: CancelCheck
    ) -> None:
        self._draft, self._settings, self._place_of = draft, settings, place_of
        self._warnings, self._checkpoint = [*draft.warnings], checkpoint
        assumed = (
            {} if "Rule" in settings else {"WinLength": " No rule is given, so it is freestyle."}
        )
        if "BoardSize" in draft.settings:
            line = place_of(draft.settings["BoardSize"][0])[0]
            assumed["BoardSize"] = f" Its size is given at line {line}."
        elif not settings.keys() & {"BoardSize", "Board"}:
            assumed["BoardSize"] = " No other size is given."
        self._main = LineBuilder(self._start_by_headers(), place_of, assumed)
        if draft.set_up:
            self._main.position = self._set_up()
        self._start = self._main.position

    @property
    def may_be_exact(self) -> bool:
        return "Rule" not in self._settings and len(self._main.position.winning_lines) > 1

    def record(self, *doubts: tuple[int, str]) -> GameRecord:
        draft = self._draft
        moves = self._line_of(draft.stones, self._main)
        result = self._result()
        if draft.other_game and not self._main.position.winning_lines:
            self._warnings.append(draft.other_game)
        warnings = sorted([*self._warnings, *doubts])[:_MOST_WARNINGS]
        return GameRecord(
            (*draft.headers, *headers_of(self._start)),
            moves,
            result,
            "\n".join(draft.comments),
            tuple(AtnWarning(*self._place_of(at), text) for at, text in warnings),
        )

    def _start_by_headers(self) -> Position:
        usual = (
            {} if "Board" in self._settings else {"BoardSize": (self._draft.offset, _GOMOKU_SIZE)}
        )
        settings = usual | self._settings
        offset, size = settings.get("BoardSize", (0, ""))
        if "BoardSize" in settings and size not in map(str, BOARD_SIZES):
            sizes = f"from {BOARD_SIZES[0]} to {BOARD_SIZES[-1]}"
            raise ParseError(offset, f"a board's side is {sizes}, not {quote(size)}.")
        if size and self._draft.is_gomoku:
            settings.setdefault("WinLength", (offset, str(min(int(size), _GOMOKU_LENGTH))))
        try:
            return start_of((key, value) for key, (_, value) in settings.items())
        except HeaderError as error:
            raise ParseError(list(settings.values())[error.index][0], str(error)) from None

    def _set_up(self) -> Position:
        start, stones = self._main.position, self._draft.set_up
        cells, config, player = list(start.cells), start.config, start.player
        for stone in stones:
            cell = self._main.cell_at(stone.offset, stone.text, self._square_of(stone) or (-1, -1))
            cells[cell] = stone.player or 0
        if "NextPlayer" not in self._settings:
            lead = sum(cells) * start.first_player
            player = -player if lead == 1 else player
            if lead not in (0, 1):
                name = player_name(player)
                self._warn(stones[0].offset, f"nothing says whose turn it is, so it is {name}'s.")
        try:
            return Position.from_cells(
                cells, config.win_length, start.first_player, config.rule, player
            )
        except InputError as error:
            raise ParseError(stones[0].offset, str(error)) from None

    def _line_of(self, stones: list[Stone], line: LineBuilder) -> tuple[RecordedMove, ...]:
        """An error ends a variation, with a warning. In the main line it is raised."""
        moves = []
        for stone in stones:
            self._checkpoint()
            is_idle = line.position.is_forfeited or (line.position.is_over and not stone.square)
            if is_idle and not stone.problem:
                self._warn(stone.offset, f"{line.ending()}, so the game ends before {stone.text}.")
                break
            try:
                moves.append(self._play(stone, line))
            except ParseError as error:
                if line is self._main:
                    raise
                self._warn(error.offset, f"{error.problem} Its variation is left out from here.")
                break
        return tuple(moves)

    def _play(self, stone: Stone, line: LineBuilder) -> RecordedMove:
        if stone.problem:
            raise ParseError(stone.offset, stone.problem)
        move = line.play(stone.offset, stone.text, self._square_of(stone), stone.player)
        variations = [self._line_of(each, line.variation()) for each in stone.variations]
        return RecordedMove(
            move,
            stone.suffix or mark_of_a_win(line.position),
            "\n".join(stone.comments),
            tuple(filter(None, variations)),
            stone.time_ms,
            stone.time_left_ms,
        )

    def _square_of(self, stone: Stone) -> Square | None:
        if stone.square and self._draft.rows_run_up:
            return stone.square[0], self._main.position.config.board_size - 1 - stone.square[1]
        return stone.square

    def _result(self) -> str:
        draft, line = self._draft, self._main
        result = RESULTS.get(line.position.status, draft.result)
        if draft.result and draft.is_result_sure and line.contradicts(draft.result):
            if self.may_be_exact:
                raise ParseError(draft.result_offset, f"{draft.result} contradicts the board.")
            problem = f"the result is {result}, not {draft.result}: {line.ending()}."
            self._warn(draft.result_offset, problem)
        return result

    def _warn(self, offset: int, problem: str) -> None:
        self._warnings.append((offset, problem))
