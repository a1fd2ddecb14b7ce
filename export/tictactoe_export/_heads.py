"""What a model gives back: logits, and perhaps a value."""

from collections.abc import Callable, Sequence

import numpy as np

from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._planes import Array, Encoding

Run = Callable[[Array], Sequence[Array]]
"""The original model, from its own input to its logits and, if it has one, its value."""

_BOARDS_PER_RUN = 256


def try_out(run: Run, encoding: Encoding) -> bool:
    """Check the shapes at two batch sizes, and return whether the model has a value."""
    problems = {count: _problem(run, encoding, count) for count in (1, 2, 3)}
    # A stray squeeze spoils only a batch of 1, and leaves no trace in the exported graph.
    if problem := problems[2] or problems[3]:
        if not (problems[1] and problems[2]):
            problem = (
                "The model works for a fixed batch size only; "
                "let the batch vary, as with x.view(x.shape[0], -1) or a dynamic axis."
            )
        raise UnfitModelError(problem)
    return len(run(_empty_boards(encoding, 2))) == 2


def outputs_for(views: Array, run: Run, encoding: Encoding) -> tuple[Array, Array | None]:
    """Return the `[board, cell]` scores and any values, for boards in the mover's view."""
    parts = np.array_split(views, -(-len(views) // _BOARDS_PER_RUN))
    try:
        outputs = zip(*[run(encoding.encode(part)) for part in parts], strict=True)
    except Exception as error:  # it is the user's code
        raise UnfitModelError(
            f"The model runs on empty boards, but fails on others ({gist(error)}); check that "
            "it takes 1 for the mover's marks and -1 for the other's, or name its planes."
        ) from error
    scores, *value = (np.concatenate(each, dtype=float).reshape(len(views), -1) for each in outputs)
    return scores, value[0][:, 0] if value else None


def is_logits(output: Array, count: int, encoding: Encoding) -> bool:
    side = encoding.config.board_size
    return output.shape in ((count, side * side), (count, side, side), (count, 1, side, side))


def is_value(output: Array, count: int) -> bool:
    return output.shape in ((count,), (count, 1))


def _empty_boards(encoding: Encoding, count: int) -> Array:
    return encoding.encode(np.zeros((count, encoding.config.cell_count), np.int8))


def _problem(run: Run, encoding: Encoding, count: int) -> str | None:
    side = encoding.config.board_size
    try:
        logits, *value = run(_empty_boards(encoding, count))
    except UnfitModelError:
        raise
    except Exception as error:  # it is the user's code
        remedy = "the planes" if encoding.planes else "name the planes if it takes any"
        return (
            f"The model fails on an input of shape {encoding} ({gist(error)}); "
            f"check the board size, and {remedy}."
        )
    if not is_logits(logits, count, encoding):
        return (
            f"For {count} boards the logits have shape {list(logits.shape)}; return them first, as "
            f"[batch, {side * side}], [batch, {side}, {side}] or [batch, 1, {side}, {side}]."
        )
    if value and not is_value(value[0], count):
        return (
            f"For {count} boards the value has shape {list(value[0].shape)}; "
            "return it as [batch] or [batch, 1]."
        )
    return None
