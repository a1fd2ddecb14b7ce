"""The bodies of the unary Connect protocol: proto JSON, gzip and errors."""

import base64
import json
import zlib

from google.protobuf import json_format
from google.protobuf.message import Message
from grpc import StatusCode
from starlette.responses import JSONResponse

from tictactoe_api import MAX_MESSAGE_BYTES, REASON_KEY
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._errors import RefusalError

_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.UNIMPLEMENTED: 501,
}

# No request has a tenth as many. Parsing proto JSON is slow, and runs beside the moves.
_MAX_JSON_VALUES = 1000


def parse_json(message_type: type[Message], body: bytes) -> Message:
    """An unknown field is refused, as it is most likely a misspelt one."""
    name = message_type.__name__
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"The body must be one JSON object, with the fields of a {name}.")
    _check_value_count(fields)
    message = message_type()
    for key, value in fields.items():
        try:
            json_format.ParseDict({key: value}, message)
        except Exception:  # the parser leaks TypeError, OverflowError and more
            raise InputError(
                f"{quote(key)} is not a field of {name}, or holds a wrong name or type of value."
            ) from None
    return message


def write_json(message: Message) -> bytes:
    fields = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    return json.dumps(fields, separators=(",", ":")).encode()


def decompress(body: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity"):
        return body
    if encoding != "gzip":
        raise RefusalError("FIELD_INVALID", f"content-encoding may be gzip, not {quote(encoding)}.")
    try:
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_MESSAGE_BYTES + 1)
    except zlib.error:
        raise RefusalError("FIELD_INVALID", "The body is not gzip, as its header says.") from None
    check_length(len(body))
    return body


def check_length(length: int) -> None:
    if length > MAX_MESSAGE_BYTES:
        raise RefusalError(
            "LIMIT_EXCEEDED", f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most."
        )


def error_response(refusal: RefusalError, status: int | None = None) -> JSONResponse:
    info = base64.b64encode(refusal.error_info().SerializeToString()).decode().rstrip("=")
    content = {
        "code": refusal.code.name.lower().replace("cancelled", "canceled"),
        "message": refusal.message,
        "details": [{"type": "google.rpc.ErrorInfo", "value": info}],
    }
    status = status or _HTTP_STATUSES[refusal.code]
    return JSONResponse(content, status, {REASON_KEY: refusal.reason})


def _check_value_count(fields: dict[str, object]) -> None:
    values: list[object] = [fields]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > _MAX_JSON_VALUES:
            raise RefusalError(
                "LIMIT_EXCEEDED", f"A request may hold {_MAX_JSON_VALUES:,} JSON values at most."
            )
