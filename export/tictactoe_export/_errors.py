"""What an export tells its user: what it took the model for, or why nothing was written."""

import logging

from tictactoe_game import InputError

log = logging.getLogger("tictactoe_export")


class ExportError(RuntimeError):
    """The model cannot be served as it is, or changed in conversion, so nothing was written."""


class UnfitModelError(ExportError, InputError):
    """The fault is the model's, and the message says what to change."""


def gist(error: BaseException) -> str:
    """The start of a library's message, to quote within a sentence."""
    line = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
    return line if len(line) <= 160 else line[:160] + "..."
