"""Torch policies for k-in-a-row. See also the `training` and `evaluation` modules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tictactoe_game import GameConfig

if TYPE_CHECKING:
    from tictactoe_policy._game import TicTacToeGame
    from tictactoe_policy._networks.architectures import PolicyNetwork
    from tictactoe_policy._networks.policy import TicTacToePolicy

__all__ = ["GameConfig", "PolicyNetwork", "TicTacToeGame", "TicTacToePolicy"]

# These need numpy or torch. They load on first use, so that the command can name a missing extra.
_MODULE_OF = {
    "PolicyNetwork": "_networks.architectures",
    "TicTacToeGame": "_game",
    "TicTacToePolicy": "_networks.policy",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
