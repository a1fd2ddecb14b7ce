"""An alpha-beta that lasts from search to search, and what it finds in each."""

from collections.abc import Callable, Sequence

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._alpha_beta.root import begin, deepen, find_line
from tictactoe_search._alpha_beta.state import SEARCH, TUNE
from tictactoe_search._board import state
from tictactoe_search._board.moves import NO_MOVE
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._evaluation import evaluator
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._findings import Findings
from tictactoe_search._kernels.compile import Record, new_record
from tictactoe_search._limits import NO_LIMIT, Limits, StopFlag
from tictactoe_search._table import clear, new_table, table_size
from tictactoe_search._values import LIKELY, MOST_ESTIMATE, PROVEN, SCALE

LARGEST_FULL_WIDTH_SIZE = 8
"""Up to this size, a search that has only a depth for its limit sees all there is to that depth."""

FEW_CELLS = 36
"""With no more cells than this on open lines, full width sees as far, and proves more."""

# Where every move is known to draw, search only looks for one that sets the opponent problems.
_DEPTH_IN_A_DRAW = 4

_DEPTHS_TO_OUTLAST = 3

_ENTRIES_A_MILLISECOND, _SEARCHES_REMEMBERED = 1000, 2


def new_search(config: GameConfig, patterns: Patterns | None = None) -> Record:
    search = new_record(SEARCH)
    state.set_up(search["board"], config)
    evaluator.set_up(search["evaluator"], config, patterns)
    search["tune"] = tuple(TUNE.values())
    return search


class AlphaBeta:
    def __init__(self, config: GameConfig, patterns: Patterns | None = None) -> None:
        self.config = config
        self.state = new_search(config, patterns)
        self.table = self._whole_table = new_table(0)

    def size_table(self, limits: Limits, may_remember: bool) -> None:
        """A short search gets a small table, which is quick to clear."""
        by_depth = limits.max_depth and 8 << 2 * min(limits.max_depth, 10)
        by_time = limits.max_time_ms and limits.max_time_ms * _ENTRIES_A_MILLISECOND
        entries = min(filter(None, (by_depth, limits.max_nodes, by_time)), default=NO_LIMIT)
        size = table_size(entries * (_SEARCHES_REMEMBERED if may_remember else 1))
        if size > len(self._whole_table):
            self.table = self._whole_table = new_table(size)
        elif not may_remember or size > len(self.table):
            clear(self.table)
            self.table = self._whole_table[:size]

    def search(
        self,
        twins: Twins,
        limits: Limits,
        stop: StopFlag,
        lines: int | None,
        on_depth: Callable[[Findings], None] | None = None,
    ) -> Findings:
        """With no `lines` it only chooses a move, so it ends once there is no choice."""
        search, empty_cells = self.state, np.count_nonzero(twins.view == 0)
        may_prune = self.config.board_size > LARGEST_FULL_WIDTH_SIZE or bool(
            limits.max_time_ms or limits.max_nodes
        )
        widest = FEW_CELLS if may_prune else NO_LIMIT
        is_drawn = begin(search, twins.view, twins.is_candidate, lines or 1, widest)
        last = min(filter(None, (limits.max_depth, is_drawn * _DEPTH_IN_A_DRAW, int(empty_cells))))
        with stop._allowing(limits.max_nodes, limits._shortest_ms) as budget:
            for depth in range(1, last + 1) if on_depth else [last]:
                is_open = deepen(search, self.table, budget, depth, lines is None)
                if not is_open or search["depth"] < depth:
                    break
                if on_depth and depth < last:
                    on_depth(self._findings(twins, is_drawn, int(budget["nodes"]), False))
            is_cut_short = is_open and search["depth"] < last and stop._has_cut_short(limits)
        return self._findings(twins, is_drawn, int(budget["nodes"]), bool(is_cut_short))

    def _findings(self, twins: Twins, is_drawn: bool, nodes: int, is_cut_short: bool) -> Findings:
        search, root = self.state, self.state["root"][: self.config.cell_count]
        depth, is_selective = int(search["depth"]), bool(search["is_selective"])
        order = self._ranking()
        has_value = (root["led_depth"] >= max(depth, 1)) | (abs(root["value"]) > PROVEN)
        searched = np.append(has_value[order], False).argmin()
        searched = searched if search["survivor"] == NO_MOVE else 1
        values = twins.spread(root["value"], -LIKELY)
        is_drawn |= depth == np.count_nonzero(twins.view == 0) and not is_selective
        # Whoever makes the last move of a depth looks the better, so take the mean of two.
        best = np.array([values[order[0]], search["earlier_best"]])
        return Findings(
            ranked=twins.expand(order),
            values=values,
            searched=twins.count(order[:searched]),
            depth=depth,
            nodes=nodes,
            line_after=lambda move: twins.line_after(move, self._line_after),
            full_depths=twins.spread(root["full_depth"], -1),
            draws={m for m in twins.expand(order) if abs(values[m]) < PROVEN} if is_drawn else (),
            estimate=float(0.9 * np.tanh(best / SCALE).mean()),
            is_cut_short=is_cut_short,
            is_selective=is_selective,
        )

    def is_remote(self, move: int) -> bool:
        return bool(self.state["root"][move]["is_remote"])

    def _ranking(self) -> list[int]:
        """Of lost moves, the hardest to refute leads.

        A remote move is no better than those for being untried. It has to outlast them by far.
        """
        search = self.state
        order = search["order"][: search["move_count"]]
        moves = search["root"][order]
        values, held, is_lost = moves["value"], moves["held_depth"], moves["value"] < -MOST_ESTIMATE
        outlasts = held > held.max(where=moves["is_remote"] == 0, initial=0) + _DEPTHS_TO_OUTLAST
        keys = [  # from the last to count
            -values * (abs(values) > MOST_ESTIMATE),
            -held * is_lost * search["is_selective"],
            is_lost,
            values < -PROVEN,
            moves["is_remote"] * (values < PROVEN) * (is_lost | ~outlasts),
            order != search["survivor"],
        ]
        ranking: list[int] = order[np.lexsort(keys)].tolist()
        return ranking

    def _line_after(self, move: int) -> Sequence[int]:
        board = self.state["board"]
        length = find_line(self.state, self.table, StopFlag()._budget, move)
        line: list[int] = board["played"][board["root_marks"] :][1:length].tolist()
        return line
