"""A folder of captures that stays within its size, however many workers write to it.

Each writer appends to a file of its own, up to a fixed size. Before it starts the next, it deletes
the oldest until every writer has room for a whole file. So they need no lock.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from tictactoe_game import InputError

_PATTERN = "capture-????????T??????Z-????????.jsonl"
_FILES_A_WRITER, _LARGEST_FILE = 8, 16_000_000


def prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder} for --capture: {error.strerror}."
        ) from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to the folder {folder} for --capture: it is read-only.")


class CaptureFolder:
    def __init__(self, folder: Path, most_bytes: int, writers: int) -> None:
        self._folder = folder.absolute()
        self._file_bytes = min(most_bytes // (_FILES_A_WRITER * writers), _LARGEST_FILE)
        self._bytes_to_keep = most_bytes - writers * self._file_bytes
        self._file, self._room = self._folder, 0

    def write(self, lines: list[bytes]) -> None:
        fitting: list[bytes] = []
        for line in (line for line in lines if len(line) <= self._file_bytes):
            if len(line) > self._room:
                self._append(b"".join(fitting))
                self._start_a_file()
                fitting = []
            fitting.append(line)
            self._room -= len(line)
        self._append(b"".join(fitting))

    def _append(self, content: bytes) -> None:
        """The file is opened each time, as anyone may have taken it away."""
        if not content:
            return
        with self._file.open("ab", buffering=0) as file:
            whole_lines = file.tell()
            try:
                while content:
                    content = content[file.write(content) :]
            except OSError:
                file.truncate(whole_lines)
                if not whole_lines:
                    self._file.unlink()
                raise

    def _start_a_file(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        files = []
        for path in self._folder.glob(_PATTERN):
            with suppress(FileNotFoundError):
                files.append(((facts := path.stat()).st_mtime_ns, facts.st_size, path))
        kept = 0
        for _, size, path in sorted(files, reverse=True):
            if (kept := kept + size) > self._bytes_to_keep:
                path.unlink(missing_ok=True)
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        self._file = self._folder / f"capture-{moment}-{os.urandom(4).hex()}.jsonl"
        self._room = self._file_bytes
