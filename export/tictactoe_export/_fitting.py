"""Anyone's model as a model file: how it is fed, what its outputs mean, and the graph for both."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import onnx

from tictactoe_export._bounds import ANYTHING, bounds_in
from tictactoe_export._errors import UnfitModelError, log
from tictactoe_export._games import played_positions, probes
from tictactoe_export._graph import fed_inputs, finished, stated_shape, wrapped
from tictactoe_export._io_spec import IoSpec, words_of
from tictactoe_export._meaning import (
    Meaning,
    are_chances,
    is_masked,
    score_kind,
    value_order,
    value_range,
)
from tictactoe_export._original import Original, Trial, try_out
from tictactoe_export._planes import Array, encodings_for
from tictactoe_export._quantize import FloatGraph
from tictactoe_export._tactics import decided_positions
from tictactoe_export._verify import Conversion
from tictactoe_runtime.contract import ModelMetadata
from tictactoe_runtime.history import Positions

_SAMPLE, _MODE_SAMPLE = 512, 16


def fitted(original: Original, stated: ModelMetadata, io_spec: IoSpec) -> Conversion:
    """`stated` has the game, and whatever else is known before the model is tried."""
    told = Meaning(
        io_spec.get("scores"), io_spec.get("value_range"), words_of(io_spec.get("value_order"))
    )
    trial = try_out(original, stated.config, io_spec)
    _check_value_flags(told, trial.heads.value_width)
    _check_it_is_not_training(trial)
    model = original.to_graph(trial)
    meaning = _meaning(trial, model, told)
    batch = trial.fixed_batch or next(iter(stated_shape(fed_inputs(model)[0])), None)
    if batch:
        log.info("The model's batch size is fixed at %d, so it is run once for each board.", batch)
    metadata = replace(
        stated, has_value=trial.heads.value is not None, history=trial.encoding.history
    )

    def reference(positions: Positions) -> tuple[Array, Array | None]:
        scores, values = trial.outputs_for(positions)
        return meaning.as_served(scores[:, trial.heads.columns], values)

    def feeds(positions: Positions) -> list[dict[str, Array]]:
        (board,) = fed_inputs(model)
        kind = onnx.helper.tensor_dtype_to_np_dtype(board.type.tensor_type.elem_type)
        return [{board.name: each.astype(kind)} for each in trial.inputs_for(positions, batch)]

    def finish(graph: onnx.ModelProto) -> bytes:
        return finished(wrapped(graph, trial.encoding, trial.heads, meaning, batch), metadata)

    return Conversion(
        finish(model),
        reference,
        meaning.scores == "probabilities",
        {change: partial(_scores, other) for change, other in _other_readings(trial, io_spec)},
        FloatGraph(model, feeds, finish),
    )


def _check_it_is_not_training(trial: Trial) -> None:
    """A trace keeps the mode that its module was in, whatever is asked of it afterwards."""
    boards = played_positions(trial.encoding.config)[:_MODE_SAMPLE]
    remedy = "call .eval() before you trace or export it, or name it with --module and --weights"

    def differ(one: Positions, other: Positions) -> bool:
        first_rows = (trial.outputs_for(each) for each in (one, other))
        pairs = [(a[0], b[0]) for a, b in zip(*first_rows, strict=True) if a is not None]
        return not all(np.allclose(a, b, 0.01, 1e-3, equal_nan=True) for a, b in pairs)

    if differ(boards, boards):
        raise UnfitModelError(
            f"The model answers differently each time, as with dropout left on; {remedy}."
        )
    if differ(boards, boards[:1]):
        raise UnfitModelError(
            "The model's answer depends on the other boards of its batch, as with batch "
            f"normalisation left in training mode; {remedy}."
        )


def _check_value_flags(told: Meaning, width: int) -> None:
    if not width and (told.value_range or told.value_order):
        raise UnfitModelError("The model has no value; leave out --value-range and --value-order.")
    if told.value_range and width > 1:
        raise UnfitModelError(
            f"The value is {width} numbers; in place of --value-range, give --value-order."
        )
    if told.value_order and len(told.value_order) != width:
        raise UnfitModelError(
            f"--value-order names {len(told.value_order)} results, but the value has {width}."
        )


def _meaning(trial: Trial, model: onnx.ModelProto, told: Meaning) -> Meaning:
    encoding, heads = trial.encoding, trial.heads
    sample = probes(encoding.config)
    sample = sample[:: max(1, len(sample) // _SAMPLE)]
    all_scores, values = trial.outputs_for(sample)
    scores = all_scores[:, heads.columns]
    (board,) = fed_inputs(model)
    known = bounds_in(model.graph, {board.name: encoding.bounds})
    bounds = [known.get(output.name, ANYTHING) for output in model.graph.output]
    meaning = replace(
        told,
        scores=told.scores or score_kind(scores, all_scores, sample.views == 0, bounds[0]),
        is_masked=is_masked(scores),
    )
    if values is not None and heads.value_width == 1:
        meaning = replace(meaning, value_range=told.value_range or value_range(values, bounds[1]))
    elif values is not None:
        won, lost = (
            trial.outputs_for(each)[1] if len(each) else None
            for each in decided_positions(encoding.config)
        )
        order = told.value_order or value_order(str(heads.value), heads.value_width, won, lost)
        meaning = replace(meaning, value_order=order, has_value_logits=not are_chances(values))
    meaning.as_served(scores, values)  # refuses a meaning that the numbers belie
    return meaning


def _scores(trial: Trial, positions: Positions) -> Array:
    scores = trial.outputs_for(positions)[0]
    if scores.shape[1] < trial.encoding.config.cell_count:  # as its shape follows its input's
        raise UnfitModelError("It gives too few scores.")
    return scores[:, trial.heads.columns]


def _other_readings(trial: Trial, io_spec: IoSpec) -> Iterator[tuple[str, Trial]]:
    """The slips that leave a model valid, each with the flags that would mend it."""
    encoding, heads = trial.encoding, trial.heads
    swapped = encoding.with_sides_swapped()
    swap = f"the sides' planes swapped, as --planes {','.join(map(str, swapped.planes))}"
    flipped = replace(encoding, is_bottom_up=not encoding.is_bottom_up)
    flags = {(True, False): "input", (False, True): "scores", (True, True): "both"}
    flag = flags.get((flipped.is_bottom_up, heads.is_bottom_up))
    flip = f"--bottom-up {flag}" if flag else "no --bottom-up"
    yield f"with {flip}", replace(trial, encoding=flipped)
    if swapped != encoding:
        yield f"with {swap}", replace(trial, encoding=swapped)
        both = replace(swapped, is_bottom_up=flipped.is_bottom_up)
        yield f"with {flip} and {swap}", replace(trial, encoding=both)
    if len(encoding.planes) > 1 and not encoding.is_channels_last:
        last = encodings_for(encoding.config, io_spec | IoSpec(channels_last=True))[0]
        yield "with --channels-last", replace(trial, encoding=last)
    if heads.has_pass and not heads.is_pass_first:
        yield "with --pass-logit first", replace(trial, heads=replace(heads, is_pass_first=True))
