"""Anyone's torch module, as a model file."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from types import SimpleNamespace

import onnx
import torch
from torch import Tensor, nn

from tictactoe_export._convert import FixedBatchError, trace
from tictactoe_export._errors import UnfitModelError
from tictactoe_export._fitting import fitted
from tictactoe_export._io_spec import IoSpec
from tictactoe_export._original import Original, Trial
from tictactoe_export._planes import Array
from tictactoe_export._stable_baselines import Actor, is_policy
from tictactoe_export._verify import Conversion
from tictactoe_game import GameConfig
from tictactoe_runtime.contract import ModelMetadata


class _Heads(nn.Module):
    """Returns just the named outputs of a module, as a tuple."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self._names = module, names
        self.training = False

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = dict(_tensors_in(self.module(inputs)))
        return tuple(outputs[name] for name in self._names)

    def train(self, mode: bool = True) -> "_Heads":
        """The exporter sets the mode, which a loaded program refuses."""
        return self


def convert_module(
    module: nn.Module, config: GameConfig, io_spec: IoSpec, input_shape: Sequence[int | None] = ()
) -> Conversion:
    """The module must be `evaluating` for as long as the conversion is in use."""
    if is_policy(module):
        module = actor = Actor(module, io_spec)
        input_shape, io_spec = actor.input_shape, actor.io_spec_for(io_spec)

    def run(inputs: Array) -> dict[str, Array]:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            result = module(torch.from_numpy(inputs))
        outputs = {name: tensor.numpy(force=True) for name, tensor in _tensors_in(result)}
        if not outputs:
            raise UnfitModelError(
                f"The module returns a {type(result).__name__} with no tensor in it; "
                "return the scores as one."
            )
        return outputs

    def to_graph(trial: Trial) -> onnx.ModelProto:
        heads, has_value = _Heads(module, trial.heads.names), trial.heads.value is not None
        try:
            return trace(heads, trial.encoding.shape, has_value, trial.fixed_batch)
        except FixedBatchError:
            return trace(heads, trial.encoding.shape, has_value, fixed_batch=1)

    name = getattr(module, "original_name", type(module).__name__)  # TorchScript keeps the class's
    parameter_count = sum(parameter.numel() for parameter in module.parameters())
    metadata = ModelMetadata(config, name, parameter_count, plays_set_ups=True)
    return fitted(Original(run, to_graph, input_shape), metadata, io_spec)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[nn.Module]:
    """Lend the module in evaluation mode, in float32 on the processor, and then put all back.

    A copy would be simpler, but many modules hold something that cannot be copied.
    """
    module = _unwrapped(module)
    with ExitStack() as undo:
        for part in module.modules():
            undo.callback(vars(part).update, vars(part).copy())
            if hasattr(part, "training"):  # frozen TorchScript has no modes
                undo.callback(setattr, part, "training", part.training)
                part.training = False
        for tensor in chain(module.parameters(), module.buffers()):
            if not nn.parameter.is_lazy(tensor):
                undo.callback(setattr, tensor, "data", tensor.data)
                kind = torch.float32 if tensor.is_floating_point() else tensor.dtype
                tensor.data = tensor.data.to("cpu", kind, copy=True)
        if not isinstance(module, torch.fx.GraphModule | torch.jit.ScriptModule):
            module.eval()  # a class may have more to do there than to set the flags
        yield module


def _unwrapped(module: nn.Module) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise UnfitModelError(
            f"A {type(module).__name__} is not an nn.Module; pass an instance of one."
        )
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    compiled = dict(module.named_children()).get("_orig_mod")
    return module if compiled is None else _unwrapped(compiled)


def _tensors_in(result: object, name: str = "") -> Iterator[tuple[str, Tensor]]:
    """Each by its key, field or place: `policy`, `1`, or within others `heads.value`."""
    if isinstance(result, Tensor):
        yield name or "0", result
    elif isinstance(result, torch.distributions.Categorical):
        yield name or "0", result.logits
    else:
        for key, part in _parts_of(result).items():
            yield from _tensors_in(part, f"{name}.{key}" if name else str(key))


def _parts_of(result: object) -> Mapping[object, object]:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple | list):
        return dict(zip(getattr(result, "_fields", range(len(result))), result, strict=True))
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return dict(vars(result).items()) if isinstance(result, SimpleNamespace) else {}
