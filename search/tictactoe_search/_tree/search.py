"""One search by a model: alpha-beta for what is quick to prove, and then the tree."""

import math
import time
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tictactoe_search._alpha_beta.search import AlphaBeta
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._findings import Findings, OnDepth
from tictactoe_search._kernels.compile import Array
from tictactoe_search._limits import Limits, StopFlag, ms_since
from tictactoe_search._table import new_table
from tictactoe_search._tree.leaves import UNPROVEN, examine
from tictactoe_search._tree.network import Judge
from tictactoe_search._values import PROVEN, SCALE, WIN

# What alpha-beta gets of the time, for each visit of the tree, and at most.
_PROVER_SHARE, _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES = 0.15, 100, 1_000_000

_MOST_BYTES, _BYTES_A_NODE, _BYTES_A_CELL = 24_000_000, 600, 7
_MOST_VISITS, _VISITS_AT_NO_DEPTH = 2_000_000, 16  # a limit on depth doubles this for each ply
_EXPLORATION, _FIRST_PLAY_REDUCTION, _PRIOR_TEMPERATURE = 1.4, 0.3, 1.2
_SHARE_OF_THE_LINES = 0.5  # added to the priors of several lines, so that each gets a search
_SUREST = 0.999  # only a proof is certain


@dataclass(slots=True, eq=False)
class Node:
    """Its values are for the side to move there. A `proof` is on the common scale; 0 is a draw."""

    moves: Array  # those that could matter, likeliest first
    priors: Array
    value: float
    proof: int | None = None
    own_value: float = 0  # before any child was tried
    own_weight: float = 1  # of that, against a visit of a child
    visits: float = 1
    children: list["Node"] = field(default_factory=list)  # of the first `moves`

    def select(self, skips_draws: bool) -> int:
        """The index of the move that has the highest PUCT score, which may be the next untried."""
        scale, tried = _EXPLORATION * math.sqrt(self.visits), len(self.children)
        priors, best, best_score = self.priors[: tried + 1].tolist(), tried, -math.inf
        if tried < len(priors):
            guess = self.value - _FIRST_PLAY_REDUCTION * math.sqrt(sum(priors[:tried]))
            best_score = guess + scale * priors[tried]
        for index, child in enumerate(self.children):
            if child.proof is None or (child.proof == 0 and not skips_draws):
                score = scale * priors[index] / (1 + child.visits) - child.value
                if score > best_score:
                    best, best_score = index, score
        return best

    def update(self, best_proof: int) -> bool:
        """Take the mean of the values, and return whether any move is still unproven.

        `best_proof` is that of the moves that are left out. Moves proven to lose count for nothing:
        nobody would play them, and a threat would draw hundreds of visits just by refuting them.
        """
        is_open, weight = len(self.children) < len(self.moves), self.own_weight
        total = weight * self.own_value
        for child in self.children:
            if child.proof is None:
                is_open = True
            else:
                best_proof = max(best_proof, -child.proof)
            if child.proof is None or child.proof < PROVEN:
                total, weight = total - child.visits * child.value, weight + child.visits
        self.visits, self.value = max(weight, 1), max(total / weight, -(best_proof < 0))
        if best_proof > PROVEN or not is_open:
            self.proof, self.value = best_proof, (best_proof > 0) - (best_proof < 0)
        return is_open

    def ranking(self) -> list[tuple[int, "Node"]]:
        """The tried moves and their nodes, best first: by proof, and then by visits."""
        tried = zip(self.moves.tolist(), self.children, strict=False)
        return sorted(tried, key=lambda m: (m[1].proof or 0, -m[1].visits, m[1].value))

    def line(self) -> list[int]:
        return next(([move, *child.line()] for move, child in self.ranking()), [])


class TreeSearch:
    """The network sees one board at a time: how a batch is sliced follows the model's pace, and
    could change the answer by rounding."""

    def __init__(
        self,
        prover: AlphaBeta,
        network: Judge,
        twins: Twins,
        last_moves: tuple[int, ...],
        limits: Limits,
        stop: StopFlag,
    ) -> None:
        self._prover, self._network, self._twins = prover, network, twins
        self._last_moves = last_moves
        self._limits, self._stop, self._view = limits, stop, twins.view.copy()
        self._marks, self._proofs = int(np.count_nonzero(twins.view)), new_table(1 << 14)
        self._path, self._board = np.zeros_like(twins.view, np.int16), prover.state["board"]
        self._depth = 0
        self._seen: dict[bytes, Node] = {}
        self._visits, self._max_depth = 0, limits.max_depth or len(twins.view)
        by_depth = limits.max_depth and _VISITS_AT_NO_DEPTH << min(limits.max_depth, 20)
        self._max_visits = min(filter(None, (limits.max_nodes, by_depth, _MOST_VISITS)))
        self._room = _MOST_BYTES // (_BYTES_A_NODE + _BYTES_A_CELL * len(twins.view))  # for nodes

    def run(self, lines: int | None, on_depth: OnDepth) -> Findings:
        started, limits, stop = time.monotonic(), self._limits, self._stop
        is_overdue = stop._has_ended()  # as the rest of a late review is, and a model may be slow
        proven, has_lines = self._prove(None if lines == 1 else lines), (lines or 1) > 1
        moves, ms = self._prover.open_moves(proven), limits._shortest_ms
        is_forced = len(moves) == 1 and not (proven.draws or lines)
        has_won = proven.values[proven.ranked[0]] > PROVEN
        if not moves or is_forced or (has_won and not has_lines) or stop.is_set() or is_overdue:
            return replace(proven, is_cut_short=proven.is_cut_short or stop._has_ended())

        with stop._allowing(ms=ms and max(1, ms - ms_since(started))):
            root, is_open = self._judge(np.array(moves), 0.0, 0), True
            root.priors[:lines] += has_lines * _SHARE_OF_THE_LINES / (lines or 1)
            while is_open and self._may_go_on():
                before, is_open = self._visits, self._play_out(root, 0, has_lines)
                is_open &= has_lines or root.proof is None
                if before >= 8 and before.bit_length() < self._visits.bit_length():
                    # The tree's own depth, which the prover's would hide for most of the search.
                    self._note_depth(self._findings(root, replace(proven, depth=0)), on_depth)
            is_starved = stop._has_ended() and not root.children
            is_cut_short = proven.is_cut_short or is_starved or stop._has_cut_short(limits)
        return replace(self._findings(root, proven), is_cut_short=is_cut_short)

    def _note_depth(self, found: Findings, on_depth: OnDepth) -> None:
        """The best line may shrink or stand while the tree grows, and that is no new depth."""
        if found.depth > self._depth:
            self._depth = found.depth
            if on_depth:
                on_depth(found)

    def _prove(self, lines: int | None) -> Findings:
        nodes = min(self._max_visits * _PROVER_NODES_A_VISIT, _MOST_PROVER_NODES)
        times = self._limits.max_time_ms, self._limits.deadline_ms
        shares = (ms and math.ceil(ms * _PROVER_SHARE) for ms in times)
        limits = Limits(self._limits.max_depth, nodes, *shares)
        found = self._prover.search(self._twins, limits, self._stop, lines, None)
        # If it only waited out its own share of the time, the tree may still get all of its.
        is_pressed = self._stop._has_ended() or limits._shortest_ms != limits.max_time_ms
        return replace(found, nodes=0, is_cut_short=found.is_cut_short and is_pressed)

    def _may_go_on(self) -> bool:
        return self._visits < self._max_visits and self._room > 0 and not self._stop._has_ended()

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
        self._room -= 1
        parts = self._prover.state, self._proofs, self._stop._budget
        proof, count, estimate = examine(*parts, self._path[:depth], self._view)
        moves = self._board["moves"][self._marks + depth, :count].astype(np.int16)
        if proof != UNPROVEN:
            return Node(moves, moves, int(np.sign(proof)), proof)
        if count == 1 and depth < self._max_depth:  # a forced move needs no network
            self._path[depth] = moves[0]
            node = Node(moves, np.ones(1), 0, own_weight=1e-9, children=[self._leaf(depth + 1)])
            node.update(self._marks + depth + 4 - WIN)
            return node
        if twin := self._seen.get(self._view.tobytes()):
            return Node(twin.moves, twin.priors, twin.value, twin.proof, own_value=twin.value)
        node = self._judge(moves, estimate / SCALE, depth)
        return self._seen.setdefault(self._view.tobytes(), node)

    def _judge(self, moves: Array, estimate: float, depth: int) -> Node:
        """Line counts stand in for a network that has no value."""
        self._visits += 1
        logits, values = self._network(
            self._view,
            [*self._last_moves, *self._path[:depth].tolist()],
            depth % 2 == self._twins.colour,
        )
        logits = logits[0, moves]
        order = (-logits).argsort(kind="stable")
        weights = np.exp((logits[order] - logits[order[0]]) / _PRIOR_TEMPERATURE)
        value = math.tanh(estimate) if values is None else values.item()
        return Node(moves[order], weights / weights.sum(), value, own_value=value)

    def _findings(self, root: Node, proven: Findings) -> Findings:
        """No unproven move's value may pass that of one with more visits."""
        twins, tried = self._twins, dict(root.ranking())
        values, is_drawn = np.array(proven.values), np.zeros(len(twins.view), bool)
        ceiling = PROVEN if tried else _as_value(root.value)
        for move in [*tried, *root.moves[len(tried) :].tolist()]:
            child = tried.get(move)
            if child is None or child.proof is None:
                value = _as_value(-child.value) if child else PROVEN
                values[move] = ceiling = min(value, ceiling - 1)
            else:
                values[move], is_drawn[move] = -child.proof, child.proof == 0

        # Moves that are remote, or were lost before the tree began, keep their order at the end.
        candidates = [move for move in proven.ranked if twins.is_candidate[move]]
        settled = [m for m in candidates if m in proven.draws or proven.values[m] > PROVEN]
        best = sorted([*settled, *root.moves.tolist()], key=lambda move: -values[move])
        is_searched = [move in tried or move in settled or len(best) == 1 for move in best]
        lines = {move: child.line() for move, child in tried.items()}
        depth = max(1 + len(lines.get(best[0], ())), proven.depth, self._depth)
        return replace(
            proven,
            ranked=twins.expand(list(dict.fromkeys(best + candidates))),
            values=twins.spread(values, -PROVEN),
            searched=twins.count(best[: [*is_searched, False].index(False)]),
            depth=min(depth, self._max_depth),
            nodes=self._visits,
            line_after=partial(twins.line_after, lambda m: lines.get(m) or proven.line_after(m)),
            draws={*proven.draws, *(m for m in proven.ranked if is_drawn[twins.candidate_of[m]])},
            estimate=math.tanh(values[best[0]] / SCALE),
            is_selective=True,
        )


def _as_value(result: float) -> int:
    return round(SCALE * math.atanh(max(-_SUREST, min(result, _SUREST))))
