"""Models on the same positions: where they differ, what that costs, and their speed."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from statistics import fmean, median
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tictactoe_game import GameConfig, Position, X
from tictactoe_game.atn import GameRecord
from tictactoe_policy._progress import Report
from tictactoe_records import position_as_json
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_runtime.history import rows_of
from tictactoe_search import Judgement, Limits, guidance_of, guide_of, review_game

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy

_ROLES = "model", "against"
_COUNTS = {
    "blunders": Judgement.BLUNDER,
    "mistakes": Judgement.MISTAKE,
    "inaccuracies": Judgement.INACCURACY,
}
_WORST = 10
_BATCH, _TIMED_BATCHES, _WARM_UPS = 64, 5, 5


class Entrant(NamedTuple):
    name: str
    policy: "OnnxPolicy | TicTacToePolicy"


class _Choice(NamedTuple):
    """`score` is the mover's expected one after the move, and `loss` how far that has fallen."""

    move: int
    judgement: Judgement | None
    score: float
    loss: float


def compare(
    entrants: Sequence[Entrant], positions: Sequence[Position], nodes: int, report: Report
) -> dict[str, Any]:
    """For one model or two. A position counts as often as it occurs, and is judged once."""
    distinct = Counter((position, position.last_moves) for position in positions)
    judge = _Judge(positions[0].config, nodes)
    boards = [position for position, _ in distinct]
    with _like_a_worker(entrants):
        moves, seconds = _timed_moves(entrants, boards)
        in_a_batch = [_seconds_in_a_batch(policy, positions) for _, policy in entrants]
    rows: list[tuple[Position, list[_Choice]]] = []
    for position, *chosen in zip(boards, *moves, strict=True):
        rows.append((position, [judge.choice(position, move) for move in chosen]))
        report("Judging", len(rows), len(distinct))

    every = [
        row for (_, row), count in zip(rows, distinct.values(), strict=True) for _ in range(count)
    ]
    result: dict[str, Any] = {"positions": len(positions), "distinct_positions": len(distinct)}
    if len(entrants) > 1:
        result["agreement"] = fmean(one.move == other.move for one, other in every)
    for index, (name, _) in enumerate(entrants):
        choices = [row[index] for row in every]
        result[_ROLES[index]] = {
            "name": name,
            **{key: sum(c.judgement is kind for c in choices) for key, kind in _COUNTS.items()},
            "mean_loss": round(fmean(choice.loss for choice in choices), 5),
            "ms_alone": round(1000 * median(seconds[index]), 4),
            "ms_in_a_batch": round(1000 * in_a_batch[index], 4),
        }
    if len(entrants) > 1:
        result["worst_disagreements"] = _worst_disagreements(rows)
    return result | {"judge": judge.name}


class _Judge:
    """The reviewer, with the strongest search that the game has."""

    def __init__(self, config: GameConfig, nodes: int) -> None:
        is_bundled = config.name in bundled_models()
        guide = guide_of(OnnxPolicy.bundled(config.name) if is_bundled else None)
        self._guidance, self._limits = guidance_of(guide), Limits(max_nodes=nodes)
        self._choices: dict[tuple[Position, int], _Choice] = {}
        self.name = f"{'guided' if guide else 'search'}:nodes={nodes}"

    def choice(self, position: Position, move: int) -> _Choice:
        if (position, move) not in self._choices:
            review = review_game(GameRecord.of(position, [move]), self._limits, **self._guidance)
            (verdict,) = review.verdicts
            before, after = (
                score if position.player == X else 1 - score
                for score in (review.x_expected_score, verdict.x_expected_score)
            )
            loss = max(0.0, before - after)
            self._choices[position, move] = _Choice(move, verdict.judgement, after, loss)
        return self._choices[position, move]


def _like_a_worker(entrants: Sequence[Entrant]) -> AbstractContextManager[None]:
    """On one thread, as an ONNX file runs anyway."""
    if all(isinstance(policy, OnnxPolicy) for _, policy in entrants):
        return nullcontext()
    from tictactoe_policy._networks.base import one_thread  # and with it, torch

    return one_thread()


def _timed_moves(
    entrants: Sequence[Entrant], positions: list[Position]
) -> tuple[list[list[int]], list[list[float]]]:
    """They take turns, long enough to warm the caches, so that a busy spell slows both alike."""
    moves: list[list[int]] = [[] for _ in entrants]
    seconds: list[list[float]] = [[] for _ in entrants]
    for start in range(0, len(positions), _BATCH):
        for index, (_, policy) in enumerate(entrants):
            for _ in range(_WARM_UPS):
                policy.choose_move(positions[start])
            for position in positions[start : start + _BATCH]:
                started = perf_counter()
                moves[index].append(policy.choose_move(position))
                seconds[index].append(perf_counter() - started)
    return moves, seconds


def _seconds_in_a_batch(
    policy: "OnnxPolicy | TicTacToePolicy", positions: Sequence[Position]
) -> float:
    batch = [positions[index % len(positions)] for index in range(_BATCH)]
    inputs = [np.array([position.movers_view for position in batch], np.float32)]
    if history := getattr(policy, "history", 0):
        inputs.append(rows_of((position.last_moves for position in batch), history))
    times = []
    for _ in range(_TIMED_BATCHES):
        started = perf_counter()
        policy.predict(*inputs)
        times.append(perf_counter() - started)
    return median(times) / _BATCH


def _worst_disagreements(rows: list[tuple[Position, list[_Choice]]]) -> list[dict[str, Any]]:
    """Those where the two moves are the furthest apart in worth, whichever is the better."""
    differing = {position: choices for position, choices in rows if len(set(choices)) > 1}
    worst = sorted(differing, key=lambda each: -np.ptp([c.score for c in differing[each]]))
    return [_disagreement(position, differing[position]) for position in worst[:_WORST]]


def _disagreement(position: Position, choices: list[_Choice]) -> dict[str, Any]:
    fields = position_as_json(position)
    del fields["last_moves"]
    flags = [
        f"--{key.replace('_', '-')}={value}" for key, value in fields.items() if key != "board"
    ]
    command = shlex.join(["tictactoe", "analyze", fields["board"], *flags])
    for role, choice in zip(_ROLES, choices, strict=True):
        fields[role] = {
            "move": choice.move,
            "square": position.config.square_name(choice.move),
            "expected_score": round(choice.score, 3),
            "judgement": choice.judgement and choice.judgement.name.lower(),
        }
    return fields | {"command": command}
