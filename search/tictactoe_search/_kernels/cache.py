"""Compiled kernels on disk. A file that is stale, damaged or cannot be written costs a compilation.

numba's own files follow only a kernel's own source, though they hold the code of all that it
calls; they have no checksum; and they share an index that two processes can garble.
"""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_SOURCE_HASH = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).digest()


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """numba picks the folder, and raises a `RuntimeError` if none is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _SealedFiles(Path(self.cache_path), function)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """numba would first import all that it can compile, which is a third of a warm start."""
        return self._load_overload(signature, target_context)


class _SealedFiles:
    """Each starts with a hash of the engine's source and of the rest of the file."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def load(self, key: tuple[Any, ...]) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            code = content[len(_SOURCE_HASH) :]
            if content.startswith(_seal(code)):
                caching._cache_log("[cache] data loaded from %s", self._path(key))
                return pickle.loads(code)
        return None

    def save(self, key: tuple[Any, ...], compiled: Any) -> None:
        caching._cache_log("[cache] saving data to %s", self._path(key))
        code, draft = serialize.dumps(compiled), self._folder / f"{uuid.uuid4().hex}.tmp"
        with suppress(OSError), ExitStack() as cleanup:
            cleanup.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(_seal(code) + code)
            draft.replace(self._path(key))

    def _path(self, key: tuple[Any, ...]) -> Path:
        """A new source takes the names of the old one's files, so that they do not pile up."""
        signature, processor, _ = key
        variant = str((signature, processor, numba.__version__, sys.implementation.cache_tag))
        digest = hashlib.sha256(variant.encode()).hexdigest()
        return self._folder / f"{self._name}-{digest[:16]}.nbc"


def _seal(code: bytes) -> bytes:
    return hashlib.sha256(_SOURCE_HASH + code).digest()
