"""The served models at one moment, and which of them answers a request."""

from collections.abc import Callable, Iterable
from functools import partial

from tictactoe_game import GameConfig
from tictactoe_game.checks import quote
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._models.routing import Routing
from tictactoe_server._models.split import Split
from tictactoe_server._refusals import RefusalError

_LONGEST_LISTING = 600  # gRPC drops a status of several KB


class Catalog:
    """Never changes, so a call that holds one sees no half-made swap.

    Its `routing` has every game's default, however that was chosen.
    """

    def __init__(
        self,
        models: dict[str, OnnxPolicy],
        routing: Routing,
        on_pass_by: Callable[[str, OnnxPolicy], None],
    ) -> None:
        self.models, self.routing = models, routing
        self.aliases = {
            name: Split({models[m]: w for m, w in weights.items()}, partial(on_pass_by, name))
            for name, weights in sorted(routing.aliases.items())
        }
        self._splits = {name: Split({model: 1}) for name, model in models.items()} | self.aliases
        defaults = map(self._splits.__getitem__, routing.defaults.values())
        self.defaults = {split.config: split for split in defaults}

    def named(self, reference: str) -> Split:
        """Find `name` or `name@version`, of a model or an alias."""
        name, pinned, version = reference.partition("@")
        if not (split := self._splits.get(name)):
            raise self._not_found(f"No model is named {quote(name)}")
        if not pinned:
            return split
        for model in split.weights:
            if model.version == version:
                return self._splits[model.name]
        served = split.heaviest.version
        raise self._not_found(f"{name} is at version {served}, not {quote(version)}")

    def default_for(self, config: GameConfig) -> Split:
        if split := self.guide_for(config):
            return split
        raise self._not_found(
            f"No model plays {config.name} (the guided and search engines play any game)"
        )

    def guide_for(self, config: GameConfig) -> Split | None:
        """The game's default, unless the game has no model at all."""
        if split := self.defaults.get(config):
            return split
        if names := [name for name, model in self.models.items() if model.config == config]:
            raise RefusalError(
                "MODEL_AMBIGUOUS",
                f"{config.name} has no default model; name one of: {_listed(names)}.",
            )
        return None

    def is_default(self, model: OnnxPolicy) -> bool:
        split = self.defaults.get(model.config)
        return split is not None and split.heaviest is model

    def _not_found(self, problem: str) -> RefusalError:
        return RefusalError(
            "MODEL_NOT_FOUND", f"{problem}; served: {_listed([*self.aliases, *self.models])}."
        )


def _listed(names: Iterable[str]) -> str:
    text = ", ".join(names) or "none"
    encoded = text.encode()
    if len(encoded) <= _LONGEST_LISTING:
        return text
    return encoded[:_LONGEST_LISTING].decode(errors="ignore") + "... (see ListModels)"
