"""What the Open Inference Protocol, and Triton's extensions to it, tell of the models."""

from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from tictactoe_api import MAX_BATCH_BOARDS, MAX_BATCH_CELLS
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.inference_statistics import Statistics, version_number
from tictactoe_server._methods.table import Deadline
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._models.split import Split
from tictactoe_server._models.store import ModelStore
from tictactoe_server._refusals import RefusalError

POOL = DescriptorPool()
POOL.Add(
    FileDescriptorSet.FromString(
        (files("tictactoe_api.v1") / "open_inference.binpb").read_bytes()
    ).file[0]
)

OUTPUTS = {"move": "INT32", "scores": "FP32", "x_expected_score": "FP32"}
_PLATFORM = "onnx_onnxv1"


def message(kind: str, /, **fields: Any) -> Any:
    return _message_class(kind)(**fields)


@cache
def _message_class(kind: str) -> Any:
    return GetMessageClass(POOL.FindMessageTypeByName(f"inference.{kind}"))


def outputs_of(model: OnnxPolicy) -> list[str]:
    return [name for name in OUTPUTS if model.has_value or name != "x_expected_score"]


def find_models(catalog: Catalog, name: str, version: str) -> Split:
    """The version may be ours, or its number."""
    if not version:
        return catalog.named(name)
    numbered = (m.version for m in _behind(catalog, name) if version_number(m) == version)
    return catalog.named(f"{name}@{next(numbered, version)}")


def _behind(catalog: Catalog, name: str, version: str = "") -> list[OnnxPolicy]:
    """The models that may answer to a name."""
    return list(find_models(catalog, name, version).weights)


class Descriptions:
    """An alias has the versions of all its models, and the outputs that they share."""

    def __init__(self, store: ModelStore, statistics: Statistics) -> None:
        self._store, self._statistics = store, statistics

    def ready(self, request: Any, _deadline: Deadline) -> Any:
        try:
            find_models(self._store.catalog, request.name, request.version)
        except RefusalError:
            return message("ModelReadyResponse", ready=False)
        return message("ModelReadyResponse", ready=True)

    def metadata(self, request: Any, _deadline: Deadline) -> Any:
        models = _behind(self._store.catalog, request.name, request.version)
        first, history = models[0], max(model.history for model in models)
        cells = first.config.cell_count
        inputs = [{"name": "board", "datatype": "INT32", "shape": [-1, cells]}]
        inputs += [{"name": "last_moves", "datatype": "INT32", "shape": [-1, -1]}] * bool(history)
        return message(
            "ModelMetadataResponse",
            name=request.name,
            versions=list(dict.fromkeys(model.version for model in models)),
            platform=_PLATFORM,
            inputs=inputs,
            outputs=[
                {"name": name, "datatype": kind, "shape": [-1, cells] if name == "scores" else [-1]}
                for name, kind in OUTPUTS.items()
                if all(name in outputs_of(model) for model in models)
            ],
            properties={
                "board_size": str(first.board_size),
                "win_length": str(first.win_length),
                "rule": first.config.rule.value,
            }
            | ({"history": str(history)} if history else {}),
        )

    def config(self, request: Any, deadline: Deadline) -> Any:
        """The metadata again, in Triton's words: its `dims` leave the batch out."""
        metadata = self.metadata(request, deadline)
        inputs, outputs = (
            [{"name": t.name, "data_type": f"TYPE_{t.datatype}", "dims": t.shape[1:]} for t in each]
            for each in (metadata.inputs, metadata.outputs)
        )
        config = {
            "name": metadata.name,
            "platform": _PLATFORM,
            "max_batch_size": min(MAX_BATCH_BOARDS, MAX_BATCH_CELLS // metadata.inputs[0].shape[1]),
            "input": [each | {"optional": each["name"] == "last_moves"} for each in inputs],
            "output": outputs,
            "parameters": {key: {"string_value": v} for key, v in metadata.properties.items()},
        }
        return message("ModelConfigResponse", config=config)

    def statistics(self, request: Any, _deadline: Deadline) -> Any:
        catalog = self._store.catalog
        names = [request.name] if request.name else [*catalog.aliases, *catalog.models]
        served = [(name, m) for name in names for m in _behind(catalog, name, request.version)]
        return message("ModelStatisticsResponse", model_stats=self._statistics.of(served))

    def index(self, _request: Any, _deadline: Deadline) -> Any:
        """A model is listed once it can answer, so all are ready."""
        catalog = self._store.catalog
        models = [
            {"name": name, "version": version, "state": "READY"}
            for name in sorted([*catalog.aliases, *catalog.models])
            for version in dict.fromkeys(model.version for model in _behind(catalog, name))
        ]
        return message("RepositoryIndexResponse", models=models)
