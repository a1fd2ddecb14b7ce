"""Messages as bytes: protobuf's own form, and proto JSON."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.checks import quote

# No request has a tenth as many. Parsing JSON is slow, and holds the interpreter throughout.
_MAX_JSON_VALUES = 1000


class Codec(Protocol):
    @property
    def parse(self) -> Callable[[type[Message], bytes], Any]: ...

    @property
    def write(self) -> Callable[[Any], bytes]: ...


@dataclass(frozen=True, slots=True)
class _Functions:
    parse: Callable[[type[Message], bytes], Any]
    write: Callable[[Message], bytes]


def _parse_binary(message_type: type[Message], body: bytes) -> Message:
    try:
        return message_type.FromString(body)
    except (DecodeError, UnicodeDecodeError):
        raise InputError(f"The request's bytes are not a {message_type.__name__}.") from None


def _write_binary(message: Message) -> bytes:
    return message.SerializeToString()


def _parse_json(message_type: type[Message], body: bytes) -> Message:
    """An unknown field is refused, as it is most likely a misspelt one."""
    name = message_type.__name__
    _check_value_count(body)
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"The body must be one JSON object, with the fields of a {name}.")
    message = message_type()
    for key, value in fields.items():
        try:
            json_format.ParseDict({key: value}, message)
        except Exception:  # the parser leaks TypeError, OverflowError and more
            raise InputError(
                f"{quote(key)} is not a field of {name}, or holds a wrong name or type of value."
            ) from None
    return message


def _check_value_count(body: bytes) -> None:
    """Count the commas that stand outside strings, without parsing."""
    if body.count(b",") < _MAX_JSON_VALUES:
        return
    unescaped = body.replace(b"\\\\", b"..").replace(b'\\"', b"..")
    between_strings = unescaped.split(b'"', 4 * _MAX_JSON_VALUES)[::2]
    if sum(part.count(b",") for part in between_strings) >= _MAX_JSON_VALUES:
        raise LimitExceededError(f"A request may hold {_MAX_JSON_VALUES:,} JSON values at most.")


def _write_json(message: Message) -> bytes:
    fields = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    if message.ByteSize() < 1 << 16:
        return _ENCODER.encode(fields).encode()
    return "".join(_ENCODER.iterencode(fields)).encode()  # slower, but lets other threads run


_ENCODER = json.JSONEncoder(separators=(",", ":"))

BINARY = _Functions(_parse_binary, _write_binary)
JSON = _Functions(_parse_json, _write_json)
