"""One search by a model: alpha-beta for what is quick to prove, and then the tree."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tictactoe_search._alpha_beta.search import AlphaBeta
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._findings import Findings
from tictactoe_search._kernels.compile import Array, Record, new_record
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._table import new_table
from tictactoe_search._tree.nodes import NODE, NONE, ROOT, UNPROVEN
from tictactoe_search._tree.playouts import TREE, grow
from tictactoe_search._values import PROVEN, SCALE

Network = Callable[[Array], tuple[Array, Array | None]]
"""From `[board, cell]` in the mover's view, to logits and to values from -1 to 1, if it has any."""

# What alpha-beta gets of the time, for each visit of the tree, and at most.
_PROVER_SHARE, _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES = 0.15, 100, 1_000_000

# The tree stops growing at 24 MB.
_MOST_PRIORS, _MOST_NODES = 4_000_000, 200_000

_VISITS_AT_NO_DEPTH = 16  # a limit on depth doubles this for each ply
_MOST_TRANSPOSITIONS, _PROOF_ENTRIES = 1 << 16, 1 << 14
_SUREST = 0.999  # only a proof is certain


def search_tree(
    prover: AlphaBeta,
    network: Network,
    twins: Twins,
    limits: Limits,
    stop: StopFlag,
    lines: int | None,
    on_depth: Callable[[Findings], None] | None,
) -> Findings:
    """The network sees one board at a time: how a batch is sliced follows the model's pace, and
    could change the answer by rounding."""
    started, ms = time.monotonic(), limits._shortest_ms
    by_depth = limits.max_depth and _VISITS_AT_NO_DEPTH << min(limits.max_depth, 20)
    visits = min(filter(None, (limits.max_nodes, by_depth, 10 * _MOST_NODES)))
    nodes = min(visits * _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES)
    share = Limits(limits.max_depth, nodes, ms and math.ceil(ms * _PROVER_SHARE))
    prover.size_table(share, may_remember=False)
    proven = prover.search(twins, share, stop, None if lines == 1 else lines)
    proven = replace(proven, nodes=0)
    candidates = [move for move in proven.ranked if twins.is_candidate[move]]
    open_moves = [m for m in candidates if abs(proven.values[m]) < PROVEN and m not in proven.draws]
    if twins.view.any():
        open_moves = [move for move in open_moves if not prover.is_remote(move)]
    has_won = proven.values[candidates[0]] > PROVEN
    is_forced = len(open_moves) == 1 and not proven.draws
    if not open_moves or (is_forced and not lines) or (has_won and (lines or 1) == 1):
        return proven

    tree = _Tree(prover, twins, proven, open_moves, visits, limits.max_depth, lines or 1)
    left = ms and max(1, ms - int(1000 * (time.monotonic() - started)))
    with stop._allowing(ms=left) as budget:
        while tree.grow(network, budget):
            if on_depth and tree.visits >= _VISITS_AT_NO_DEPTH and tree.visits.bit_count() == 1:
                on_depth(tree.findings())
        return replace(tree.findings(), is_cut_short=stop._has_cut_short(limits))


class _Tree:
    def __init__(
        self,
        prover: AlphaBeta,
        twins: Twins,
        proven: Findings,
        open_moves: list[int],
        visits: int,
        depth: int | None,
        lines: int,
    ) -> None:
        self._twins, self._proven, self._open_moves = twins, proven, open_moves
        self._cells = cells = len(twins.view)
        self._state = state = new_record(TREE)
        state["max_visits"], state["max_depth"], state["lines"] = visits, depth or cells, lines
        state["leaf"], state["node_count"], state["is_root_move"][open_moves] = NONE, 1, True
        self._nodes = np.empty(_MOST_NODES, NODE)
        self._priors = np.empty((min(visits + 1, _MOST_PRIORS // cells), cells), np.float32)
        self._board = prover.state["board"]
        prover.state["evaluator"]["is_plain"] = False
        self._parts = (
            *(state, self._board, prover.state["evaluator"], self._nodes, self._priors),
            new_table(min(2 * len(self._priors), _MOST_TRANSPOSITIONS)),
            new_table(_PROOF_ENTRIES),
        )

    @property
    def visits(self) -> int:
        return int(self._state["visits"])

    def grow(self, network: Network, budget: Record) -> bool:
        if not grow(*self._parts, budget):
            return False
        logits, values = network(self._state["inputs"][None, : self._cells].copy())
        self._state["logits"][: self._cells] = logits[0]
        self._state["value"] = math.nan if values is None else values.item()
        return True

    def findings(self) -> Findings:
        """Unproven moves rank by their visits, and none's value may pass that of one before it."""
        proven, twins, root = self._proven, self._twins, self._nodes[ROOT]
        if not root["visits"]:
            return proven
        children = {int(child["move"]): child for child in self._children_of(root)}
        values, draws = np.array(proven.values), set(proven.draws)
        ceiling = PROVEN if children else _as_value(root["value"])
        for move in {**children, **dict.fromkeys(sorted(self._open_moves, key=self._rarity))}:
            child = children.get(move)
            if child is None or child["proof"] == UNPROVEN:
                own = ceiling if child is None else _as_value(-child["value"])
                values[move] = ceiling = min(own, ceiling - 1)
            else:
                values[move] = -child["proof"]
                draws.update(() if child["proof"] else twins.of(move))

        # Moves that are remote, or were lost before the tree began, keep their order, at the end.
        candidates = [move for move in proven.ranked if twins.is_candidate[move]]
        hopeful = [
            move
            for move in candidates
            if move in self._open_moves or move in proven.draws or proven.values[move] > PROVEN
        ]
        hopeful.sort(key=lambda move: -values[move])
        untried = {move for move in self._open_moves if move not in children}
        searched = next((i for i, move in enumerate(hopeful) if move in untried), len(hopeful))
        lines = {move: self._line_below(child) for move, child in children.items()}
        return replace(
            proven,
            ranked=twins.expand(list(dict.fromkeys([*hopeful, *candidates]))),
            values=twins.spread(values, min(proven.values[move] for move in proven.ranked)),
            searched=twins.count(hopeful[: max(searched, len(hopeful) == 1)]),
            depth=min(
                max(1 + len(lines.get(hopeful[0], ())), proven.depth), int(self._state["max_depth"])
            ),
            nodes=self.visits,
            line_after=lambda move: twins.line_after(
                move, lambda m: lines.get(m) or self._proven_line(m)
            ),
            draws=draws,
            is_selective=True,
            estimate=math.tanh(values[hopeful[0]] / SCALE),
        )

    def _rarity(self, move: int) -> float:
        return -float(self._priors[0, move])

    def _proven_line(self, move: int) -> list[int]:
        """Between two playouts the board is not at the root."""
        return [] if self._state["depth"] else list(self._proven.line_after(move))

    def _line_below(self, node: Record) -> list[int]:
        best = self._children_of(node)[:1]
        return [int(best[0]["move"]), *self._line_below(best[0])] if best else []

    def _children_of(self, node: Record) -> list[Record]:
        """Best first: by proof, then by visits."""
        children, index = [], node["first_child"]
        while index != NONE:
            children.append(self._nodes[index])
            index = self._nodes[index]["sibling"]

        def order(child: Record) -> tuple[int, int, float]:
            proof = int(child["proof"])
            return proof if abs(proof) > PROVEN else 0, -child["visits"], child["value"]

        return sorted((child for child in children if child["visits"]), key=order)


def _as_value(result: float) -> int:
    return round(SCALE * math.atanh(max(-_SUREST, min(result, _SUREST))))
