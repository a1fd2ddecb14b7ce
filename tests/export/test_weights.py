"""Weights as training scripts save them."""

import argparse
import os
import pickle
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from tictactoe_export._weights import load_weights
from tictactoe_game import InputError


def network(width=4):
    layers = OrderedDict(trunk=nn.Conv2d(2, width, 3), norm=nn.BatchNorm2d(4), head=nn.Linear(4, 1))
    return nn.Sequential(layers)


TRAINED, OTHER = network().state_dict(), network().state_dict()


def under(prefix, weights=TRAINED):
    return {prefix + key: value for key, value in weights.items()}


def assert_loads(path, expected=TRAINED, key=None):
    load_weights(module := network(), path, key)
    assert all(torch.equal(value, expected[name]) for name, value in module.state_dict().items())


def optimizer_state():
    module = nn.Linear(1, 1)
    optimizer = torch.optim.Adam(module.parameters())
    module(torch.ones(1)).backward()
    optimizer.step()
    return optimizer.state_dict()


CHECKPOINTS = {
    "bare": TRAINED,
    "compiled in parallel": {"model": under("module._orig_mod."), "epoch": 3},
    "Lightning": {
        "state_dict": under("policy.net.") | {"loss.weight": torch.ones(3)},
        "optimizer_states": [optimizer_state()],
        "hyper_parameters": {"folder": Path("runs"), "device": torch.device("cpu")},
    },
    "any key": {"agent": {"best": TRAINED}, "args": argparse.Namespace(lr=1), "elo": np.float64(2)},
    "a tuple": (7, TRAINED, np.arange(3), optimizer_state()),
    "an average beside it": {"ema": OTHER, "state_dict": TRAINED},
    "parameters": {k: nn.Parameter(v, requires_grad=False) for k, v in TRAINED.items()},
}


@pytest.mark.parametrize("is_zip", [True, False])
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_state_dict_is_found_wherever_it_was_put(tmp_path, name, is_zip):
    torch.save(CHECKPOINTS[name], tmp_path / "w", _use_new_zipfile_serialization=is_zip)
    assert_loads(tmp_path / "w")


def test_safetensors_and_a_plain_pickle_are_told_by_their_content(tmp_path):
    safetensors.torch.save_file(under("model."), tmp_path / "w.pt")
    assert_loads(tmp_path / "w.pt")
    (tmp_path / "w.pt").write_bytes(pickle.dumps(TRAINED))
    assert_loads(tmp_path / "w.pt")


def test_two_sets_that_fit_need_a_key(tmp_path):
    torch.save(under("online.") | under("target.", OTHER), tmp_path / "w.pt")
    with pytest.raises(InputError, match=r"under 'online' and 'target'.*--weights-key online"):
        assert_loads(tmp_path / "w.pt")
    assert_loads(tmp_path / "w.pt", OTHER, key="target")
    with pytest.raises(InputError, match="no weights under 'best'"):
        assert_loads(tmp_path / "w.pt", key="best")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("save", [torch.save, lambda it, path: path.write_bytes(pickle.dumps(it))])
def test_nothing_that_a_file_names_is_run(tmp_path, save):
    save({"net": TRAINED, "hook": MakesAFolder(tmp_path / "made")}, tmp_path / "w.pt")
    assert_loads(tmp_path / "w.pt")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (network(3).state_dict(), r"trunk.weight has shape \[3, 2, 3, 3\], but .* \[4, 2, 3, 3\]"),
        (nn.Linear(2, 2).state_dict(), "lacks 'trunk.weight' with .* has no place for 'weight'"),
        (dict(list(TRAINED.items())[:-1]), "lacks 'head.bias'"),
        (network(), r"a pickled module, '\S*Sequential'.*torch.save\(module.state_dict\(\)"),
        ({"model": network(), "optimizer": optimizer_state()}, "a pickled module"),
        ([np.zeros(3)], "no torch tensors by name"),
    ],
    ids=["shape", "keys", "a key", "a module", "a module in a dict", "arrays"],
)
def test_weights_that_do_not_fit_are_named(tmp_path, content, words):
    torch.save(content, tmp_path / "w.pt")
    with pytest.raises(InputError, match=words):
        assert_loads(tmp_path / "w.pt")


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_only_a_file_that_is_cut_short_is_called_so(tmp_path, save):
    path = tmp_path / "w.pt"
    save(dict(TRAINED), path)
    for content, words in [
        (path.read_bytes()[:-40], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html>", "not from torch.save or safetensors"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=words):
            assert_loads(path)
