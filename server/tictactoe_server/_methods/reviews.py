"""The messages of `ReviewGame`."""

from dataclasses import asdict

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES, BoardSizeError, GameConfig, InputError, Position
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_game.checks import Checkpoint
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Judgement, Outcome, Review
from tictactoe_server._methods.messages import PLAYERS, read_first_player, read_game, write_state

OUTCOMES = {outcome: pb.Outcome.Value(f"OUTCOME_{outcome.name}") for outcome in Outcome}
_JUDGEMENTS = {each: pb.Judgement.Value(f"JUDGEMENT_{each.name}") for each in Judgement}


def read_moves(request: pb.ReviewGameRequest, model: OnnxPolicy | None) -> GameRecord | None:
    """The game, unless the request gives it as ATN."""
    has_win_length = request.HasField("win_length")
    if not (request.moves or request.board_size or has_win_length or request.first_player):
        return None
    if request.atn:
        raise InputError(
            "Give atn, or moves with their board_size, win_length and first_player; not both."
        )
    size = request.board_size or (model.board_size if model else 0)
    if size not in BOARD_SIZES:
        raise BoardSizeError(f"A list of moves needs a board_size from 3 to 20, not {size}.")
    win_length = request.win_length if has_win_length else None
    config = read_game(GameConfig(size).cell_count, win_length, model)
    start = position = Position.empty(config, read_first_player(request.first_player))
    for index, move in enumerate(request.moves):
        try:
            position = position.play(move)
        except InputError as error:
            raise type(error)(f"moves[{index}]: {error}") from None
    return GameRecord.of(start, request.moves)


def review_response(review: Review, checkpoint: Checkpoint) -> pb.ReviewGameResponse:
    record = review.annotated
    response = pb.ReviewGameResponse(
        result=record.result,
        annotated_atn=write_atn(record, checkpoint=checkpoint),
        x_expected_score=review.x_expected_score,
        comment=record.comment,
        warnings=[pb.AtnWarning(**asdict(warning)) for warning in record.warnings],
    )
    for key, value in record.headers:
        checkpoint()
        response.headers.add(key=key, value=value)
    *positions, end = record.positions()
    for position, played, verdict in zip(positions, record.moves, review.verdicts, strict=True):
        response.moves.add(
            move=played.move,
            player=PLAYERS[position.player],
            suffix=played.suffix,
            comment=played.comment,
            outcome=OUTCOMES[verdict.outcome],
            is_blunder=verdict.is_blunder,
            best_moves=verdict.best_moves,
            judgement=_JUDGEMENTS[verdict.judgement] if verdict.judgement else None,
            x_expected_score=verdict.x_expected_score,
        )
    write_state(response.state, end)
    return response
