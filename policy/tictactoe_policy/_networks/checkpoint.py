"""Checkpoint files: format 1 for the dense network, 2 for lines, 3 for a rule, 4 for patterns."""

import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_game.checks import quote
from tictactoe_policy._networks.architectures import DENSE, LINES, PATTERNS, new_network
from tictactoe_policy._networks.base import Network
from tictactoe_policy._networks.lines.network import LineNetwork
from tictactoe_policy._networks.lines.with_trunk import LinesWithTrunk
from tictactoe_policy._networks.patterns.first_head import FirstPatternNetwork
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_runtime.patterns import Patterns, from_row, patterns_of, weights_of
from tictactoe_support.files import write_atomically


class CheckpointError(InputError):
    """A file is not a checkpoint that this release can load."""


def checkpoint_of(config: GameConfig, hidden_size: int, network: Network) -> dict[str, Any]:
    content = {
        "format_version": 1,
        "state_dict": network.state_dict(),
        "board_size": config.board_size,
        "win_length": config.win_length,
        "hidden_size": hidden_size,
    }
    if network.architecture != DENSE:
        content |= {"format_version": 2, "architecture": network.architecture}
    if config.rule is not Rule.FREESTYLE or network.patterns():
        rule = config.rule.value
        content |= {"format_version": 3, "architecture": network.architecture, "rule": rule}
    if type(network) is PatternNetwork:
        content["format_version"] = 4
    if isinstance(network, LineNetwork) and network.puts_threats_first:
        content["puts_threats_first"] = True
    if isinstance(network, LinesWithTrunk):
        trunk = weights_of(network.patterns())
        content["patterns"] = {name: torch.tensor(part) for name, part in trunk.items()}
    return content


def read_checkpoint(path: str | os.PathLike[str]) -> tuple[GameConfig, int, Network]:
    """Return a checkpoint's game, hidden size and network."""
    content = read_tensors(path)
    try:
        version = content.get("format_version", 1)
        if not isinstance(version, int) or version not in (1, 2, 3, 4):
            raise InputError(f"its format_version is {quote(version)}; this release reads 1 to 4.")
        size, win_length = _field(content, "board_size", int), _field(content, "win_length", int)
        config = GameConfig(size, win_length, content.get("rule", Rule.FREESTYLE))
        hidden_size = _field(content, "hidden_size", int)
        architecture = DENSE if version == 1 else _field(content, "architecture", str)
        if (architecture, version) == (PATTERNS, 3):
            network: Network = FirstPatternNetwork(config, hidden_size)
        elif "patterns" in content:
            trunk = _read_patterns(content["patterns"], config)
            if architecture != LINES:
                raise InputError(f"it has patterns beside a {architecture} network, not lines.")
            network = LinesWithTrunk(config, hidden_size, trunk)
        else:
            network = new_network(architecture, config, hidden_size)
        _load_weights(network, _field(content, "state_dict", Mapping))
        if isinstance(network, LineNetwork):
            network.puts_threats_first &= content.get("puts_threats_first") is True
    except InputError as error:
        raise CheckpointError(f"Cannot load {path}: {error}") from error
    return config, hidden_size, network


def write_tensors(path: str | os.PathLike[str], content: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()  # torch would write a file's name into the file
    torch.save(content, buffer)
    write_atomically(path, buffer.getvalue())


def read_tensors(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a dictionary of tensors and plain values. No code in the file is run."""
    with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # a damaged file raises almost anything
            raise CheckpointError(
                f"Cannot load {path}: it is cut short, or is not a checkpoint of plain tensors."
            ) from error
    if not isinstance(content, dict):
        raise CheckpointError(f"Cannot load {path}: it does not hold a policy's dictionary.")
    return content


def _field(content: Mapping[str, Any], name: str, kind: type) -> Any:
    if not isinstance(content.get(name), kind):
        raise InputError(f"it has no valid {name}, so it is not a policy's checkpoint.")
    return content[name]


def _read_patterns(weights: object, config: GameConfig) -> Patterns:
    if isinstance(weights, dict) and all(map(torch.is_tensor, weights.values())):
        return patterns_of({name: part.numpy() for name, part in weights.items()}, config.rule)
    if not isinstance(weights, torch.Tensor) or weights.dtype != torch.int16:
        raise InputError("its patterns are not integers of 16 bits.")
    return from_row(weights.numpy(), config.rule)


def _load_weights(network: Network, weights: Mapping[str, Any]) -> None:
    try:
        network.load_state_dict(weights)
    except (RuntimeError, AttributeError, TypeError) as error:
        raise InputError("its weights do not fit its board_size and hidden_size.") from error
    if not network.is_finite():
        raise InputError("some of its weights are not finite numbers.")
