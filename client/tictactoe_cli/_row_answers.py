"""Asking the server about a file's rows: in batches where it can, and else one at a time."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from tictactoe_cli._move_lists import Setting, end_of
from tictactoe_cli._output import json_number, plain
from tictactoe_cli._rows import Row
from tictactoe_client import BadInputError, Client, ModelNotFoundError
from tictactoe_game import GameConfig, InputError, LastMovesNeededError, config_for, player_name

Result = dict[str, Any]
_Players = tuple[str, str | None]  # the first, and in a set-up the next

_NEEDS_MOVES = LastMovesNeededError.reason  # then an alias may have another model that does not
_FINDINGS = "outcome", "x_expected_score", "max_plies"
_ROWS_PER_BATCH = 4096


class _Game(NamedTuple):
    cell_count: int
    win_length: int | None
    rule: str | None


class Answerer:
    """Answers as `move`, `scores` or `analyze` would, with one version of each game's model."""

    def __init__(self, client: Client, command: str, options: dict[str, Any]) -> None:
        self._client, self._command, self._options = client, command, dict(options)
        self._model, self._win_length, self._rule, self._first_player = (
            self._options.pop(name) for name in ("model", "win_length", "rule", "first_player")
        )
        self._board_size, self._next_player = map(self._options.pop, ("board_size", "next_player"))
        self._pinned: dict[_Game, str] = {}
        choices = [options.get("level"), options.get("seed"), *options.get("limits", {}).values()]
        is_plain = (
            command != "analyze"
            and options.get("engine") in (None, "policy")
            and choices.count(None) == len(choices)
        )
        self.cut_short = 0
        self.rows_per_call = _ROWS_PER_BATCH if is_plain else 1

    def answer(self, rows: list[Row]) -> list[Result]:
        games: dict[tuple[_Game, _Players], list[Row]] = defaultdict(list)
        results = {}
        for row in map(self._played_out, rows):
            if row.error:
                results[row.line] = {"reason": row.error.reason, "message": str(row.error)}
            else:
                win_length = self._win_length if row.win_length is None else row.win_length
                game = _Game(len(row.cells), win_length, row.rule or self._rule)
                players = (
                    row.first_player or self._first_player,
                    row.next_player or self._next_player,
                )
                games[game, players].append(row)
        for (game, players), members in games.items():
            lines = (row.line for row in members)
            results.update(zip(lines, self._answer_game(members, game, players), strict=True))
        return [{"line": row.line} | results[row.line] for row in rows]

    @cached_property
    def _usual(self) -> GameConfig | None:
        return self._client.policy(self._model).config if self._model else None

    def _played_out(self, row: Row) -> Row:
        if not row.moves:
            return row
        setting = Setting(
            self._board_size if row.board_size is None else row.board_size,
            self._win_length if row.win_length is None else row.win_length,
            row.rule or self._rule,
            row.first_player or self._first_player,
            self._usual,
            row.next_player or self._next_player,
        )
        try:
            game = setting.game_in(row.moves)
            for doubt in game.warnings:  # among thousands of rows, nobody would see it
                raise InputError(str(doubt))
            end = end_of(game)
        except InputError as error:
            return Row(row.line, error=error)
        config, first_player = end.config, player_name(end.first_player)
        settings = (
            config.win_length,
            first_player,
            player_name(end.player) if end.is_set_up else None,
            config.rule,
        )
        return Row(row.line, end.cells, None, *settings, last_moves=end.last_moves)

    def _answer_game(self, rows: list[Row], game: _Game, players: _Players) -> list[Result]:
        model = self._pinned.get(game, self._model)
        settings = {"win_length": game.win_length, "rule": game.rule}
        settings |= {"first_player": players[0], "next_player": players[1]}
        try:
            answer = self._ask(rows, settings | {"model": model})
        except BadInputError as error:
            if error.reason == _NEEDS_MOVES and self._pinned.pop(game, ""):
                return self._answer_game(rows, game, players)
            if model and isinstance(error, ModelNotFoundError):
                raise  # no fault of these rows
            return [{"reason": error.reason, "message": error.message}] * len(rows)
        reasons = {refusal.reason for refusal in getattr(answer, "errors", ())}
        if _NEEDS_MOVES in reasons and self._pinned.pop(game, ""):
            return self._answer_game(rows, game, players)
        if answer.model:
            self._pinned[game] = f"{answer.model}@{answer.model_version}"

        credit = {"model": answer.model, "model_version": answer.model_version}
        results = [values | credit for values in self._values(answer, game.cell_count)]
        for refusal in getattr(answer, "errors", ()):
            results[refusal.index] = {"reason": refusal.reason, "message": refusal.message}
        return results

    def _ask(self, rows: list[Row], game: dict[str, Any]) -> Any:
        boards = [row.cells for row in rows]
        moves = [row.last_moves for row in rows] if any(row.last_moves for row in rows) else None
        if self._command == "scores":
            return self._client.batch_move_scores(boards, last_moves=moves, **game)
        if self.rows_per_call > 1:
            return self._client.batch_choose_move(boards, last_moves=moves, **game)
        ask = self._client.analyze if self._command == "analyze" else self._client.choose_move
        answer = ask(boards[0], last_moves=rows[0].last_moves, **game, **self._options)
        self.cut_short += answer.effort.is_cut_short
        return answer

    def _values(self, answer: Any, cell_count: int) -> Iterator[Result]:
        name = cache(config_for(cell_count).square_name)
        if self._command == "scores":
            rows = struct.iter_unpack(f"<{cell_count}f", answer.scores)
            yield from ({"scores": list(map(json_number, row))} for row in rows)
        elif self._command == "analyze":
            best = answer.moves[0].move if answer.moves else None
            yield {"move": best, "square": None if best is None else name(best)} | plain(answer)
        elif self.rows_per_call > 1:
            yield from ({"move": move, "square": name(move)} for move in answer.moves)
        else:
            effort = {"effort": plain(answer.effort)} if answer.HasField("effort") else {}
            if answer.outcome:
                effort |= {key: value for key, value in plain(answer).items() if key in _FINDINGS}
            yield {"move": answer.move, "square": name(answer.move)} | effort
