"""The one place where an exception becomes a status."""

import logging
import math
from dataclasses import dataclass
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.rpc import error_details_pb2
from grpc import StatusCode

from tictactoe_api import ERROR_DOMAIN, REASON_KEY
from tictactoe_game import InputError
from tictactoe_server._logs import log
from tictactoe_server._refusals import RefusalError, drop_frames

RETRY_AFTER_KEY = "retry-after"

_CODES = {
    "MODEL_NOT_FOUND": StatusCode.NOT_FOUND,
    "OVERLOADED": StatusCode.RESOURCE_EXHAUSTED,
    "TOKEN_INVALID": StatusCode.UNAUTHENTICATED,
    "SEARCH_DISABLED": StatusCode.UNIMPLEMENTED,
    "ENCODING_UNSUPPORTED": StatusCode.UNIMPLEMENTED,
    "INTERNAL": StatusCode.INTERNAL,
    "DEADLINE_EXCEEDED": StatusCode.DEADLINE_EXCEEDED,
    "CANCELLED": StatusCode.CANCELLED,  # for the metrics: nobody is left to hear it
}


@dataclass(frozen=True)
class Status:
    reason: str
    message: str
    retry_ms: int | None = None

    @property
    def code(self) -> StatusCode:
        return _CODES.get(self.reason, StatusCode.INVALID_ARGUMENT)

    def details(self) -> list[Message]:
        details = [error_details_pb2.ErrorInfo(reason=self.reason, domain=ERROR_DOMAIN)]
        if self.retry_ms:
            (delay := Duration()).FromMilliseconds(self.retry_ms)
            details.append(error_details_pb2.RetryInfo(retry_delay=delay))
        return details

    def http_headers(self) -> dict[str, str]:
        retry = {RETRY_AFTER_KEY: str(math.ceil(self.retry_ms / 1000))} if self.retry_ms else {}
        return {REASON_KEY: self.reason} | retry


def connect_name(code: StatusCode) -> str:
    return code.name.lower().replace("cancelled", "canceled")


def status_of(error: Exception, **context: Any) -> Status:
    if isinstance(error, RefusalError) and error.retry_seconds:
        status = Status(error.reason, str(error), round(1000 * error.retry_seconds))
    elif isinstance(error, RefusalError | InputError):
        status = Status(error.reason, str(error))
    else:
        log("call failed", logging.ERROR, error=error, **context)
        status = Status("INTERNAL", "The server could not answer; its log has the cause.")
    drop_frames(error)
    return status
