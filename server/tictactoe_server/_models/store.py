"""Keeping the catalog in step with the model files and the routing."""

import logging
from collections import defaultdict
from collections.abc import Callable

from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_server._logs import log
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.handover import Handover
from tictactoe_server._models.loader import Loader
from tictactoe_server._models.routing import Routing
from tictactoe_server._models.routing_file import RoutingFile
from tictactoe_server._settings import Settings


class ModelStore:
    """`catalog` is replaced whole, and only by `refresh` or `follow`, which one thread calls."""

    def __init__(self, settings: Settings) -> None:
        self.on_pass_by: Callable[[str, OnnxPolicy], None] = lambda _alias, _model: None
        self._handover = Handover() if settings.workers > 1 else None
        self._serve({}, Routing())
        self.loads = 0
        self._settings = settings
        uses_bundled = settings.with_bundled or not settings.models
        self._bundled = [OnnxPolicy.bundled(name) for name in bundled_models() if uses_bundled]
        self.loader = Loader(settings.models, (self._handover or OnnxPolicy).load)
        if not self._bundled and not self.loader.models:
            sources = ", ".join(map(str, settings.models))
            cause = " ".join(self.loader.problems[:3]) or "There is no .onnx file."
            raise InputError(f"No model can be served from {sources}. {cause}")
        self.loader.refresh()
        self.routing_file = None
        if settings.routing:
            self.routing_file = RoutingFile(settings.routing, self._loaded())
        self._routing = Routing()
        self._publish()
        self._check_default_models()

    def refresh(self) -> None:
        self.loader.refresh()
        if self.routing_file:
            self.routing_file.refresh(self._loaded())
        self._publish()

    def let_go_of_files(self) -> None:
        """In a forked worker, which would otherwise hold for ever the models that it began with."""
        self.loader, self.routing_file = Loader([], OnnxPolicy.load), None

    def follow(self) -> None:
        """In a forked worker, in place of `refresh`: serve what the supervisor has found."""
        assert self._handover
        if offered := self._handover.take([*self._bundled, *self.catalog.models.values()]):
            self._serve(*offered)

    def _serve(self, models: dict[str, OnnxPolicy], routing: Routing) -> None:
        self.catalog = Catalog(models, routing, lambda *passed: self.on_pass_by(*passed))

    def _loaded(self) -> dict[str, OnnxPolicy]:
        return {model.name: model for model in (*self._bundled, *self.loader.models)}

    def _publish(self) -> None:
        routing = self.routing_file.routing if self.routing_file else self._routing
        models, before = self._models_under(routing), self.catalog
        if models == before.models and routing == self._routing:
            return
        games: dict[GameConfig, dict[str, OnnxPolicy]] = defaultdict(dict)
        for model in models.values():
            games[model.config][model.name] = model
        defaults = {}
        for game, rivals in games.items():
            if name := self._default_among(game, rivals, routing):
                defaults[game.name] = name
        self._serve(models, Routing(defaults, routing.aliases))
        self._routing = routing
        if self._handover:
            self._handover.offer(self.catalog)
        self._log_changes(before.models, models)

    def _models_under(self, routing: Routing) -> dict[str, OnnxPolicy]:
        """No change to the files may send a route's calls elsewhere, while that route stands."""
        models = {name: m for name, m in self._loaded().items() if name not in routing.aliases}
        for name in routing.model_names & self._routing.model_names:
            former = self.catalog.models[name]
            if name not in models or (
                routing == self._routing and models[name].config != former.config
            ):
                models[name] = former
        return dict(sorted(models.items()))

    def _default_among(
        self, game: GameConfig, rivals: dict[str, OnnxPolicy], routing: Routing
    ) -> str | None:
        """The one that the operator named; else the one that it was; else the only one."""
        named = next((name for name in self._settings.default_models if name in rivals), None)
        if named := named or routing.defaults.get(game.name):
            return named
        own = [name for name, model in rivals.items() if model not in self._bundled] or [*rivals]
        at_start_up = own[0] if len(own) == 1 else None
        former = self.catalog.defaults.get(game)
        is_still_there = former and former.heaviest.name in rivals
        default = former.heaviest.name if former and is_still_there else at_start_up
        if default is None or default != at_start_up:
            log(
                "game has several models and no --default-model",
                logging.WARNING,
                game=game.name,
                models=",".join(rivals),
                default_until_restart=default or "none",
            )
        return default

    def _log_changes(self, before: dict[str, OnnxPolicy], after: dict[str, OnnxPolicy]) -> None:
        for name in before.keys() - after.keys():
            log("model removed", model=name)
        for name, model in after.items():
            if before.get(name) is not model:
                self.loads += 1
                level = logging.DEBUG if model in self._bundled else logging.INFO
                log(
                    "model loaded", level, model=name, version=model.version, game=model.config.name
                )

    def _check_default_models(self) -> None:
        for name in self._settings.default_models:
            model = self.catalog.models.get(name)
            if model is None:
                served = ", ".join(self.catalog.models)
                raise InputError(f"--default-model {name} is not served; these are: {served}.")
            if not self.catalog.is_default(model):
                raise InputError(f"--default-model names two models for {model.config.name}.")
