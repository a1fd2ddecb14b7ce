"""Bearer tokens."""

import hashlib
import hmac
import logging
import time
from pathlib import Path

from tictactoe_server._logs import log
from tictactoe_server._models.files import stamp_of
from tictactoe_server._refusals import RefusalError
from tictactoe_support.tokens import read_tokens, scan_tokens

# To save a file, an editor may first move it away, or empty it.
_SWAP_SECONDS = 2.0
_REWRITE_SECONDS = 0.25
_LOOK_SECONDS = 0.02


class Tokens:
    """The tokens of a file. Only their digests are kept: equal in length, and safe in a dump."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = stamp_of(path)
        self._digests = list(map(_digest, read_tokens(path)))
        self._read_error: str | None = None

    def refresh(self) -> None:
        """Take up a changed file. Whatever is wrong with it, only the tokens in it are valid."""
        if stamp_of(self._path) != self._stamp:
            self._await_save()
        elif not self._read_error:
            return
        self._stamp = stamp_of(self._path)
        try:
            tokens, problem = self._scan()
        except OSError as error:  # it may pass with no change to the file, so it is tried again
            self._digests = []
            if self._read_error != str(error):
                log("token file refused", logging.ERROR, cause=error, count=0)
            self._read_error = str(error)
            return
        self._digests, self._read_error = list(map(_digest, tokens)), None
        if problem:
            log("token file refused", logging.ERROR, cause=problem, count=len(tokens))
        else:
            log("tokens reloaded", count=len(tokens))

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip())
        matches = sum(hmac.compare_digest(offered, digest) for digest in self._digests)
        if not matches or scheme.lower() != "bearer":
            raise RefusalError(
                "TOKEN_INVALID",
                "This server needs a valid token, as 'authorization: Bearer TOKEN'.",
            )

    def _await_save(self) -> None:
        start = time.monotonic()
        while time.monotonic() - start < self._grace_seconds():
            time.sleep(_LOOK_SECONDS)

    def _grace_seconds(self) -> float:
        try:
            return 0 if self._path.stat().st_size else _REWRITE_SECONDS
        except OSError:
            return _SWAP_SECONDS

    def _scan(self) -> tuple[list[str], str | None]:
        if self._stamp is None:
            return [], f"{self._path} is missing, or is not an ordinary file."
        return scan_tokens(self._path)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
