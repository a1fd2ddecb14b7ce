"""Users' files: read however they were saved, and never left half-written."""

import io
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, cast

from tictactoe_game import InputError

# Unicode's, and Windows' own. Among all that chardet knows, a short name gets an unlikely one.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030", "big5hkscs"),
)


def decode(content: bytes, encoding: str | None = None) -> str:
    """Without an `encoding`: in the one that the bytes show."""
    if encoding:
        try:
            return content.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"The text is not {encoding}: {error}.") from None
    import chardet  # slow to import

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return content.decode(found["encoding"] or "utf-8", "replace")


def numbered_lines(file: BinaryIO, encoding: str | None, longest: int) -> Iterator[tuple[int, str]]:
    """Stream the lines that are not blank. One that is too long is cut just past `longest`."""
    start = cast("io.BufferedReader", file).peek(4)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("The file is a workbook or an archive; save it as CSV.")
    with io.TextIOWrapper(file, encoding or json.detect_encoding(start), errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(longest + 1), ""), 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(longest)
            if line.strip("\ufeff\x1a \n"):
                yield number, line.strip("\ufeff\x1a\n")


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


def _set_aside(path: Path) -> Path:
    """Move `NAME.EXT` to `NAME.1.EXT`, or to the next number that is free. Return that path."""
    target = path.resolve() if path.is_symlink() else path
    names = (target.with_name(f"{target.stem}.{number}{target.suffix}") for number in count(1))
    return target.rename(next(name for name in names if not os.path.lexists(name)))


def write_atomically(
    path: str | os.PathLike[str], content: bytes | Iterable[bytes], *, keep_old: bool = False
) -> Path | None:
    """Replace the file. If that fails, as on a full disk, the old one is as and where it was.

    With `keep_old`, a file that has content moves from `NAME.EXT` to `NAME.1.EXT`, or to the next
    number that is free, and that path is returned.
    """
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    aside = None
    try:
        _write_draft(draft, content, like=target)
        if keep_old and target.exists() and target.stat().st_size:
            aside = _set_aside(Path(path))
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # not the draft
    finally:
        draft.unlink(missing_ok=True)
        if aside and not target.exists():
            aside.rename(target)
    return aside


def _write_draft(draft: Path, content: bytes | Iterable[bytes], like: Path) -> None:
    with draft.open("xb") as file:
        if like.exists():
            shutil.copymode(like, draft)
        file.writelines([content] if isinstance(content, bytes) else content)
        file.flush()
        os.fsync(file.fileno())
