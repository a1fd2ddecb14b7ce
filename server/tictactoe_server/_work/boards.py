"""A board on its way through an array: before the rules have checked it, and after its move."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from tictactoe_game import GameConfig, InputError, Position, Status


@dataclass(slots=True)
class Board:
    """What a caller sent for a position. Its game is known, and its `cells` are int8."""

    config: GameConfig
    cells: bytes
    first_player: int
    next_player: int | None
    last_moves: Sequence[int]
    needs_last_moves: bool

    def checked(self) -> Position:
        """A caller that knows nothing of last moves may add a mark to a position that we returned.

        They are then one move behind, and are dropped unless the model needs them.
        """
        config, cells = self.config, array("b", self.cells)
        position = Position.from_cells(
            cells, config.win_length, self.first_player, config.rule, self.next_player
        )
        if not self.last_moves:
            return position
        try:
            return position.with_last_moves(self.last_moves)
        except InputError as error:
            if self.needs_last_moves or position.mark_count <= len(self.last_moves):
                raise
            try:
                replace(position, player=-position.player).with_last_moves(self.last_moves)
            except InputError:
                raise error from None
            return position

    def playable(self) -> Position:
        (position := self.checked()).require_in_progress()
        return position


@dataclass(slots=True)
class Played:
    """What a reply tells of a `Position`, worked out for a whole array at once."""

    is_set_up: ClassVar[bool] = False

    config: GameConfig
    cell_bytes: bytes
    first_player: int
    last_moves: Sequence[int]
    player: int
    status: Status
    winning_cells: Sequence[int] = ()
    forbidden_cells: Sequence[int] = ()
