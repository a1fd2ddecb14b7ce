"""The policy with which a run starts: a new one, or one with another's weights."""

import os
from pathlib import Path

from tictactoe_game import GameConfig, InputError
from tictactoe_policy._networks.architectures import PATTERNS, usual_architecture, usual_hidden_size
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.policy import TicTacToePolicy


def starting_policy(
    config: GameConfig,
    architecture: str | None,
    hidden_size: int | None,
    start_from: str | os.PathLike[str] | None,
) -> TicTacToePolicy:
    """It is of its source's kind. Asked for by name, a pattern network is of the latest kind."""
    source = None if start_from is None else load_checkpoint(start_from)
    usual = source.architecture if source else usual_architecture(config)
    name = usual if architecture is None else architecture
    is_alike = source is not None and source.architecture == name
    if hidden_size is None:
        hidden_size = source.hidden_size if source and is_alike else usual_hidden_size(name)
    policy = TicTacToePolicy(config, hidden_size, architecture=name)
    if source:
        if is_alike and architecture != PATTERNS:
            policy.network = source.network.of_its_kind(config, hidden_size)
        try:
            policy.network.start_from(source.network)
        except RuntimeError as error:
            raise InputError(
                f"Cannot start from {start_from}: the weights of a {source.architecture} network "
                f"for {source.config.name} with hidden size {source.hidden_size} do not fit "
                f"this {name} network."
            ) from error
    return policy


def take_kind_of_run(policy: TicTacToePolicy, state: Path) -> None:
    """A run from an earlier release goes on with its own kind of pattern network."""
    if policy.architecture == PATTERNS and state.exists():
        stored = TicTacToePolicy.load(state)
        if stored.architecture == PATTERNS:
            policy.network = stored.network.of_its_kind(policy.config, policy.hidden_size)
