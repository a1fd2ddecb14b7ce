"""Reading the tensors out of a pickle, without running anything that it names.

torch's `weights_only` refuses a whole checkpoint for one `argparse.Namespace` or numpy scalar
beside the weights, and cannot be told to allow a subclass of dict. Here every name but those that
make a tensor stands for a `Stub`, so nothing is imported or called.
"""

import io
import pickle
import warnings
from collections import OrderedDict
from collections.abc import Callable
from types import ModuleType
from typing import Any, BinaryIO

import torch

# torch's format from before 1.6 is a series of pickles, of which this number is the first.
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C


class Stub(dict[Any, Any]):
    """In place of an object: its items, and its attributes as further items."""

    name = ""

    def __new__(cls, *_arguments: object, **_keywords: object) -> "Stub":
        return super().__new__(cls)

    def __init__(self, *arguments: object, **_keywords: object) -> None:
        self.extend(arguments)

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            self.update(state)

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)  # the object may have been a key

    def __call__(self, *arguments: object) -> "Stub":
        return Stub(*arguments)

    def append(self, item: object) -> None:
        self[len(self)] = item

    def extend(self, items: Any) -> None:
        for item in items:
            self.append(item)


def _tensor(storage: Any, offset: int, shape: Any, strides: Any, *_more: object) -> torch.Tensor:
    return torch.empty(0, dtype=storage.dtype).set_(storage).as_strided(shape, strides, offset)


def _first(tensor: object, *_more: object) -> object:
    return tensor


def unpickle(content: bytes) -> object:
    """Read what `torch.save` or `pickle.dump` wrote."""
    if not content.startswith(b"PK") and (first := _load(io.BytesIO(content))) != _LEGACY_MAGIC:
        return first
    reader = ModuleType(__name__)
    vars(reader).update(Unpickler=_Unpickler, load=_load)
    with warnings.catch_warnings(action="ignore"):
        return torch.load(io.BytesIO(content), "cpu", reader, weights_only=False)


_MAKERS: dict[str, Callable[..., object]] = {
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": _first,
    "torch._utils._rebuild_parameter_with_state": _first,
    "torch._tensor._rebuild_from_type_v2": lambda make, _type, arguments, _state: make(*arguments),
    "torch.storage._load_from_bytes": unpickle,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if maker := _MAKERS.get(f"{module}.{name}"):
            return lambda *arguments: maker(*arguments)  # a pickle can alter what it is given
        return type("Stub", (Stub,), {"name": f"{module}.{name}"})


def _load(file: BinaryIO, **_options: object) -> Any:
    return _Unpickler(file, encoding="latin1").load()  # which takes any string of Python 2
