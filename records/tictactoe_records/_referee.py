"""Playing a draft's stones against the rules, to make a record of them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from tictactoe_game import BOARD_SIZES, InputError, Position, Rule, X
from tictactoe_game.atn import RESULTS, AtnWarning, GameRecord, RecordedMove
from tictactoe_game.checks import quote
from tictactoe_records._draft import Draft, SlipError, Stone

PlaceOf = Callable[[int], tuple[int, int]]
"""An offset's line and column."""

_GOMOKU_SIZE, _GOMOKU_LENGTH = 15, 5
_MOST_WARNINGS = 100


def record_of(draft: Draft, defaults: Mapping[str, str], place_of: PlaceOf) -> GameRecord:
    """`defaults` are headers for the settings that the draft leaves out."""
    if draft.slip:
        raise draft.slip
    settings = {key: (draft.offset, value) for key, value in defaults.items()} | draft.settings
    referee = _Referee(draft, settings, place_of)
    try:
        return referee.record()
    except SlipError as slip:
        if "Rule" not in settings and referee.has_met_an_overline:
            with suppress(SlipError):  # few sites name their rule
                exact = settings | {"Rule": (draft.offset, Rule.EXACT.value)}
                doubt = slip.offset, "an overline did not win, so the rule is taken to be exact."
                return _Referee(draft, exact, place_of, doubt).record()
        raise draft.unless_five_win or slip from None


class _Referee:
    def __init__(
        self,
        draft: Draft,
        settings: dict[str, tuple[int, str]],
        place_of: PlaceOf,
        *warnings: tuple[int, str],
    ) -> None:
        self._draft, self._settings, self._place_of = draft, settings, place_of
        self._warnings = [*draft.warnings, *warnings]
        self._start = self._position = self._empty_board()
        self._played: dict[int, Stone] = {}

    @property
    def has_met_an_overline(self) -> bool:
        return len(self._position.winning_lines) > 1

    def record(self) -> GameRecord:
        draft = self._draft
        for stone in draft.stones:
            if self._position.is_forfeited and not stone.problem:
                self._warn(stone.offset, f"{self._foul()}, so the game ends before {stone.text}.")
                break
            self._play(stone)
        if draft.unless_five_win and not self._position.winning_lines:
            raise draft.unless_five_win
        result = self._result()
        bare = GameRecord.of(self._start, self._played, draft.headers)
        moves = [
            RecordedMove(plain.move, stone.suffix or plain.suffix, "\n".join(stone.comments))
            for plain, stone in zip(bare.moves, self._played.values(), strict=True)
        ]
        warnings = sorted(self._warnings)[:_MOST_WARNINGS]
        return replace(
            bare,
            moves=tuple(moves),
            result=result,
            comment="\n".join(draft.comments),
            warnings=tuple(AtnWarning(*self._place_of(at), text) for at, text in warnings),
        )

    def _empty_board(self) -> Position:
        """Each setting is tried in turn, so that an error has the place of the one at fault."""
        headers = {"BoardSize": str(_GOMOKU_SIZE)}
        start = GameRecord(tuple(headers.items())).positions()[0]
        for key in ("BoardSize", "WinLength", "FirstPlayer", "Rule"):
            if key not in self._settings:
                continue
            offset, headers[key] = self._settings[key]
            try:
                start = GameRecord(tuple(headers.items())).positions()[0]
            except InputError as error:
                sizes = f"a board's side is from {BOARD_SIZES[0]} to {BOARD_SIZES[-1]}"
                wrong_size = f"{sizes}, not {quote(headers[key])}."
                raise SlipError(offset, wrong_size if key == "BoardSize" else str(error)) from None
            if key == "BoardSize" and self._draft.is_gomoku:
                headers["WinLength"] = str(min(start.config.board_size, _GOMOKU_LENGTH))
        return GameRecord(tuple(headers.items())).positions()[0]

    def _play(self, stone: Stone) -> None:
        position, size = self._position, self._position.config.board_size
        if stone.problem:
            raise SlipError(stone.offset, stone.problem)
        if not (0 <= stone.column < size and 0 <= stone.row < size):
            assumed = "" if "BoardSize" in self._settings else " No other size is given."
            raise SlipError(stone.offset, f"{stone.text} is off the {size}x{size} board.{assumed}")
        cell = (
            size * (size - 1 - stone.row if self._draft.rows_run_up else stone.row) + stone.column
        )
        if position.is_over:
            ending = f"{position.status.value}.{self._assumed()}"
            raise SlipError(stone.offset, f"{stone.text} comes after the end of the game: {ending}")
        if stone.player not in (0, position.player):
            due = "black" if position.player == X else "white"
            raise SlipError(stone.offset, f"it is {due}'s move at {stone.text}.")
        if cell in self._played:
            line, column = self._place_of(self._played[cell].offset)
            taken = f"The square was taken at line {line}, column {column}."
            raise SlipError(stone.offset, f"{stone.text} is illegal. {taken}")
        self._position, self._played[cell] = position.play_or_forfeit(cell), stone

    def _result(self) -> str:
        draft, status = self._draft, self._position.status
        result = RESULTS.get(status, draft.result)
        if draft.result in ("", result) or not draft.is_result_sure:
            return result
        if self.has_met_an_overline and "Rule" not in self._settings:
            raise SlipError(draft.result_offset, f"{draft.result} contradicts the board.")
        cause = self._foul() if self._position.is_forfeited else status.value
        self._warn(draft.result_offset, f"the result is {result}, not {draft.result}: {cause}.")
        return result

    def _foul(self) -> str:
        return f"{list(self._played.values())[-1].text} is forbidden in renju"

    def _assumed(self) -> str:
        return "" if "Rule" in self._settings else " No rule is given, so it is freestyle."

    def _warn(self, offset: int, problem: str) -> None:
        self._warnings.append((offset, problem))
