import gzip
import json
import logging
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import raw
from tests.support.cases import ROOT
from tests.support.commands import output_of, run
from tests.support.servers import SERVICE, fetch
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_server._logs import _Formatter

CONNECT_NODE = ROOT / "tests/server/connect_node"
POSITION = {"position": {"cells": [0, 1, 1, 0, -1, -1, 0, 0, 0]}}
BATCH = {"boards": "AAAAAAAAAAAA", "boardSize": 3}
REQUESTS = dict.fromkeys(
    ["ChooseMove", "MoveScores", "QuantumBranch", "PlayMove", "Analyze", "CountGames"], POSITION
) | {
    "ListModels": {},
    "BatchChooseMove": BATCH,
    "BatchMoveScores": BATCH,
    "ReviewGame": {"atn": "Xb2"},
}


def buf_curl(server, method):
    return ["buf", "curl", "--schema", ROOT / "proto", f"{server.url}{SERVICE}/{method}", "--data"]


@pytest.mark.parametrize("method", REQUESTS)
def test_every_method_answers_buf_curl_and_plain_json(server, method):
    from_buf = json.loads(output_of(*buf_curl(server, method), json.dumps(REQUESTS[method])))
    status, headers, body = server.post(method, REQUESTS[method])
    assert (status, headers["content-type"]) == (200, "application/json")
    assert from_buf.keys() <= json.loads(body).keys()
    assert from_buf


def test_buf_curl_reads_a_stream(server):
    output = output_of(*buf_curl(server, "StreamAnalysis"), json.dumps(POSITION))
    assert '"outcome": "OUTCOME_WIN"' in output


def test_buf_curl_understands_a_refusal(server):
    error = json.loads(run(*buf_curl(server, "ChooseMove"), "{}").stderr)
    assert error["code"] == "invalid_argument"
    assert error["details"][0]["type"] == "google.rpc.ErrorInfo"


def test_json_keeps_move_zero_defaults_and_infinity(server):
    move = json.loads(server.post("ChooseMove", POSITION)[2])
    assert (move["move"], move["state"]["nextPlayer"]) == (0, "PLAYER_UNSPECIFIED")
    assert json.loads(server.post("MoveScores", POSITION)[2])["scores"][1] == "-Infinity"


def test_binary_and_gzip_give_what_grpc_gives(server):
    request = pb.ChooseMoveRequest(**POSITION)
    body = gzip.compress(request.SerializeToString())
    answer = server.post(
        "ChooseMove", body, content_type="application/proto", content_encoding="gzip"
    )
    assert pb.ChooseMoveResponse.FromString(answer[2]) == raw.call(server.address, request)


def test_every_member_of_a_gzip_body_is_read(server):
    parts = pb.PlayMoveRequest(**POSITION), pb.PlayMoveRequest(move=0)
    body = b"".join(gzip.compress(part.SerializeToString()) for part in parts)
    headers = {"content_type": "application/proto", "content_encoding": "gzip"}
    answer = pb.PlayMoveResponse.FromString(server.post("PlayMove", body, **headers)[2])
    assert answer.state.position.cells[0] == 1
    whole = gzip.compress(b"".join(part.SerializeToString() for part in parts))
    damaged = [*(whole[:length] for length in range(1, len(whole))), whole + b"!"]
    assert {server.post("PlayMove", each, **headers)[0] for each in damaged} == {400}


@pytest.mark.skipif(not (CONNECT_NODE / "node_modules").exists(), reason="needs npm ci")
def test_the_real_connect_client_agrees(server):
    output = output_of("node", CONNECT_NODE / "call.js", server.url, ROOT / "proto/released.binpb")
    assert json.loads(output) == {
        call: {
            **dict.fromkeys(["binary", "json", "gzip"], answer),
            "brotli": "Unimplemented ENCODING_UNSUPPORTED",
            "illegal": "InvalidArgument MOVE_ILLEGAL",
        }
        for call, answer in (("play", 4), ("review", [True, [0, 1, 4]]))
    }


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_every_address_includes_ipv6_on_every_port(launch_server):
    server = launch_server("--no-search", "--host", "0.0.0.0", "--probe-port", 0)
    for port in (server.http_port, server.ready["probe"].rpartition(":")[2]):
        assert [fetch(f"http://{host}:{port}/readyz")[0] for host in ("127.0.0.1", "[::1]")] == [
            200
        ] * 2


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason", "words"),
    [
        (POSITION | {"model": "nobody"}, {}, 404, "MODEL_NOT_FOUND", "nobody"),
        (POSITION | {"levle": 1}, {}, 400, "FIELD_INVALID", "levle"),
        (POSITION | {"engine": "ENGINE_OTHER"}, {}, 400, "FIELD_INVALID", "engine"),
        (b"{", {}, 400, "FIELD_INVALID", "JSON object"),
        (b"[" * 100_000, {}, 400, "FIELD_INVALID", "JSON object"),
        ({"position": {"cells": [0] * 5000}}, {}, 400, "LIMIT_EXCEEDED", "1,000"),
        (
            gzip.compress(bytes(50 << 20)),
            {"content_encoding": "gzip"},
            400,
            "LIMIT_EXCEEDED",
            "bytes",
        ),
        (b"", {"content_length": "3000000"}, 400, "LIMIT_EXCEEDED", "bytes"),
        (POSITION, {"content_type": "text/plain"}, 415, "FIELD_INVALID", "application/json"),
        (POSITION, {"connect_timeout_ms": "soon"}, 400, "FIELD_INVALID", "connect-timeout-ms"),
    ],
    ids=range(10),
)
def test_a_refusal_has_its_status_and_reason(server, body, headers, status, reason, words):
    found_status, found_headers, content = server.post("ChooseMove", body, **headers)
    assert (found_status, found_headers["tictactoe-reason"]) == (status, reason)
    assert words in json.loads(content)["message"]


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["cells", "winLength"]), inner),
    max_leaves=6,
)
FIELDS = st.sampled_from(["position", "model", "limits", "atn", "boards", "seed", "\ud800"])


@given(st.sampled_from(list(REQUESTS)), st.dictionaries(FIELDS, JSON_VALUES) | st.binary())
def test_any_json_gets_an_answer_or_a_refusal(server, method, body):
    status, headers, content = server.post(method, body)
    assert status == 200 or (status in (400, 404) and headers["tictactoe-reason"])
    assert isinstance(json.loads(content), dict)


def test_only_a_named_origin_may_call_but_any_may_load_the_script(server, launch_server):
    def allowed(target, origin):
        headers = {"origin": origin, "access-control-request-method": "POST"}
        headers["access-control-request-headers"] = (
            "content-type,authorization,traceparent,content-encoding,x-user-agent,x-request-id"
        )
        answer = fetch(f"{target.url}{SERVICE}/ChooseMove", headers=headers, method="OPTIONS")
        return answer[1]["access-control-allow-origin"] if answer[0] == 200 else None

    named = launch_server("--no-search", "--cors-origin", "https://games.example/")
    assert allowed(named, "https://games.example") == "https://games.example"
    assert (
        allowed(named, "https://other.example") is allowed(server, "https://games.example") is None
    )
    assert fetch(f"{server.url}/tic-tac-toe.js")[1]["access-control-allow-origin"] == "*"


def test_metrics_count_calls_and_hold_no_callers_text(launch_server):
    server = launch_server("--no-search")
    for model in ("3x3-k3", "3x3-k3", "typed-by-a-caller"):
        server.post("ChooseMove", POSITION | {"model": model})
    assert (
        server.metric("tictactoe_calls_total", method="ChooseMove", model="3x3-k3", code="OK") == 2
    )
    assert server.metric("tictactoe_calls_total", model="", code="NOT_FOUND") == 1
    assert server.metric("tictactoe_call_duration_seconds_bucket", le="+Inf") == 3
    assert server.metric("tictactoe_model_info", model="3x3-k3", default="true") == 1
    assert b"typed-by" not in fetch(f"{server.url}/metrics")[2]


@given(st.text(), st.booleans())
def test_a_log_event_is_one_line_whatever_it_holds(text, as_json):
    record = logging.makeLogRecord({"msg": text, "levelname": "INFO", "fields": {"file": text}})
    assert len(_Formatter(as_json).format(record).splitlines()) == 1
