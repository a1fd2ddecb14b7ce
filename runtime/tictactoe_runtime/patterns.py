"""The weights of a pattern network that the engine searches with, and how files hold them.

docs/formats.md says what the network computes.
"""

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import InputError, Rule
from tictactoe_runtime.rays import PAIRS, STRETCHES, is_exact_for, rays_of

__all__ = [
    "INITIALIZER_PREFIX",
    "POOLING",
    "UNIT",
    "WIDTH",
    "Patterns",
    "from_row",
    "from_text",
    "initializers_of",
    "patterns_of",
    "shapes_for",
    "weights_of",
]

Patterns = Mapping[str, NDArray[Any]]
"""The weights, by name, with the `kinds` and `rows` of their game's rays."""

INITIALIZER_PREFIX = "patterns_"
WIDTH = 32
POOLING = 1 / 16

UNIT = 1024
"""The table holds integers, and this one stands for a weight of 1."""

_LAYERS = {
    "hidden": (WIDTH, WIDTH),
    "hidden_bias": (WIDTH,),
    "policy": (WIDTH, WIDTH),
    "policy_bias": (WIDTH,),
    "value": (WIDTH,),
}


def shapes_for(rule: Rule) -> dict[str, tuple[int, ...]]:
    return {"table": (len(is_exact_for(rule)) * 2 * len(PAIRS), WIDTH), **_LAYERS}


def patterns_of(weights: Mapping[str, NDArray[Any]], rule: Rule) -> Patterns:
    """Check the weights that a file or a network gives."""
    for name, shape in shapes_for(rule).items():
        dtype, part = np.dtype("int16" if name == "table" else "float32"), weights.get(name)
        if part is None or (part.dtype, part.shape) != (dtype, shape):
            raise InputError(f"its patterns have no {name} of {dtype} {list(shape)}.")
        if not np.isfinite(part).all():
            raise InputError(f"its patterns' {name} holds a number that is not finite.")
    rays = rays_of(rule)
    return {**weights_of(weights), "kinds": rays.kinds, "rows": rays.rows}


def weights_of(patterns: Patterns) -> dict[str, NDArray[Any]]:
    """The parts that a file keeps."""
    return {name: patterns[name] for name in ("table", *_LAYERS)}


def initializers_of(patterns: Patterns) -> dict[str, NDArray[Any]]:
    """The same, by their names in an ONNX file."""
    return {INITIALIZER_PREFIX + name: part for name, part in weights_of(patterns).items()}


def from_row(row: NDArray[np.int16], rule: Rule) -> Patterns:
    """Read the first form: one row, with each side's pairs as a symmetric square."""
    shapes = {"squares": (2, len(STRETCHES), len(STRETCHES), WIDTH), **_LAYERS}
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    if row.shape != (ends[-1],):
        raise InputError(f"its patterns are not a row of {ends[-1]:,} weights.")
    squares, *layers = map(np.reshape, np.split(row, ends[:-1]), shapes.values())
    one, other = np.transpose(PAIRS)
    weights = {name: each / np.float32(UNIT) for name, each in zip(_LAYERS, layers, strict=True)}
    return patterns_of({"table": squares[:, one, other].reshape(-1, WIDTH), **weights}, rule)


def from_text(text: str, rule: Rule) -> Patterns:
    try:
        row = np.frombuffer(base64.b64decode(text), "<i2")
    except ValueError as error:
        raise InputError("its patterns are not 16-bit integers in base64.") from error
    return from_row(row, rule)
