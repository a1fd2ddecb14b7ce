"""The one place where an exception becomes a status."""

import logging

from google.protobuf.message import Message
from google.rpc import error_details_pb2
from grpc import StatusCode

from tictactoe_api import ERROR_DOMAIN
from tictactoe_game import InputError
from tictactoe_server._logs import log

_CODES = {
    "MODEL_NOT_FOUND": StatusCode.NOT_FOUND,
    "OVERLOADED": StatusCode.RESOURCE_EXHAUSTED,
    "TOKEN_INVALID": StatusCode.UNAUTHENTICATED,
    "SEARCH_DISABLED": StatusCode.UNIMPLEMENTED,
    "INTERNAL": StatusCode.INTERNAL,
    "CANCELLED": StatusCode.CANCELLED,  # for the metrics: nobody is left to hear it
}


class RefusalError(Exception):
    """A reason from the contract, and a sentence for the caller."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message
        self.code = _CODES.get(reason, StatusCode.INVALID_ARGUMENT)

    def error_info(self) -> Message:
        info: Message = error_details_pb2.ErrorInfo(reason=self.reason, domain=ERROR_DOMAIN)
        return info


def caller_gone() -> RefusalError:
    return RefusalError("CANCELLED", "The caller has gone.")


def refusal_for(error: BaseException, method: str) -> RefusalError:
    if isinstance(error, RefusalError):
        return error.with_traceback(None)  # which would keep the request alive, in a cycle
    if isinstance(error, InputError):
        return RefusalError(error.reason, str(error))
    log("call failed", logging.ERROR, error=error, method=method)
    return RefusalError("INTERNAL", "The server could not answer; its log has the cause.")
