"""The architectures by name, and the simplest of them."""

from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote
from tictactoe_policy._boards import is_large
from tictactoe_policy._networks.base import Network, check_hidden_size
from tictactoe_policy._networks.lines.network import LineNetwork
from tictactoe_policy._networks.patterns.axes import LONGEST_WIN
from tictactoe_policy._networks.patterns.network import PatternNetwork

_MAX_HIDDEN_SIZE = 65_536


class PolicyNetwork(Network):
    """Cells, one hidden layer with ReLU, cells."""

    architecture, usual_hidden_size = "dense", 16

    def __init__(self, board_size: int = 3, hidden_size: int = usual_hidden_size) -> None:
        super().__init__()
        check_hidden_size(hidden_size, _MAX_HIDDEN_SIZE)
        cell_count = GameConfig(board_size).cell_count
        self.layers = nn.Sequential(
            nn.Linear(cell_count, hidden_size), nn.ReLU(), nn.Linear(hidden_size, cell_count)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.layers(inputs)
        return scores

    def of_its_kind(self, config: GameConfig, hidden_size: int) -> Network:
        return PolicyNetwork(config.board_size, hidden_size)


_KINDS = {kind.architecture: kind for kind in (PolicyNetwork, LineNetwork, PatternNetwork)}
DENSE, LINES, PATTERNS = _KINDS


def usual_architecture(config: GameConfig) -> str:
    if not is_large(config):
        return DENSE
    return PATTERNS if config.win_length <= LONGEST_WIN else LINES


def usual_hidden_size(architecture: str) -> int:
    return _kind_of(architecture).usual_hidden_size


def new_network(architecture: str, config: GameConfig, hidden_size: int) -> Network:
    kind = _kind_of(architecture)
    return kind(config.board_size if kind is PolicyNetwork else config, hidden_size)


def _kind_of(architecture: str) -> type[Network]:
    if architecture not in _KINDS:
        names = f"{DENSE}, {LINES} or {PATTERNS}"
        raise InputError(f"architecture must be {names}, not {quote(architecture)}.")
    return _KINDS[architecture]
