"""`ReadGame`, and the parts of a record that a review's answer has too."""

from collections import deque
from dataclasses import asdict

import tictactoe_records as records
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game.atn import GameRecord, RecordedMove, check_atn_size
from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_server._methods.messages import read_rule, write_position
from tictactoe_server._methods.table import Deadline, Plan
from tictactoe_server._work.jobs import Search, SearchContext, SearchKind

_QUICK_CHARACTERS = 1000  # a port's own thread reads that much in a few milliseconds


def read_game(request: pb.ReadGameRequest, _deadline: Deadline) -> Plan[pb.ReadGameResponse]:
    check_atn_size(request.text)
    if len(request.text) <= _QUICK_CHARACTERS:
        return _read(request, never_cancel)

    def read(context: SearchContext) -> pb.ReadGameResponse:
        return _read(request, context.check_cancelled)

    job = Search(SearchKind.REVIEW, None, read, stop=lambda: None, hurry=lambda: None)
    response: pb.ReadGameResponse = yield job
    return response


def write_notes(
    response: pb.ReadGameResponse | pb.ReviewGameResponse,
    record: GameRecord,
    checkpoint: CancelCheck,
) -> None:
    response.result, response.comment = record.result, record.comment
    response.warnings.extend(pb.AtnWarning(**asdict(warning)) for warning in record.warnings)
    for key, value in record.headers:
        checkpoint()
        response.headers.add(key=key, value=value)


def _read(request: pb.ReadGameRequest, checkpoint: CancelCheck) -> pb.ReadGameResponse:
    record = records.read_game(
        request.text,
        board_size=request.board_size or None,
        win_length=request.win_length if request.HasField("win_length") else None,
        rule=read_rule(request.rule),
        checkpoint=checkpoint,
    )
    response = pb.ReadGameResponse(main_line_length=len(record.moves))
    write_position(response.start, record.start)
    write_notes(response, record, checkpoint)
    lines = deque[tuple[int | None, tuple[RecordedMove, ...]]]([(None, record.moves)])
    while lines:
        parent, line = lines.popleft()
        for each in line:
            checkpoint()
            lines.extend((parent, variation) for variation in each.variations)
            response.moves.add(
                move=each.move, parent=parent, suffix=each.suffix, comment=each.comment
            )
            parent = len(response.moves) - 1
    return response
