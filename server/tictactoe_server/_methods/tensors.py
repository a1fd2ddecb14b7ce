"""Between the Open Inference Protocol's tensors and arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import InputError
from tictactoe_game.checks import quote

Array = NDArray[Any]

# For each type that is used here: its raw form, and the field of its typed contents.
DATATYPES: dict[str, tuple[np.dtype[Any], str]] = {
    "INT8": (np.dtype("i1"), "int_contents"),
    "INT16": (np.dtype("<i2"), "int_contents"),
    "INT32": (np.dtype("<i4"), "int_contents"),
    "INT64": (np.dtype("<i8"), "int64_contents"),
    "FP32": (np.dtype("<f4"), "fp32_contents"),
}


def check_datatype(datatype: object) -> None:
    if not isinstance(datatype, str) or datatype not in DATATYPES:
        raise InputError(
            f"The datatype must be one of {', '.join(DATATYPES)}, not {quote(datatype)}."
        )


def read_tensor(request: Any, place: int) -> Array:
    """Read one input of a request."""
    tensor, raw_contents = request.inputs[place], request.raw_input_contents[place : place + 1]
    check_datatype(tensor.datatype)
    dtype, field = DATATYPES[tensor.datatype]
    filled = [each.name for each, _ in tensor.contents.ListFields()]
    is_raw_for_each = len(request.raw_input_contents) in (0, len(request.inputs))
    if len(raw_contents) + len(filled) > 1 or set(filled) - {field} or not is_raw_for_each:
        raise InputError(f"Give the input once: in raw_input_contents, or for its type in {field}.")
    count = math.prod(shape := tensor.shape[:])
    values = getattr(tensor.contents, field)
    given = len(raw_contents[0]) / dtype.itemsize if raw_contents else len(values)
    if given != count:
        raise InputError(f"The shape {shape} needs {count:,} values, not {given:,.9g}.")
    # Typed contents are wider than INT8, and must not wrap round into a valid cell.
    wide = np.float32 if dtype.kind == "f" else np.int64
    array = np.frombuffer(raw_contents[0], dtype) if raw_contents else np.array(values[:], wide)
    return array.reshape(shape)


def add_tensor(response: Any, name: str, datatype: str, array: Array, as_raw: bool) -> None:
    dtype, field = DATATYPES[datatype]
    tensor = response.outputs.add(name=name, datatype=datatype, shape=array.shape)
    if as_raw:
        response.raw_output_contents.append(array.astype(dtype, copy=False).tobytes())
    else:
        getattr(tensor.contents, field).extend(array.ravel().tolist())
