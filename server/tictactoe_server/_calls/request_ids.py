"""Request ids: the caller's own, or one that the server makes."""

import re
import secrets
from itertools import count

_FIT_TO_REPEAT = re.compile(r"[!-~]([ -~]{0,126}[!-~])?")

# Counting is several times as quick as drawing each id.
_PROCESS, _NUMBERS = secrets.token_hex(6), count(1)


def request_id_for(offered: str) -> str:
    """An id of up to 128 printable ASCII characters is kept. Any other is replaced."""
    if offered and _FIT_TO_REPEAT.fullmatch(offered):
        return offered
    return f"{_PROCESS}-{next(_NUMBERS)}"
