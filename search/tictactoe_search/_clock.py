"""How much of a player's clock one move may take."""

from typing import NamedTuple

from tictactoe_game import Position

# Never planned with: for the way back to the caller, and that again for each move still to make.
_RESERVED_MS, _MS_BESIDE_A_MOVE = 50, 5
_MOVES_TO_PLAN_FOR = 20
_SHARE_OF_THE_INCREMENT = 0.8
_MOST_TIMES_THE_TARGET, _MOST_OF_THE_CLOCK = 2.5, 0.4

# No new depth starts past this share of the target: if the best move has just changed, and if not.
_WHEN_IN_DOUBT, _WHEN_STEADY = 1.4, 0.7


class TimePlan(NamedTuple):
    """A move aims to take `target_ms`, and never takes over `most_ms`."""

    target_ms: int
    most_ms: int

    def is_over(self, spent_ms: int, has_changed_its_mind: bool) -> bool:
        return spent_ms > self.target_ms * (
            _WHEN_IN_DOUBT if has_changed_its_mind else _WHEN_STEADY
        )


def plan_time(position: Position, time_left_ms: int, increment_ms: int = 0) -> TimePlan:
    """The increment comes after the move, so it is never counted on for this one."""
    moves_left = (position.config.cell_count - position.mark_count + 1) // 2
    reserve = _RESERVED_MS + max(_MS_BESIDE_A_MOVE - increment_ms, 0) * moves_left
    usable = time_left_ms - reserve
    share = usable / max(min(moves_left, _MOVES_TO_PLAN_FOR), 1)
    target = share + _SHARE_OF_THE_INCREMENT * increment_ms
    most = min(_MOST_TIMES_THE_TARGET * target, _MOST_OF_THE_CLOCK * usable)
    return TimePlan(max(int(min(target, most)), 1), max(int(most), 1))
