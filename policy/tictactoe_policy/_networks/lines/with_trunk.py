"""A line network of checkpoint format 2 or 3, which carries a pattern network's trunk."""

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_policy._networks.base import Network
from tictactoe_policy._networks.lines.network import LineNetwork
from tictactoe_runtime.patterns import Patterns, patterns_of, shapes_for


class LinesWithTrunk(LineNetwork):
    """The lines play alone, and learn. The engine searches with the trunk, which stays as it is."""

    def __init__(self, config: GameConfig, hidden_size: int, trunk: Patterns) -> None:
        super().__init__(config, hidden_size)
        table = np.resize(trunk["table"], shapes_for(config.rule)["table"])  # for each colour
        self._trunk = patterns_of({**trunk, "table": table}, config.rule)
        self._win_length = config.win_length

    def patterns(self) -> Patterns:
        return self._trunk

    def of_its_kind(self, config: GameConfig, hidden_size: int) -> Network:
        if config.win_length != self._win_length:
            return LineNetwork(config, hidden_size)
        return LinesWithTrunk(config, hidden_size, self._trunk)
