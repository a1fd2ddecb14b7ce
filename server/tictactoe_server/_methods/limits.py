"""How much search a caller may ask for, and gets without asking."""

from dataclasses import dataclass

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES, InputError, LimitExceededError
from tictactoe_server._methods.table import Deadline

_MAX_DEPTH = BOARD_SIZES[-1] ** 2
_MAX_NODES = 1_000_000_000

# What is kept back from a deadline, for building the reply and for its way to the caller.
_RESERVED_SHARE = 0.15
_RESERVED_MS = 40


@dataclass(frozen=True)
class SearchLimits:
    default_ms: int
    max_ms: int

    def check(self, limits: pb.Limits) -> None:
        caps = {"max_depth": _MAX_DEPTH, "max_nodes": _MAX_NODES, "max_time_ms": self.max_ms}
        for field, value in limits.ListFields():
            if value < 1:
                raise InputError(f"limits.{field.name} must be 1 or more, not {value}.")
            if value > caps[field.name]:
                raise LimitExceededError(
                    f"limits.{field.name} may be at most {caps[field.name]:,}, not {value:,}."
                )

    def deadline_ms(self, deadline: Deadline) -> int:
        """How long the work for a call may take from now."""
        usable_ms = 1000 * deadline.time_remaining() * (1 - _RESERVED_SHARE) - _RESERVED_MS
        return int(max(1, min(self.max_ms, usable_ms)))
