"""Each query's answer, drawn for a person."""

import math
from collections.abc import Sequence
from textwrap import fill

import click

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_cli._output import (
    COLUMNS,
    CUT_SHORT,
    FORBIDDEN_KEY,
    draw,
    draw_position,
    forbidden_labels,
    label_width,
    outcome_name,
    position_of,
    printable,
    side_name,
    standing,
    table,
)
from tictactoe_client import config_of
from tictactoe_game import GameConfig, Position, config_for, player_name

_Searched = pb.ChooseMoveResponse | pb.ChooseSwap2Response | pb.AnalyzeResponse

_HEAT = (236, 23, 29, 35, 41, 47)  # of the terminal's 256 colours: grey, then ever brighter greens
_OUTCOME_COLOURS = {pb.OUTCOME_WIN: "green", pb.OUTCOME_DRAW: "yellow", pb.OUTCOME_LOSS: "red"}
_SWAP2_STEPS = {
    pb.SWAP2_CHOICE_PLACE_THREE: "It sets {}. Take a colour, or set two more stones.",
    pb.SWAP2_CHOICE_PLACE_TWO: "It sets {}. Take a colour.",
    pb.SWAP2_CHOICE_TAKE_BLACK: "It takes black. You are white, and to move.",
    pb.SWAP2_CHOICE_TAKE_WHITE: "It takes white, and plays {}.",
}


def move_view(answer: pb.ChooseMoveResponse | pb.QuantumBranchResponse) -> list[str]:
    position = position_of(answer.state.position)
    square = position.config.square_name(answer.move)
    lines = [
        draw_position(position, answer.move),
        "",
        f"{side_name(answer.player)} plays {square} (cell {answer.move}). {standing(position)}",
    ]
    if isinstance(answer, pb.QuantumBranchResponse):
        lines.append(
            f"Branch {answer.branch} of 0 to {answer.branch_count - 1}, "
            f"which had a {answer.probability:.1%} chance."
        )
    else:
        lines += _prospects(answer) * (not position.is_over) + _effort(answer)
    return lines + _credit(answer)


def swap2_view(answer: pb.ChooseSwap2Response) -> list[str]:
    position = position_of(answer.state.position)
    step = _SWAP2_STEPS[answer.choice].format(
        " ".join(map(position.config.square_name, answer.moves))
    )
    board = draw_position(position, answer.moves[-1] if answer.moves else None)
    return [board, "", step, _expected_score(answer), *_effort(answer), *_credit(answer)]


def scores_view(cells: Sequence[int], answer: pb.MoveScoresResponse) -> list[str]:
    top = max(answer.probabilities)
    labels, width = {}, label_width(len(cells))
    for move in answer.ranked_moves:
        heat = round((len(_HEAT) - 1) * math.sqrt(answer.probabilities[move] / top))
        text = f"{answer.probabilities[move]:.0%}"[:width].center(width)
        labels[move] = click.style(text, bg=_HEAT[heat], fg=16 if heat > 2 else 255)
    config = config_for(len(cells))
    best = (f"{config.square_name(m)} ({answer.scores[m]:.2f})" for m in answer.ranked_moves[:5])
    summary = f"{side_name(answer.player)} to move. Highest scores: {', '.join(best)}."
    forbidden = [cell for cell, mark in enumerate(cells) if not mark and cell not in labels]
    key = [click.style(FORBIDDEN_KEY, dim=True)] * bool(forbidden)
    lines = [draw(cells, labels | forbidden_labels(forbidden, width)), *key, "", summary]
    if answer.HasField("x_expected_score"):
        lines.append(_expected_score(answer))
    return lines + _credit(answer)


def analysis_view(answer: pb.AnalyzeResponse, most_lines: int) -> list[str]:
    position = position_of(answer.state.position)
    if position.is_over:
        return [draw_position(position), "", standing(position)]
    width = label_width(position.config.cell_count)
    labels = {
        move.move: click.style(
            _verdict(move, width).center(width), fg=_OUTCOME_COLOURS.get(move.outcome)
        )
        for move in answer.moves
        if move.is_searched or move.outcome != pb.OUTCOME_UNKNOWN
    }
    labels |= forbidden_labels(position.forbidden_cells, width)
    most = 1 if width > 3 else 99
    key = [f"W wins, D draws, L loses, in so many moves; others are estimates, -{most} to {most}."]
    if len(labels) < len(answer.moves) + len(position.forbidden_cells):
        key.append("A dot is a move with no search of its own; --lines gives more moves one.")
    key += [FORBIDDEN_KEY] * bool(position.forbidden_cells)
    best = [move for move in answer.moves if move.principal_variation]
    best = [move for move in best if not move.HasField("same_as")][:most_lines]
    return [
        draw(position.cells, labels),
        *(click.style(line, dim=True) for line in key),
        "",
        f"{standing(position)} {summary_of(answer)}",
        *([_expected_score(answer)] if answer.outcome == pb.OUTCOME_UNKNOWN else []),
        *(_line_of_play(position, move, rank, width) for rank, move in enumerate(best, 1)),
        *_effort(answer),
        *_credit(answer),
    ]


def summary_of(answer: pb.AnalyzeResponse) -> str:
    best = answer.moves[0]
    if answer.outcome == pb.OUTCOME_UNKNOWN:
        return f"Unknown after {_counted(answer.effort.depth, 'move')} ahead."
    return _proof(answer.outcome, answer.state.next_player, best.max_plies, best.HasField("plies"))


def _prospects(answer: pb.ChooseMoveResponse) -> list[str]:
    if answer.outcome == pb.OUTCOME_UNKNOWN:
        return [_expected_score(answer)]
    return [_proof(answer.outcome, answer.player, answer.max_plies)] if answer.outcome else []


def _proof(
    outcome: "pb.Outcome.ValueType",
    mover: "pb.Player.ValueType",
    plies: int,
    is_exact: bool = False,
) -> str:
    if outcome == pb.OUTCOME_DRAW:
        return "A proven draw."
    winner = "X" if (mover == pb.PLAYER_X) == (outcome == pb.OUTCOME_WIN) else "O"
    distance = _counted(plies, "move") + ("" if is_exact else " at most")
    return f"A proven {outcome_name(outcome)}: {winner} wins in {distance}."


def census_view(config: GameConfig, answer: pb.CountGamesResponse) -> list[str]:
    def row(name: str, counts: pb.GameCounts) -> list[str | int]:
        return [name, counts.games, counts.x_wins, counts.o_wins, counts.draws]

    by_move = [row(config.square_name(counts.move), counts) for counts in answer.by_move]
    by_length = [[marks, games] for marks, games in enumerate(answer.games_by_length) if games]
    return [
        f"{answer.total.games:,} games ({answer.games_up_to_symmetry:,} up to symmetry)",
        f"{answer.positions:,} positions ({answer.positions_up_to_symmetry:,} up to symmetry)",
        "",
        table(["move", "games", "X wins", "O wins", "draws"], [*by_move, row("all", answer.total)]),
        "",
        table(["marks at the end", "games"], by_length),
    ]


def models_view(answer: pb.ListModelsResponse) -> list[str]:
    rows: list[list[str | int]] = [
        [
            model.name,
            model.version,
            config_of(model.board_size, model).name,
            model.architecture,
            model.parameter_count,
            "yes" if model.is_default else "",
            "yes" if model.has_value else "",
        ]
        for model in answer.models
    ]
    heading = ["name", "version", "game", "architecture", "parameters", "default", "value"]
    histories = [
        printable(f"{model.name} needs the last {_counted(model.history, 'move')} with a board.")
        for model in answer.models
        if model.history
    ]
    places = {(", ".join(model.providers), model.threads) for model in answer.models}
    notes = [
        printable(f"The models run on {providers}, with {_counted(threads, 'thread')}.")
        for providers, threads in places - {("CPUExecutionProvider", 1), ("", 0)}
    ]
    return [table(heading, rows), *notes, *histories, *map(_alias_line, answer.aliases)]


def _alias_line(alias: pb.Alias) -> str:
    total = sum(alias.weights.values())
    shares = (
        f"{name} {100 * weight / total:.4g}%" for name, weight in sorted(alias.weights.items())
    )
    return printable(f"{alias.name} is an alias: {', '.join(shares)}")


def _line_of_play(position: Position, move: pb.MoveAnalysis, rank: int, width: int) -> str:
    first, *rest = (
        player_name(position.player * (-1) ** ply) + position.config.square_name(cell)
        for ply, cell in enumerate(move.principal_variation)
    )
    title = "Main line:" if rank == 1 else f"Line {rank}:"
    text = " ".join([f"{title:10}", first, f"({_verdict(move, width)})", *rest])
    return fill(text, COLUMNS, subsequent_indent=" " * 11)


def _effort(answer: _Searched) -> list[str]:
    if not answer.HasField("effort"):
        return []
    effort = answer.effort
    spent = f"Depth {effort.depth}, {_counted(effort.nodes, 'position')}, {effort.time_ms:,} ms."
    return [click.style(spent, dim=True), *[CUT_SHORT] * effort.is_cut_short]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _verdict(move: pb.MoveAnalysis, width: int) -> str:
    if move.outcome == pb.OUTCOME_UNKNOWN:
        percent = max(-99, min(round(100 * move.score), 99))  # only a proof is certain
        return f"{percent / 100:+.2f}" if width > 3 else str(percent)
    has_distance = 0 < move.max_plies < 10 ** (width - 1)
    return outcome_name(move.outcome)[0].upper() + (str(move.max_plies) if has_distance else "")


def _expected_score(answer: pb.MoveScoresResponse | _Searched) -> str:
    return f"X's expected score is {answer.x_expected_score:.2f} (1 wins, 0.5 draws, 0 loses)."


def _credit(answer: _Searched | pb.QuantumBranchResponse | pb.MoveScoresResponse) -> list[str]:
    credit = printable(f"Model {answer.model}@{answer.model_version}")
    return [click.style(credit, dim=True)] if answer.model else []
