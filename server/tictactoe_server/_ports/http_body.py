"""A request's body: its limit, and its compression."""

import zlib

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.checks import quote
from tictactoe_server._refusals import RefusalError

# `gzip.GzipFile` takes any number of members, and would hold the port for a second on empty ones.
_MOST_MEMBERS = 64


def is_gzip(header: str, value: str) -> bool:
    """Read a header that names an encoding."""
    encoding = value.strip().lower()
    if encoding not in ("", "identity", "gzip"):
        problem = f"{header} may be gzip or identity, not {quote(encoding)}."
        raise RefusalError("ENCODING_UNSUPPORTED", problem)
    return encoding == "gzip"


def gunzip(body: bytes) -> bytes:
    content, members = b"", 0
    while body:
        if (members := members + 1) > _MOST_MEMBERS:
            raise LimitExceededError(f"A gzip body may have {_MOST_MEMBERS} members at most.")
        member = zlib.decompressobj(wbits=31)
        try:
            content += member.decompress(body, MAX_MESSAGE_BYTES + 1 - len(content))
        except zlib.error:
            raise InputError("The body is not gzip, as its header says.") from None
        check_length(len(content))
        if not member.eof:
            raise InputError("The gzip body is cut short.")
        body = member.unused_data
    return content


def check_length(length: int) -> None:
    if length > MAX_MESSAGE_BYTES:
        raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")
