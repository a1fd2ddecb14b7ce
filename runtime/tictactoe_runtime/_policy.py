"""A policy in an ONNX file."""

import errno
import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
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
    CancelCheck,
    check_player,
    never_cancel,
    position_in,
    require_last_moves,
)
from tictactoe_runtime._batches import (
    Array,
    BatchResult,
    Evaluation,
    best_cells,
    mask_illegal,
    players_to_move,
    refusals,
)
from tictactoe_runtime._bundled import bundled_models
from tictactoe_runtime._execution import ONE_CORE, Execution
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

_SIDES_SWAPPED = bytes.maketrans(b"\1\xff", b"\xff\1")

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
        self,
        content: bytes | Path,
        name: str,
        metadata: ModelMetadata | None = None,
        *,
        execution: Execution = ONE_CORE,
    ) -> None:
        """Open, check and warm up a model from its file's bytes, or from the file.

        One whose `metadata` is given is trusted, and is not opened until it is first run.
        """
        self.name, self.version, self._content = name, version_of(content), content
        self.execution = execution
        metadata = metadata or self._session.metadata
        self.config, self.history = metadata.config, metadata.history
        self.board_size, self.win_length = self.config.board_size, self.config.win_length
        self.architecture, self.parameter_count = metadata.architecture, metadata.parameter_count
        self.has_value, self.patterns = metadata.has_value, metadata.patterns
        self.plays_set_ups = metadata.plays_set_ups

    @classmethod
    def bundled(cls, name: str, execution: Execution = ONE_CORE) -> Self:
        """A bundled model. Until it is first run, it takes little time or memory."""
        content = bundled_models()[name].read_bytes()
        metadata = ModelMetadata.from_properties(read_properties(content), content)
        return cls(content, name, metadata, execution=execution)

    @classmethod
    def load(cls, path: str | os.PathLike[str], execution: Execution = ONE_CORE) -> Self:
        """Load a file. The model's name is the file's stem."""
        path = Path(path)
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise ModelFileError(f"Cannot load model {path.stem}: it must be a file under 256 MB.")
        # Given bytes, onnxruntime would keep a second copy, and hold the interpreter to parse it.
        policy = cls(path, path.stem, execution=execution)
        if version_of(path) != policy.version:
            raise OSError(errno.EAGAIN, "The file changed while it was being read", str(path))
        return policy

    def seconds_for(self, boards: int = 1) -> float:
        """Estimate the processor time for that many boards, from the model's recent runs."""
        return self._session.pace.seconds_for(boards)

    def boards_in(self, seconds: float) -> int:
        """Estimate how many boards of a batch it scores in that much processor time."""
        return int(seconds / self._session.pace.seconds_in_a_batch)

    @property
    def boards_per_run(self) -> int:
        """How many boards make a slice: work of some milliseconds that cannot be interrupted."""
        return self._session.pace.boards_per_run

    def require_fit(self, position: Position) -> None:
        """Raise if the model cannot play it: for want of last moves, or as it is set up."""
        if self.history:
            require_last_moves(self.history, len(position.last_moves), position.mark_count)
        if not (self.plays_set_ups or position.counts_tell_the_turn):
            raise self._set_up_error()

    def choose_move(self, board: Iterable[int] | Position) -> int:
        """Return the best-scored legal move. Ties go to the lowest."""
        return self.pick_move(position_in(self.config, board))

    def move_scores(self, board: Iterable[int] | Position) -> list[float]:
        """Return a logit for each cell, and -inf where it is occupied or forbidden."""
        scores: list[float] = self.score_one(board)[0].tolist()
        return scores

    def value(self, board: Iterable[int] | Position) -> float:
        """Return the mover's expected result, from -1 (a loss) to 1 (a win)."""
        if (value := self.score_one(board, with_value=True)[1]) is None:
            raise InputError(f"The model {self.name} has no value.")
        return value

    def score_one(
        self, board: Iterable[int] | Position, with_value: bool = False
    ) -> tuple[Array, float | None]:
        """Return `move_scores` as a float32 array, and if asked any `value`, from one run."""
        position = self._playable(board)
        views, recent, is_first = self._inputs_for(position)
        scores, values, _ = self._session.run(
            views, recent, is_first, with_value and self.has_value
        )
        np.putmask(scores, views.astype(np.bool_), -np.inf)
        if forbidden := position.forbidden_cells:
            scores[0, forbidden] = -np.inf
        return scores[0], None if values is None else values.item()

    def predict(
        self, views: ArrayLike, last_moves: ArrayLike | None = None, *, is_first: bool | None = None
    ) -> tuple[Array, Array | None]:
        """Return the bare logits and any values, for unchecked boards in the mover's view.

        `is_first` says whether the mover began the game. If it is not given, the counts do.
        """
        rows, recent = np.ascontiguousarray(views, np.float32), None
        if is_first is not None and not np.all(self._can_play(rows, is_first)):
            raise self._set_up_error()
        if self.history:
            moves = as_last_moves(last_moves, len(rows))
            for row in np.flatnonzero(~suffice(rows, moves, self.history))[:1]:
                given = int((moves[row] != NO_MOVE).sum())
                require_last_moves(self.history, given, int(np.count_nonzero(rows[row])))
            recent = latest(moves, self.history)
        return self._session.run(rows, recent, is_first, self.has_value)[:2]

    def pick_move(
        self, position: Position, level: int = FULL_STRENGTH, seed: int | None = None
    ) -> int:
        """Return what `tictactoe_game.pick_move` makes of the position's `move_scores`."""
        inputs = self._inputs_for(self._playable(position))
        return pick_move_lazily(position, partial(self._session.list_scores, *inputs), level, seed)

    def pick_moves(self, turns: Sequence[Turn]) -> list[int]:
        """`pick_move` for each turn, from one batch. A set-up goes alone."""
        positions = [self._playable(position) for position, _, _ in turns]
        found = self.evaluate(
            [position.cells for position in positions],
            np.array([position.first_player for position in positions]),
            last_moves=rows_of((position.last_moves for position in positions), self.history),
        )
        assert found.are_tied is not None
        return [
            self.pick_move(*turn)
            if is_tied or turn[0].is_set_up
            else pick_move(turn[0], scores, *turn[1:])
            for turn, scores, is_tied in zip(
                turns, found.scores.tolist(), found.are_tied, strict=True
            )
        ]

    def batch_choose_move(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        next_player: int | None = None,
        last_moves: ArrayLike | None = None,
        checkpoint: CancelCheck = never_cancel,
    ) -> BatchResult:
        """Return a move for each row of `[board, cell]` integers, and -1 for a bad board.

        `checkpoint` is called between slices of the work, and may raise to end it.
        """
        found = self.evaluate(
            boards,
            first_player,
            next_player=next_player,
            last_moves=last_moves,
            checkpoint=checkpoint,
        )
        assert found.moves is not None
        return BatchResult(found.moves, found.errors)

    def batch_move_scores(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        next_player: int | None = None,
        last_moves: ArrayLike | None = None,
        checkpoint: CancelCheck = never_cancel,
    ) -> BatchResult:
        """Return float32 `[board, cell]` scores: -inf where illegal, and all over a bad board."""
        found = self.evaluate(
            boards,
            first_player,
            next_player=next_player,
            last_moves=last_moves,
            with_moves=False,
            checkpoint=checkpoint,
        )
        return BatchResult(found.scores, found.errors)

    def batch_evaluate(
        self,
        boards: ArrayLike,
        first_player: int = X,
        *,
        next_player: int | None = None,
        last_moves: ArrayLike | None = None,
        checkpoint: CancelCheck = never_cancel,
    ) -> tuple[Array, Array, Array | None]:
        """Return the moves, the scores and X's expected scores, if it has a value, from one pass.

        Unlike the other batch methods it raises for a bad board, and gives its index.
        """
        found = self.evaluate(
            boards,
            first_player,
            next_player=next_player,
            last_moves=last_moves,
            with_values=True,
            checkpoint=checkpoint,
        )
        found.require_good_boards()
        assert found.moves is not None
        return found.moves, found.scores, found.x_expected_scores

    def evaluate(
        self,
        boards: ArrayLike,
        first_player: Array | int = X,
        *,
        next_player: int | None = None,
        last_moves: ArrayLike | None = None,
        with_moves: bool = True,
        with_values: bool = False,
        runs: Sequence[int] = (),
        checkpoint: CancelCheck = never_cancel,
    ) -> Evaluation:
        """Check, score and pick: the one path of all batches. `first_player` may be each board's,
        unless a `next_player` makes them all set-ups.

        Scores depend, by rounding, on what shares a run of the model. `runs` are the sizes of the
        groups of boards that must not share one. A move never depends on it.
        """
        rows = self._as_rows(boards)
        if not isinstance(first_player, np.ndarray):
            check_player("first_player", first_player)
            first_player = int(first_player)
        given = recent = is_first = None
        if next_player is not None:
            check_player("next_player", next_player)
            is_first = bool(next_player == first_player)
        players = players_to_move(self.config, rows, first_player, next_player, checkpoint)
        if is_first is not None:
            players *= self._can_play(rows * players[:, None], is_first)
        views = (rows * players[:, None]).astype(np.float32, order="C")
        if self.history or last_moves is not None:
            given = as_last_moves(last_moves, len(rows))
            fit = fit_their_boards(views, given)
            if self.history:
                fit &= suffice(views, given, self.history)
                recent = np.where(
                    (fit & (players != 0))[:, None], latest(given, self.history), NO_MOVE
                )
            views[~fit] = players[~fit] = 0
        bad = (players == 0).nonzero()[0].tolist()
        errors = refusals(
            self.config, rows, first_player, next_player, given, self.require_fit, bad, checkpoint
        )

        with_values &= self.has_value
        scores, values, largest = self._session.run(
            views, recent, is_first, with_values, runs, checkpoint
        )
        mask_illegal(self.config, scores, views, is_first, checkpoint)
        found = Evaluation(players, errors, scores)
        if with_moves:
            found.moves, found.are_tied = best_cells(scores, margin_for(self._rounding, largest))
            if bad:
                found.moves[bad], found.are_tied[bad] = -1, False
            self._break_ties(found, views, recent, is_first, checkpoint)
        if values is not None:
            found.x_expected_scores = (1 + players * values) / 2
        if bad:
            scores[bad] = -np.inf
        return found

    @cached_property
    def _session(self) -> Session:
        try:
            session = Session(self._content, self.execution)
            session.warm_up()
        except (InputError, ModelOutputError) as error:
            cause = str(error).rstrip(".")
            raise ModelFileError(f"Cannot load model {self.name}: {cause}.") from error
        self._rounding = calibrate(session)
        return session

    def _break_ties(
        self,
        found: Evaluation,
        views: Array,
        last_moves: Array | None,
        is_first: bool | None,
        checkpoint: CancelCheck,
    ) -> None:
        """As each board's scores alone would."""
        moves, are_tied, scores = found.moves, found.are_tied, found.scores
        assert moves is not None
        assert are_tied is not None
        alone: dict[tuple[bytes, bytes], int] = {}
        for row in are_tied.nonzero()[0].tolist():
            rows = slice(row, row + 1)
            recent = None if last_moves is None else last_moves[rows]
            key = views[row].tobytes(), b"" if recent is None else recent.tobytes()
            if key not in alone:
                checkpoint()
                own = (
                    scores
                    if len(views) == 1
                    else self._session.run(views[rows], recent, is_first)[0]
                )
                alone[key] = int(np.where(scores[row] > -np.inf, own[0], -np.inf).argmax())
            moves[row] = alone[key]

    def _inputs_for(self, position: Position) -> tuple[Array, Array | None, bool]:
        cells = position.cell_bytes.translate(None if position.player == X else _SIDES_SWAPPED)
        recent = rows_of([position.last_moves], self.history) if self.history else None
        view = np.ndarray((1, len(cells)), np.int8, cells).astype(np.float32)
        return view, recent, position.player == position.first_player

    def _can_play(self, views: Array, is_first: bool) -> Array | bool:
        return self.plays_set_ups or views.sum(axis=1) == (0 if is_first else -1)

    def _set_up_error(self) -> ModelMismatchError:
        return ModelMismatchError(
            f"The model {self.name} may take its colour from the counts of the marks, and here "
            "they do not tell whose turn it is. Export it again from its source, or use a search."
        )

    def _playable(self, board: Iterable[int] | Position) -> Position:
        position = position_in(self.config, board)
        position.require_in_progress()
        self.require_fit(position)
        return position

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


def version_of(content: bytes | Path) -> str:
    """A model's version: the start of its file's SHA-256."""
    if not isinstance(content, Path):
        return hashlib.sha256(content).hexdigest()[:12]
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
