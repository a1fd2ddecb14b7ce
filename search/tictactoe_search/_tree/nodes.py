"""A node of the tree, and how its value and proof follow from its children's."""

import math
from dataclasses import dataclass, field

from tictactoe_search._kernels.compile import Array
from tictactoe_search._values import PROVEN

_EXPLORATION, _FIRST_PLAY_REDUCTION = 1.4, 0.3


@dataclass(slots=True, eq=False)
class Node:
    """Its values are for the side to move there. A `proof` is on the common scale; 0 is a draw."""

    moves: Array  # those that could matter, likeliest first
    priors: Array
    value: float
    proof: int | None = None
    own_weight: float = 1  # of the network's value, against a visit of a child
    visits: float = 1
    children: list["Node"] = field(default_factory=list)  # of the first `moves`
    own_value: float = field(init=False)

    def __post_init__(self) -> None:
        self.own_value = self.value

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
