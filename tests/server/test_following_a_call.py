"""Request ids, the access log and spans."""

import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.support import raw
from tests.support.models import favourite_cell_model, laborious_model
from tests.support.servers import fetch, free_port, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, BadInputError, Client, TicTacToeError, UnavailableError

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
MOVE = {"position": {"cells": [0] * 9}}


def grpc_id(server, offered):
    request = pb.ChooseMoveRequest(**MOVE)
    with raw.channel(server.address) as channel:
        metadata = [("x-request-id", offered)] if offered else []
        _, call = raw.method(channel, request).with_call(request, metadata=metadata)
    return dict(call.trailing_metadata())["x-request-id"]


def http_id(server, offered):
    return server.post("ChooseMove", MOVE, x_request_id=offered)[1]["x-request-id"]


@pytest.mark.parametrize("id_of", [grpc_id, http_id])
def test_a_reply_has_the_callers_id_or_else_a_new_one(server, id_of):
    assert id_of(server, 'game "7"') == 'game "7"'
    made = [id_of(server, offered) for offered in ("", "", "x" * 129)]
    assert len(set(made)) == 3
    assert max(map(len, made)) < 40


def test_every_http_refusal_has_an_id(server):
    for method, headers in (
        ("ChooseMove", {}),
        ("Nothing", {}),
        ("ChooseMove", {"content_type": "a/b"}),
    ):
        assert server.post(method, {}, x_request_id="7", **headers)[1]["x-request-id"] == "7"
    assert http_id(server, "caf\xe9\x1b").isascii()


def test_an_id_leads_from_a_clients_error_to_each_line_about_the_call(launch_server, tmp_path):
    (tmp_path / "frail.onnx").write_bytes(favourite_cell_model(4, nan_with_marks=5))
    server = launch_server("--no-search", "--models", tmp_path, "--access-log", "--log-level=debug")
    with Client(server.address, metadata={"X-Request-Id": "game-7"}) as client:
        client.choose_move([0] * 9)
        with pytest.raises(TicTacToeError) as failure:
            client.choose_move("XOX/OX./...", metadata={"x-request-id": "game-8"})
    assert pickle.loads(pickle.dumps(failure.value)).request_id == "game-8"
    wait_until(lambda: len(server.events("call")) == 2)
    assert [
        (line["request_id"], line["code"], line["model"]) for line in server.events("call")
    ] == [
        ("game-7", "OK", "frail"),
        ("game-8", "INTERNAL", "frail"),
    ]
    for event in ("call failed", "call refused"):
        assert [line["request_id"] for line in server.events(event)] == ["game-8"]


def test_there_is_no_access_log_unless_it_is_asked_for(server, client):
    client.list_models()
    assert server.events("call") == []


def test_an_error_with_no_reply_has_an_id_too_and_bad_metadata_is_named(client):
    with Client(f"127.0.0.1:{free_port()}") as lonely, pytest.raises(UnavailableError) as failure:
        lonely.is_ready()
    assert failure.value.request_id
    with pytest.raises(BadInputError, match="x-request-id must be printable"):
        client.list_models(metadata={"x-request-id": "two\nlines"})


def test_both_clients_take_interceptors(server):
    seen = []

    class Blocking(grpc.UnaryUnaryClientInterceptor):
        def intercept_unary_unary(self, proceed, details, request):
            seen.append(type(request).__name__)
            return proceed(details, request)

    class Awaiting(grpc.aio.UnaryUnaryClientInterceptor):
        async def intercept_unary_unary(self, proceed, details, request):
            seen.append(type(request).__name__)
            return await proceed(details, request)

    async def ask():
        async with AsyncClient(server.address, interceptors=[Awaiting()]) as client:
            await client.play_move("XXX/OO./...", 5, metadata=[("x-request-id", "late")])

    with Client(server.address, interceptors=[Blocking()]) as client:
        assert client.choose_move("XO./.X./O..").move == 8
        with pytest.raises(BadInputError, match="over"):
            client.analyze("XXX/OO./...") and client.move_scores("XXX/OO./...")
    with pytest.raises(BadInputError) as refusal:
        asyncio.run(ask())
    assert refusal.value.request_id == "late"
    assert seen == ["ChooseMoveRequest", "AnalyzeRequest", "MoveScoresRequest", "PlayMoveRequest"]


@pytest.fixture(params=["http/protobuf", "grpc"])
def collector(request):
    """An OTLP receiver on loopback: the variables that lead to it, and what it has been sent."""
    exports = []

    class Http(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            exports.append(trace_service_pb2.ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

    class Grpc(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, export, _context):  # noqa: N802
            exports.append(export)
            return trace_service_pb2.ExportTraceServiceResponse()

    receiver = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Grpc(), receiver)
    with HTTPServer(("127.0.0.1", 0), Http) as listener:
        threading.Thread(target=listener.serve_forever).start()
        ports = {
            "grpc": receiver.add_insecure_port("127.0.0.1:0"),
            "http/protobuf": listener.server_port,
        }
        receiver.start()
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{ports[request.param]}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": request.param,
            "no_proxy": "127.0.0.1",
        }
        yield variables, exports
        listener.shutdown()
    receiver.stop(None)


def test_a_span_continues_the_callers_trace_on_both_ports(launch_server, collector, tmp_path):
    variables, exports = collector
    (tmp_path / "slow.onnx").write_bytes(laborious_model(20))
    server = launch_server("--no-search", "--models", tmp_path, "--access-log", **variables)
    with Client(server.address) as client:
        client.choose_move([0] * 9, metadata={"traceparent": f"00-{TRACE}-{PARENT}-01"})
        client.choose_move(
            [0] * 9, metadata={"traceparent": f"00-{TRACE}-{PARENT}-00"}
        )  # unsampled
    server.post("ChooseMove", MOVE, traceparent=f"00-{TRACE}-{PARENT}-01")
    assert server.stop() == 0

    groups = [group for export in exports for group in export.resource_spans]
    spans = [span for group in groups for scope in group.scope_spans for span in scope.spans]
    assert "tictactoe-server" in str(groups[0].resource)
    assert [(s.name, s.trace_id.hex(), s.parent_span_id.hex()) for s in spans] == 2 * [
        ("tictactoe_api.v1.MoveService/ChooseMove", TRACE, PARENT)
    ]
    for span in spans:
        facts = {each.key.removeprefix("tictactoe."): each.value for each in span.attributes}
        wait, run = facts["wait_ms"].double_value, facts["run_ms"].double_value
        assert facts["model"].string_value == "slow"
        assert 0 < wait < wait + run < (span.end_time_unix_nano - span.start_time_unix_nano) / 1e6
    assert {line["trace_id"] for line in server.events("call")} == {TRACE}
    grpc_facts, connect_facts = (
        {each.key: each.value.string_value for each in span.attributes if "rpc." in each.key}
        for span in spans
    )
    method = {"rpc.method": "tictactoe_api.v1.MoveService/ChooseMove"}
    assert grpc_facts == method | {"rpc.system.name": "grpc", "rpc.status_code": "OK"}
    assert connect_facts == method | {"rpc.system.name": "connectrpc", "rpc.status_code": "ok"}


PROPAGATOR = """
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

class Shouting(TraceContextTextMapPropagator):
    _TRACEPARENT_HEADER_NAME = "X-Trace-Parent"
"""


@pytest.mark.parametrize("collector", ["http/protobuf"], indirect=True)
def test_unknown_settings_get_a_warning_and_a_header_is_found_whatever_its_case(
    launch_server, collector, tmp_path
):
    variables, exports = collector
    (tmp_path / "shouting.py").write_text(PROPAGATOR)
    (package := tmp_path / "shouting-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[opentelemetry_propagator]\nshouting = shouting:Shouting\n"
    )
    variables |= {"OTEL_PROPAGATORS": "b4, Shouting", "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}
    server = launch_server("--no-search", "--workers", 2, PYTHONPATH=str(tmp_path), **variables)
    with Client(server.address) as client:
        client.choose_move([0] * 9, metadata={"x-trace-parent": f"00-{TRACE}-{PARENT}-01"})
    server.post("ChooseMove", MOVE, x_trace_parent=f"00-{TRACE}-{PARENT}-01")
    assert server.stop() == 0
    assert [event["value"] for event in server.events("setting ignored")] == ["http/json", "b4"]
    scopes = [s for export in exports for group in export.resource_spans for s in group.scope_spans]
    assert [span.trace_id.hex() for scope in scopes for span in scope.spans] == [TRACE] * 2


@pytest.mark.parametrize(
    "name",
    [
        *("EXPORTER_OTLP_COMPRESSION", "EXPORTER_OTLP_TIMEOUT", "TRACES_SAMPLER"),
        *("BSP_MAX_QUEUE_SIZE", "SPAN_ATTRIBUTE_COUNT_LIMIT", "PROPAGATORS"),
    ],
)
def test_no_slip_in_a_tracing_variable_stops_the_server(launch_server, name):
    endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    server = launch_server("--no-search", **endpoint, **{f"OTEL_{name}": "-nonsense"})
    assert fetch(f"{server.url}/readyz")[0] == 200
