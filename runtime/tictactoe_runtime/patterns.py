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
    "MOST_CHANNELS",
    "NEAR",
    "POOLING",
    "UNIT",
    "WIDTH",
    "Patterns",
    "from_row",
    "from_text",
    "has_head",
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
MOST_CHANNELS = 256

NEAR = 2
"""With a head, it looks only at the cells within so many of a mark."""

UNIT = 1024
"""The tables hold integers, and this one stands for a weight of 1."""

_LAYERS = {
    "hidden": (WIDTH, WIDTH),
    "hidden_bias": (WIDTH,),
    "policy": (WIDTH, WIDTH),
    "policy_bias": (WIDTH,),
    "value": (WIDTH,),
}


def shapes_for(rule: Rule, channels: int = 0) -> dict[str, tuple[int, ...]]:
    """Of the trunk, and of any head that has so many `channels`."""
    rows = len(is_exact_for(rule)) * 2 * len(PAIRS)
    head = {
        "gates": (rows, channels),
        **dict.fromkeys(("from_cell", "from_board", "head_policy"), (WIDTH, channels)),
        **dict.fromkeys(("message_bias", "mixed_bias", "head_policy_bias"), (channels,)),
        **dict.fromkeys(("from_self", "from_lines"), (channels, channels)),
        **dict.fromkeys(("summary_bias", "head_value"), (WIDTH,)),
        "from_mixed": (channels, WIDTH),
        "from_hidden": (WIDTH, WIDTH),
    }
    return {"table": (rows, WIDTH), **_LAYERS, **(head if channels else {})}


def has_head(patterns: Patterns) -> bool:
    return "gates" in patterns


def patterns_of(weights: Mapping[str, NDArray[Any]], rule: Rule) -> Patterns:
    """Check the weights that a file or a network gives."""
    channels = weights["gates"].size // shapes_for(rule)["table"][0] if has_head(weights) else 0
    if has_head(weights) and not 1 <= channels <= MOST_CHANNELS:
        raise InputError(f"its patterns' gates do not have from 1 to {MOST_CHANNELS} channels.")
    shapes = shapes_for(rule, channels)
    for name, shape in shapes.items():
        dtype = np.dtype("int16" if name in ("table", "gates") else "float32")
        if (part := weights.get(name)) is None or (part.dtype, part.shape) != (dtype, shape):
            raise InputError(f"its patterns have no {name} of {dtype} {list(shape)}.")
        if not np.isfinite(part).all():
            raise InputError(f"its patterns' {name} holds a number that is not finite.")
    rays = rays_of(rule)
    return {**{name: weights[name] for name in shapes}, "kinds": rays.kinds, "rows": rays.rows}


def weights_of(patterns: Patterns) -> dict[str, NDArray[Any]]:
    """The parts that a file keeps."""
    return {name: part for name, part in patterns.items() if name not in ("kinds", "rows")}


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
