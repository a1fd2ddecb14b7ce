"""What a model file says of itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote

__all__ = ["INPUT_NAME", "OUTPUT_NAME", "ModelMetadata"]

INPUT_NAME = "board"
OUTPUT_NAME = "scores"

_PREFIX = "tictactoe."
_FORMAT_VERSION = 1
_LONGEST_ARCHITECTURE = 64


@dataclass(frozen=True)
class ModelMetadata:
    """The `metadata_props` of an ONNX policy. Only the game is required."""

    config: GameConfig
    architecture: str = ""
    parameter_count: int = 0

    @classmethod
    def from_properties(cls, properties: Mapping[str, str]) -> Self:
        version = _integer(properties, "format_version")
        if version != _FORMAT_VERSION:
            raise InputError(
                f"its {_PREFIX}format_version is {version}, "
                f"and this release reads {_FORMAT_VERSION}."
            )
        has_count = _PREFIX + "parameter_count" in properties
        return cls(
            GameConfig(_integer(properties, "board_size"), _integer(properties, "win_length")),
            properties.get(_PREFIX + "architecture", "")[:_LONGEST_ARCHITECTURE],
            _integer(properties, "parameter_count") if has_count else 0,
        )

    def to_properties(self) -> dict[str, str]:
        values = {
            "format_version": _FORMAT_VERSION,
            "board_size": self.config.board_size,
            "win_length": self.config.win_length,
            "architecture": self.architecture,
            "parameter_count": self.parameter_count,
        }
        return {_PREFIX + key: str(value) for key, value in values.items()}


def _integer(properties: Mapping[str, str], name: str) -> int:
    key = _PREFIX + name
    if key not in properties:
        raise InputError(f"its metadata has no {key}; tictactoe-export writes files that do.")
    if not re.fullmatch(r"[0-9]{1,18}", properties[key].strip()):
        raise InputError(f"its {key} is {quote(properties[key])}, not a whole number.")
    return int(properties[key])
