"""A policy in an ONNX file."""

import errno
import hashlib
import math
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tictactoe_game import (
    FULL_STRENGTH,
    InputError,
    ModelMismatchError,
    Position,
    X,
    pick_move,
    pick_move_lazily,
)
from tictactoe_game.checks import (
    Checkpoint,
    carry_on,
    check_first_player,
    position_in,
    require_last_moves,
)
from tictactoe_runtime._batches import (
    Array,
    BatchResult,
    best_cells,
    mask_illegal,
    movers_view,
    refusals,
)
from tictactoe_runtime._bundled import bundled_models
from tictactoe_runtime._model_file import read_properties
from tictactoe_runtime._rounding import calibrate, margin_for
from tictactoe_runtime._session import ModelOutputError, Session
from tictactoe_runtime.contract import MAX_FILE_BYTES, ModelMetadata
from tictactoe_runtime.history import (
    NO_MOVE,
    as_last_moves,
    fit_their_boards,
    latest,
    rows_of,
    suffice,
)

Turn = tuple[Position, int, int | None]
"""A position, and the level and seed at which to play it."""


class ModelFileError(InputError):
    """A file is not a policy that keeps to the model contract."""


class OnnxPolicy:
    """Stands in for `TicTacToePolicy`, without torch. It is safe to share between threads.

    `history` is how many of the latest moves the model looks at. A `Position` carries its own.
    Arrays of boards take `last_moves`: `[board, move]`, oldest first, and -1 where there are fewer.
    """

    def __init__(
        self, content: bytes | Path, name: str, metadata: ModelMetadata | None = None
    ) -> None:
        """Open, check and warm up a model from its file's bytes, or from the file.

        One whose `metadata` is given is trusted, and is not opened until it is first run.
        """
        self.name, self.version, self._content = name, version_of(content), content
        metadata = metadata or self._session.metadata
        self.config, self.history = metadata.config, metadata.history
        self.board_size, self.win_length = self.config.board_size, self.config.win_length
        self.architecture, self.parameter_count = metadata.architecture, metadata.parameter_count
        self.has_value, self.patterns = metadata.has_value, metadata.patterns

    @classmethod
    def bundled(cls, name: str) -> Self:
        """A bundled model. Until it is first run, it takes little time or memory."""
        content = bundled_models()[name].read_bytes()
        return cls(content, name, ModelMetadata.from_properties(read_properties(content), content))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Load a file. The model's name is the file's stem."""
        path = Path(path)
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise ModelFileError(f"Cannot load model {path.stem}: it must be a file under 256 MB.")
        # Given bytes, onnxruntime would keep a second copy, and hold the interpreter to parse it.
        policy = cls(path, path.stem)
        if version_of(path) != policy.version:
            raise OSError(errno.EAGAIN, "The file changed while it was being read", str(path))
        return policy

    def seconds_for(self, boards: int = 1) -> float:
        """Estimate the processor time for that many boards, from the model's recent runs."""
        return self._session.pace.seconds_for(boards)

    @property
    def boards_per_run(self) -> int:
        """How many boards make a slice: work of some milliseconds that cannot be interrupted."""
        return self._session.pace.boards_per_run

    def require_history(self, position: Position) -> None:
        """Raise `LastMovesNeededError` unless the position has the moves that the model needs."""
        if self.history:
            require_last_moves(self.history, len(position.last_moves), position.mark_count)

    def choose_move(self, board: Iterable[int] | Position) -> int:
        """Return the best-scored legal move. Ties go to the lowest."""
        position = position_in(self.config, board)
        return pick_move(position, self.move_scores(position))

    def move_scores(self, board: Iterable[int] | Position) -> list[float]:
        """Return a logit for each cell, and -inf where it is occupied or forbidden."""
        position = self._playable(board)
        view = position.movers_view
        scores = self._session.score_one(view, position.last_moves)
        return _masked(scores, view, position.forbidden_cells)

    def value(self, board: Iterable[int] | Position) -> float:
        """Return the mover's expected result, from -1 (a loss) to 1 (a win)."""
        if (value := self.scores_and_value(board)[1]) is None:
            raise InputError(f"The model {self.name} has no value.")
        return value

    def scores_and_value(self, board: Iterable[int] | Position) -> tuple[list[float], float | None]:
        """Return `move_scores` and, if the model has one, `value`, from one run."""
        if not self.has_value:
            return self.move_scores(board), None
        position = self._playable(board)
        view = position.movers_view
        scores, value = self._session.score_and_value(view, position.last_moves)
        return _masked(scores, view, position.forbidden_cells), value

    def predict(
        self, views: ArrayLike, last_moves: ArrayLike | None = None
    ) -> tuple[Array, Array | None]:
        """Return the bare logits and any values, for unchecked boards in the mover's view."""
        rows = np.ascontiguousarray(views, np.float32)
        if not self.history:
            return self._predict(rows, None, carry_on)
        moves = as_last_moves(last_moves, len(rows))
        for row in np.flatnonzero(~suffice(rows, moves, self.history))[:1]:
            given = int((moves[row] != NO_MOVE).sum())
            require_last_moves(self.history, given, int(np.count_nonzero(rows[row])))
        return self._predict(rows, latest(moves, self.history), carry_on)

    def pick_moves(self, turns: Sequence[Turn]) -> list[int]:
        """Return what `pick_move` makes of each turn's `move_scores`, from one batch."""
        if len(turns) < 2:
            return [self._pick_alone(*turns[0])] if turns else []
        views = np.array([self._playable(turn[0]).movers_view for turn in turns], np.float32)
        lists = (turn[0].last_moves for turn in turns)
        last_moves = rows_of(lists, self.history) if self.history else None
        scores, margin = self._score(views, last_moves, carry_on)
        best_moves, are_close = best_cells(scores, margin)
        moves: list[int] = best_moves.tolist()
        for row, (turn, is_close) in enumerate(zip(turns, are_close.tolist(), strict=True)):
            position, level, seed = turn
            if is_close:
                moves[row] = self._pick_alone(*turn)
            elif level != FULL_STRENGTH:
                moves[row] = pick_move(position, scores[row].tolist(), level, seed)
        return moves

    def batch_choose_move(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        last_moves: ArrayLike | None = None,
        checkpoint: Checkpoint = carry_on,
    ) -> BatchResult:
        """Return a move for each row of `[board, cell]` integers, and -1 for a bad board.

        `checkpoint` is called between slices of the work, and may raise to end it.
        """
        views, recent, errors = self._read_boards(boards, first_player, last_moves, checkpoint)
        scores, margin = self._score(views, recent, checkpoint)
        moves = self._best_moves(views, recent, scores, margin, list(errors), checkpoint)
        return BatchResult(moves, errors)

    def batch_move_scores(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        last_moves: ArrayLike | None = None,
        checkpoint: Checkpoint = carry_on,
    ) -> BatchResult:
        """Return float32 `[board, cell]` scores: -inf where illegal, and all over a bad board."""
        views, recent, errors = self._read_boards(boards, first_player, last_moves, checkpoint)
        scores, _ = self._score(views, recent, checkpoint)
        scores[list(errors)] = -np.inf
        return BatchResult(scores, errors)

    def batch_evaluate(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        last_moves: ArrayLike | None = None,
        checkpoint: Checkpoint = carry_on,
    ) -> tuple[Array, Array, Array | None]:
        """Return the moves, the scores and X's expected scores, if it has a value, from one pass.

        Unlike the other batch methods it raises for a bad board, and gives its index.
        """
        views, recent, errors = self._read_boards(
            boards, first_player, last_moves, checkpoint, most_errors=1
        )
        for index, error in errors.items():
            raise type(error)(f"Board {index}: {error}")
        scores, values = self._predict(views, recent, checkpoint)
        margin = margin_for(self._rounding, float(np.abs(scores).max(initial=0)))
        scores = mask_illegal(self.config, scores, views, checkpoint)
        moves = self._best_moves(views, recent, scores, margin, [], checkpoint)
        if values is None:
            return moves, scores, None
        players = np.where(views.sum(axis=1) == 0, first_player, -first_player)
        return moves, scores, ((1 + players * values) / 2).astype(np.float32)

    @cached_property
    def _session(self) -> Session:
        try:
            session = Session(self._content)
            session.warm_up()
        except (InputError, ModelOutputError) as error:
            cause = str(error).rstrip(".")
            raise ModelFileError(f"Cannot load model {self.name}: {cause}.") from error
        self._rounding = calibrate(session)
        return session

    def _best_moves(
        self,
        views: Array,
        last_moves: Array | None,
        scores: Array,
        margin: float,
        bad: list[int],
        checkpoint: Checkpoint,
    ) -> Array:
        moves, are_close = best_cells(scores, margin)
        if bad:
            moves[bad], are_close[bad] = -1, False
        alone: dict[tuple[bytes, tuple[int, ...]], int] = {}
        for row in are_close.nonzero()[0].tolist():
            recent = () if last_moves is None else tuple(last_moves[row].tolist())
            if (key := (views[row].tobytes(), recent)) not in alone:
                checkpoint()
                own_scores = self._session.score_one(views[row].tolist(), recent)
                alone[key] = int(np.where(scores[row] > -np.inf, own_scores, -np.inf).argmax())
            moves[row] = alone[key]
        return moves

    def _predict(
        self, views: Array, last_moves: Array | None, checkpoint: Checkpoint
    ) -> tuple[Array, Array | None]:
        if self.has_value:
            return self._session.score_and_value_many(views, last_moves, checkpoint)
        return self._session.score_many(views, last_moves, checkpoint)[0], None

    def _pick_alone(self, position: Position, level: int, seed: int | None) -> int:
        if level == FULL_STRENGTH and seed is None:
            scores = self.move_scores(position)
            return scores.index(max(scores))  # what `pick_move` does, without listing the moves
        return pick_move_lazily(position, lambda: self.move_scores(position), level, seed)

    def _score(
        self, views: Array, last_moves: Array | None, checkpoint: Checkpoint
    ) -> tuple[Array, float]:
        """Return the masked scores, and how far sharing a batch may have moved them."""
        scores, largest = self._session.score_many(views, last_moves, checkpoint)
        masked = mask_illegal(self.config, scores, views, checkpoint)
        return masked, margin_for(self._rounding, largest)

    def _playable(self, board: Iterable[int] | Position) -> Position:
        position = position_in(self.config, board)
        position.require_in_progress()
        self.require_history(position)
        return position

    def _read_boards(
        self,
        boards: ArrayLike,
        first_player: int,
        last_moves: ArrayLike | None,
        checkpoint: Checkpoint,
        most_errors: int | None = None,
    ) -> tuple[Array, Array | None, dict[int, InputError]]:
        """Return the views and last moves that the model takes. A bad board is an empty one."""
        check_first_player(first_player)
        rows = self._as_rows(boards)
        views, playable = movers_view(self.config, rows, first_player, checkpoint)
        given = recent = None
        if self.history or last_moves is not None:
            given = as_last_moves(last_moves, len(rows))
            playable &= fit_their_boards(views, given) & suffice(views, given, self.history)
            views[~playable] = 0
            if self.history:
                recent = np.where(playable[:, None], latest(given, self.history), NO_MOVE)
        bad = (~playable).nonzero()[0][:most_errors].tolist()
        errors = refusals(self.config, rows, first_player, given, self.history, bad, checkpoint)
        return views, recent, errors

    def _as_rows(self, boards: ArrayLike) -> Array:
        rows = np.asarray(boards)
        if rows.size == 0:
            return np.empty((0, self.config.cell_count), np.int8)
        if rows.dtype.kind not in "iu":
            raise InputError(f"Boards must be integers, not {rows.dtype}.")
        if rows.ndim != 2 or rows.shape[1] != self.config.cell_count:
            raise ModelMismatchError(
                f"The model plays {self.config.name} and takes boards of shape "
                f"[count, {self.config.cell_count}], not {list(rows.shape)}."
            )
        return rows


def _masked(scores: list[float], view: list[int], forbidden: Iterable[int]) -> list[float]:
    masked = [-math.inf if mark else score for mark, score in zip(view, scores, strict=True)]
    for cell in forbidden:
        masked[cell] = -math.inf
    return masked


def version_of(content: bytes | Path) -> str:
    """A model's version: the start of its file's SHA-256."""
    if not isinstance(content, Path):
        return hashlib.sha256(content).hexdigest()[:12]
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
