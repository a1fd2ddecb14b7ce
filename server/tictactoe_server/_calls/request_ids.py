"""Request ids: the caller's own, or one that the server makes."""

import os
import re
import secrets
from itertools import count

_FIT_TO_REPEAT = re.compile(r"[!-~]([ -~]{0,126}[!-~])?")

# Counting is several times as quick as drawing each id.
_process, _NUMBERS = secrets.token_hex(6), count(1)


def _draw_again() -> None:
    global _process
    _process = secrets.token_hex(6)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_draw_again)


def request_id_for(offered: str) -> str:
    """An id of up to 128 printable ASCII characters is kept. Any other is replaced."""
    if offered and _FIT_TO_REPEAT.fullmatch(offered):
        return offered
    return f"{_process}-{next(_NUMBERS)}"
