"""`--module` and `--weights`: making a user's module, and giving it its weights."""

import pkgutil
import re
import sys
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from tictactoe_export._errors import gist
from tictactoe_game import InputError
from tictactoe_game.checks import quote

# What `torch.compile` and `DataParallel` add to a key.
_WRAPPERS = re.compile(r"^(?:module\.|_orig_mod\.)+|(?<=\.)_orig_mod\.")

# Where training scripts put the weights, when they save an optimizer beside them.
_USUAL_KEYS = ("state_dict", "model_state_dict", "model")


def make_module(reference: str, *, must_be_trained: bool) -> nn.Module:
    """A function or an instance may bring its own weights; a class has only random ones."""
    if not re.fullmatch(r"[\w.]+:[\w.]+", reference) or ".py:" in reference:
        raise InputError(
            f"--module takes MODULE:NAME, such as my_nets:Small, not {quote(reference)}."
        )
    sys.path.insert(0, str(Path.cwd()))
    try:
        factory = pkgutil.resolve_name(reference)
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"Cannot import {reference} ({gist(error)}); check the name and the working folder."
        ) from error
    try:
        module = factory if isinstance(factory, nn.Module) else factory()
    except Exception as error:
        raise InputError(
            f"{reference}() failed ({gist(error)}); name one that takes no argument."
        ) from error
    if not isinstance(module, nn.Module):
        raise InputError(f"{reference}() gives a {type(module).__name__}; return an nn.Module.")
    is_class = isinstance(factory.func if isinstance(factory, partial) else factory, type)
    if must_be_trained and is_class and module.state_dict():
        raise InputError(
            f"{reference} is a class, so it would be exported untrained; give --weights, "
            "name a function that loads them, or give --untrained."
        )
    return module


def load_weights(module: nn.Module, path: Path) -> None:
    weights, wanted = _read(path), module.state_dict()
    if weights.keys() != wanted.keys():
        own_keys = {_WRAPPERS.sub("", key): key for key in wanted}
        weights = {own_keys.get(_WRAPPERS.sub("", key), key): w for key, w in weights.items()}
    for key in wanted.keys() & weights.keys():
        found, needed = weights[key], wanted[key]
        if not nn.parameter.is_lazy(needed) and found.shape != needed.shape:
            raise InputError(
                f"In {path}, {key} has shape {list(found.shape)}, but the module's is "
                f"{list(needed.shape)}; name the module that these weights were trained in."
            )
    outcome = module.load_state_dict(weights, strict=False)
    faults = {"lacks": outcome.missing_keys, "has no place for": outcome.unexpected_keys}
    if any(faults.values()):
        listed = " and ".join(f"{fault} {_some(keys)}" for fault, keys in faults.items() if keys)
        raise InputError(
            f"The keys of {path} do not fit: the module then {listed}; "
            "name the module that these weights were trained in."
        )


def _read(path: Path) -> Mapping[str, Tensor]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # a damaged file raises almost anything
            content = None
    nested = [content.get(key) for key in _USUAL_KEYS] if isinstance(content, Mapping) else []
    for found in (content, *nested):
        if isinstance(found, Mapping) and all(
            isinstance(key, str) and isinstance(value, Tensor) for key, value in found.items()
        ):
            return found
    raise InputError(
        f"{path} is cut short, or holds more than plain tensors; "
        "save it with torch.save(module.state_dict(), FILE)."
    )


def _some(keys: Collection[str]) -> str:
    first, *others = keys
    return quote(first) + (f" with {len(others)} more" if others else "")
