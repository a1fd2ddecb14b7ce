"""What is told of each finished call, where the access log or tracing is on."""

from collections.abc import Callable
from dataclasses import dataclass

from grpc import StatusCode

from tictactoe_server._logs import log_access


@dataclass(slots=True)
class CallRecord:
    """`waited` is for its turn, and `ran` is from then to its result. All three are seconds."""

    protocol: str
    service: str
    method: str
    request_id: str
    peer: str
    header: Callable[[str], str]
    code: StatusCode
    reason: str
    model: str
    model_version: str
    took: float
    waited: float
    ran: float
    trace_id: str = ""


Observer = Callable[[CallRecord], None]


def write_access_line(call: CallRecord) -> None:
    optional = {
        "reason": call.reason,
        "model": call.model,
        "model_version": call.model_version,
        "trace_id": call.trace_id,
    }
    log_access(
        method=call.method,
        code=call.code.name,
        request_id=call.request_id,
        peer=call.peer,
        ms=round(1000 * call.took, 3),
        wait_ms=round(1000 * call.waited, 3),
        run_ms=round(1000 * call.ran, 3),
        **{name: value for name, value in optional.items() if value},
    )
