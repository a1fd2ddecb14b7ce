"""Bearer tokens, and the files that hold them."""

import os
import re
from pathlib import Path

from tictactoe_game import InputError
from tictactoe_support.files import decode

TOKEN_RULE = "a token is up to 4,096 printable ASCII characters, with no space"


def read_tokens(path: str | os.PathLike[str]) -> list[str]:
    """Read a file that must hold a token, and nothing that is not one."""
    tokens, problem = scan_tokens(path)
    if problem:
        raise InputError(problem)
    return tokens


def scan_tokens(path: str | os.PathLike[str]) -> tuple[list[str], str | None]:
    """Return the lines that are tokens, and what is wrong with the file, if anything is.

    Blank lines and `#` comments are passed over.
    """
    tokens, problem = [], None
    for number, line in enumerate(map(str.strip, decode(Path(path).read_bytes()).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if is_token(line):
            tokens.append(line)
        else:
            problem = problem or f"Line {number} of {path} is not a token: {TOKEN_RULE}."
    if not tokens:
        problem = problem or f"{path} holds no token; write one on each line."
    return tokens, problem


def is_token(text: str) -> bool:
    return re.fullmatch(r"[!-~]{1,4096}", text) is not None
