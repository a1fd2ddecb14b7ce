"""Parts of an ONNX file, read without opening a session, which would also hide its weights.

The `onnx` package is too heavy to serve, so this declares the few fields of onnx.proto it needs.
"""

from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from tictactoe_game import InputError
from tictactoe_runtime._batches import Array

_SCHEMA = """
name: "model_file.proto"
message_type {
  name: "Model"
  field { name: "graph" number: 7 type_name: "Graph" }
  field { name: "metadata_props" number: 14 label: LABEL_REPEATED type_name: "Property" }
}
message_type {
  name: "Property"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type: TYPE_STRING }
}
message_type {
  name: "Graph"
  field { name: "initializer" number: 5 label: LABEL_REPEATED type_name: "Tensor" }
}
message_type {
  name: "Tensor"
  field { name: "dims" number: 1 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "data_type" number: 2 type: TYPE_INT32 }
  field { name: "name" number: 8 type: TYPE_STRING }
  field { name: "raw_data" number: 9 type: TYPE_BYTES }
}
"""
_DTYPES = {1: "<f4", 5: "<i2"}


def read_properties(content: bytes) -> dict[str, str]:
    return {each.key: each.value for each in _model_class().FromString(content).metadata_props}


def read_initializers(content: bytes, prefix: str) -> dict[str, Array]:
    """The tensors whose names start with `prefix`, by the rest of their names."""
    try:
        return {
            tensor.name.removeprefix(prefix): _array_of(tensor)
            for tensor in _model_class().FromString(content).graph.initializer
            if tensor.name.startswith(prefix)
        }
    except (DecodeError, KeyError, ValueError) as error:
        raise InputError(f"its initializers {prefix}* are not raw float32 or int16.") from error


def _array_of(tensor: Any) -> Array:
    return np.frombuffer(tensor.raw_data, _DTYPES[tensor.data_type]).reshape(tuple(tensor.dims))


@cache
def _model_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
