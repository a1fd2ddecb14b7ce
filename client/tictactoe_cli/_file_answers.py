"""`--file`: one result line for each board, in order and in constant memory."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from tictactoe_cli._board_file import BoardFile
from tictactoe_cli._live import progress_bar
from tictactoe_cli._options import can_redraw
from tictactoe_cli._output import CUT_SHORT, printable
from tictactoe_cli._row_answers import Answerer, Result
from tictactoe_client import Client
from tictactoe_game import InputError


def answer_file(
    client: Client,
    command: str,
    options: dict[str, Any],
    file: BinaryIO,
    columns: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    answerer = Answerer(client, command, options)
    is_watched = (
        can_redraw(sys.stderr) and not sys.stdout.isatty()
    )  # else the results show progress
    progress = progress_bar(disable=not is_watched)
    line_count = _count_lines(file) if is_watched else None
    rows = iter(BoardFile(file, columns, progress.console.print, encoding))
    write: Callable[[Result], str] = json.dumps if as_json else _text_line
    count = bad_count = 0
    first_bad = ""
    with progress:
        bar = progress.add_task("Lines", total=line_count)
        while chunk := list(islice(rows, answerer.rows_per_call)):
            results = answerer.answer(chunk)
            sys.stdout.write("".join(f"{write(result)}\n" for result in results))
            sys.stdout.flush()
            bad = [result for result in results if "reason" in result]
            if bad and not first_bad:
                first_bad = f"line {bad[0]['line']}: {printable(bad[0]['message'])}"
            count, bad_count = count + len(results), bad_count + len(bad)
            progress.update(bar, completed=chunk[-1].line)
    if answerer.cut_short:
        progress.console.print(f"Warning, for {answerer.cut_short:,} of the rows: {CUT_SHORT}")
    if not count:
        raise InputError("The file holds no board; write one on each line, such as XO./.X./O..")
    if bad_count:
        raise InputError(
            f"{bad_count:,} of {count:,} rows have no answer. The first is {first_bad}"
        )


def _count_lines(file: BinaryIO) -> int | None:
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return None
    start = file.tell()
    count = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    file.seek(start)
    return count or None


def _text_line(result: Result) -> str:
    if "square" in result and "outcome" not in result:
        return f"{result['line']}\t{result['move']}\t{result['square']}"
    return "\t".join(map(str, [result["line"], *_text_values(result)]))


def _text_values(result: Result) -> Iterator[Any]:
    if "reason" in result:
        yield from (result["reason"], printable(result["message"]))
    elif "scores" in result:
        yield from ("" if score is None else f"{score:.6g}" for score in result["scores"])
    else:
        yield from ("" if result[key] is None else result[key] for key in ("move", "square"))
    if "outcome" in result:
        yield result["outcome"].removeprefix("OUTCOME_").replace("UNSPECIFIED", "OVER").lower()
        yield f"{result['x_expected_score']:.3f}"
