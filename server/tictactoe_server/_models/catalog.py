"""The served models at one moment, and which of them answers a request."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tictactoe_game import GameConfig
from tictactoe_game.checks import quote
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._models.split import Split
from tictactoe_server._refusals import RefusalError

_LONGEST_LISTING = 600  # gRPC drops a status of several KB


@dataclass(frozen=True)
class Catalog:
    """Never changes, so a call that holds one sees no half-made swap."""

    models: dict[str, OnnxPolicy] = field(default_factory=dict)
    aliases: dict[str, Split] = field(default_factory=dict)
    defaults: dict[GameConfig, Split] = field(default_factory=dict)

    def named(self, reference: str, seed: int | None = None) -> OnnxPolicy:
        """Find `name` or `name@version`, of a model or an alias."""
        name, pinned, version = reference.partition("@")
        if split := self.aliases.get(name):
            if not pinned:
                return split.draw(seed)
            model = next((m for m in split.weights if m.version == version), split.heaviest)
        elif name in self.models:
            model = self.models[name]
        else:
            raise self._not_found(f"No model is named {quote(name)}")
        if pinned and version != model.version:
            raise self._not_found(f"{name} is at version {model.version}, not {quote(version)}")
        return model

    def default_for(self, config: GameConfig, seed: int | None = None) -> OnnxPolicy:
        if model := self.guide_for(config, seed):
            return model
        raise self._not_found(
            f"No model plays {config.name} (the guided and search engines play any game)"
        )

    def guide_for(self, config: GameConfig, seed: int | None = None) -> OnnxPolicy | None:
        """The game's default model, unless the game has no model at all."""
        if split := self.defaults.get(config):
            return split.draw(seed)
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
