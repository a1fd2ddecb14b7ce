"""One guided search of one position: alpha-beta for what is quick to prove, and then PUCT."""

import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from tictactoe_game import Position, symmetries
from tictactoe_search._board import load, new_workspace, turn_selective
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._compile import Array, Record, new_record
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._playouts import GROWTH, grow, leave_hints
from tictactoe_search._root import EVERY_MOVE
from tictactoe_search._table import new_table
from tictactoe_search._tree import NODE, NONE, ROOT, UNPROVEN, add_node
from tictactoe_search._values import PROVEN, estimate_scale, has_one_answer

Network = Callable[[Array], tuple[Array, Array | None]]
"""From `[board, cell]` in the mover's view, to logits and to values from -1 to 1, if it has any."""

# What alpha-beta gets of the time, for each visit of the tree, and at most.
_PROVER_SHARE, _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES = 0.15, 100, 1_000_000

# The tree stops growing at 24 MB.
_MOST_PRIORS, _MOST_NODES = 4_000_000, 200_000

_VISITS_AT_NO_DEPTH = 16  # a limit on depth doubles this for each ply
_MOST_TRANSPOSITIONS = 1 << 16

# In units of `estimate_scale`: for a value that is 1 lower, for e times fewer visits, and at most.
_HANDICAP_BY_VALUE, _HANDICAP_BY_VISITS, _MOST_HANDICAP = 0.2, 0.02, 0.2
_LOST_HANDICAP = 8.0

_UNIT = 1_000_000  # a value of 1, on the engines' scale
_SUREST = 0.999  # only a proof is certain


class GuidedSearch:
    """Searches on construction, and has the interface of `BoundedSearch`.

    The network sees one board at a time. On 15x15 a batch saves only a quarter of a board's time,
    and how it is sliced, which follows the model's pace, could change the answer by rounding.
    """

    def __init__(
        self, position: Position, limits: Limits, stop: StopFlag, margin: int, network: Network
    ) -> None:
        started = time.monotonic()
        self._position = position
        visits = _visits_for(limits)
        ms = limits._shortest_ms
        self._prover = prover = BoundedSearch(
            position,
            Limits(
                max_depth=limits.max_depth,
                max_nodes=min(visits * _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES),
                max_time_ms=ms and math.ceil(ms * _PROVER_SHARE),
            ),
            stop,
            margin,
        )
        self.values, self.depth, self.nodes = list(prover.values), prover.depth, 1
        self._draws = {move for move in position.legal_moves if prover.is_draw(move)}
        self._line: dict[Position, int] = {}
        self.is_guided = False
        self._twins = _twins_in(position)
        for move in position.legal_moves:
            if not self._is_proven(move):
                proven = filter(self._is_proven, self._twins[move])
                self.values[move] = self.values[next(proven, move)]
        unproven = [move for move in position.legal_moves if not self._is_proven(move)]
        if unproven and (margin == EVERY_MOVE or not has_one_answer(self.values)):
            with stop._also_after(limits._ms_left_since(started)):
                self._grow(network, stop, visits, limits.max_depth, margin == EVERY_MOVE)

    def advise(self, work: Record, table: Array) -> None:
        """Handicap an alpha-beta's moves by how far they trail here, and hint at the replies."""
        if not self.is_guided:
            return
        tried = [child for child in self._children_of(self._nodes[ROOT]) if child["proof"] < PROVEN]
        handicaps = np.where(np.array(self.values) < -PROVEN, _LOST_HANDICAP, _MOST_HANDICAP)
        for child in tried:
            shortfall = float(child["value"] - tried[0]["value"])
            rarity = math.log(tried[0]["visits"] / child["visits"])
            handicap = _HANDICAP_BY_VALUE * shortfall + _HANDICAP_BY_VISITS * rarity
            handicaps[list(self._twins[child["move"]])] = min(max(handicap, 0), _MOST_HANDICAP)
        work.handicaps[: len(handicaps)] = handicaps * estimate_scale(work.win_length)
        leave_hints(work, table, self._nodes, ROOT, 0)

    def is_draw(self, move: int) -> bool:
        return move in self._draws

    def has_exact_distance(self, move: int) -> bool:
        return self._prover.has_exact_distance(move)

    def estimate(self, move: int) -> float:
        if not self.is_guided:
            return self._prover.estimate(move)
        return max(-_SUREST, min(self.values[move] / _UNIT, _SUREST))

    def root_estimate(self) -> float:
        if not self.is_guided:
            return self._prover.root_estimate()
        return self.estimate(self.values.index(max(self.values)))

    def expected_move(self, position: Position) -> int | None:
        return (
            self._line[position] if position in self._line else self._prover.expected_move(position)
        )

    def _is_proven(self, move: int) -> bool:
        return abs(self.values[move]) > PROVEN or move in self._draws

    def _grow(
        self, network: Network, stop: StopFlag, visits: int, depth: int | None, every_move: bool
    ) -> None:
        config = self._position.config
        work, growth = new_workspace(config), new_record(GROWTH)
        load(work, np.array(self._position.movers_view, np.int8))
        turn_selective(work)
        growth.max_visits, growth.max_depth = visits, depth or config.cell_count
        growth.judges_every_move, growth.leaf, growth.node_count = every_move, NONE, 1
        growth.estimate_scale = estimate_scale(config.win_length)
        for move in self._position.legal_moves:
            growth.is_root_move[move] = move == min(self._twins[move]) and not self._is_proven(move)
        self._nodes = nodes = np.empty(_MOST_NODES, NODE)
        priors = np.empty(
            (min(visits + 1, _MOST_PRIORS // config.cell_count), config.cell_count), np.float32
        )
        add_node(nodes, ROOT, NONE, NONE, 1.0)
        tables = new_table(min(2 * len(priors), _MOST_TRANSPOSITIONS)), self._prover.proofs
        board = np.zeros((1, config.cell_count), np.float32)

        logits, value = board, math.nan
        while grow(growth, work, nodes, priors, *tables, stop._cell, board, logits, value):
            logits, values = network(board)
            logits = np.ascontiguousarray(logits, np.float32)
            value = math.nan if values is None else values.item()
        if nodes[ROOT]["visits"]:
            self.nodes, self.is_guided = int(growth.visits), True
            self._read_values(priors[0])
            self._read_line()
            self.depth = min(max(len(self._line), self.depth), int(growth.max_depth))

    def _read_values(self, priors: Array) -> None:
        """Rank the unproven moves by visits, and let none's value pass that of one before it."""
        tried = {int(child["move"]): child for child in self._children_of(self._nodes[ROOT])}
        ceiling = _UNIT if tried else round(_UNIT * float(self._nodes[ROOT]["value"]))
        untried = (int(move) for move in np.argsort(-priors, kind="stable") if priors[move] >= 0)
        for move in dict.fromkeys([*tried, *untried]):
            proof = -int(tried[move]["proof"]) if move in tried else -UNPROVEN
            if proof == -UNPROVEN:
                value = round(-_UNIT * float(tried[move]["value"])) if move in tried else ceiling
                ceiling = min(value, ceiling - 1)
            for twin in self._twins[move]:
                self.values[twin] = ceiling if proof == -UNPROVEN else proof
            self._draws.update(self._twins[move] if proof == 0 else ())

    def _read_line(self) -> None:
        """Note the expected replies to the best move."""
        best = self.values.index(max(self.values))
        node = next(
            (child for child in self._children_of(self._nodes[ROOT]) if child["move"] == best), None
        )
        position = self._position
        while node is not None:
            self._line[position] = move = int(node["move"])
            position = position.play(move)
            node = next(iter(self._children_of(node)), None)

    def _children_of(self, node: Record) -> list[Record]:
        """Best first: by proof, then by visits."""

        def each() -> Iterator[Record]:
            index = node["first_child"]
            while index != NONE:
                yield self._nodes[index]
                index = self._nodes[index]["sibling"]

        def order(child: Record) -> tuple[int, int, float]:
            proof = int(child["proof"])
            return proof if abs(proof) > PROVEN else 0, -child["visits"], child["value"]

        return sorted(each(), key=order)


def _twins_in(position: Position) -> list[tuple[int, ...]]:
    """For each cell, those that a symmetry of the position takes it to."""
    cells, orders = position.cells, symmetries(position.config.board_size)
    kept = (order for order in orders if cells == tuple(map(cells.__getitem__, order)))
    return list(zip(*kept, strict=True))


def _visits_for(limits: Limits) -> int:
    by_depth = limits.max_depth and _VISITS_AT_NO_DEPTH << min(limits.max_depth, 20)
    return min(filter(None, (limits.max_nodes, by_depth, 10 * _MOST_NODES)))
