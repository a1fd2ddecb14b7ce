"""The rules that the kernels play by."""

from tictactoe_game import GameConfig, InputError, Rule


def require_known_rule(config: GameConfig) -> None:
    if config.rule is not Rule.FREESTYLE:
        raise InputError(f"The engine searches only freestyle games, not {config.name}.")
