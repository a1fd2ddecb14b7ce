"""How much search a caller may ask for, and gets without asking."""

from dataclasses import dataclass
from time import monotonic

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES, InputError, LimitExceededError
from tictactoe_server._methods.table import Deadline
from tictactoe_server._refusals import overloaded
from tictactoe_server._work.jobs import SearchContext, SearchKind

_MAX_DEPTH = BOARD_SIZES[-1] ** 2
_MAX_NODES = 1_000_000_000

# What is kept back from a deadline, for building the reply and for its way to the caller.
_RESERVED_SHARE = 0.15
_RESERVED_MS = 40

_UNNOTICED_MS = 5  # of a wait for a thread, which a clock's own reserve covers


@dataclass(frozen=True)
class SearchLimits:
    default_ms: int
    max_ms: int
    analysis_threads: int
    table_bytes: int

    def check(self, limits: pb.Limits) -> None:
        caps = {"max_depth": _MAX_DEPTH, "max_nodes": _MAX_NODES, "max_time_ms": self.max_ms}
        for field, value in limits.ListFields():
            least = int(field.name in caps)  # a clock may show 0, and has no cap
            if value < least:
                raise InputError(f"limits.{field.name} must be {least} or more, not {value}.")
            if value > caps.get(field.name, value):
                raise LimitExceededError(
                    f"limits.{field.name} may be at most {caps[field.name]:,}, not {value:,}."
                )
        if limits.HasField("increment_ms") and not limits.HasField("time_left_ms"):
            raise InputError("limits.increment_ms needs time_left_ms, the rest of the clock.")


class Budget:
    """The time of one call's search. It asks for `seconds`, if load may shorten it.

    On a clock, `most_ms` is all that the move may take, from now.
    """

    def __init__(
        self,
        server: SearchLimits,
        kind: SearchKind,
        asked: pb.Limits,
        deadline: Deadline,
        is_live: bool = False,
        most_ms: int | None = None,
    ) -> None:
        self.kind, self.asked, self._is_live = kind, asked, is_live
        self._max_ms, self._deadline = float(server.max_ms), deadline
        # A depth or node limit lifts the default time, which would make it unrepeatable.
        has_default = not asked.ListFields() and kind is not SearchKind.REVIEW
        self.max_time_ms = server.default_ms if has_default else asked.max_time_ms or None
        if most_ms:
            self.max_time_ms = min(most_ms, self.max_time_ms or server.max_ms)
        self.due_in = most_ms and most_ms / 1000
        self._made_at = monotonic()
        whole_ms = server.max_ms if kind is SearchKind.REVIEW else self.max_time_ms or 0
        self.seconds = whole_ms / 1000 if self.max_time_ms else None
        # Its size could sway an answer that is to be the same on every replica.
        is_only_timed = self.max_time_ms and not (asked.max_nodes or asked.max_depth)
        self.table_bytes = server.table_bytes if is_only_timed else None
        self._started_at, self._usable_ms, self._is_bound_by_deadline = 0.0, 0.0, False

    @property
    def time_left_ms(self) -> int | None:
        """What the mover's clock shows now."""
        return max(self.asked.time_left_ms - self._waited_ms, 0) if self.due_in else None

    @property
    def _waited_ms(self) -> int:
        return int(1000 * (monotonic() - self._made_at))

    def start(self, context: SearchContext) -> int:
        self._started_at, self._max_ms = monotonic(), min(self._max_ms, 1000 * context.begin())
        if self.due_in and self._waited_ms > _UNNOTICED_MS:
            self._max_ms = min(self._max_ms, 1000 * self.due_in - self._waited_ms)
        remaining_ms = 1000 * self._deadline.time_remaining()
        self._usable_ms = remaining_ms * (1 - _RESERVED_SHARE) - _RESERVED_MS
        return self.ms_left(context)

    def ms_left(self, context: SearchContext) -> int:
        """Pauses count against the caller's deadline, but not against the server's own limits."""
        passed_ms = int(1000 * (monotonic() - self._started_at))
        most_ms = self._max_ms + 1000 * context.paused_seconds
        allowed_ms, usable_ms = most_ms - passed_ms, self._usable_ms - passed_ms
        self._is_bound_by_deadline |= usable_ms < allowed_ms
        return int(max(1, min(allowed_ms, usable_ms)))

    def check_outcome(self, is_cut_short: bool, context: SearchContext) -> None:
        """A caller who limits only nodes or depth counts on the same answer under any load.

        One who has watched it grow is better served by what there is.
        """
        is_for_load = self._is_bound_by_deadline and context.has_met_others
        if is_cut_short and is_for_load and self.seconds is None and not self._is_live:
            raise overloaded("Beside other searches, this one could not finish by its deadline")
