"""An alpha-beta that lasts from search to search: its memory, and what it finds in each."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from tictactoe_game import GameConfig, Rule
from tictactoe_search._alpha_beta import history
from tictactoe_search._alpha_beta.helpers import helping
from tictactoe_search._alpha_beta.root import LARGEST_SMALL_SIZE, begin, deepen, line_from
from tictactoe_search._alpha_beta.sharing import PUT_OFF
from tictactoe_search._alpha_beta.shortening import Prover, Shortening
from tictactoe_search._board import state
from tictactoe_search._board.lines import CELLS
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._evaluation import evaluator
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._findings import Findings, OnDepth
from tictactoe_search._kernels.compile import Record, layout, new_record
from tictactoe_search._limits import NO_LIMIT, Limits, StopFlag, has_run_out
from tictactoe_search._table import USUAL_TABLE_BYTES, clear, new_table, table_size
from tictactoe_search._values import LIKELY, MOST_ESTIMATE, MOST_SCORE, PROVEN, SCALE

FEW_CELLS = 36
"""With no more cells than this that matter, full width sees as far, and proves more."""

# Where every move is known to draw, search only looks for one that sets the opponent problems.
_DEPTH_IN_A_DRAW = 4
_DEPTHS_TO_OUTLAST = 3
_ENTRIES_A_MILLISECOND = 2000
# On a busy machine a search can spend all its time waiting for the processor. It then gets this
# many nodes, which take about a millisecond, and are enough to beat its model alone.
_LEAST_NODES = 1000
# What a move gets once it is chosen: for the score of a forced one, and if timed, for a sooner win.
_NODES_FOR_A_SCORE, _NODES_FOR_A_SOONER_END = 2000, 200_000

_ROOT_MOVE = layout(
    *((name, np.int32) for name in ("value", "shortfall", "is_remote", "is_put_off")),
    ("rank", np.int32),  # how many moves were tried before its turn, at this depth
    ("full_depth", np.int32),  # the last depth at which no move below it was left out
    ("held_depth", np.int32),  # the last at which it was not yet lost
    ("led_depth", np.int32),  # the last at which it got a value, and not just a bound
)

_PICKER = layout(
    *((name, np.float64) for name in ("node_reduction", "extension")),  # of late moves; the first
    ("tried_moves", np.int16, CELLS),
    ("put_off", PUT_OFF),
    # Of the position; and then of the move at hand, whose value may be `foreseen` without a search
    integers="""depth hint skips_hint estimate is_threatened is_complete is_shared may_lose count
                tried top move next_depth reduction foreseen""",
)

_SEARCH = layout(
    ("evaluator", evaluator.EVALUATOR),
    ("board", state.BOARD),
    ("root", _ROOT_MOVE, CELLS),  # by cell
    ("order", np.int64, CELLS),  # the root's moves, best first
    ("pickers", _PICKER, CELLS),  # by the number of marks
    ("history", history.HISTORY),
    ("borrowed_history", np.int64),  # in a helper, the address of the one that it uses
    ("widest", np.int64),  # with more moves to try than this, the search is selective
    ("is_narrowed", np.int64),  # to a few of the root's moves, so its value is not the position's
    integers="move_count lines depth tried survivor earlier_best is_selective is_proving is_shared",
)


def new_search(config: GameConfig, patterns: Patterns | None = None) -> Record:
    search = new_record(_SEARCH)
    state.set_up(search["board"], config)
    evaluator.set_up(search["evaluator"], config, patterns)
    return search


class AlphaBeta:
    def __init__(self, config: GameConfig, patterns: Patterns | None, is_repeatable: bool) -> None:
        self._size, self._is_repeatable = config.board_size, is_repeatable
        self._new_state = partial(new_search, config, patterns)
        self.state, self.threads = self._new_state(), 1
        self.is_thorough = False  # it goes on past its choice, for a score and for a sooner end
        self._helpers: list[Record] = []
        self._has_colours, self._blacks_lead = config.rule is Rule.RENJU, 0
        self._table = self._whole_table = new_table(0)

    def search(
        self, twins: Twins, limits: Limits, stop: StopFlag, lines: int | None, on_depth: OnDepth
    ) -> Findings:
        """With no `lines` it only chooses a move, so it ends once there is no choice."""
        self._size_table(limits)
        self._keep_colours_apart(twins)
        search, empty_cells = self.state, int(np.count_nonzero(twins.view == 0))
        may_prune = self._size > LARGEST_SMALL_SIZE or limits.max_time_ms or limits.max_nodes
        helpers = self._helpers_for(limits)

        def set_up(state: Record) -> bool:
            state["widest"] = FEW_CELLS if may_prune else NO_LIMIT
            state["is_narrowed"], state["is_shared"] = twins.is_narrowed, bool(helpers)
            left_out = (~twins.is_candidate).view(np.int8)
            return begin(state, twins.view, twins.colour, left_out, lines or 1)

        def help_out(state: Record, budget: Record) -> None:
            set_up(state)
            deepen(state, self._table, budget, last, lines is None)

        def findings(is_cut_short: bool = False) -> Findings:
            nodes = int(budget["nodes"]) + helpers_nodes()
            return self._findings(twins, is_drawn, nodes, is_cut_short, dict(shortening.lines))

        is_drawn = set_up(search)
        best_moves = partial(self._best_moves, lines or 1)
        shortening = Shortening(search, twins, best_moves, lambda: self._prover)
        last = min(filter(None, (limits.max_depth, is_drawn * _DEPTH_IN_A_DRAW, empty_cells)))
        with (
            stop._allowing(limits.max_nodes, limits._shortest_ms, _LEAST_NODES) as budget,
            helping(helpers, help_out) as helpers_nodes,
        ):
            for depth in range(1, last + 1) if on_depth or (lines or 1) > 1 else [last]:
                is_open = deepen(search, self._table, budget, depth, lines is None)
                if not is_open or search["depth"] < depth:
                    break
                if self.is_thorough and (lines or 1) > 1:  # the other lines may take all the time
                    shortening.deepen(depth, budget)
                if on_depth and depth < last:
                    on_depth(findings())
            is_unfinished = is_open and search["depth"] < last
            if self.is_thorough and not is_open:
                is_quick = not (lines or limits.max_nodes or limits.max_depth)
                is_unfinished = not self._finish(shortening, budget, last, is_quick)
            is_starved = stop._has_ended() and budget["nodes"] < 1.1 * _LEAST_NODES
            is_cut_short = is_unfinished and (is_starved or stop._has_cut_short(limits))
        return findings(bool(is_cut_short))

    def open_moves(self, found: Findings) -> list[int]:
        """The candidates that the last search left unproven, but for the remote ones."""
        root, order = self.state["root"], self.state["order"][: self.state["move_count"]]
        is_remote = (root["is_remote"] != 0) & (self.state["board"]["marks"] > 0)
        is_open = (abs(root["value"]) < PROVEN) & ~is_remote
        return [move for move in order[is_open[order]].tolist() if move not in found.draws]

    @cached_property
    def _prover(self) -> Prover:
        state = self._new_state()
        state["widest"] = FEW_CELLS
        return Prover(state)

    def _finish(self, shortening: Shortening, budget: Record, last: int, is_quick: bool) -> bool:
        """Go on once the choice is made. Return whether all that was to be done is."""
        with _no_more_than(_NODES_FOR_A_SCORE, budget):
            deepen(self.state, self._table, budget, last, False)
        with _no_more_than(_NODES_FOR_A_SOONER_END if is_quick else NO_LIMIT, budget):
            for depth in range(min(max(self.state["depth"], 2), last), last + 1, 2):
                if not shortening.deepen(depth, budget) or has_run_out(budget):
                    return not shortening.is_interrupted
        return True

    def _helpers_for(self, limits: Limits) -> list[Record]:
        """Under a limit of nodes or depth there are none, so that the answer repeats."""
        count = 0 if limits.max_nodes or limits.max_depth else self.threads - 1
        while len(self._helpers) < count:
            self._helpers.append(self._new_state())
            history.lend(self.state, self._helpers[-1])
        return self._helpers[:count]

    def _size_table(self, limits: Limits) -> None:
        """A short search gets a small table, which is quick to clear."""
        by_depth = limits.max_depth and 8 << 2 * min(limits.max_depth, 10)
        by_time = limits.max_time_ms and limits.max_time_ms * _ENTRIES_A_MILLISECOND
        most_bytes = limits.max_table_bytes or USUAL_TABLE_BYTES
        largest = table_size(NO_LIMIT, most_bytes)
        size = table_size(
            min(filter(None, (by_depth, limits.max_nodes, by_time, largest))), most_bytes
        )
        must_forget = self._is_repeatable and (limits.max_nodes or limits.max_depth or not by_time)
        if not size <= len(self._whole_table) <= largest:
            self._table = self._whole_table = new_table(size, most_bytes)
        elif must_forget or size > len(self._table):
            self._table = self._whole_table[:size]
            clear(self._table)

    def _keep_colours_apart(self, twins: Twins) -> None:
        """The table's keys have no colour. The counts tell it, but only after set-ups alike."""
        if self._has_colours:
            lead = int(twins.view.sum())
            earlier, self._blacks_lead = self._blacks_lead, -lead - 1 if twins.colour else lead
            if earlier != self._blacks_lead:
                clear(self._table)

    def _findings(
        self,
        twins: Twins,
        is_drawn: bool,
        nodes: int,
        is_cut_short: bool,
        lines: dict[int, list[int]],
    ) -> Findings:
        def line_after(move: int) -> list[int]:
            return lines.get(move) or line_from(search, self._table, move)[1:]

        search, root = self.state, self.state["root"][: len(twins.view)]
        depth, is_selective = int(search["depth"]), bool(search["is_selective"])
        order = self._ranking()
        has_value = (root["led_depth"] >= max(depth, 1)) | (abs(root["value"]) > PROVEN)
        searched = np.append(has_value[order], False).argmin() if search["survivor"] < 0 else 1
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
            line_after=lambda move: twins.line_after(line_after, move),
            full_depths=twins.spread(root["full_depth"], -1),
            draws={m for m in twins.expand(order) if abs(values[m]) < PROVEN} if is_drawn else (),
            estimate=float(MOST_SCORE * np.tanh(best / SCALE).mean()),
            is_by_a_head=bool(search["evaluator"]["mixer"]["blocks"]),
            is_cut_short=is_cut_short,
            is_selective=is_selective,
        )

    def _ranking(self) -> list[int]:
        """Of lost moves, the one that lasts longest leads, and then the hardest to refute.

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
            -values * (values < -PROVEN),
            is_lost,
            values < -PROVEN,
            moves["is_remote"] * (values < PROVEN) * (is_lost | ~outlasts),
            order != search["survivor"],
        ]
        return list(order[np.lexsort(keys)].tolist())

    def _best_moves(self, count: int) -> list[int]:
        """Unless one of them is proven, none: ranking is slow beside a shallow search."""
        values = abs(self.state["root"]["value"][self.state["order"][:count]])
        return self._ranking()[:count] if values.max() > PROVEN else []


@contextmanager
def _no_more_than(nodes: int, budget: Record) -> Iterator[None]:
    most = budget["max_nodes"]
    budget["max_nodes"] = min(most, budget["nodes"] + nodes)
    yield
    budget["max_nodes"] = most
