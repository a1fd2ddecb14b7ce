"""The two architectures. Both map `[batch, cell]` boards, in the mover's view, to logits."""

from typing import ClassVar, cast

import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote
from tictactoe_policy._boards import Array
from tictactoe_policy._networks.links import LinkSum

DENSE, LINES = "dense", "lines"

_MAX_HIDDEN_SIZE = 65_536
_MAX_LINE_WIDTH = 512
_MOST_MISSING = 8
_LAYER_COUNT = 4
_TAKEN_PENALTY = 1e4
_CELLS_PER_PASS = 8192  # keeps the inner layers in the processor's cache

# So that sums over a line's cells, and over a cell's lines, stay near 1 in any game.
GATHER_SCALE, SCATTER_SCALE = 1 / 2, 1 / 4
VALUE_SCALE = 8


class Network(nn.Module):
    architecture: ClassVar[str]

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def is_finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())

    def require_finite(self) -> None:
        if not self.is_finite():
            raise InputError("Training diverged, so nothing was saved; lower the learning_rate.")

    def score(self, boards: Array) -> Array:
        """Return the logits of an array of boards, of any length."""
        with torch.no_grad():
            return torch.cat([self(part) for part in in_parts(boards)]).numpy()


class PolicyNetwork(Network):
    """Cells, one hidden layer with ReLU, cells."""

    architecture = DENSE

    def __init__(self, board_size: int = 3, hidden_size: int = 16) -> None:
        super().__init__()
        _check_hidden_size(hidden_size, _MAX_HIDDEN_SIZE)
        cell_count = GameConfig(board_size).cell_count
        self.layers = nn.Sequential(
            nn.Linear(cell_count, hidden_size), nn.ReLU(), nn.Linear(hidden_size, cell_count)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.layers(inputs)
        return scores


class LineNetwork(Network):
    """Embeds what each winning line lacks, then passes messages between lines and cells.

    It is symmetric by construction, and its weights fit any game, so one game can start from
    another's.
    """

    architecture = LINES

    line_states: Tensor

    def __init__(self, config: GameConfig, hidden_size: int = 32) -> None:
        super().__init__()
        _check_hidden_size(hidden_size, _MAX_LINE_WIDTH)
        self._win_length = config.win_length
        self.over_cells, self.over_lines = LinkSum(config), LinkSum(config, to_cells=True)
        self.gather = LinkSum(config, GATHER_SCALE)
        self.scatter = LinkSum(config, SCATTER_SCALE, to_cells=True)
        self.register_buffer("line_states", _line_states(config.win_length), persistent=False)
        self.embedding = nn.Parameter(torch.randn(2 * _MOST_MISSING, hidden_size))
        # A learnt path from each line straight to its cells' scores. On a crowded board, the
        # rounds alone now and then drown out a plain win or block.
        self.line_worth = nn.Parameter(torch.zeros(2 * _MOST_MISSING, 1))
        self.rounds = nn.ModuleList(_Round(hidden_size) for _ in range(_LAYER_COUNT))
        self.policy_head = nn.Linear(hidden_size, 1)
        self.value_head = nn.Linear(hidden_size, 1)
        for weight in (*self.policy_head.parameters(), *self.value_head.parameters()):
            nn.init.normal_(weight, std=0.01)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.scores_and_features(inputs)[0]

    def scores_and_value(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        scores, move_values = self.scores_and_move_values(inputs)
        return scores, state_value(inputs, scores, move_values)

    def scores_and_move_values(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Also return each move's expected result, from -1 to 1."""
        scores, cells = self.scores_and_features(inputs)
        with torch.autocast("cpu", enabled=False):
            return scores, self.move_values(cells).T.contiguous()

    def message_rounds(self) -> "list[_Round]":
        return cast("list[_Round]", list(self.rounds))

    def move_values(self, features: Tensor) -> Tensor:
        values: Tensor = self.value_head(features).squeeze(-1)
        return (values / VALUE_SCALE).tanh()

    def scores_and_features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        marks = inputs.T.contiguous().unsqueeze(2)
        own, other = marks.relu(), (-marks).relu()
        with torch.autocast("cpu", enabled=False):
            states = self.over_cells(own * (self._win_length + 1) + other).squeeze(2).long()
            worth = nn.functional.embedding(states, self.line_states @ self.line_worth)
        lines = nn.functional.embedding(states, self.line_states @ self.embedding)
        empty = (1 - own - other).to(lines.dtype)

        cells = self.scatter(lines).relu() * empty
        for message_round in self.message_rounds():
            lines, cells = message_round(lines, cells, empty, self.gather, self.scatter)

        with torch.autocast("cpu", enabled=False):
            cells = cells.float()
            scores = self.policy_head(cells) + self.over_lines(worth)
        return scores.squeeze(2).T.contiguous(), cells


class _Round(nn.Module):
    """Cells tell their lines, lines tell their cells, and every cell hears of the best cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_lines = nn.Linear(width, width, bias=False)
        self.from_lines = nn.Linear(width, width, bias=False)
        self.from_board = nn.Linear(width, width)
        self.update = nn.Linear(width, width, bias=False)
        nn.init.normal_(self.update.weight, std=0.3 / width**0.5)

    def forward(
        self, lines: Tensor, cells: Tensor, empty: Tensor, gather: LinkSum, scatter: LinkSum
    ) -> tuple[Tensor, Tensor]:
        lines = (gather(self.to_lines(cells)) + lines).relu_()
        heard = self.from_lines(scatter(lines))
        heard = heard + self.from_board(cells.amax(dim=0))
        return lines, cells + self.update((cells + heard).relu_()) * empty


def state_value(inputs: Tensor, scores: Tensor, move_values: Tensor) -> Tensor:
    """The mover's expected result: its moves' values, weighed by their chances."""
    chances = (scores - _TAKEN_PENALTY * inputs.abs()).softmax(dim=1)
    return (chances * move_values).sum(dim=1)


def new_network(architecture: str, config: GameConfig, hidden_size: int) -> Network:
    if architecture == DENSE:
        return PolicyNetwork(config.board_size, hidden_size)
    if architecture == LINES:
        return LineNetwork(config, hidden_size)
    raise InputError(f"architecture must be {DENSE} or {LINES}, not {quote(architecture)}.")


def in_parts(boards: Array) -> tuple[Tensor, ...]:
    return torch.split(
        torch.tensor(boards, dtype=torch.float32),
        max(16, _CELLS_PER_PASS // boards.shape[1] // 16 * 16),
    )


def _line_states(win_length: int) -> Tensor:
    """`[pair of counts, feature]`: for each side that can still fill a line, how much it lacks."""
    states = torch.zeros(win_length + 1, win_length + 1, 2 * _MOST_MISSING)
    for marks in range(win_length):
        missing = win_length - marks
        feature = min(missing, _MOST_MISSING) - 1  # beyond that, only its strength differs
        states[marks, 0, feature] = 0.5 ** (missing / 2 - 1)
        states[0, marks, _MOST_MISSING + feature] = 0.5 ** (missing / 2 - 1)
    return states.flatten(0, 1)


def _check_hidden_size(hidden_size: int, most: int) -> None:
    if not 1 <= hidden_size <= most:
        raise InputError(f"hidden_size must be from 1 to {most:,}, not {quote(hidden_size)}.")
