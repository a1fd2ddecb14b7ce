"""The policy with which a run starts: a new one, or one with another's weights."""

import os

import numpy as np

from tictactoe_game import GameConfig, InputError
from tictactoe_policy._networks.architectures import usual_architecture, usual_hidden_size
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_runtime.patterns import patterns_of, shapes_for


def starting_policy(
    config: GameConfig,
    architecture: str | None,
    hidden_size: int | None,
    start_from: str | os.PathLike[str] | None,
) -> TicTacToePolicy:
    source = None if start_from is None else load_checkpoint(start_from)
    if architecture is None:
        architecture = source.architecture if source else usual_architecture(config)
    if hidden_size is None:
        is_alike = source and source.architecture == architecture
        hidden_size = source.hidden_size if source and is_alike else usual_hidden_size(architecture)
    policy = TicTacToePolicy(config, hidden_size, architecture=architecture)
    if source:
        try:
            _copy_weights(source, policy)
        except RuntimeError as error:
            raise InputError(
                f"Cannot start from {start_from}: the weights of a {source.architecture} network "
                f"for {source.config.name} with hidden size {source.hidden_size} do not fit "
                f"this {architecture} network."
            ) from error
    return policy


def _copy_weights(source: TicTacToePolicy, policy: TicTacToePolicy) -> None:
    inherited, rule = None, policy.config.rule
    if source.inherited_patterns and source.win_length == policy.win_length:
        table = np.resize(source.inherited_patterns["table"], shapes_for(rule)["table"])
        inherited = patterns_of({**source.inherited_patterns, "table": table}, rule)

    if not isinstance(policy.network, PatternNetwork):
        policy.network.load_state_dict(source.network.state_dict())
        policy.inherited_patterns = inherited
    elif inherited:
        policy.network.start_from_trunk(inherited)
    else:
        policy.network.start_from(source.network.state_dict())
