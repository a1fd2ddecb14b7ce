"""The engine's answers, as the contract's messages."""

from functools import reduce

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import Position
from tictactoe_server._methods.messages import move_response, write_effort, write_state
from tictactoe_server._methods.reviews import OUTCOMES


def decision_response(position: Position, decision: search.Decision) -> pb.ChooseMoveResponse:
    response = move_response(position.play(decision.move))
    if decision.effort:
        write_effort(response.effort, decision.effort)
    if decision.outcome:
        found = pb.ChooseMoveResponse(
            outcome=OUTCOMES[decision.outcome],
            x_expected_score=decision.x_expected_score,
            max_plies=decision.max_plies,
        )
        response.MergeFrom(found)
    return response


def swap2_response(position: Position, step: search.Swap2) -> pb.ChooseSwap2Response:
    response = pb.ChooseSwap2Response(
        choice=pb.Swap2Choice.Value(f"SWAP2_CHOICE_{step.choice.name}"),
        moves=step.moves,
        x_expected_score=step.x_expected_score,
    )
    write_state(response.state, reduce(Position.play, step.moves, position))
    write_effort(response.effort, step.effort)
    return response


def analysis_response(
    position: Position, analysis: search.Analysis, request: pb.AnalyzeRequest
) -> pb.AnalyzeResponse:
    response = pb.AnalyzeResponse(
        outcome=OUTCOMES[analysis.outcome],
        principal_variation=analysis.principal_variation,
        depth=analysis.effort.depth,
        nodes=analysis.effort.nodes,
        x_expected_score=analysis.x_expected_score,
    )
    best, *others = analysis.moves
    for move in (best, *(m for m in others if m.is_searched or not request.omit_unsearched)):
        response.moves.add(
            move=move.move,
            outcome=OUTCOMES[move.outcome],
            plies=move.plies,
            score=move.score,
            principal_variation=move.principal_variation,
            is_searched=move.is_searched,
            max_plies=move.max_plies,
            same_as=move.same_as,
        )
    write_state(response.state, position)
    write_effort(response.effort, analysis.effort)
    return response


def census_response(census: search.Census) -> pb.CountGamesResponse:
    return pb.CountGamesResponse(
        total=_game_counts(census.total),
        by_move=[_game_counts(counts, move) for move, counts in census.by_move.items()],
        games_by_length=census.games_by_length,
        games_up_to_symmetry=census.games_up_to_symmetry,
        positions=census.positions,
        positions_up_to_symmetry=census.positions_up_to_symmetry,
    )


def _game_counts(counts: search.GameCounts, move: int | None = None) -> pb.GameCounts:
    return pb.GameCounts(
        move=move,
        games=counts.games,
        x_wins=counts.x_wins,
        o_wins=counts.o_wins,
        draws=counts.draws,
    )
