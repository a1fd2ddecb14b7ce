"""Every game that a policy can be drawn into, on a board up to 4x4."""

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_policy._boards import (
    Array,
    BatchPlayer,
    empty_boards,
    is_lost,
    is_unfinished,
    play,
    position_numbers,
    successors,
)


class OwnPlay:
    """Plays a policy against every possible sequence of replies, moving first or second.

    `wins`, `draws` and `losses` count those sequences. `faced` holds the boards it had to answer.
    """

    def __init__(self, config: GameConfig, policy: BatchPlayer, moves_first: bool) -> None:
        self.wins = self.draws = self.losses = 0
        faced = [empty_boards(config, 0)]
        boards, paths = empty_boards(config, 1), np.ones(1, np.int64)
        is_policy_turn = moves_first
        while len(boards):
            if is_policy_turn:
                faced.append(boards)
                boards = play(boards, policy(boards))
            else:
                boards, parents = successors(boards)
                paths = paths[parents]
            boards, paths = _merge_equal(config, boards, paths)

            decided, goes_on = is_lost(config, boards), is_unfinished(config, boards)
            if is_policy_turn:
                self.wins += int(paths[decided].sum())
            else:
                self.losses += int(paths[decided].sum())
            self.draws += int(paths[~decided & ~goes_on].sum())
            boards, paths, is_policy_turn = boards[goes_on], paths[goes_on], not is_policy_turn
        self.faced = np.concatenate(faced)


def _merge_equal(config: GameConfig, boards: Array, paths: Array) -> tuple[Array, Array]:
    numbers = position_numbers(config, boards)
    _, first, group = np.unique(numbers, return_index=True, return_inverse=True)
    return boards[first], np.bincount(group, paths).astype(np.int64)
