"""Anyone's graph as a model file, once it is known what its outputs mean."""

from collections.abc import Sequence

import onnx

from tictactoe_export._bounds import ANYTHING, SIGNED, UNIT, bounds_in
from tictactoe_export._errors import UnfitModelError
from tictactoe_export._graph import fed_inputs, finished, wrapped
from tictactoe_export._heads import Run, outputs_for
from tictactoe_export._meaning import Meaning, score_kind, value_range
from tictactoe_export._planes import Encoding
from tictactoe_export._verify import Conversion
from tictactoe_policy.evaluation import probe_positions
from tictactoe_runtime.contract import ModelMetadata

_SAMPLE = 512


def fitted(
    model: onnx.ModelProto,
    outputs: Sequence[str],
    run: Run,
    encoding: Encoding,
    told: Meaning,
    metadata: ModelMetadata,
) -> Conversion:
    """`outputs` names the graph's scores and any value, and `run` gives the original's."""
    if told.value_range and not metadata.has_value:
        raise UnfitModelError("The model has no value; leave out --value-range.")
    probes = probe_positions(encoding.config)
    sample = probes[:: max(1, len(probes) // _SAMPLE)]
    scores, values = outputs_for(sample, run, encoding)
    (board,) = fed_inputs(model)
    known = bounds_in(model.graph, {board.name: SIGNED if encoding.is_signed else UNIT})
    bounds = [known.get(name, ANYTHING) for name in outputs]
    meaning = Meaning(
        told.scores or score_kind(scores, sample == 0, bounds[0]),
        None if values is None else told.value_range or value_range(values, bounds[1]),
    )
    meaning.as_served(scores, values)  # refuses a meaning that the numbers belie
    return Conversion(
        finished(wrapped(model, encoding, outputs, meaning), metadata),
        lambda views: meaning.as_served(*outputs_for(views, run, encoding)),
        meaning.scores == "probabilities",
    )
