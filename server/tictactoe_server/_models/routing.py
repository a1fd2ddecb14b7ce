"""`--routing`: each game's default, and weighted aliases."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_runtime import OnnxPolicy
from tictactoe_support.files import decode

_MAX_BYTES = 256 << 10
_MAX_WEIGHT = 10**9


@dataclass(frozen=True)
class Routing:
    """`defaults` maps a game's name to a model or an alias. An alias maps models to weights."""

    defaults: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"It may be {_MAX_BYTES >> 10} kB at most.")
        if not (text := decode(content)).strip():
            raise InputError("It is empty; to have no routing, leave the line [defaults] in it.")
        try:
            tables = tomllib.loads(re.sub(r"\r\n?", "\n", text))
        except (ValueError, RecursionError) as error:
            raise InputError(f"It is not TOML: {error}.") from None
        if unknown := tables.keys() - {"defaults", "aliases"}:
            raise InputError(
                f"It may have [defaults] and [aliases.NAME], but not {quote(min(unknown))}."
            )
        defaults, aliases = (_table(tables.get(key, {}), key) for key in ("defaults", "aliases"))
        for game, target in defaults.items():
            if not isinstance(target, str):
                raise InputError(f"The default of {quote(game)} must be a name, in quotes.")
        return cls(defaults, {name: _weights(name, table) for name, table in aliases.items()})

    @property
    def model_names(self) -> set[str]:
        members = {name for weights in self.aliases.values() for name in weights}
        return members | (set(self.defaults.values()) - self.aliases.keys())

    def check(self, models: Mapping[str, OnnxPolicy]) -> None:
        games = {name: model.config.name for name, model in models.items()}
        for alias, weights in self.aliases.items():
            if alias in models:
                raise InputError(f"The alias {quote(alias)} has a model's name; rename either.")
            for member in weights:
                if member not in models:
                    kind = "another alias" if member in self.aliases else "no served model"
                    raise InputError(f"In the alias {quote(alias)}, {quote(member)} is {kind}.")
            games[alias], *others = sorted({games[member] for member in weights})
            if others:
                raise InputError(f"The alias {quote(alias)} mixes {games[alias]} and {others[0]}.")
        for game, target in self.defaults.items():
            if target not in games:
                raise InputError(
                    f"The default of {quote(game)}, {quote(target)}, is no served model or alias."
                )
            if games[target] != game:
                raise InputError(f"{quote(target)} plays {games[target]}, not {quote(game)}.")


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{quote(name)} must be a table, under a heading such as [aliases.main].")
    return value


def _weights(alias: str, table: object) -> dict[str, float]:
    if not alias or "@" in alias or not alias.isprintable():
        raise InputError(
            f"The alias {quote(alias)} is empty, or has an @ or an unprintable character."
        )
    weights = _table(table, f"aliases.{alias}")
    for member, weight in weights.items():
        if isinstance(weight, dict):
            raise InputError(f"In the alias {quote(alias)}, a name has a dot; put it in quotes.")
        if type(weight) not in (int, float) or not 0 <= weight <= _MAX_WEIGHT:
            raise InputError(
                f"In the alias {quote(alias)}, the weight of {quote(member)} must be "
                f"a number from 0 to {_MAX_WEIGHT:,}, not {quote(weight)}."
            )
    if not math.fsum(weights.values()):
        raise InputError(f"The alias {quote(alias)} needs a model with a weight above 0.")
    return weights
