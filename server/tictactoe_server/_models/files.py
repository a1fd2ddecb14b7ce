"""Finding model files, and telling when one has changed."""

import stat
from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[int, ...]


def stamp_of(path: Path) -> Stamp | None:
    """Differs once a file is rewritten, replaced, or reached through another symlink target."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        return (error.errno or 0,)
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def find_models(source: Path) -> dict[Path, Stamp]:
    """List the file, or the folder's `.onnx` files. Raise if it is there but cannot be looked at.

    Hidden entries are passed over: Kubernetes, rsync and editors keep their drafts there.
    """
    if source.is_file():  # even with no descriptor to spare
        return _stamped([source])
    try:
        visible = (path for path in source.iterdir() if not path.name.startswith("."))
        return _stamped(sorted(path for path in visible if path.suffix.lower() == ".onnx"))
    except (FileNotFoundError, NotADirectoryError):
        return {}


def _stamped(paths: Iterable[Path]) -> dict[Path, Stamp]:
    return {path.absolute(): stamp for path in paths if (stamp := stamp_of(path))}
