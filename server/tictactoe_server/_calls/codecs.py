"""Messages as bytes: protobuf's own form, and proto JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, Protocol

from google.protobuf.message import DecodeError, Message

from tictactoe_game import InputError
from tictactoe_server._calls.proto_json import parse_json, write_json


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


BINARY = _Functions(_parse_binary, methodcaller("SerializeToString"))
JSON = _Functions(parse_json, write_json)
