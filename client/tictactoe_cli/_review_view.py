"""A review for a person: a summary, a graph of the score, and then the moves."""

import math
from collections import Counter
from functools import reduce
from textwrap import fill, indent

import click

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_cli._output import (
    draw_position,
    outcome_name,
    position_of,
    printable,
    side_name,
    standing,
)
from tictactoe_game import Position
from tictactoe_game.atn import move_name

_SLIPS = {
    pb.JUDGEMENT_BLUNDER: ("blunder", "blunders", "red"),
    pb.JUDGEMENT_MISTAKE: ("mistake", "mistakes", "bright_red"),
    pb.JUDGEMENT_INACCURACY: ("inaccuracy", "inaccuracies", "yellow"),
}
_GRAPH_ROWS, _GRAPH_COLUMNS, _WIDEST_BAR = 4, 70, 3
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def review_view(answer: pb.ReviewGameResponse, every_board: bool) -> list[str]:
    start = position_of(answer.start)
    end = reduce(Position.play_or_forfeit, map(_cell_of, answer.moves), start)
    lines = [printable(f"{header.key}: {header.value}") for header in answer.headers]
    result = f" Result: {answer.result}." if answer.result else ""
    lines += [printable(answer.comment)] * bool(answer.comment)
    lines += [""] * bool(lines)
    lines += [
        standing(end) + result,
        *(_tally(answer, side) for side in (pb.PLAYER_X, pb.PLAYER_O)),
    ]
    if answer.moves:
        lines += ["", *_graph(answer)]
    if start.mark_count:
        lines += ["", f"At the start: {standing(start)}", draw_position(start, None)]
    return lines + _moves(answer, start, every_board)


def _cell_of(move: pb.ReviewedMove) -> int | None:
    return move.move if move.HasField("move") else None


def _tally(answer: pb.ReviewGameResponse, player: "pb.Player.ValueType") -> str:
    counts = Counter(move.judgement for move in answer.moves if move.player == player)
    parts = [f"{counts[slip]} {names[counts[slip] != 1]}" for slip, names in _SLIPS.items()]
    return f"{side_name(player)}: {', '.join(parts)}."


def _graph(answer: pb.ReviewGameResponse) -> list[str]:
    """A bar of X's expected score after each move, or in a long game after each few."""
    step = math.ceil(len(answer.moves) / _GRAPH_COLUMNS)
    groups = [answer.moves[start : start + step] for start in range(0, len(answer.moves), step)]
    width = min(_WIDEST_BAR, _GRAPH_COLUMNS // len(groups))
    heights = [round(8 * _GRAPH_ROWS * group[-1].x_expected_score) for group in groups]
    labels = {_GRAPH_ROWS - 1: "X wins", 0: "O wins"}
    rows = [
        f"{labels.get(row, ''):6} |"
        + "".join(_EIGHTHS[max(0, min(height - 8 * row, 8))] * width for height in heights)
        for row in reversed(range(_GRAPH_ROWS))
    ]
    slips = ("?" if any(move.judgement for move in group) else "-" for group in groups)
    axis = f"{'':6} +" + "".join(slip.center(width, "-") for slip in slips)
    return [*(row.rstrip() for row in rows), axis]


def _moves(answer: pb.ReviewGameResponse, position: Position, every_board: bool) -> list[str]:
    """A move with nothing to note shares a line with its like. A slip, and the end, get a board."""
    lines: list[str] = []
    quiet: list[str] = []
    for ply, move in enumerate(answer.moves):
        name = move_name(position, _cell_of(move)) + move.suffix
        position = position.play_or_forfeit(_cell_of(move))
        number = f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"
        is_drawn = every_board or move.judgement or ply == len(answer.moves) - 1
        if not is_drawn and not move.comment:
            quiet.append(name if quiet and ply % 2 else f"{number}\0{name}")
            continue
        if quiet:
            lines += ["", fill(" ".join(quiet), 78).replace("\0", " ")]
            quiet = []
        colour = _SLIPS[move.judgement][2] if move.judgement in _SLIPS else None
        lines += ["", f"{click.style(f'{number} {name}', bold=True, fg=colour)}  ({_worth(move)})"]
        if move.comment:
            lines.append(indent(printable(move.comment), "   "))
        if is_drawn:
            lines.append(draw_position(position, _cell_of(move)))
    return lines


def _worth(move: pb.ReviewedMove) -> str:
    if move.outcome == pb.OUTCOME_UNKNOWN:
        return f"X's expected score: {move.x_expected_score:.2f}"
    return f"{outcome_name(move.outcome)} for {side_name(move.player)}"
