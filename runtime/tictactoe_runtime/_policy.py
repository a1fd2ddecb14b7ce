"""A policy in an ONNX file."""

import hashlib
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tictactoe_game import InputError, ModelMismatchError, Position, X, pick_move
from tictactoe_game.checks import check_first_player, position_in
from tictactoe_runtime._batches import Array, BatchResult, best_cells, movers_view, refusals
from tictactoe_runtime._session import ModelOutputError, Session

_MAX_FILE_BYTES = 256 << 20


class ModelFileError(InputError):
    """A file is not a policy that keeps to the model contract."""


class OnnxPolicy:
    """Stands in for `TicTacToePolicy`, without torch. It is safe to share between threads."""

    def __init__(self, content: bytes, name: str) -> None:
        """Open, check and warm up a model from its file's bytes."""
        try:
            self._session = Session(content)
            self.config = self._session.metadata.config
            self._warm_up()
        except (InputError, ModelOutputError) as error:
            raise ModelFileError(f"Cannot load model {name}: {str(error).rstrip('.')}.") from error
        self.name = name
        self.version = hashlib.sha256(content).hexdigest()[:12]
        self.board_size = self.config.board_size
        self.win_length = self.config.win_length
        self.architecture = self._session.metadata.architecture
        self.parameter_count = self._session.metadata.parameter_count

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Load a file. The model's name is the file's stem."""
        path = Path(path)
        if path.stat().st_size > _MAX_FILE_BYTES or not path.is_file():
            raise ModelFileError(f"Cannot load model {path.stem}: it must be a file under 256 MB.")
        return cls(path.read_bytes(), path.stem)

    def choose_move(self, board: Iterable[int] | Position) -> int:
        """Return the best-scored empty cell. Ties go to the lowest."""
        position = position_in(self.config, board)
        return pick_move(position, self.move_scores(position))

    def move_scores(self, board: Iterable[int] | Position) -> list[float]:
        """Return a logit for each cell, and -inf where it is occupied."""
        position = position_in(self.config, board)
        position.require_in_progress()
        view = position.movers_view
        scores = self._session.score_one(view)
        return [-math.inf if mark else score for mark, score in zip(view, scores, strict=True)]

    def batch_choose_move(self, boards: ArrayLike, first_player: int = X) -> BatchResult:
        """Return a move for each row of `[board, cell]` integers, and -1 for a bad board."""
        scored = self.batch_move_scores(boards, first_player)
        moves = best_cells(scored.values)
        moves[list(scored.errors)] = -1
        return BatchResult(moves, scored.errors)

    def batch_move_scores(self, boards: ArrayLike, first_player: int = X) -> BatchResult:
        """Return float32 `[board, cell]` scores: -inf where occupied, and all over a bad board."""
        check_first_player(first_player)
        boards = self._as_rows(boards)
        views, playable = movers_view(self.config, boards, first_player)
        bad_rows = np.flatnonzero(~playable)
        scores = self._session.score_many(views)
        # Adding is several times as fast as a masked write, which mispredicts on every other cell.
        with np.errstate(divide="ignore"):
            scores += 1 - 1 / (1 - np.abs(views))
        scores[bad_rows] = -np.inf
        return BatchResult(scores, refusals(self.config, boards, first_player, bad_rows.tolist()))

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

    def _warm_up(self) -> None:
        """Run one board and several, which also catches a fixed batch size and NaN weights."""
        self.move_scores(Position.empty(self.config))
        self._session.score_many(-np.eye(self.config.cell_count, dtype=np.float32))
