"""`--module`: making a user's module, from its name and any arguments."""

import ast
import builtins
import importlib
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import nn

from tictactoe_export._errors import gist
from tictactoe_game import InputError
from tictactoe_game.checks import quote

_FORM = "MODULE:NAME, such as my_nets:Small or 'my_nets:Net(15, blocks=4)'"


def make_module(reference: str, *, must_be_trained: bool) -> nn.Module:
    """After its colon, `reference` is a Python expression in the names of that Python module."""
    home, _, expression = (part.strip() for part in reference.partition(":"))
    try:
        tree = ast.parse(expression, mode="eval")
    except SyntaxError:
        tree = None
    if not tree or not re.fullmatch(r"[\w.]+", home) or home.endswith(".py"):
        raise InputError(f"--module takes {_FORM}, not {quote(reference)}.")
    sys.path.insert(0, str(Path.cwd()))
    with _watching_for_loads() as has_loaded:
        try:
            names = _with_imports(vars(importlib.import_module(home)), tree)
        except (Exception, SystemExit) as error:  # importing runs the user's code
            raise InputError(
                f"Cannot import {home} ({gist(error)}); check the name and the working folder."
            ) from error
        module, is_bare_class = _evaluate(reference, expression, names)
    if not (must_be_trained and module.state_dict()):
        return module
    is_new = is_bare_class and not has_loaded()  # though with a seed it is the same each time
    if is_new or _is_mostly_random(module, _evaluate(reference, expression, names)[0]):
        raise InputError(
            f"{reference} starts with random weights, so it would be exported untrained; "
            "give --weights, name a function that loads them, or give --untrained."
        )
    return module


@contextmanager
def _watching_for_loads() -> Iterator[Callable[[], bool]]:
    """A wrapper class may load its own weights."""
    load_state_dict = nn.Module.load_state_dict
    with (
        patch.object(torch, "load", wraps=torch.load) as file_loads,
        patch.object(torch.jit, "load", wraps=torch.jit.load) as script_loads,
        patch.object(
            nn.Module, "load_state_dict", autospec=True, side_effect=load_state_dict
        ) as state_loads,
    ):
        yield lambda: file_loads.called or script_loads.called or state_loads.called


def _with_imports(own_names: dict[str, Any], tree: ast.AST) -> dict[str, Any]:
    """An argument may come from another Python module, by its full name."""
    names = dict(own_names)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Name):
            dotted = ast.unparse(node)
            first = dotted.partition(".")[0]
            if first.isidentifier() and first not in own_names and first not in vars(builtins):
                with suppress(ModuleNotFoundError, AttributeError, ValueError):
                    names[first] = importlib.import_module(first)
                    pkgutil.resolve_name(dotted)
    return names


def _evaluate(reference: str, expression: str, names: dict[str, Any]) -> tuple[nn.Module, bool]:
    """Return the module, and whether the expression only named its class."""
    try:
        named = eval(expression, names)  # the user's own command line, and never a file's text
        module = named() if callable(named) and not isinstance(named, nn.Module) else named
    except Exception as error:
        raise InputError(
            f"{reference} failed ({gist(error)}); check its name and arguments: "
            f"--module is {_FORM}."
        ) from error
    if not isinstance(module, nn.Module):
        held = getattr(module, "__dict__", {})
        inner = next((key for key, value in held.items() if isinstance(value, nn.Module)), None)
        call = reference if module is named else f"{reference}()"
        remedy = f"name the one that it holds, as {call}.{inner}" if inner else "name one"
        raise InputError(
            f"{reference} gives a {type(module).__name__}, which is not an nn.Module; {remedy}."
        )
    return module, isinstance(named.func if isinstance(named, partial) else named, type)


def _is_mostly_random(module: nn.Module, again: nn.Module) -> bool:
    """Weights that were loaded are the same each time that the module is made."""
    pairs = list(zip(module.parameters(), again.parameters(), strict=False))
    if any(nn.parameter.is_lazy(one) for one, _ in pairs):
        return True
    differing = sum(one.numel() for one, other in pairs if not torch.equal(one, other))
    return 2 * differing > sum(one.numel() for one, _ in pairs)
