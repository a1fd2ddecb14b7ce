"""Anyone's torch module, as a model file."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tictactoe_export._convert import trace
from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._fitting import fitted
from tictactoe_export._heads import try_out
from tictactoe_export._meaning import Meaning
from tictactoe_export._planes import Array, Encoding
from tictactoe_export._verify import Conversion
from tictactoe_runtime.contract import ModelMetadata


def convert_module(original: nn.Module, encoding: Encoding, told: Meaning) -> Conversion:
    module = _own_copy(original)

    def run(inputs: Array) -> Sequence[Array]:
        with torch.no_grad():
            return [output.numpy() for output in _as_outputs(module(torch.from_numpy(inputs)))]

    has_value = try_out(run, encoding)
    model = trace(module, encoding.shape, has_value)
    outputs = [output.name for output in model.graph.output]
    parameter_count = sum(parameter.numel() for parameter in module.parameters())
    metadata = ModelMetadata(encoding.config, type(module).__name__, parameter_count, has_value)
    return fitted(model, outputs, run, encoding, told, metadata)


def _own_copy(module: nn.Module) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise UnfitModelError(
            f"A {type(module).__name__} is not an nn.Module; pass an instance of one."
        )
    while True:
        if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
            module = module.module
        elif isinstance(compiled := getattr(module, "_orig_mod", None), nn.Module):
            module = compiled
        else:
            break
    # deepcopy refuses a computed tensor, such as a weight under `weight_norm`.
    held = (value for part in module.modules() for value in vars(part).values())
    computed = {id(t): t.detach().clone() for t in held if isinstance(t, Tensor) and not t.is_leaf}
    try:
        return copy.deepcopy(module, computed).to("cpu", torch.float32).eval()
    except Exception as error:  # it is the user's object
        raise UnfitModelError(
            f"The module cannot be copied ({gist(error)}); take out what its forward does not need."
        ) from error


def _as_outputs(result: object) -> Sequence[Tensor]:
    outputs: Sequence[Any] = result if isinstance(result, tuple | list) else [result]
    if not 1 <= len(outputs) <= 2 or not all(isinstance(output, Tensor) for output in outputs):
        found = ", ".join(type(output).__name__ for output in outputs)
        raise UnfitModelError(
            f"The module returns ({found}); return logits, or a pair of logits and value."
        )
    return outputs
