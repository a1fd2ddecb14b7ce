"""The one place where an exception becomes a status."""

import logging
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from google.rpc import error_details_pb2
from grpc import StatusCode

from tictactoe_api import ERROR_DOMAIN
from tictactoe_game import InputError
from tictactoe_server._logs import log
from tictactoe_server._refusals import RefusalError

_CODES = {
    "MODEL_NOT_FOUND": StatusCode.NOT_FOUND,
    "OVERLOADED": StatusCode.RESOURCE_EXHAUSTED,
    "TOKEN_INVALID": StatusCode.UNAUTHENTICATED,
    "SEARCH_DISABLED": StatusCode.UNIMPLEMENTED,
    "ENCODING_UNSUPPORTED": StatusCode.UNIMPLEMENTED,
    "INTERNAL": StatusCode.INTERNAL,
    "CANCELLED": StatusCode.CANCELLED,  # for the metrics: nobody is left to hear it
}


@dataclass(frozen=True)
class Status:
    reason: str
    message: str

    @property
    def code(self) -> StatusCode:
        return _CODES.get(self.reason, StatusCode.INVALID_ARGUMENT)

    def error_info(self) -> Message:
        info: Message = error_details_pb2.ErrorInfo(reason=self.reason, domain=ERROR_DOMAIN)
        return info


def status_of(error: Exception, **context: Any) -> Status:
    if isinstance(error, RefusalError | InputError):
        status = Status(error.reason, str(error))
    else:
        log("call failed", logging.ERROR, error=error, **context)
        status = Status("INTERNAL", "The server could not answer; its log has the cause.")
    error.__traceback__ = error.__context__ = None  # they would keep the request alive, in a cycle
    return status
