"""`move --file` and `scores --file`: one result line for each board, in constant memory."""

import json
import os
import stat
import struct
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from rich.console import Console
from rich.progress import Progress

from tictactoe_client._cli.board_file import BoardFile, Row
from tictactoe_client._cli.output import json_number, printable
from tictactoe_client._client import Client
from tictactoe_client._errors import BadInputError, ModelNotFoundError
from tictactoe_game import InputError, config_for

_ROWS_PER_CALL = 4096

_Result = dict[str, Any]
_Game = tuple[int, int | None, str]


def answer_file(
    client: Client,
    file: BinaryIO,
    columns: str | None,
    *,
    scores: bool,
    as_json: bool,
    model: str | None,
    win_length: int | None,
    first_player: str,
) -> None:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    rows = iter(BoardFile(file, columns, console.print))
    answerer = _Answerer(client, scores, model, win_length, first_player)
    status = os.fstat(file.fileno())
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    count = bad_count = 0
    first_bad = ""
    is_watched = console.is_terminal and not sys.stdout.isatty()  # else the results show progress
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not is_watched
    ) as progress:
        bar = progress.add_task("Boards", total=size)
        while chunk := list(islice(rows, _ROWS_PER_CALL)):
            results = answerer.answer(chunk)
            sys.stdout.write("".join(map(_json_line if as_json else _text_line, results)))
            sys.stdout.flush()
            bad = [result for result in results if "reason" in result]
            if bad and not first_bad:
                first_bad = f"line {bad[0]['line']}: {bad[0]['message']}"
            count, bad_count = count + len(results), bad_count + len(bad)
            progress.update(bar, completed=file.tell() if size else count)
    if not count:
        raise InputError("The file holds no board; write one on each line, such as XO./.X./O..")
    if bad_count:
        raise InputError(
            f"{bad_count:,} of {count:,} rows have no answer. The first is {first_bad}"
        )


class _Answerer:
    """Sends each game's rows as one batch, and keeps to one version of each game's model."""

    def __init__(
        self, client: Client, scores: bool, model: str | None, win_length: int | None, first: str
    ) -> None:
        self._call = client.batch_move_scores if scores else client.batch_choose_move
        self._model, self._win_length, self._first_player = model, win_length, first
        self._pinned: dict[tuple[int, int | None], str] = {}

    def answer(self, rows: list[Row]) -> list[_Result]:
        games: dict[_Game, list[Row]] = defaultdict(list)
        results = {}
        for row in rows:
            if row.error:
                results[row.line] = {"reason": row.error.reason, "message": str(row.error)}
            else:
                win_length = self._win_length if row.win_length is None else row.win_length
                games[len(row.cells), win_length, row.first_player or self._first_player].append(
                    row
                )
        for game, members in games.items():
            lines = (row.line for row in members)
            results.update(zip(lines, self._answer_game(game, members), strict=True))
        return [{"line": row.line} | results[row.line] for row in rows]

    def _answer_game(self, game: _Game, rows: list[Row]) -> list[_Result]:
        cell_count, win_length, first_player = game
        model = self._pinned.get((cell_count, win_length), self._model)
        boards = [row.cells for row in rows]
        try:
            answer = self._call(
                boards, model=model, win_length=win_length, first_player=first_player
            )
        except BadInputError as error:
            if model and isinstance(error, ModelNotFoundError):
                raise  # no fault of these rows
            return [{"reason": error.reason, "message": error.message}] * len(rows)
        self._pinned[cell_count, win_length] = f"{answer.model}@{answer.model_version}"

        credit = {"model": answer.model, "model_version": answer.model_version}
        results = [values | credit for values in _values(answer, cell_count)]
        for refusal in answer.errors:
            results[refusal.index] = {"reason": refusal.reason, "message": refusal.message}
        return results


def _values(answer: Any, cell_count: int) -> Iterator[_Result]:
    if hasattr(answer, "scores"):
        rows = struct.iter_unpack(f"<{cell_count}f", answer.scores)
        return ({"scores": list(map(json_number, row))} for row in rows)
    squares = [config_for(cell_count).square_name(cell) for cell in range(cell_count)]
    return ({"move": move, "square": squares[move]} for move in answer.moves)


def _json_line(result: _Result) -> str:
    return json.dumps(result) + "\n"


def _text_line(result: _Result) -> str:
    if "reason" in result:
        values = [result["reason"], printable(result["message"])]
    elif "scores" in result:
        values = ["" if score is None else f"{score:.6g}" for score in result["scores"]]
    else:
        values = [str(result["move"]), result["square"]]
    return "\t".join([str(result["line"]), *values]) + "\n"
