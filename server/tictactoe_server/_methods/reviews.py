"""The messages of `ReviewGame` and `StreamReview`."""

from collections.abc import Sequence
from time import monotonic

import tictactoe_records as records
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES, BoardSizeError, GameConfig, InputError, Position
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_game.checks import CancelCheck
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Judgement, Outcome, Review, Verdict
from tictactoe_server._methods.messages import (
    PLAYERS,
    credited,
    read_first_player,
    read_game,
    read_rule,
    write_effort,
    write_position,
    write_state,
)
from tictactoe_server._methods.reading import write_notes
from tictactoe_server._methods.table import Stream

OUTCOMES = {outcome: pb.Outcome.Value(f"OUTCOME_{outcome.name}") for outcome in Outcome}
_JUDGEMENTS = {each: pb.Judgement.Value(f"JUDGEMENT_{each.name}") for each in Judgement}

# What a review may spend on telling its progress: this long, and this share of its time.
_FREE_SECONDS, _PROGRESS_SHARE = 0.05, 0.05


def read_moves(request: pb.ReviewGameRequest, named: GameConfig | None) -> GameRecord | None:
    """The game, unless the request gives it as text."""
    has_win_length = request.HasField("win_length")
    if request.atn and (request.moves or request.first_player):
        raise InputError("Give atn, or moves with their first_player; not both.")
    if request.atn or not (
        request.moves or request.board_size or has_win_length or request.first_player
    ):
        return None
    size = request.board_size or (named.board_size if named else 0)
    if size not in BOARD_SIZES:
        raise BoardSizeError(f"A list of moves needs a board_size from 3 to 20, not {size}.")
    win_length = request.win_length if has_win_length else None
    config = read_game(GameConfig(size).cell_count, win_length, read_rule(request.rule), named)
    start = position = Position.empty(config, read_first_player(request.first_player))
    for index, move in enumerate(request.moves):
        try:
            position = position.play_or_forfeit(move)
        except InputError as error:
            raise type(error)(f"moves[{index}]: {error}") from None
    return GameRecord.of(start, request.moves)


def read_text(
    request: pb.ReviewGameRequest, named: GameConfig | None, checkpoint: CancelCheck
) -> GameRecord:
    return records.read_game(
        request.atn,
        board_size=request.board_size or None,
        win_length=request.win_length if request.HasField("win_length") else None,
        rule=read_rule(request.rule) or (named.rule if named else None),
        usual=named,
        checkpoint=checkpoint,
    )


class ReviewProgress:
    """Each message holds all the verdicts so far, so a long game gets one only now and then."""

    def __init__(self, stream: Stream, record: GameRecord, guide: OnnxPolicy | None) -> None:
        self._stream, self._record, self._guide = stream, record, guide
        self._started, self._spent = monotonic(), 0.0

    def report(self, verdicts: Sequence[Verdict]) -> None:
        now = monotonic()
        is_affordable = self._spent < _FREE_SECONDS + _PROGRESS_SHARE * (now - self._started)
        if is_affordable and len(verdicts) < len(self._record.moves):
            self._stream.report(credited(_review_so_far(self._record, verdicts), self._guide))
            self._spent += monotonic() - now


def _review_so_far(record: GameRecord, verdicts: Sequence[Verdict]) -> pb.ReviewGameResponse:
    """The `verdicts` are those of the game's last moves."""
    *positions, end = record.positions()
    left = len(positions) - len(verdicts)
    response = pb.ReviewGameResponse(moves_left=left)
    for position, played, verdict in zip(
        positions[left:], record.moves[left:], verdicts, strict=True
    ):
        response.moves.add(
            move=played.move,
            player=PLAYERS[position.player],
            outcome=OUTCOMES[verdict.outcome],
            is_blunder=verdict.is_blunder,
            is_missed_win=verdict.is_missed_win,
            best_moves=verdict.best_moves,
            judgement=_JUDGEMENTS[verdict.judgement] if verdict.judgement else None,
            x_expected_score=verdict.x_expected_score,
        )
    write_position(response.start, record.start)
    write_state(response.state, end)
    return response


def review_response(review: Review, checkpoint: CancelCheck) -> pb.ReviewGameResponse:
    record = review.annotated
    response = _review_so_far(record, review.verdicts)
    write_notes(response, record, checkpoint)
    response.annotated_atn = write_atn(record, checkpoint=checkpoint)
    response.x_expected_score = review.x_expected_score
    for message, played in zip(response.moves, record.moves, strict=True):
        message.suffix, message.comment = played.suffix, played.comment
    write_effort(response.effort, review.effort)
    return response
