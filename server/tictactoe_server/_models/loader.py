"""Loading each model file, and loading it again when it changes."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tictactoe_game import InputError
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._logs import log
from tictactoe_server._models.files import Stamp, find_models


@dataclass
class _File:
    """`model` is the last good version. `problem` is what is wrong with the present one."""

    stamp: Stamp | None = None
    model: OnnxPolicy | None = None
    problem: str | None = None
    is_reported: bool = False
    is_worth_retrying: bool = False


class Loader:
    def __init__(self, sources: Sequence[Path], load: Callable[[Path], OnnxPolicy]) -> None:
        self.failures = 0
        self.unreadable: set[Path] = set()
        self._sources, self._load = [source.absolute() for source in sources], load
        self._files: dict[Path, _File] = {}
        found = {path: stamp for each in sources for path, stamp in find_models(each).items()}
        _check_names_differ(list(found))
        self._load_changed(found)
        for source in sources:  # or another model would answer in place of the one asked for
            if (file := self._files.get(source.absolute())) and file.problem:
                raise InputError(f"Cannot serve --models {source}. {file.problem}")

    @property
    def models(self) -> list[OnnxPolicy]:
        return [file.model for file in self._files.values() if file.model]

    @property
    def problems(self) -> list[str]:
        return [file.problem for file in self._files.values() if file.problem]

    @property
    def refused(self) -> int:
        return sum(bool(file.problem) and file.is_reported for file in list(self._files.values()))

    def refresh(self) -> None:
        """Look at the files once more.

        A file that is missing or broken may be in mid-copy, so either takes two looks to count.
        """
        found = {p: stamp for source in self._sources for p, stamp in self._look_in(source).items()}
        for path, file in list(self._files.items()):
            if path not in found:
                if self.unreadable.isdisjoint((path, path.parent)):
                    self._forget(path)
            elif file.problem and not file.is_reported and file.stamp == found[path]:
                log("model refused", logging.ERROR, file=path, cause=file.problem)
                self.failures += 1
                file.is_reported = True
        self._load_changed(found)

    def _look_in(self, source: Path) -> dict[Path, Stamp]:
        """While it cannot be read, its models stay as they are."""
        try:
            found = find_models(source)
        except OSError as error:
            if source not in self.unreadable:
                log("model folder unreadable", logging.ERROR, folder=source, cause=error.strerror)
            self.unreadable.add(source)
            return {}
        self.unreadable.discard(source)
        return found

    def _forget(self, path: Path) -> None:
        if self._files[path].stamp:
            self._files[path].stamp = None
            return
        del self._files[path]
        for other, file in self._files.items():
            if other.stem == path.stem:
                file.stamp = None  # its name is free now, so try it again

    def _load_changed(self, found: dict[Path, Stamp]) -> None:
        for path, stamp in found.items():
            file = self._files.setdefault(path, _File())
            if file.stamp != stamp:
                file.is_reported = False
            elif not file.is_worth_retrying:
                continue
            file.stamp, file.problem, file.is_worth_retrying = stamp, None, False
            try:
                self._check_name(path)
                model = self._load(path)
            except (InputError, OSError, MemoryError) as error:
                file.problem = str(error) or "There is not enough memory."
                # A shortage, or a disk's fault, says nothing about the file.
                file.is_worth_retrying = not isinstance(error, InputError)
                continue
            if not file.model or file.model.version != model.version:
                file.model = model

    def _check_name(self, path: Path) -> None:
        if "@" in path.stem or not path.stem.isprintable():
            raise InputError(f"The name {path.stem!r} has an @ or an unprintable character.")
        served = [other for other, file in self._files.items() if file.model and other != path]
        _check_names_differ([*served, path])


def _check_names_differ(paths: list[Path]) -> None:
    first: dict[str, Path] = {}
    for path in paths:
        if first.setdefault(path.stem, path) != path:
            raise InputError(f"{first[path.stem]} and {path} would have one name; rename either.")
