"""Anyone's model, and finding out by trial how to feed it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import onnx

from tictactoe_export._errors import UnfitModelError, gist, log
from tictactoe_export._heads import Heads, Shapes, heads_among, listed, score_shapes
from tictactoe_export._io_spec import IoSpec
from tictactoe_export._planes import Array, Encoding, encodings_for
from tictactoe_game import GameConfig
from tictactoe_runtime.history import Positions

Run = Callable[[Array], dict[str, Array]]
"""From a model's own input to its outputs, by their names or places."""

_BOARDS_PER_RUN = 16
_USUAL_FIXED_BATCHES = (1, 2, 4, 8)


@dataclass(frozen=True)
class Original:
    """`to_graph` gives the graph that has just the outputs of a trial's heads, in their order.

    `input_shape` is what a file states, with `None` for a size that may vary.
    """

    run: Run
    to_graph: Callable[["Trial"], onnx.ModelProto]
    input_shape: Sequence[int | None] = ()


@dataclass(frozen=True)
class Trial:
    """A way to run a model that works. `fixed_batch` is the one batch size that it takes."""

    run: Run
    encoding: Encoding
    heads: Heads
    fixed_batch: int | None

    def inputs_for(self, positions: Positions, batch: int | None) -> Iterator[Array]:
        """Batches of one size, of which the last is filled up."""
        size, count = batch or _BOARDS_PER_RUN, len(positions)
        parts = np.resize(np.arange(count), (math.ceil(count / size), size))
        return (self.encoding.encode(positions[part]) for part in parts)

    def outputs_for(self, positions: Positions) -> tuple[Array, Array | None]:
        """Return the scores and any values as the model gives them, a row for each position."""
        size, count = self.fixed_batch or _BOARDS_PER_RUN, len(positions)
        try:
            runs = list(map(self.run, self.inputs_for(positions, size)))
        except Exception as error:  # it is the user's code
            raise UnfitModelError(
                f"The model runs on empty boards, but fails on others ({gist(error)}); check that "
                "it takes 1 for the mover's marks and -1 for the other's, or name its planes."
            ) from error
        scores, *value = (
            np.concatenate([run[name].reshape(size, -1) for run in runs], dtype=float)[:count]
            for name in self.heads.names
        )
        return scores, value[0] if value else None


def try_out(original: Original, config: GameConfig, io_spec: IoSpec) -> Trial:
    """Find the first shape of input from which the model gives a score for each cell."""
    encodings = encodings_for(config, io_spec)
    possible = _fitting(encodings, original.input_shape)
    stated_batch = next(iter(original.input_shape), None)
    batches = (stated_batch,) if stated_batch else (None, *_USUAL_FIXED_BATCHES)
    failure, misfit = None, None
    for batch, encoding in product(batches, possible):
        try:
            shapes = _shapes(original.run, encoding, batch)
        except UnfitModelError:
            raise
        except Exception as error:  # it is the user's code
            failure = failure or error
            continue
        if any(shape in score_shapes(config) for shape in shapes.values()):
            if encoding != encodings[0]:
                order = ", with its channels last" if encoding.is_channels_last else ""
                log.info("The model takes %s%s.", encoding, order)
            return Trial(original.run, encoding, heads_among(shapes, config, io_spec), batch)
        misfit = misfit or shapes
    if misfit or not failure:
        side = config.board_size
        raise UnfitModelError(
            f"The model's outputs are {listed(misfit or {}) or 'not by position'}, and none has a "
            f"score for each cell, as [batch, {side * side}] or [batch, {side}, {side}] would; "
            "check the board size."
        )
    remedy = "the planes" if io_spec.get("planes") else "name the planes if it takes any"
    raise UnfitModelError(
        f"The model fails on an input of shape {possible[0]} ({gist(failure)}); "
        f"check the board size, and {remedy}."
    ) from failure


def _fitting(encodings: list[Encoding], stated: Sequence[int | None]) -> list[Encoding]:
    def fits(shape: tuple[int, ...]) -> bool:
        pairs = zip(stated[1:], shape, strict=False)
        return len(stated) == 1 + len(shape) and all(a in (None, b) for a, b in pairs)

    if fitting := [encoding for encoding in encodings if not stated or fits(encoding.shape)]:
        return fitting
    found = ", ".join(str(size or "any") for size in stated[1:])
    raise UnfitModelError(
        f"The model takes [batch, {found}], but this board size and these planes make "
        f"{encodings[0]}; name the ones that it was trained with."
    )


def _shapes(run: Run, encoding: Encoding, batch: int | None) -> Shapes:
    """Of the outputs that have a row for each position.

    A batch that may vary is not tried at 1: a stray squeeze spoils that, but not the graph.
    """
    found = []
    for count in (batch,) if batch else (2, 3):
        outputs = run(encoding.encode(Positions.empty(encoding.config, count)))
        found.append(
            {
                name: tuple(size for size in output.shape[count > 1 :] if size != 1)
                for name, output in outputs.items()
                if count == 1 or output.shape[:1] == (count,)
            }
        )
    return {name: shape for name, shape in found[0].items() if found[-1].get(name) == shape}
