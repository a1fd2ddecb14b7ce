"""Holding an exported model to the one it came from."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tictactoe_export._errors import ExportError, UnfitModelError
from tictactoe_export._games import probes
from tictactoe_export._planes import Array
from tictactoe_export._quantize import FloatGraph
from tictactoe_export._tactics import Scorer, report_tactics
from tictactoe_runtime import ModelFileError, ModelOutputError, OnnxPolicy
from tictactoe_runtime.contract import MAX_FILE_BYTES
from tictactoe_runtime.history import Positions

Reference = Callable[[Positions], tuple[Array, Array | None]]
"""The original model: from positions to logits and values."""


class Conversion(NamedTuple):
    """A model file's bytes, and what they must match. With no `graph`, all may be quantized.

    A model whose logits are clipped, or what is left of far larger terms, gives its `largest_sums`.
    """

    content: bytes
    reference: Reference
    is_from_probabilities: bool = False
    other_readings: Mapping[str, Scorer] = {}
    graph: FloatGraph | None = None
    largest_sums: Callable[[Array], Array] | None = None


_TOLERANCE = 1e-4
_BATCH_SIZES = (1, 7, 256, 8192)

# float32 cannot hold a logit above this to the tolerance, which from there grows with the logit.
_LARGE_LOGIT = 200

# A slow model is checked on fewer positions: about this long for each batch size.
_MOST_SECONDS, _FEWEST_POSITIONS = 15, 64


def verified(conversion: Conversion, name: str) -> OnnxPolicy:
    """Load the file, if it matches on every position of 3x3, or on a sample of a larger game."""
    content = conversion.content
    if len(content) > MAX_FILE_BYTES:
        raise UnfitModelError(
            f"The model takes {len(content) >> 20} MB, and {MAX_FILE_BYTES >> 20} MB is the most "
            "that is served; make it smaller."
        )
    try:
        exported = OnnxPolicy(content, name)
        if not (difference := _first_difference(exported, conversion)):
            report_tactics(
                exported.config,
                lambda positions: exported.predict(*positions.arrays)[0],
                conversion.other_readings,
            )
    except ModelFileError as error:
        raise UnfitModelError(str(error)) from error
    except ModelOutputError as error:
        raise UnfitModelError(f"Cannot export {name}: {error}.") from error
    if difference:
        raise ExportError(
            f"The export does not match the original, so nothing was written: {difference}."
        )
    return exported


def _first_difference(exported: OnnxPolicy, conversion: Conversion) -> str | None:
    positions = probes(exported.config)
    affordable = max(_FEWEST_POSITIONS, _MOST_SECONDS / max(exported.seconds_for(1), 1e-6))
    positions = positions[:: max(1, int(len(positions) / affordable))]
    logits, values = conversion.reference(positions)
    # Probabilities are compared as such: a logarithm magnifies the rounding of the least.
    as_given = np.exp if conversion.is_from_probabilities else np.asarray
    logits = as_given(logits)
    is_legal = positions.views == 0
    expected = np.where(is_legal, logits, -np.inf)
    largest = np.full(len(positions), max(_LARGE_LOGIT, np.abs(logits[is_legal]).max()))
    if conversion.largest_sums:
        largest = np.maximum(largest, conversion.largest_sums(positions.views))
    allowed = _TOLERANCE * largest / _LARGE_LOGIT

    for size in _BATCH_SIZES:
        starts = range(0, len(positions), size)
        parts = [exported.predict(*positions[at : at + size].arrays) for at in starts]
        scores = as_given(np.concatenate([part for part, _ in parts]))
        errors = np.where(is_legal, np.abs(scores - logits), 0).max(axis=1)
        worst = (errors / allowed).argmax()
        if not errors[worst] <= allowed[worst]:
            return (
                f"in batches of {size}, scores differ by {errors[worst]:.2g}, "
                f"and {allowed[worst]:.2g} is allowed"
            )
        moves = np.where(is_legal, scores, -np.inf).argmax(axis=1)
        if (expected.max(axis=1) - expected[np.arange(len(moves)), moves] > allowed).any():
            return f"in batches of {size}, it chooses another move"
        if values is not None:
            found = np.concatenate([part for _, part in parts if part is not None])
            if not (error := np.abs(found - values).max()) <= _TOLERANCE:
                return f"in batches of {size}, values differ by {error:.2g}"
    return None
