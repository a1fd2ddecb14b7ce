import math
import re

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor
from google.rpc import error_details_pb2, status_pb2
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import raw
from tests.support.cases import unfinished_positions
from tests.support.raw import EMPTY, reason_of
from tests.support.servers import SERVICE
from tictactoe_api.v1 import move_service_pb2 as pb

WON = pb.Position(cells=[1, 1, 1, -1, -1, 0, 0, 0, 0])
LARGE = pb.Position(cells=[0] * 25)


def choose(cells=None, **fields):
    position = EMPTY if cells is None else pb.Position(cells=cells)
    return pb.ChooseMoveRequest(**{"position": position} | fields)


REFUSALS = [
    (pb.ChooseMoveRequest(), "BOARD_SIZE_INVALID", "0 cells"),
    (choose([0] * 100_000), "BOARD_SIZE_INVALID", "3x3 to 20x20"),
    (choose([0] * 441), "BOARD_SIZE_INVALID", "3x3 to 20x20"),
    (pb.BatchChooseMoveRequest(board_size=21), "BOARD_SIZE_INVALID", "3 to 20"),
    (choose([0, 0, 7] + [0] * 6), "CELL_VALUE_INVALID", "Cell 2"),
    (choose([1, 1] + [0] * 7), "POSITION_UNREACHABLE", "2 X and 0 O"),
    (choose(position=WON), "GAME_OVER", "X has won"),
    (pb.MoveScoresRequest(position=WON), "GAME_OVER", "X has won"),
    (pb.QuantumBranchRequest(position=WON), "GAME_OVER", "X has won"),
    (pb.PlayMoveRequest(position=EMPTY, move=9), "MOVE_ILLEGAL", "off the board"),
    (choose(model="4x4-k3"), "MODEL_MISMATCH", "4x4-k3.*3x3"),
    (choose(position={"cells": [0] * 16, "win_length": 4}, model="4x4-k3"), "MODEL_MISMATCH", "k4"),
    (choose(position={"cells": [0] * 9, "win_length": 0}), "FIELD_INVALID", "win_length"),
    (choose(position={"cells": [0] * 9, "first_player": 7}), "FIELD_INVALID", "first_player"),
    (
        choose(position={"cells": [0] * 9, "win_length": 2}),
        "MODEL_NOT_FOUND",
        "served: 10x10-k5, .*, 3x3-k3",
    ),
    (choose(model="n" * 100_000), "MODEL_NOT_FOUND", r"nnn\.\.\.; served"),
    (choose(model="3x3-k3@000000000000"), "MODEL_NOT_FOUND", "is at version"),
    (choose(engine=9), "FIELD_INVALID", "engine"),
    (choose(level=0), "FIELD_INVALID", "level"),
    (choose(limits={"max_depth": 0}), "FIELD_INVALID", "max_depth"),
    (choose(limits={"max_time_ms": 30_001}), "LIMIT_EXCEEDED", "30,000"),
    (pb.QuantumBranchRequest(position=EMPTY, weighting=9), "FIELD_INVALID", "weighting"),
    (pb.QuantumBranchRequest(position=EMPTY, temperature=math.nan), "FIELD_INVALID", "temperature"),
    (pb.QuantumBranchRequest(position=LARGE, weighting="WEIGHTING_GAMES"), "LIMIT_EXCEEDED", "4x4"),
    (pb.CountGamesRequest(position=LARGE), "LIMIT_EXCEEDED", "4x4"),
    (pb.BatchChooseMoveRequest(board_size=3, boards=bytes(9 * 8193)), "LIMIT_EXCEEDED", "8,192"),
    (pb.BatchChooseMoveRequest(board_size=3, boards=bytes(10)), "FIELD_INVALID", "10 bytes"),
    (pb.BatchMoveScoresRequest(boards=bytes(9)), "BOARD_SIZE_INVALID", "board_size"),
    (pb.ReviewGameRequest(atn="1. Xb2\n1... Ob2"), "ATN_INVALID", "line 2, column 6"),
    (pb.ReviewGameRequest(atn=" " * 1_000_001), "LIMIT_EXCEEDED", "1 MB"),
]


@pytest.mark.parametrize(("message", "reason", "words"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_a_refusal_has_a_code_a_sentence_and_a_reason(server, message, reason, words):
    error = raw.call(server.address, message)
    assert error.code().name == ("NOT_FOUND" if reason == "MODEL_NOT_FOUND" else "INVALID_ARGUMENT")
    assert re.search(words, error.details())
    assert len(error.details()) < 400

    info = error_details_pb2.ErrorInfo()
    status = status_pb2.Status.FromString(
        dict(error.trailing_metadata())["grpc-status-details-bin"]
    )
    assert status.details[0].Unpack(info)
    assert (reason_of(error), info.reason, info.domain) == (reason, reason, "tictactoe_api.v1")


def test_an_oversized_message_is_refused(server):
    error = raw.call(server.address, pb.ReviewGameRequest(atn=" " * (3 << 20)))
    assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def integers(bits):
    return st.integers(-1, 6) | st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def values_of(field):
    if field.name == "cells":
        return st.lists(integers(32), max_size=10) | unfinished_positions().map(lambda p: p.cells)
    if (
        field.name in ("moves", "last_moves", "only_moves")
        and field.type != FieldDescriptor.TYPE_BYTES
    ):
        return st.lists(integers(32), max_size=4)
    if field.message_type:
        return fields_of(field.message_type)
    return {
        FieldDescriptor.TYPE_STRING: st.sampled_from(["", "3x3-k3", "1. Xb2 Oa1 {"]) | st.text(),
        FieldDescriptor.TYPE_BYTES: st.binary(min_size=18, max_size=18) | st.binary(),
        FieldDescriptor.TYPE_BOOL: st.booleans(),
        FieldDescriptor.TYPE_DOUBLE: st.floats(),
        FieldDescriptor.TYPE_INT64: integers(64),
    }.get(field.type, integers(32))


def fields_of(descriptor):
    values = {field.name: values_of(field) for field in descriptor.fields}
    always = {name: values.pop(name) for name in ("position", "cells") if name in values}
    return st.fixed_dictionaries(always, optional=values)


@pytest.mark.parametrize("name", raw.UNARY_METHODS)
def test_any_fields_and_any_bytes_get_an_answer_or_a_refusal(server, name):
    request_type, response_type = (getattr(pb, name + end) for end in ("Request", "Response"))
    messages = fields_of(request_type.DESCRIPTOR).map(
        lambda f: request_type(**f).SerializeToString()
    )

    @settings(max_examples=80)
    @given(messages | st.binary(max_size=40))
    def check(body):
        send = connection.unary_unary(f"{SERVICE}/{name}", None, response_type.FromString)
        try:
            answer = send(body, timeout=0.3)
        except grpc.RpcError as error:
            answer = error
        if not isinstance(answer, grpc.RpcError):
            if name in ("ChooseMove", "QuantumBranch"):
                assert request_type.FromString(body).position.cells[answer.move] == 0
                assert answer.state.position.cells[answer.move] != 0
        elif answer.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
            assert answer.code().name in ("INVALID_ARGUMENT", "NOT_FOUND", "RESOURCE_EXHAUSTED")
            assert reason_of(answer)
            assert not re.search("Error|Exception|Traceback", answer.details())

    with raw.channel(server.address) as connection:
        check()
    assert server.events("call failed") == []
    assert raw.call(server.address, choose()).HasField("move")
