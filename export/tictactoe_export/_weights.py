"""`--weights`: finding a module's state dict in a file, wherever a training script put it."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn

from tictactoe_export._errors import gist, log
from tictactoe_export._formats import PROGRAMS, Format, format_of
from tictactoe_export._unpickling import Stub, unpickle
from tictactoe_game import InputError
from tictactoe_game.checks import quote

# What `torch.compile` and `DataParallel` add to a key.
_WRAPPERS = re.compile(r"^(?:module\.|_orig_mod\.)+|(?<=\.)_orig_mod\.")

# Of several sets of weights that fit, one of these is the network itself.
_USUAL_PLACES = ("", "state_dict", "model_state_dict", "model")

_HOW_TO_SAVE = "torch.save(module.state_dict(), FILE)"
_DEEPEST = 8


class _Candidate(NamedTuple):
    """The tensors of one dict whose keys have one prefix, by the module's own keys."""

    holder: str
    prefix: str
    weights: dict[str, Tensor]
    left_out: list[str]

    @property
    def place(self) -> str:
        return f"{self.holder}.{self.prefix}".strip(".")


def load_weights(module: nn.Module, path: Path, key: str | None = None) -> None:
    """`key` says where in the file they are, if several sets fit."""
    wanted = module.state_dict(keep_vars=True)
    chosen = _choose(path, list(_candidates(state_dicts_in(path), wanted)), wanted, key)
    for name in (name for name in wanted if name in chosen.weights):
        if not _fits(chosen.weights[name], wanted[name]):
            raise InputError(
                f"In {path}, {name} has shape {list(chosen.weights[name].shape)}, but the "
                f"module's is {list(wanted[name].shape)}; name the module that these weights were "
                "trained in, with the same arguments."
            )
    outcome = module.load_state_dict(chosen.weights, strict=False)
    loaded = {id(wanted[name]) for name in wanted.keys() & chosen.weights.keys()}
    missing = [name for name in outcome.missing_keys if id(wanted[name]) not in loaded]  # or tied
    faults = {"lacks": missing, "has no place for": outcome.unexpected_keys}
    if any(faults.values()):
        listed = " and ".join(f"{fault} {_some(keys)}" for fault, keys in faults.items() if keys)
        raise InputError(
            f"The keys of {path} do not fit: the module then {listed}; "
            "name the module that these weights were trained in, with the same arguments."
        )
    if chosen.place:
        log.info("The weights are those under %s.", quote(chosen.place))
    if chosen.left_out:
        log.info("Beside them, %s is left out.", _some(chosen.left_out))


def state_dicts_in(path: Path) -> dict[str, dict[str, Tensor]]:
    """Every dict in the file that has tensors by name, by the keys that lead to it."""
    found, modules = {}, []
    for place, mapping in _mappings(_read(path), "", set()):
        if _is_module(mapping):
            modules.append(mapping)
        elif tensors := {
            k: v for k, v in mapping.items() if isinstance(k, str) and isinstance(v, Tensor)
        }:
            found[place] = tensors
    # An optimizer's state is by numbers, and is no network's.
    if modules and all(re.search(r"\bstate\b", place) for place in found):
        raise InputError(
            f"{path} holds a pickled module, {quote(getattr(modules[0], 'name', ''))}, and loading "
            f"that would run code from the file; if you trust it, load it yourself and save its "
            f"weights with {_HOW_TO_SAVE}."
        )
    if not found:
        raise InputError(f"{path} holds no torch tensors by name; save them with {_HOW_TO_SAVE}.")
    return found


def _read(path: Path) -> object:
    kind = format_of(path)
    if kind in PROGRAMS:
        raise InputError(f"{path} is {kind.value}; name it as FILE, with no --module or --weights.")
    if kind is Format.OTHER:
        raise InputError(f"{path} is not from torch.save or safetensors; use {_HOW_TO_SAVE}.")
    content = path.read_bytes()
    try:
        return safetensors.torch.load(content) if kind is Format.SAFETENSORS else unpickle(content)
    except Exception as error:  # a damaged file raises almost anything
        raise InputError(
            f"{path} is cut short or damaged ({gist(error)}); "
            f"copy it again, or save it with {_HOW_TO_SAVE}."
        ) from error


def _mappings(
    content: object, place: str, seen: set[int], depth: int = 0
) -> Iterator[tuple[str, Mapping[object, object]]]:
    if not isinstance(content, dict | list | tuple) or id(content) in seen or depth > _DEEPEST:
        return
    seen.add(id(content))
    if isinstance(content, dict):
        yield place, content
    if not _is_module(content):
        for key, part in content.items() if isinstance(content, dict) else enumerate(content):
            if isinstance(key, str | int):
                yield from _mappings(part, f"{place}.{key}".lstrip("."), seen, depth + 1)


def _is_module(content: object) -> bool:
    return isinstance(content, Stub) and "_parameters" in content and "_modules" in content


def _candidates(
    state_dicts: Mapping[str, Mapping[str, Tensor]], wanted: Collection[str]
) -> Iterator[_Candidate]:
    """The file's keys may have a prefix that the module's lack, and the other way round."""
    own_keys = {_WRAPPERS.sub("", key): key for key in wanted}
    levels = zip(*(key.split(".")[:-1] for key in own_keys), strict=False)
    shared = list(takewhile(lambda names: len(set(names)) == 1, levels))
    for length in range(len(shared) + 1):
        keys = {key.split(".", length)[-1]: own for key, own in own_keys.items()}
        for holder, stored in state_dicts.items():
            tensors = {_WRAPPERS.sub("", key): tensor for key, tensor in stored.items()}
            prefixes = {
                name[:at] for name in tensors for at in range(len(name)) if name[at:] in keys
            }
            for prefix in sorted({"", *prefixes}):
                inside = {k[len(prefix) :]: v for k, v in tensors.items() if k.startswith(prefix)}
                weights = {keys.get(name, name): tensor for name, tensor in inside.items()}
                others = [name for name in tensors if not name.startswith(prefix)]
                yield _Candidate(holder, prefix, weights, others)


def _choose(
    path: Path, candidates: list[_Candidate], wanted: Mapping[str, Tensor], key: str | None
) -> _Candidate:
    def fit(candidate: _Candidate) -> tuple[int, int]:
        names = wanted.keys() & candidate.weights.keys()
        return len(names), sum(_fits(candidate.weights[name], wanted[name]) for name in names)

    def best_of(some: list[_Candidate]) -> list[_Candidate]:
        most = max(map(fit, some))
        return [candidate for candidate in some if fit(candidate) == most]

    best = best_of(candidates)
    places = " and ".join(dict.fromkeys(quote(candidate.place) for candidate in best))
    if key is not None:
        if not (
            named := [each for each in candidates if key.strip(".") in (each.place, each.holder)]
        ):
            raise InputError(f"{path} has no weights under {quote(key)}; see those under {places}.")
        best = best_of(named)
    first = best[0]
    if not fit(first)[0] or all(_are_equal(first, other) for other in best[1:]):
        return first
    if usual := [each for place in _USUAL_PLACES for each in best if each.place == place]:
        log.info("%s has weights under %s; --weights-key chooses.", path, places)
        return usual[0]
    raise InputError(
        f"{path} has weights that fit under {places}; "
        f"say which, as with --weights-key {first.place}."
    )


def _fits(found: Tensor, needed: object) -> bool:
    is_sized = isinstance(needed, Tensor) and not nn.parameter.is_lazy(needed)
    return not is_sized or found.shape == getattr(needed, "shape", None)


def _are_equal(one: _Candidate, other: _Candidate) -> bool:
    return one.weights.keys() == other.weights.keys() and all(
        torch.equal(tensor, other.weights[name]) for name, tensor in one.weights.items()
    )


def _some(keys: Collection[str]) -> str:
    first, *others = keys
    return quote(first) + (f" with {len(others)} more" if others else "")
