"""Users' files: read however they were saved, and never left half-written."""

import codecs
import os
import secrets
import shutil
from pathlib import Path

from tictactoe_game import InputError


def encoding_of(start: bytes) -> str:
    """Name the encoding of a file that starts so. Windows tools often write UTF-16."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[1:2] == b"\0":
        return "utf-16-le"
    return "utf-8-sig"


def decode(content: bytes) -> str:
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")  # what Windows calls ANSI


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written. Call it before long work whose result goes there."""
    target = Path(path)
    folder = target.resolve().parent
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder; name a file.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {target}: it is not an ordinary file.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {target}: the folder {target.parent} is read-only.")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file in one step. A reader sees the old content or the new, never a part."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
