"""The rules over plain sequences of cells, as `tictactoe-policy` 1.0.0 offers them."""

from collections.abc import Sequence

import numpy as np

from tictactoe_game import EMPTY, BoardSizeError, GameConfig, IllegalMoveError, InputError, O, X
from tictactoe_game.checks import check_cells, position_in
from tictactoe_runtime.rules import has_won, legal_moves


class TicTacToeGame:
    """X starts. Only `validate_board` and `infer_player` check the board."""

    def __init__(self, config: GameConfig | None = None) -> None:
        self.config = config or GameConfig()
        self.lines = self.config.lines

    def validate_board(self, board: Sequence[int], check_reachable: bool = True) -> tuple[int, ...]:
        """Return the board as a tuple, or raise a `ValueError` that says what is wrong."""
        cells = tuple(board)
        if len(cells) != self.config.cell_count:
            raise BoardSizeError(
                f"The board has {len(cells)} cells; this game needs {self.config.cell_count}."
            )
        if check_reachable:
            position_in(self.config, cells)
        else:
            check_cells(cells)
        return cells

    def winners(self, board: Sequence[int]) -> set[int]:
        """Return the players who have a winning line."""
        cells = np.array([board])
        return {player for player in (X, O) if has_won(self.config, cells * player, player == X)[0]}

    def winner(self, board: Sequence[int]) -> int:
        """Return 1 or -1 if just that player has a line, and otherwise 0."""
        return sum(self.winners(board))

    def legal_moves(self, board: Sequence[int]) -> list[int]:
        """Return the empty cells that are not forbidden."""
        view = np.array([board]) * (O if sum(board) else X)
        return np.flatnonzero(legal_moves(self.config, view)).tolist()

    def is_terminal(self, board: Sequence[int]) -> bool:
        return bool(self.winners(board)) or not self.legal_moves(board)

    def infer_player(self, board: Sequence[int]) -> int:
        """Return whose turn it is in an unfinished game."""
        position = position_in(self.config, board)
        position.require_in_progress()
        return position.player

    @staticmethod
    def apply_move(board: Sequence[int], move: int, player: int) -> tuple[int, ...]:
        """Return the board with `player`'s mark on cell `move`."""
        if player not in (X, O):
            raise InputError(f"player must be 1 (X) or -1 (O), not {player}.")
        if not 0 <= move < len(board) or board[move] != EMPTY:
            raise IllegalMoveError(f"Cell {move} is not an empty cell of the board.")
        return (*board[:move], player, *board[move + 1 :])
