"""The engines that last from search to search, and the models that lead them."""

import threading

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, guidance_of, guide_of
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.split import Split, can_play


def choose_guide(
    catalog: Catalog,
    engine: "pb.Engine.ValueType",
    named: Split | None,
    position: Position,
    seed: int | None = None,
) -> OnnxPolicy | None:
    """The model that leads a search, if one does."""
    if engine == pb.ENGINE_SEARCH:
        return None
    is_asked = engine == pb.ENGINE_GUIDED
    split = named or (catalog.guide_for if is_asked else catalog.defaults.get)(position.config)
    if not split:
        return None

    def can_lead(model: OnnxPolicy) -> bool:
        """With a pattern network a search asks the graph nothing, unless the game is solved."""
        if model.patterns and not model.history and position.config.board_size > 4:
            return True
        return can_play(position, model) or not guide_of(model, is_asked=is_asked)

    model = split.draw(seed, can_lead)
    if not can_lead(model):
        model.require_fit(position)
    return guide_of(model, is_asked=is_asked)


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
