"""What a manager's `INFO` sets: the clock, the other limits and the rule."""

from dataclasses import dataclass, replace

from tictactoe_game import InputError, Rule
from tictactoe_gomocup._thinker import Allowance

_USUAL_TURN_MS = 5000
_ENDLESS_MS = 2**31 - 1

# Kept back from a turn, for ending the search and for the way to the manager.
_RESERVED_SHARE, _RESERVED_MS = 0.1, 25
_LEAST_SHARE = 0.05

MOST_THREADS = 64
_KEYS = (
    "timeout_turn",
    "max_node",
    "max_depth",
    "max_memory",
    "hash_size",
    "thread_num",
    "rule",
    "time_increment",
)
_RULES = {0: Rule.FREESTYLE, 1: Rule.EXACT, 4: Rule.RENJU, 5: Rule.RENJU}
_YIXIN_RULES = _RULES | {2: Rule.RENJU}


class UnknownRuleError(InputError):
    pass


@dataclass
class Settings:
    """The first eight fields have the names of their keys."""

    timeout_turn: int | None = None
    max_node: int = 0
    max_depth: int = 0
    max_memory: int = 0
    hash_size: int = 0  # in kB
    thread_num: int = 1
    rule: int = 0
    time_increment: int = 0
    is_yixin_board: bool = False
    start_up_ms: int = 0  # some managers count it against the first move
    _match_ms: int = 0
    _left_ms: int = _ENDLESS_MS
    _is_left_fresh: bool = False  # the manager has said it since our last move

    def note(self, key: str, value: int) -> None:
        if key == "time_left":
            self._left_ms, self._is_left_fresh = value, True
        elif key == "timeout_match":
            self._match_ms = max(value, 0)
            self.start_game()
        elif key in _KEYS:
            setattr(self, key, value)

    def start_game(self) -> None:
        """Yixin-Board sends `time_left`, and then `START`, before every move."""
        if not self._is_left_fresh:
            self._left_ms = self._match_ms or _ENDLESS_MS

    def spend(self, ms: int) -> None:
        """For a manager that does not say what is left before each move."""
        self._left_ms -= ms + self.start_up_ms - max(self.time_increment, 0)
        self.start_up_ms, self._is_left_fresh = 0, False

    def allowance(self) -> Allowance:
        nodes, depth, memory, table = (
            limit if limit > 0 else None
            for limit in (self.max_node, self.max_depth, self.max_memory, self.hash_size << 10)
        )
        usual = _ENDLESS_MS if nodes or depth else _USUAL_TURN_MS
        turn = min(usual if self.timeout_turn is None else self.timeout_turn, _ENDLESS_MS)
        ms = turn * (1 - _RESERVED_SHARE) - _RESERVED_MS
        ms, threads = max(ms - self.start_up_ms, ms * _LEAST_SHARE, 1), max(self.thread_num, 1)
        allowance = Allowance(int(ms), nodes, depth, memory, table, min(threads, MOST_THREADS))
        if self._left_ms > _ENDLESS_MS // 2:
            return allowance
        left, increment = self._left_ms - self.start_up_ms, min(self.time_increment, _ENDLESS_MS)
        return replace(allowance, time_left_ms=max(left, 0), increment_ms=max(increment, 0))

    def known_rule(self) -> Rule:
        if rule := (_YIXIN_RULES if self.is_yixin_board else _RULES).get(self.rule):
            return rule
        raise UnknownRuleError(
            f"Rule {self.rule} is not played; choose 0 (freestyle), 1 (exactly five) or 4 (renju)."
        )
