"""Handing the catalog from the supervisor, which alone looks at the files, to its workers.

A file may change before a worker gets to it, or be broken by then. So the supervisor keeps a copy
of each model in memory, and the workers load that. Like several workers, this needs Linux.
"""

import errno
import json
import os
import shutil
import weakref
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from tictactoe_runtime import Execution, OnnxPolicy, version_of
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.routing import Routing


class Handover:
    def __init__(self) -> None:
        self._manifest = os.memfd_create("catalog")
        self._copies: weakref.WeakKeyDictionary[OnnxPolicy, Path] = weakref.WeakKeyDictionary()
        self._latest = b""  # that this process has written or taken

    def load(self, path: Path) -> OnnxPolicy:
        """In the supervisor. The copy lasts as long as the model."""
        model, descriptor = OnnxPolicy.load(path), os.memfd_create(path.name[:100])
        weakref.finalize(model, os.close, descriptor)
        with path.open("rb") as file, os.fdopen(descriptor, "wb", closefd=False) as copy:
            shutil.copyfileobj(file, copy)
        if version_of(Path(f"/proc/self/fd/{descriptor}")) != model.version:
            raise OSError(errno.EAGAIN, "The file changed while it was being read", str(path))
        self._copies[model] = Path(f"/proc/{os.getpid()}/fd/{descriptor}")
        return model

    def offer(self, catalog: Catalog) -> None:
        """In the supervisor. A checksum comes first, so that nobody takes half of it."""
        models = {n: (m.version, str(self._copies.get(m))) for n, m in catalog.models.items()}
        content = json.dumps([models, asdict(catalog.routing)]).encode()
        self._latest = b"%d %s\n" % (zlib.crc32(content), content)
        os.pwrite(self._manifest, self._latest, 0)

    def forget(self) -> None:
        """In a worker: take the present offer as new."""
        self._latest = b""

    def take(
        self, at_hand: Iterable[OnnxPolicy], execution: Execution
    ) -> tuple[dict[str, OnnxPolicy], Routing] | None:
        """In a worker: what was offered last, if that is new."""
        offered = self._read()
        checksum, _, content = offered.rstrip().partition(b" ")
        if offered == self._latest or checksum != b"%d" % zlib.crc32(content):
            return None
        (listed, routing), known = json.loads(content), {(m.name, m.version): m for m in at_hand}
        try:
            models = {
                name: known.get((name, version)) or _load_copy(Path(copy), name, version, execution)
                for name, (version, copy) in listed.items()
            }
        except Exception:
            if self._read() == offered:
                raise
            return None  # a later offer has let go of that copy
        self._latest = offered
        return models, Routing(**routing)

    def _read(self) -> bytes:
        content = os.pread(self._manifest, os.fstat(self._manifest).st_size, 0)
        return content[: content.find(b"\n") + 1]


def _load_copy(path: Path, name: str, version: str, execution: Execution) -> OnnxPolicy:
    with path.open("rb") as copy:  # from here on, the supervisor may close its own
        model = OnnxPolicy(Path(f"/proc/self/fd/{copy.fileno()}"), name, execution=execution)
    if model.version != version:
        raise FileNotFoundError(f"The supervisor no longer has {name}@{version}.")
    return model
