"""Which engine plays when nobody names one."""

from tictactoe_client import Client, TicTacToeError, config_of
from tictactoe_game import GameConfig

_FINISHED_BOARD = "XXX/OO./..."


def strongest_search(client: Client, config: GameConfig) -> str:
    """The engine that the service picks for an analysis, and for a move with limits."""
    is_guided = any(
        model.has_patterns and config_of(model.board_size, model) == config
        for model in client.list_models().models
        if model.is_default
    )
    return "guided" if is_guided else "search"


def can_search(client: Client) -> bool:
    try:
        client.analyze(_FINISHED_BOARD)  # which costs the server nothing
    except TicTacToeError as error:
        if error.reason != "SEARCH_DISABLED":
            raise
        return False
    return True
