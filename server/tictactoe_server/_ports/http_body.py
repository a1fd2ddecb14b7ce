"""A request's body: its limit, and its compression."""

import zlib

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.checks import quote
from tictactoe_server._refusals import RefusalError

# How zlib is told of each wrapping. HTTP's `deflate` is zlib's own.
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}

# `gzip.GzipFile` takes any number of members, and would hold the port for a second on empty ones.
_MOST_MEMBERS = 64


def read_encoding(header: str, value: str) -> str | None:
    """The compression that a header names, if any."""
    encoding = value.strip().lower()
    if encoding not in ("", "identity", *_WINDOW_BITS):
        problem = f"{header} may be gzip, deflate or identity, not {quote(encoding)}."
        raise RefusalError("ENCODING_UNSUPPORTED", problem)
    return encoding if encoding in _WINDOW_BITS else None


def decompress(body: bytes, encoding: str) -> bytes:
    content, members = b"", 0
    while body:
        if (members := members + 1) > _MOST_MEMBERS:
            raise LimitExceededError(f"A {encoding} body may have {_MOST_MEMBERS} members at most.")
        member = zlib.decompressobj(_WINDOW_BITS[encoding])
        try:
            content += member.decompress(body, MAX_MESSAGE_BYTES + 1 - len(content))
        except zlib.error:
            raise InputError(f"The body is not {encoding}, as its header says.") from None
        check_length(len(content))
        if not member.eof:
            raise InputError(f"The {encoding} body is cut short.")
        body = member.unused_data
    return content


def check_length(length: int) -> None:
    if length > MAX_MESSAGE_BYTES:
        raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")
