"""Keeping the catalog in step with the model files."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_server._logs import log
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.files import Stamp, find_models
from tictactoe_server._settings import Settings


@dataclass
class _File:
    """`model` is the last good version. `problem` is what is wrong with the present one."""

    stamp: Stamp | None = None
    model: OnnxPolicy | None = None
    problem: str | None = None
    is_reported: bool = False
    is_worth_retrying: bool = False


class ModelStore:
    """`catalog` is replaced whole, and only by `refresh`, which one thread calls."""

    def __init__(self, settings: Settings) -> None:
        self.catalog = Catalog()
        self.loads = self.failures = 0
        self._settings = settings
        self._files: dict[Path, _File] = {}
        self._folder_problem = ""
        uses_bundled = settings.with_bundled or not settings.models
        self._bundled = [
            OnnxPolicy.load(path) for path in bundled_models().values() if uses_bundled
        ]

        found = find_models(settings.models)
        _check_names_differ(list(found))
        self._load_changed(found)
        problems = [file.problem for file in self._files.values() if file.problem]
        if not self._bundled and len(problems) == len(found):
            sources = ", ".join(map(str, settings.models))
            cause = problems[0] if problems else "There is no .onnx file."
            raise InputError(f"No model can be served from {sources}. {cause}")
        self.refresh()
        self._check_default_models()

    def refresh(self) -> None:
        """Look at the files once more.

        A file that is missing or broken may be in mid-copy, so either takes two looks to count.
        """
        try:
            found = find_models(self._settings.models)
        except OSError as error:
            if self._folder_problem != str(error):
                self._folder_problem = str(error)
                log("model folder unreadable", logging.ERROR, cause=error.strerror)
            return
        self._folder_problem = ""
        for path, file in list(self._files.items()):
            if path not in found:
                self._forget(path)
            elif file.problem and not file.is_reported and file.stamp == found[path]:
                log("model refused", logging.ERROR, file=path, cause=file.problem)
                self.failures += 1
                file.is_reported = True
        self._load_changed(found)
        self._publish()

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
                model = OnnxPolicy.load(path)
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

    def _publish(self) -> None:
        loaded = [*self._bundled, *(file.model for file in self._files.values() if file.model)]
        models = dict(sorted({model.name: model for model in loaded}.items()))
        before = self.catalog
        if models == before.models:
            return
        games = defaultdict(list)
        for model in models.values():
            games[model.config].append(model)
        chosen = {game: self._default_among(game, rivals) for game, rivals in games.items()}
        self.catalog = Catalog(models, {game: model for game, model in chosen.items() if model})

        for name in before.models.keys() - models.keys():
            log("model removed", model=name)
        for name, model in models.items():
            if before.models.get(name) is not model:
                self.loads += 1
                level = logging.DEBUG if model in self._bundled else logging.INFO
                log(
                    "model loaded", level, model=name, version=model.version, game=model.config.name
                )

    def _default_among(self, game: GameConfig, rivals: list[OnnxPolicy]) -> OnnxPolicy | None:
        """The one that the operator named; else the one that it was; else the only one."""
        by_name = {model.name: model for model in rivals}
        if named := [name for name in self._settings.default_models if name in by_name]:
            return by_name[named[0]]
        own = [model for model in rivals if model not in self._bundled] or rivals
        at_start_up = own[0] if len(own) == 1 else None
        former = self.catalog.defaults.get(game)
        default = by_name.get(former.name, at_start_up) if former else at_start_up
        if default is None or default is not at_start_up:
            log(
                "game has several models and no --default-model",
                logging.WARNING,
                game=game.name,
                models=",".join(by_name),
                default_until_restart=default.name if default else "none",
            )
        return default

    def _check_default_models(self) -> None:
        for name in self._settings.default_models:
            model = self.catalog.models.get(name)
            if model is None:
                served = ", ".join(self.catalog.models)
                raise InputError(f"--default-model {name} is not served; these are: {served}.")
            if not self.catalog.is_default(model):
                raise InputError(f"--default-model names two models for {model.config.name}.")


def _check_names_differ(paths: list[Path]) -> None:
    first: dict[str, Path] = {}
    for path in paths:
        if first.setdefault(path.stem, path) != path:
            raise InputError(f"{first[path.stem]} and {path} would have one name; rename either.")
