"""What the engine answers, and how that follows from a search's findings."""

from dataclasses import dataclass, field
from enum import Enum

from tictactoe_game import Position
from tictactoe_search._engine.forecast import expected_result
from tictactoe_search._findings import Findings, has_exact_distance
from tictactoe_search._values import PROVEN, WIN, as_scores


class Outcome(Enum):
    """The result of best play for the player who makes a move. All but `UNKNOWN` are proven."""

    WIN = "win"
    DRAW = "draw"
    LOSS = "loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Effort:
    """What an answer took. It `is_cut_short` if a deadline or a flag ended it before its limits."""

    depth: int
    nodes: int
    time_ms: int = field(compare=False)
    is_cut_short: bool


@dataclass(frozen=True)
class Decision:
    """Below full strength a player may move without a search, and so with no `effort`."""

    move: int
    effort: Effort | None


@dataclass(frozen=True)
class MoveAnalysis:
    """One move, for the player who makes it.

    `plies` counts the moves to the end, this one included, where that is exact.
    `score` is 1, 0 or -1 for a proven outcome, and otherwise an estimate between. Unless the move
    `is_searched`, that estimate says only that it is no better than the moves before it.
    """

    move: int
    outcome: Outcome
    plies: int | None
    score: float
    principal_variation: tuple[int, ...] = ()
    is_searched: bool = True


@dataclass(frozen=True)
class Analysis:
    """Every legal move, best first, and the outcome for the player to move.

    `x_expected_score` is 1 if X wins, 0.5 for a draw and 0 if O wins, or an estimate between.
    """

    outcome: Outcome
    moves: tuple[MoveAnalysis, ...]
    best_moves: tuple[int, ...]
    principal_variation: tuple[int, ...]
    depth: int
    nodes: int
    x_expected_score: float
    effort: Effort


def summarize(position: Position, found: Findings, first: int, lines: int, ms: int) -> Analysis:
    """`first` is the one of the best moves that the engine would play."""
    ranked = [first, *(move for move in found.ranked if move != first)]
    searched = min(found.searched, lines) if found.is_selective else found.searched
    scores, ceiling, moves = as_scores(found.values).tolist(), 1.0, []
    for rank, move in enumerate(ranked):
        outcome, plies, score = _proof(position, found, move)
        if outcome is Outcome.UNKNOWN:
            score = ceiling = min(scores[move], ceiling)
        line = (move, *(found.line_after(move) if rank < lines else ())) if rank < searched else ()
        moves.append(MoveAnalysis(move, outcome, plies, score, line, rank < searched))

    outcome, result = moves[0].outcome, moves[0].score
    if outcome is not Outcome.WIN and any(move.outcome is Outcome.UNKNOWN for move in moves):
        # Another move might yet win.
        outcome, result = Outcome.UNKNOWN, expected_result(position, found.estimate)
    return Analysis(
        outcome=outcome,
        moves=tuple(moves),
        best_moves=tuple(sorted(found.best_moves)),
        principal_variation=moves[0].principal_variation or (first,),
        depth=found.depth,
        nodes=found.nodes,
        x_expected_score=(1 + position.player * result) / 2,
        effort=Effort(found.depth, found.nodes, ms, found.is_cut_short),
    )


def _proof(position: Position, found: Findings, move: int) -> tuple[Outcome, int | None, float]:
    value, marks = found.values[move], position.mark_count
    if move in found.draws:
        may_end_early = position.config.rule.forbids_moves(is_first_player=True)
        return Outcome.DRAW, None if may_end_early else position.config.cell_count - marks, 0.0
    if abs(value) < PROVEN:
        return Outcome.UNKNOWN, None, 0.0
    is_exact = has_exact_distance(value, marks, found.full_depths[move])
    plies = WIN - abs(value) - marks if is_exact else None
    return (Outcome.WIN, plies, 1.0) if value > 0 else (Outcome.LOSS, plies, -1.0)
