"""The weights of a pattern network: a small likeness of a model, quick enough for alpha-beta.

They travel as one array of 16-bit integers. docs/formats.md says what the network computes.
"""

import base64
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import InputError

__all__ = ["SHAPES", "Patterns", "from_text", "pack", "to_text", "unpack"]

Patterns = Mapping[str, NDArray[np.float32]]

_UNIT = 1024  # the integer that stands for a weight of 1
_RAYS, _WIDTH = 31, 32

SHAPES: dict[str, tuple[int, ...]] = {
    "own": (_RAYS, _RAYS, _WIDTH),
    "other": (_RAYS, _RAYS, _WIDTH),
    "hidden": (_WIDTH, _WIDTH),
    "hidden_bias": (_WIDTH,),
    "policy": (_WIDTH, _WIDTH),
    "policy_bias": (_WIDTH,),
    "value": (_WIDTH,),
}
"""The parts of the array, in order."""

_ENDS = np.cumsum([math.prod(shape) for shape in SHAPES.values()])


def pack(patterns: Patterns) -> NDArray[np.int16]:
    whole = np.concatenate([patterns[name].ravel() for name in SHAPES]) * _UNIT
    limits = np.iinfo(np.int16)
    packed: NDArray[np.int16] = whole.round().clip(limits.min, limits.max).astype(np.int16)
    return packed


def unpack(weights: NDArray[np.int16]) -> Patterns:
    if weights.shape != (_ENDS[-1],):
        raise InputError(f"its patterns are not a row of {_ENDS[-1]:,} weights.")
    parts = np.split(np.divide(weights, _UNIT, dtype=np.float32), _ENDS[:-1])
    return {name: part.reshape(SHAPES[name]) for name, part in zip(SHAPES, parts, strict=True)}


def to_text(patterns: Patterns) -> str:
    return base64.b64encode(pack(patterns).astype("<i2").tobytes()).decode()


def from_text(text: str) -> Patterns:
    try:
        weights = np.frombuffer(base64.b64decode(text), "<i2")
    except ValueError as error:
        raise InputError("its patterns are not 16-bit integers in base64.") from error
    return unpack(weights)
