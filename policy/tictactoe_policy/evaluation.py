"""Measuring a policy: against the teacher of its game, or beside another on given positions."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from tictactoe_game import GameConfig, InputError, O, Player, Position, Rule, Tally, X, play_game
from tictactoe_policy._boards import Array, all_positions_with_history, best_legal
from tictactoe_policy._examples.dataset import label
from tictactoe_policy._examples.positions import sample_positions
from tictactoe_policy._examples.sampling import (
    Stream,
    check_samples,
    random_stream,
    right_moves,
    sample_with_history,
)
from tictactoe_policy._judging.comparison import Entrant, compare
from tictactoe_policy._judging.own_play import OwnPlay
from tictactoe_policy._networks.loading import find_model, load_policy
from tictactoe_policy._progress import Report, silent
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.history import NO_MOVE
from tictactoe_runtime.rules import legal_moves, required_blocks, winning_moves
from tictactoe_search import Teacher

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy

__all__ = ["EvaluationReport", "all_positions_with_history", "compare_policies", "evaluate_policy"]


@dataclass(frozen=True)
class EvaluationReport:
    """Rates run from 0 to 1, and are `None` where no position called for the skill.

    `losing_lines` counts the sequences of replies that beat the policy, as X or O, of all there
    are. It is `None` beyond 4x4. `best_move_agreement` counts only the soonest win and the latest
    loss. `value_error` is the value's mean distance from a proven result, if the policy has one.
    """

    board_size: int
    positions_evaluated: int
    agreement_metric: str
    move_agreement: float | None
    illegal_move_rate: float
    immediate_win_accuracy: float | None
    required_block_accuracy: float | None
    parameter_count: int
    games_vs_random_as_x: dict[str, int]
    games_vs_random_as_o: dict[str, int]
    games_vs_teacher_as_x: dict[str, int]
    games_vs_teacher_as_o: dict[str, int]
    opponent: str
    seed: int
    exhaustive: bool
    win_length: int
    teacher: str
    immediate_win_positions: int
    required_block_positions: int
    losing_lines: int | None
    best_move_agreement: float | None = None
    value_error: float | None = None
    rule: str = Rule.FREESTYLE.value

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate_policy(
    policy: "TicTacToePolicy | OnnxPolicy",
    samples: int = 1000,
    search_depth: int = 3,
    games: int = 20,
    seed: int = 42,
    *,
    progress: Report = silent,
) -> EvaluationReport:
    """Judge a policy on every position of 3x3, or on `samples` fresh ones, and in `games` games.

    Up to 4x4 a move agrees if it keeps the game's value. Beyond, it agrees if a search of
    `search_depth` scores it best, which proves nothing about perfect play.
    """
    check_samples(samples)
    if games < 0:
        raise InputError(f"games must be 0 or more, not {games}.")
    config = policy.config
    teacher = Teacher(config, search_depth)
    exhaustive = config.board_size == 3
    if exhaustive:
        positions = all_positions_with_history(config)
    else:
        positions = sample_with_history(config, samples, random_stream(seed, Stream.EVALUATION))
    boards, history = positions.views, getattr(policy, "history", 0)  # no checkpoint has one

    def choose(boards: Array, *last_moves: Array) -> Array:
        return best_legal(config, boards, policy.predict(boards, *last_moves)[0])

    scores, values = policy.predict(*(positions.arrays if history else [boards]))
    chosen = np.arange(len(boards)), best_legal(config, boards, scores)
    best = right_moves(teacher, boards, progress, fastest=True)
    wins, blocks = winning_moves(config, boards), required_blocks(config, boards)
    matches = _Matches(policy, teacher, games, seed, progress)
    return EvaluationReport(
        board_size=config.board_size,
        positions_evaluated=len(boards),
        agreement_metric="optimal-move accuracy" if teacher.is_exact else "teacher-move agreement",
        move_agreement=_accuracy(
            right_moves(teacher, boards) if teacher.is_exact else best, chosen
        ),
        illegal_move_rate=float(np.mean(~legal_moves(config, boards)[chosen])),
        immediate_win_accuracy=_accuracy(wins, chosen),
        required_block_accuracy=_accuracy(blocks, chosen),
        parameter_count=policy.parameter_count,
        games_vs_random_as_x=matches.tally(X, matches.random_move),
        games_vs_random_as_o=matches.tally(O, matches.random_move),
        games_vs_teacher_as_x=matches.tally(X, matches.teacher_move),
        games_vs_teacher_as_o=matches.tally(O, matches.teacher_move),
        opponent="perfect minimax" if teacher.is_exact else "bounded-search teacher",
        seed=seed,
        exhaustive=exhaustive,
        win_length=config.win_length,
        teacher=teacher.name,
        immediate_win_positions=int(wins.any(axis=1).sum()),
        required_block_positions=int(blocks.any(axis=1).sum()),
        losing_lines=(
            sum(OwnPlay(config, choose, first, history).losses for first in (True, False))
            if teacher.is_exact
            else None
        ),
        best_move_agreement=_accuracy(best, chosen),
        value_error=None if values is None else _value_error(teacher, boards, values),
        rule=config.rule.value,
    )


def compare_policies(
    model: str,
    against: str | None = None,
    positions: Sequence[str | os.PathLike[str]] = (),
    *,
    samples: int | None = None,
    nodes: int = 10_000,
    seed: int = 42,
    progress: Report = silent,
    warn: Callable[[str], object] = warnings.warn,
) -> dict[str, Any]:
    """Have the engine judge the moves of a model or two, named as files or as bundled models.

    That is on up to `samples` of the `positions` in captures and games, or else on fresh ones.
    """
    entrants = [Entrant(name, load_policy(find_model(name))) for name in (model, against) if name]
    config = entrants[0].policy.config
    if (other := entrants[-1].policy.config) != config:
        raise InputError(f"{model} plays {config.name}, but {against} plays {other.name}.")
    check_samples(samples := (10_000 if positions else 1000) if samples is None else samples)
    if not positions:
        return compare(entrants, _fresh_positions(config, samples, seed), nodes, progress)

    def require_fit(position: Position) -> None:
        for _, policy in entrants:
            if isinstance(policy, OnnxPolicy):
                policy.require_fit(position)

    sample = sample_positions(positions, config, samples, seed, warn, progress, require_fit)
    counts = {"positions_in_files": sample.usable, "passed_over": sample.passed_over}
    return compare(entrants, sample.positions, nodes, progress) | counts


def _fresh_positions(config: GameConfig, count: int, seed: int) -> list[Position]:
    drawn = sample_with_history(config, count, random_stream(seed, Stream.EVALUATION))
    boards = np.where(drawn.views.sum(axis=1, keepdims=True), -drawn.views, drawn.views).tolist()
    return [
        Position.from_cells(cells, config.win_length, X, config.rule).with_last_moves(
            moves[moves != NO_MOVE]
        )
        for cells, moves in zip(boards, drawn.last_moves, strict=True)
    ]


def _value_error(teacher: Teacher, boards: Array, values: Array) -> float | None:
    _, truth, is_proven = label(teacher, boards)
    return float(np.abs(values - truth)[is_proven].mean()) if is_proven.any() else None


def _accuracy(right: Array, chosen: tuple[Array, Array]) -> float | None:
    applies = right.any(axis=1)
    return float(right[chosen][applies].mean()) if applies.any() else None


class _Matches:
    """Games from the empty board. The teacher varies them by choosing among its equal moves."""

    def __init__(
        self,
        policy: "TicTacToePolicy | OnnxPolicy",
        teacher: Teacher,
        games: int,
        seed: int,
        progress: Report,
    ) -> None:
        self._policy, self._teacher, self._games, self._progress = policy, teacher, games, progress
        self._random = Random(random_stream(seed, Stream.MATCHES).bytes(8))
        self._played = 0

    def random_move(self, position: Position) -> int:
        return self._random.choice(position.legal_moves)

    def teacher_move(self, position: Position) -> int:
        (best,) = self._teacher.best_moves(np.array([position.movers_view]))
        return self._random.choice([move for move in position.legal_moves if best[move]])

    def tally(self, side: int, opponent: Player) -> dict[str, int]:
        players = {side: self._policy.choose_move, -side: opponent}
        start = Position.empty(self._policy.config)
        results = []
        for _ in range(self._games):
            results.append(side * play_game(start, players[X], players[O]).winner)
            self._played += 1
            self._progress("Playing", self._played, 4 * self._games)
        return asdict(Tally.of(results))
