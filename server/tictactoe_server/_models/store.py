"""Keeping the catalog in step with the model files and the routing."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import ONE_CORE, Execution, OnnxPolicy, bundled_models
from tictactoe_server._logs import log
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.handover import Handover
from tictactoe_server._models.loader import Loader
from tictactoe_server._models.routing import Routing
from tictactoe_server._models.routing_file import RoutingFile
from tictactoe_server._settings import Settings

_RETRY_SECONDS = 0.01


class ModelStore:
    """`catalog` is replaced whole, and only by `refresh` or `follow`, which one thread calls."""

    def __init__(self, settings: Settings) -> None:
        self.on_pass_by: Callable[[str, OnnxPolicy], None] = lambda _alias, _model: None
        self._handover = Handover() if settings.workers > 1 else None
        self._serve({}, Routing())
        self.loads = 0
        self._settings = settings
        self.execution = Execution.of(settings.providers, settings.model_threads)
        # Neither a pool of threads nor a device outlives a fork, so a supervisor uses neither.
        self._bundled = self._bundled_on(ONE_CORE if self._handover else self.execution)
        load = (
            self._handover.load
            if self._handover
            else partial(OnnxPolicy.load, execution=self.execution)
        )
        self.loader = Loader(settings.models, load)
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

    @property
    def execution_in_a_log(self) -> dict[str, str | int]:
        providers, threads = self.execution.providers, self.execution.threads
        return {"providers": ",".join(providers), "model_threads": threads}

    def refresh(self) -> None:
        self.loader.refresh()
        if self.routing_file:
            self.routing_file.refresh(self._loaded())
        self._publish()

    def move_into_worker(self) -> None:
        """After a fork. It would otherwise hold for ever the models that it began with."""
        assert self._handover
        self.loader, self.routing_file = Loader([], OnnxPolicy.load), None
        if self.execution != ONE_CORE:
            self._bundled = self._bundled_on(self.execution)
            self._serve({}, Routing())
            self._handover.forget()
            while not self.follow():  # an offer may be half written
                time.sleep(_RETRY_SECONDS)

    def follow(self) -> bool:
        """In a worker, in place of `refresh`: serve what the supervisor has found, if new."""
        assert self._handover
        at_hand = [*self._bundled, *self.catalog.models.values()]
        if offered := self._handover.take(at_hand, self.execution):
            self._serve(*offered)
        return offered is not None

    def _bundled_on(self, execution: Execution) -> list[OnnxPolicy]:
        is_wanted = self._settings.with_bundled or not self._settings.models
        models = [OnnxPolicy.bundled(name, execution) for name in bundled_models() if is_wanted]
        if models and execution.providers != ONE_CORE.providers:
            models[0].seconds_for(1)  # opens it, so that a provider cannot fail only at a call
        return models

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
                about = {"model": name, "version": model.version, "game": model.config.name}
                log("model loaded", level, None, **about, **self.execution_in_a_log)

    def _check_default_models(self) -> None:
        for name in self._settings.default_models:
            model = self.catalog.models.get(name)
            if model is None:
                served = ", ".join(self.catalog.models)
                raise InputError(f"--default-model {name} is not served; these are: {served}.")
            if not self.catalog.is_default(model):
                raise InputError(f"--default-model names two models for {model.config.name}.")
