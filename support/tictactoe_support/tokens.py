"""Bearer tokens, and the files that hold them."""

import os
import re
from pathlib import Path

from tictactoe_game import InputError
from tictactoe_support.files import decode

TOKEN_RULE = "a token is up to 4,096 printable ASCII characters, with no space"


def read_tokens(path: str | os.PathLike[str]) -> list[str]:
    """Read bearer tokens, one on each line. Blank lines and `#` comments are passed over."""
    tokens = []
    for number, line in enumerate(decode(Path(path).read_bytes()).splitlines(), 1):
        if (token := line.strip()) and not token.startswith("#"):
            if not is_token(token):
                raise InputError(f"Line {number} of {path} is not a token: {TOKEN_RULE}.")
            tokens.append(token)
    if not tokens:
        raise InputError(f"{path} holds no token; write one on each line.")
    return tokens


def is_token(text: str) -> bool:
    return re.fullmatch(r"[!-~]{1,4096}", text) is not None
