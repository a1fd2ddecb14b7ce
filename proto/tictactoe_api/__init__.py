"""The service's contract: the generated stubs in `v1`, and what both ends must agree on."""

SERVICE_NAME = "tictactoe_api.v1.MoveService"
ERROR_DOMAIN = "tictactoe_api.v1"
REASON_KEY = "tictactoe-reason"
REQUEST_ID_KEY = "x-request-id"

DEDICATED_KEY = "tictactoe-dedicated"
"""With this header, a caller says that its connection is for slow calls only.

The value is `1`, or an id that the caller's other such connections share.
"""

RETRY_PUSHBACK_KEY = "grpc-retry-pushback-ms"

STREAMS_FOR_SLOW_CALLS = 32
"""Of one gRPC connection. It has a few more, which are then there for quick calls."""

MAX_MESSAGE_BYTES = 2 << 20
MAX_BATCH_BOARDS = 8192
MAX_BATCH_CELLS = 524_288

__all__ = [
    "DEDICATED_KEY",
    "ERROR_DOMAIN",
    "MAX_BATCH_BOARDS",
    "MAX_BATCH_CELLS",
    "MAX_MESSAGE_BYTES",
    "REASON_KEY",
    "REQUEST_ID_KEY",
    "RETRY_PUSHBACK_KEY",
    "SERVICE_NAME",
    "STREAMS_FOR_SLOW_CALLS",
]
