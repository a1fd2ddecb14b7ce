"""Every game that a policy can be drawn into, on a small board."""

from collections.abc import Callable

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, empty_boards, position_numbers, successors
from tictactoe_policy._examples.sampling import narrowed
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import (
    cell_lines,
    is_lost,
    is_unfinished,
    legal_moves,
    play,
    threats,
    winning_moves,
)

_NEAR_TIE = 1e-3


class OwnPlay:
    """Plays a policy against every possible sequence of replies, on a board up to 4x4.

    `wins`, `draws` and `losses` count those sequences. `faced` holds the boards it had to answer.
    A policy with a `history` gets that many last moves after its boards.
    """

    def __init__(
        self, config: GameConfig, policy: Callable[..., Array], moves_first: bool, history: int = 0
    ) -> None:
        self.wins = self.draws = self.losses = 0
        faced = [empty_boards(config, 0)]
        games, paths = Positions.empty(config, 1, history), np.ones(1, np.int64)
        is_policy_turn = moves_first
        while len(games):
            if is_policy_turn:
                faced.append(games.views)
                games = games.play(policy(*games.arrays) if history else policy(games.views))
            else:
                games, parents = successors(games)
                paths = paths[parents]
            games, paths = _merge_equal(config, games, paths)

            decided, goes_on = is_lost(config, games.views), is_unfinished(config, games.views)
            if is_policy_turn:
                self.wins += int(paths[decided].sum())
            else:
                self.losses += int(paths[decided].sum())
            self.draws += int(paths[~decided & ~goes_on].sum())
            games, paths, is_policy_turn = games[goes_on], paths[goes_on], not is_policy_turn
        self.faced = np.concatenate(faced)


def find_losses(
    config: GameConfig, score: Callable[[Array], Array], moves_first: bool, takes_wins: bool = False
) -> tuple[Array, Array]:
    """Return the boards that a symmetric policy can be led to, and the last boards of its losses.

    Unlike `OwnPlay` it counts no games, which brings 5x5 within reach: it follows one of each set
    of symmetric boards, and none that the opponent can no longer win. It follows every move that
    nearly ties for the best score, so its answer holds whatever the seed or the rounding. To assume
    that the policy `takes_wins` spares it most of the work.
    """
    faced, lost = [empty_boards(config, 0)], [empty_boards(config, 0)]
    boards, is_policy_turn = empty_boards(config, 1), moves_first
    while len(boards):
        allowed = legal_moves(config, boards)
        if is_policy_turn:
            faced.append(boards)
            scores = np.where(allowed, score(boards), -np.inf)
            allowed = scores >= scores.max(axis=1, keepdims=True) - _NEAR_TIE
        elif takes_wins:
            allowed = narrowed(allowed, winning_moves(config, boards) | threats(config, boards))
        parents, moves = allowed.nonzero()
        boards = play(boards[parents], moves)
        numbers = position_numbers(config, boards, up_to_symmetry=True)
        boards = boards[np.unique(numbers, return_index=True)[1]]
        if not is_policy_turn:
            lost.append(boards[is_lost(config, boards)])
        goes_on = is_unfinished(config, boards) & _may_be_won(config, boards, is_policy_turn)
        boards, is_policy_turn = boards[goes_on], not is_policy_turn
    return np.concatenate(faced), np.concatenate(lost)


def _may_be_won(config: GameConfig, boards: Array, by_mover: bool) -> Array:
    """Whether a side has an open line, and enough moves left to fill it."""
    side, lines = 1 if by_mover else -1, cell_lines(config)
    marks = np.where((boards == -side) @ lines, -config.cell_count, (boards == side) @ lines)
    moves_left = ((boards == 0).sum(axis=1) + by_mover) // 2
    may_be_won: Array = marks.max(axis=1) + moves_left >= config.win_length
    return may_be_won


def _merge_equal(config: GameConfig, games: Positions, paths: Array) -> tuple[Positions, Array]:
    numbers = position_numbers(config, games.views)
    for moves in games.last_moves.T:  # numbering them anew each time keeps them within 64 bits
        numbers = np.unique(numbers, return_inverse=True)[1] * (config.cell_count + 1) + moves + 1
    _, first, group = np.unique(numbers, return_index=True, return_inverse=True)
    return games[first], np.bincount(group, paths).astype(np.int64)
