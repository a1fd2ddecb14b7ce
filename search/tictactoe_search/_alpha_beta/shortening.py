"""Looking for a sooner end, once a selective search has proven one.

Each try is a search of its own, of a game that is drawn unless it ends two moves sooner.
"""

from collections.abc import Callable

import numpy as np

from tictactoe_search._alpha_beta.root import begin, deepen, line_from
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._kernels.compile import Array, Record
from tictactoe_search._limits import has_run_out
from tictactoe_search._table import clear, new_table
from tictactoe_search._values import PROVEN, WIN

_TABLE_ENTRIES = 1 << 16
_SOONEST_IN_DOUBT = 6  # plies; before any proof, a search has seen each ending of up to three


class Prover:
    """The memory for those tries, which lasts from search to search."""

    def __init__(self, state: Record) -> None:
        self._state, self._table = state, new_table(_TABLE_ENTRIES)

    def win_by(
        self, view: Array, colour: int, moves: Array, marks: int, depth: int, budget: Record
    ) -> tuple[int, list[int]] | None:
        """The value and the line of a win by one of the `moves`, with at most so many `marks`."""
        state = self._state
        clear(self._table)
        state["board"]["horizon"] = marks
        begin(state, view, colour, (~moves).view(np.int8), 1)
        deepen(state, self._table, budget, depth, False)
        move = int(state["root"]["value"][: len(view)].argmax())
        value = int(state["root"]["value"][move])
        return (value, line_from(state, self._table, move)) if value >= WIN - marks else None


class Shortening:
    """It improves the values of a search's best moves in place, and keeps their new `lines`."""

    def __init__(
        self,
        search: Record,
        twins: Twins,
        best: Callable[[], list[int]],
        prover: Callable[[], Prover],
    ) -> None:
        self._search, self._twins, self._best, self._prover = search, twins, best, prover
        self._values = search["root"]["value"]
        self._depths: dict[tuple[int, int], int] = {}  # by move and value: the last one tried
        self.lines: dict[int, list[int]] = {}
        self.is_interrupted = False

    def deepen(self, depth: int, budget: Record) -> bool:
        """Return whether a greater depth could find more. At full width, the search itself does."""
        while self._search["is_selective"] and (unsure := self._open()):
            if not (due := [each for each in unsure if self._depths[each] < depth]):
                return True
            self._try(*due[0], depth, budget)
            if has_run_out(budget):
                self.is_interrupted = True
                return True
        return False

    def _open(self) -> list[tuple[int, int]]:
        found = []
        for move in self._best():
            value = int(self._values[move])
            plies = WIN - abs(value) - int(self._search["board"]["root_marks"])
            if abs(value) > PROVEN and plies >= _SOONEST_IN_DOUBT:
                found += [(move, value)] * (self._depths.setdefault((move, value), 0) < plies - 2)
        return found

    def _try(self, move: int, value: int, depth: int, budget: Record) -> None:
        """Any move may replace the best win. After a lost move, it is the opponent who wins."""
        twins, goal = self._twins, (WIN - abs(value) - 2, depth, budget)
        self._depths[move, value] = depth
        if value > 0:
            is_best = move == self._best()[0]
            moves = twins.is_candidate if is_best else np.arange(len(twins.view)) == move
            if found := self._prover().win_by(twins.view, twins.colour, moves, *goal):
                move, *rest = found[1]
                self._values[move], self.lines[move] = found[0], rest
        else:
            view = -twins.view
            view[move] = -1
            if found := self._prover().win_by(view, 1 - twins.colour, view == 0, *goal):
                self._values[move], self.lines[move] = -found[0], found[1]
