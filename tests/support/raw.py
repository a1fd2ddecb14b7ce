"""Calls with no client library in between: no retries, and no checks before sending."""

import grpc

from tests.support.servers import SERVICE
from tictactoe_api.v1 import move_service_pb2 as pb

UNARY_METHODS = [
    method.name
    for method in pb.DESCRIPTOR.services_by_name["MoveService"].methods
    if not method.server_streaming
]
EMPTY = pb.Position(cells=[0] * 9)
ENDLESS = pb.AnalyzeRequest(
    position=pb.Position(cells=[0] * 64, win_length=5), limits=pb.Limits(max_time_ms=30_000)
)
UNSHORTENABLE = pb.AnalyzeRequest(position=ENDLESS.position, limits=pb.Limits(max_nodes=10**9))


def channel(address):
    """A connection of its own: by default, channels to one address share one."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    return grpc.insecure_channel(address, options)


def method(connection, request):
    name = type(request).__name__.removesuffix("Request")
    response_type = getattr(pb, f"{name}Response")
    return connection.unary_unary(
        f"{SERVICE}/{name}", type(request).SerializeToString, response_type.FromString
    )


def call(address, request, **options):
    """Return the response, or the error."""
    with channel(address) as connection:
        try:
            return method(connection, request)(request, **{"timeout": 60} | options)
        except grpc.RpcError as error:
            return error


def start_calls(connection, request, count, **options):
    return [method(connection, request).future(request, **options) for _ in range(count)]


def reason_of(error):
    return dict(error.trailing_metadata() or ()).get("tictactoe-reason")
