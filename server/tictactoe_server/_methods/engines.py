"""The engines that last from search to search."""

import threading
from typing import Any

from tictactoe_game import GameConfig
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine


def guidance_of(guide: OnnxPolicy | None) -> dict[str, Any]:
    return {"network": guide.predict, "patterns": guide.patterns} if guide else {}


class Engines(threading.local):
    """Each search thread keeps its last engine, so there are never more than searches at once.

    A thread ends once it is idle. That frees its engine, and any unloaded model that led it.
    """

    _engine: Engine | None = None
    _guide: OnnxPolicy | None = None

    def get(self, config: GameConfig, guide: OnnxPolicy | None, threads: int = 1) -> Engine:
        if self._engine is None or self._engine.config != config or self._guide is not guide:
            self.release()
            self._engine, self._guide = Engine(config, **guidance_of(guide)), guide
        self._engine.threads = threads
        return self._engine

    def release(self) -> None:
        """Call it before taking memory for other work."""
        self._engine = self._guide = None
