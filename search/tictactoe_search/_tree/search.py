"""One search by a model: alpha-beta for what is quick to prove, and then the tree."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tictactoe_search._alpha_beta.search import AlphaBeta
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._findings import Findings, OnDepth
from tictactoe_search._kernels.compile import Array
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._table import new_table
from tictactoe_search._tree.leaves import UNPROVEN, examine
from tictactoe_search._tree.nodes import Node
from tictactoe_search._values import PROVEN, SCALE, WIN

Network = Callable[[Array], tuple[Array, Array | None]]
"""From `[board, cell]` in the mover's view, to logits and to values from -1 to 1, if it has any."""

# What alpha-beta gets of the time, for each visit of the tree, and at most.
_PROVER_SHARE, _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES = 0.15, 100, 1_000_000

_MOST_BYTES, _BYTES_A_NODE, _BYTES_A_CELL = 24_000_000, 600, 7
_MOST_VISITS, _VISITS_AT_NO_DEPTH = 2_000_000, 16  # a limit on depth doubles this for each ply
_PRIOR_TEMPERATURE = 1.2
_SHARE_OF_THE_LINES = 0.5  # added to the priors of several lines, so that each gets a search
_SUREST = 0.999  # only a proof is certain


class TreeSearch:
    """The network sees one board at a time: how a batch is sliced follows the model's pace, and
    could change the answer by rounding."""

    def __init__(self, prover: AlphaBeta, network: Network, twins: Twins, stop: StopFlag) -> None:
        self._prover, self._network, self._twins, self._stop = prover, network, twins, stop
        self._seen: dict[bytes, Node] = {}
        self._visits = self._nodes = 0
        self._marks, self._proofs = int(np.count_nonzero(twins.view)), new_table(1 << 14)
        self._path, self._moves = np.zeros((2, len(twins.view)), np.int16)
        self._view = twins.view.copy()

    def run(self, limits: Limits, lines: int | None, on_depth: OnDepth) -> Findings:
        started, ms, stop = time.monotonic(), limits._shortest_ms, self._stop
        by_depth = limits.max_depth and _VISITS_AT_NO_DEPTH << min(limits.max_depth, 20)
        visits = min(filter(None, (limits.max_nodes, by_depth, _MOST_VISITS)))
        nodes = min(visits * _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES)
        share = Limits(limits.max_depth, nodes, ms and math.ceil(ms * _PROVER_SHARE))
        proven = replace(
            self._prover.search(self._twins, share, stop, None if lines == 1 else lines), nodes=0
        )
        moves, has_lines = self._prover.open_moves(proven), (lines or 1) > 1
        is_forced = len(moves) == 1 and not (proven.draws or lines)
        has_won = proven.values[proven.ranked[0]] > PROVEN
        if not moves or is_forced or (has_won and not has_lines) or stop._has_cut_short(limits):
            return replace(proven, is_cut_short=stop._has_cut_short(limits))

        self._max_depth = limits.max_depth or len(self._view)
        most_nodes = _MOST_BYTES // (_BYTES_A_NODE + _BYTES_A_CELL * len(self._view))
        with stop._allowing(ms=ms and max(1, ms - int(1000 * (time.monotonic() - started)))):
            root, is_open = self._judge(np.array(moves), 0.0), True
            root.priors[:lines] += has_lines * _SHARE_OF_THE_LINES / (lines or 1)
            while (
                is_open
                and self._visits < visits
                and self._nodes < most_nodes
                and not stop._has_ended()
            ):
                before, is_open = self._visits, self._play_out(root, 0, has_lines)
                is_open &= has_lines or root.proof is None
                if on_depth and before >= 8 and before.bit_length() < self._visits.bit_length():
                    on_depth(self._findings(root, proven))
            return replace(self._findings(root, proven), is_cut_short=stop._has_cut_short(limits))

    def _play_out(self, node: Node, depth: int, skips_draws: bool = False) -> bool:
        """Go down by PUCT to a new position, and back up. Return whether the node is still open."""
        if depth and (node.proof is not None or depth >= self._max_depth):
            node.visits, self._visits = node.visits + 1, self._visits + 1
            return False
        index = node.select(skips_draws)
        self._path[depth] = node.moves[index]
        if index < len(node.children):
            self._play_out(node.children[index], depth + 1)
        else:
            node.children.append(self._leaf(depth + 1))
        return node.update(self._marks + depth + 4 - WIN)  # what is left out lets a threat stand

    def _leaf(self, depth: int) -> Node:
        self._nodes += 1
        parts = self._prover.state, self._proofs, self._stop._budget
        proof, count, estimate = examine(*parts, self._path[:depth], self._view, self._moves)
        moves = self._moves[:count].copy()
        if proof != UNPROVEN:
            return Node(moves, moves, int(np.sign(proof)), proof)
        if count == 1 and depth < self._max_depth:  # a forced move needs no network
            self._path[depth] = moves[0]
            node = Node(moves, np.ones(1), 0, own_weight=1e-9, children=[self._leaf(depth + 1)])
            node.update(self._marks + depth + 4 - WIN)
            return node
        if twin := self._seen.get(self._view.tobytes()):
            return Node(twin.moves, twin.priors, twin.value, twin.proof)
        return self._seen.setdefault(self._view.tobytes(), self._judge(moves, estimate / SCALE))

    def _judge(self, moves: Array, estimate: float) -> Node:
        """Line counts stand in for a network that has no value."""
        self._visits += 1
        logits, values = self._network(self._view[None].astype(np.float32))
        logits = logits[0, moves]
        order = (-logits).argsort(kind="stable")
        weights = np.exp((logits[order] - logits[order[0]]) / _PRIOR_TEMPERATURE)
        value = math.tanh(estimate) if values is None else values.item()
        return Node(moves[order], weights / weights.sum(), value)

    def _findings(self, root: Node, proven: Findings) -> Findings:
        """No unproven move's value may pass that of one with more visits."""
        twins, tried = self._twins, dict(root.ranking())
        values, draws = np.array(proven.values), set(proven.draws)
        ceiling = PROVEN if tried else _as_value(root.value)
        for move in [*tried, *root.moves[len(tried) :].tolist()]:
            child = tried.get(move)
            if child is None or child.proof is None:
                values[move] = ceiling = min(
                    _as_value(-child.value) if child else PROVEN, ceiling - 1
                )
            else:
                values[move] = -child.proof
                draws.update(() if child.proof else twins.of(move))

        # Moves that are remote, or were lost before the tree began, keep their order at the end.
        candidates = [move for move in proven.ranked if twins.is_candidate[move]]
        settled = [m for m in candidates if m in proven.draws or proven.values[m] > PROVEN]
        best = sorted([*settled, *root.moves.tolist()], key=lambda move: -values[move])
        is_searched = [move in tried or move in settled or len(best) == 1 for move in best]
        lines = {move: child.line() for move, child in tried.items()}
        return replace(
            proven,
            ranked=twins.expand(list(dict.fromkeys(best + candidates))),
            values=twins.spread(values, -PROVEN),
            searched=twins.count(best[: [*is_searched, False].index(False)]),
            depth=min(max(1 + len(lines.get(best[0], ())), proven.depth), self._max_depth),
            nodes=self._visits,
            line_after=lambda move: twins.line_after(
                move, lambda m: lines.get(m) or proven.line_after(m)
            ),
            draws=draws,
            estimate=math.tanh(values[best[0]] / SCALE),
            is_selective=True,
        )


def _as_value(result: float) -> int:
    return round(SCALE * math.atanh(max(-_SUREST, min(result, _SUREST))))
