"""What the engine answers, and how that follows from a search's findings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from tictactoe_game import Position
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._engine.forecast import expected_result
from tictactoe_search._findings import Findings, has_exact_distance
from tictactoe_search._values import MOST_SCORE, PROVEN, WIN, as_scores


class Outcome(Enum):
    """The result of best play for the player who makes a move. All but `UNKNOWN` are proven."""

    WIN = "win"
    DRAW = "draw"
    LOSS = "loss"
    UNKNOWN = "unknown"


_SCORES = {Outcome.WIN: 1.0, Outcome.DRAW: 0.0, Outcome.LOSS: -1.0}


@dataclass(frozen=True)
class Effort:
    """What an answer took. It `is_cut_short` if a deadline or a flag ended it before its limits."""

    depth: int
    nodes: int
    time_ms: int = field(compare=False)
    is_cut_short: bool


@dataclass(frozen=True)
class Decision:
    """Below full strength a player may move without a search, and so with no `effort`.

    The others are as in an analysis, and only a full-strength search gives them.
    """

    move: int
    effort: Effort | None
    outcome: Outcome | None = None
    x_expected_score: float | None = None
    max_plies: int | None = None


@dataclass(frozen=True)
class MoveAnalysis:
    """One move, for the player who makes it.

    `plies` counts the moves to the end, this one included, where that is exact. A proven win or
    loss takes at most `max_plies`. A mirror image of a better-ranked move is the `same_as` it.
    `score` is 1, 0 or -1 for a proven outcome, and otherwise an estimate between. Unless the move
    `is_searched`, that estimate says only that it is no better than the moves before it.
    """

    move: int
    outcome: Outcome
    plies: int | None
    score: float
    principal_variation: tuple[int, ...] = ()
    is_searched: bool = True
    max_plies: int | None = None
    same_as: int | None = None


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


def decision(position: Position, found: Findings, move: int, effort: Effort) -> Decision:
    outcome, score = _standing(position, found, move, found.ranked)
    max_plies = None if outcome is Outcome.UNKNOWN else _max_plies(position, found, move)
    return Decision(move, effort, outcome, score, max_plies)


def summarize(
    position: Position, found: Findings, twins: Twins, first: int, lines: int, ms: int
) -> Analysis:
    """`first` is the one of the best moves that the engine would play."""
    twin_of, is_candidate = twins.candidate_of.tolist(), twins.is_candidate.tolist()
    ranked = [first, *(move for move in found.ranked if move != first)]
    leaders: dict[int, int] = {}  # by candidate: the best-ranked of its mirror images
    for move in ranked:
        leaders.setdefault(twin_of[move], move)
    ranks = {candidate: rank for rank, candidate in enumerate(leaders)}
    searched = set(found.ranked[: found.searched])
    if found.is_selective:
        ranked.sort(key=lambda move: ranks[twin_of[move]])
        searched = {move for move in searched if ranks[twin_of[move]] < lines}
    asked = {move for move in ranked if is_candidate[twin_of[move]] or not twins.is_narrowed}

    scores, ceiling, moves = as_scores(found.values).tolist(), 1.0, []
    for move in ranked:
        leader = leaders[twin_of[move]]
        if move not in asked:
            moves.append(MoveAnalysis(move, Outcome.UNKNOWN, None, -MOST_SCORE, is_searched=False))
            continue
        outcome = _outcome(found, move)
        if (score := _SCORES.get(outcome)) is None:
            score = ceiling = min(scores[move], ceiling)
        has_line = move in searched and ranks[twin_of[move]] < lines
        line = (move, *found.line_after(move)) if has_line else (move,) * (move in searched)
        plies, max_plies = _plies(position, found, move), _max_plies(position, found, move)
        same_as = None if leader == move else leader
        moves.append(
            MoveAnalysis(move, outcome, plies, score, line, move in searched, max_plies, same_as)
        )

    outcome, score = _standing(position, found, first, asked)
    is_open = outcome is not Outcome.WIN and len(asked) < len(ranked)
    return Analysis(
        outcome=Outcome.UNKNOWN if is_open else outcome,
        moves=tuple(moves),
        best_moves=tuple(sorted(found.best_moves)),
        principal_variation=moves[0].principal_variation or (first,),
        depth=found.depth,
        nodes=found.nodes,
        x_expected_score=score,
        effort=Effort(found.depth, found.nodes, ms, found.is_cut_short),
    )


def _standing(
    position: Position, found: Findings, best: int, moves: Iterable[int]
) -> tuple[Outcome, float]:
    """The outcome and X's expected score, if the player is to choose among those `moves`."""
    outcome = _outcome(found, best)
    if outcome is not Outcome.WIN and any(_outcome(found, m) is Outcome.UNKNOWN for m in moves):
        outcome = Outcome.UNKNOWN  # another move might yet win
    if (result := _SCORES.get(outcome)) is None:
        result = expected_result(position, found.estimate, found.is_by_a_head)
    return outcome, (1 + position.player * result) / 2


def _outcome(found: Findings, move: int) -> Outcome:
    if move in found.draws:
        return Outcome.DRAW
    if abs(found.values[move]) < PROVEN:
        return Outcome.UNKNOWN
    return Outcome.WIN if found.values[move] > 0 else Outcome.LOSS


def _plies(position: Position, found: Findings, move: int) -> int | None:
    marks = position.mark_count
    if move in found.draws:
        may_end_early = position.config.rule.forbids_moves(is_first_player=True)
        return None if may_end_early else position.config.cell_count - marks
    is_exact = has_exact_distance(found.values[move], marks, found.full_depths[move])
    return _max_plies(position, found, move) if is_exact else None


def _max_plies(position: Position, found: Findings, move: int) -> int | None:
    value = abs(found.values[move])
    return WIN - value - position.mark_count if value > PROVEN else None
