"""Bearer tokens."""

import hashlib
import hmac
import logging
from pathlib import Path

from tictactoe_game import InputError
from tictactoe_server._logs import log
from tictactoe_server._models.files import Stamp, stamp_of
from tictactoe_server._refusals import RefusalError
from tictactoe_support.tokens import read_tokens


class Tokens:
    """The tokens of a file. Only their digests are kept: equal in length, and safe in a dump."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = stamp_of(path)
        self._digests = self._read()
        self._refused: tuple[Stamp | None, str] | None = None

    def refresh(self) -> None:
        """Take up a changed file. While it is unusable, the last tokens stay in force."""
        if (stamp := stamp_of(self._path)) == self._stamp:
            return
        try:
            self._digests = self._read()
        except (InputError, OSError) as error:
            if self._refused != (stamp, str(error)):
                log("token file refused", logging.ERROR, cause=error)
            self._refused = stamp, str(error)
        else:
            self._stamp, self._refused = stamp, None
            log("tokens reloaded", count=len(self._digests))

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip())
        matches = sum(hmac.compare_digest(offered, digest) for digest in self._digests)
        if not matches or scheme.lower() != "bearer":
            raise RefusalError(
                "TOKEN_INVALID",
                "This server needs a valid token, as 'authorization: Bearer TOKEN'.",
            )

    def _read(self) -> list[bytes]:
        return [_digest(token) for token in read_tokens(self._path)]


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
