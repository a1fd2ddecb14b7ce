"""Files that hold a whole network: TorchScript, a `.pt2`, or a `.zip` of stable-baselines3."""

import os
from pathlib import Path
from unittest.mock import patch

import torch
from torch import nn

from tictactoe_export._convert import quiet_torch
from tictactoe_export._errors import UnfitModelError, gist, log
from tictactoe_export._formats import PROGRAMS, Format, format_of
from tictactoe_export._stable_baselines import load_policy


def load_program(path: Path) -> tuple[nn.Module, list[int | None]]:
    """Return its module, and its input's shape if it states one."""
    kind = format_of(path)
    if kind not in PROGRAMS:
        raise UnfitModelError(
            f"{path} is not TorchScript, or from torch.export or stable-baselines3."
        )
    log.warning("%s is %s. Loading one can run any code that it holds.", path, kind.value)
    if kind is Format.STABLE_BASELINES:
        return load_policy(path), []
    try:
        with path.open("rb") as file, quiet_torch():
            if kind is Format.TORCHSCRIPT:
                return torch.jit.load(file, map_location="cpu"), []  # type: ignore[no-untyped-call]
            # This keeps torch from unpickling just anything, but the graph itself is code.
            with patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"):
                program = torch.export.load(file)
            module = program.module()
    except Exception as error:  # a damaged file raises almost anything
        raise UnfitModelError(
            f"torch {torch.__version__} cannot load {path} ({gist(error)}); "
            "save it again with this torch, or use --module and --weights."
        ) from error
    names = program.graph_signature.user_inputs
    if len(names) != 1:
        raise UnfitModelError(f"{path} has {len(names)} inputs; give it one tensor, the board.")
    (board,) = (node.meta["val"] for node in program.graph.nodes if node.name == names[0])
    return module, [size if isinstance(size, int) else None for size in board.shape]
