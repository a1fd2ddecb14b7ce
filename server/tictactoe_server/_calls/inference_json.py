"""The Open Inference Protocol's HTTP bodies: JSON, with any binary tensors after it."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from tictactoe_api import MAX_BATCH_BOARDS, MAX_BATCH_CELLS
from tictactoe_game import BOARD_SIZES, MAX_LAST_MOVES, InputError, LimitExceededError
from tictactoe_game.checks import quote
from tictactoe_server._calls.proto_json import loads
from tictactoe_server._methods.tensors import DATATYPES, Array, check_datatype

# Parsing holds the interpreter, and takes memory for each of these. Count them first.
_MOST_NUMBERS = MAX_BATCH_CELLS + MAX_BATCH_BOARDS * MAX_LAST_MOVES
_MOST = {b",": _MOST_NUMBERS + 1000, b"[": MAX_BATCH_BOARDS * BOARD_SIZES[0], b'"': 4000}
_LOWEST = np.finfo(np.float32).min

_PARAMETER_FIELDS = {
    bool: "bool_param",
    int: "int64_param",
    float: "double_param",
    str: "string_param",
}


class InferenceJson:
    """The codec of one inference. The request says which outputs go back as binary."""

    def __init__(self, model: Mapping[str, str], json_length: str) -> None:
        self._model, self._json_length = model, json_length
        self._binary_by_default = False
        self._is_binary: dict[str, bool] = {}
        self.written_json_length: int | None = None
        """Set if binary tensors follow the response's JSON."""

    def parse(self, message_type: Any, body: bytes) -> Any:
        text, binary = self._split(body)
        if any(text.count(mark) > most for mark, most in _MOST.items()) or text.count(b"{") > 100:
            raise LimitExceededError(
                f"A batch may have {MAX_BATCH_BOARDS:,} boards and {MAX_BATCH_CELLS:,} cells."
            )
        if (fields := loads(text)) is None:
            raise InputError("The body must be an inference request in JSON.")
        request = message_type(
            model_name=self._model.get("name"), model_version=self._model.get("version")
        )
        try:
            self._fill(request, fields, binary)
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise InputError(
                'The body must be like {"inputs": [{"name": "board", "datatype": "INT32", '
                '"shape": [1, 9], "data": [0, 0, ...]}]}, with any id, parameters and outputs.'
            ) from None
        return request

    def write(self, response: Any) -> bytes:
        outputs, binary = [], []
        for tensor, raw in zip(response.outputs, response.raw_output_contents, strict=True):
            output = {"name": tensor.name, "datatype": tensor.datatype, "shape": tensor.shape[:]}
            if self._is_binary.get(tensor.name, self._binary_by_default):
                outputs.append(json.dumps(output | {"parameters": {"binary_data_size": len(raw)}}))
                binary.append(raw)
            else:
                values = _json_values(np.frombuffer(raw, DATATYPES[tensor.datatype][0]))
                outputs.append(f'{json.dumps(output)[:-1]}, "data": {values}}}')
        head = {"model_name": response.model_name, "model_version": response.model_version}
        head |= {"id": response.id} if response.id else {}
        text = f'{json.dumps(head)[:-1]}, "outputs": [{", ".join(outputs)}]}}'.encode()
        self.written_json_length = len(text) if binary else None
        return b"".join([text, *binary])

    def _split(self, body: bytes) -> tuple[bytes, bytes]:
        length = self._json_length or str(len(body))
        if not (length.isascii() and length.isdecimal() and int(length[:12]) <= len(body)):
            raise InputError(
                "Inference-Header-Content-Length must be the length of the body's JSON."
            )
        return body[: int(length[:12])], body[int(length[:12]) :]

    def _fill(self, request: Any, fields: Any, binary: bytes) -> None:
        request.id = fields.get("id") or ""
        _fill_parameters(request, fields)
        self._binary_by_default = request.parameters["binary_data_output"].bool_param
        for output in fields.get("outputs") or ():
            _fill_parameters(asked := request.outputs.add(name=output["name"]), output)
            if "binary_data" in asked.parameters:
                self._is_binary[asked.name] = asked.parameters["binary_data"].bool_param
        for each in fields["inputs"]:
            check_datatype(each["datatype"])
            tensor = request.inputs.add(name=each["name"], shape=each["shape"])
            _fill_parameters(tensor, each)
            if "binary_data_size" in tensor.parameters:
                size = tensor.parameters["binary_data_size"].int64_param
                if "data" in each or not 0 <= size <= len(binary):
                    raise InputError(
                        "binary_data_size must count bytes after the JSON, in place of data."
                    )
                tensor.datatype, raw, binary = each["datatype"], binary[:size], binary[size:]
            else:
                tensor.datatype, raw = _read_data(each["data"], tensor.shape[:])
            request.raw_input_contents.append(raw)
        if binary:
            raise InputError(f"The body ends with {len(binary):,} bytes that no input claims.")


def _fill_parameters(message: Any, fields: Any) -> None:
    for name, value in (fields.get("parameters") or {}).items():
        setattr(message.parameters[name], _PARAMETER_FIELDS[type(value)], value)


def _read_data(data: list[Any], shape: list[int]) -> tuple[str, bytes]:
    """Keep every number as it was written, so that a wrong one is refused and not rounded."""
    is_nested = bool(data) and isinstance(data[0], list)
    if is_nested and (len(data) != shape[0] or {len(row) for row in data} != set(shape[1:])):
        raise InputError(f"The rows of data do not have the shape {quote(shape)}.")
    values = [value for row in data for value in row] if is_nested else data
    kinds = set(map(type, values))
    if not kinds <= {int, float}:
        raise InputError("data must hold numbers only: 1 is X, -1 is O, and 0 is empty.")
    datatype = "FP32" if float in kinds else "INT64"
    with np.errstate(over="ignore"):
        return datatype, np.array(values, DATATYPES[datatype][0]).tobytes()


def _json_values(array: Array) -> str:
    """JSON has no -inf. In a float32's few digits, the lowest would read as beyond its range."""
    finite = np.maximum(array, _LOWEST, dtype=np.float64) if array.dtype.kind == "f" else array
    return orjson.dumps(finite, option=orjson.OPT_SERIALIZE_NUMPY).decode()
