"""Keeping the routing in step with its file."""

import logging
from collections.abc import Mapping
from pathlib import Path

from tictactoe_game import InputError
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._logs import log
from tictactoe_server._models.files import stamp_of
from tictactoe_server._models.routing import Routing


class RoutingFile:
    """`routing` is the last that was good."""

    def __init__(self, path: Path, models: Mapping[str, OnnxPolicy]) -> None:
        self._path, self._stamp = path, stamp_of(path)
        try:
            self.routing = self._read(models)
        except InputError as error:
            raise InputError(f"Cannot use --routing {path}. {error}") from error
        self.loads, self.failures = 1, 0
        self._problem = ""
        self._is_reported = False

    def refresh(self, models: Mapping[str, OnnxPolicy]) -> None:
        """Judge the file afresh, as the models may have changed even if it has not."""
        former_stamp, self._stamp = self._stamp, stamp_of(self._path)
        if self._stamp != former_stamp:  # half of a file can be a good one, so let it settle
            self._problem = ""
            return
        try:
            routing = self._read(models)
        except InputError as error:
            self._report(str(error))
            return
        self._problem = ""
        if routing != self.routing and stamp_of(self._path) == self._stamp:
            self.routing = routing
            self.loads += 1
            log("routing reloaded", defaults=routing.defaults, aliases=routing.aliases)

    def _read(self, models: Mapping[str, OnnxPolicy]) -> Routing:
        try:
            routing = Routing.read(self._path)
        except OSError as error:
            raise InputError(f"It cannot be read: {error.strerror}.") from error
        routing.check(models)
        return routing

    def _report(self, problem: str) -> None:
        """Once, and only if it lasts: a model may be a moment behind the file that names it."""
        if problem != self._problem:
            self._problem, self._is_reported = problem, False
        elif not self._is_reported:
            self._is_reported = True
            self.failures += 1
            log("routing refused", logging.ERROR, file=self._path, cause=problem)
