"""An onnxruntime session that keeps to the model contract."""

import math
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from tictactoe_game import InputError
from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_runtime._batches import Array
from tictactoe_runtime._execution import Execution
from tictactoe_runtime._pace import Pace
from tictactoe_runtime.contract import (
    COLOUR_NAME,
    HISTORY_NAME,
    INPUT_NAME,
    OUTPUT_NAME,
    VALUE_NAME,
    VALUE_SLACK,
    ModelMetadata,
    open_session,
)
from tictactoe_runtime.history import rows_of

# Keeps a network's inner layers, which grow with the lines of the game, in the processor's cache.
_LINES_PER_RUN = 1 << 13

_WARM_UP_BOARDS = 9

_SCORES, _SCORES_AND_VALUE = [OUTPUT_NAME], [OUTPUT_NAME, VALUE_NAME]

_ADOPT = "tictactoe-export FILE.onnx --board-size N, with any --planes, makes a file that fits."
_NOT_FINITE = (
    "the model gave a score that is not a finite number; "
    "check its weights, and leave the masking of taken cells to the server"
)


class ModelOutputError(RuntimeError):
    """A model failed to run, or gave a score that is not finite or a value that is out of range."""


class Session:
    """Opens a model and checks its signature. It is safe to share between threads.

    Many boards' `last_moves` are `None` if the model looks at none, and else just those it does.
    `is_first` says whether the mover began the game, on boards whose counts may not tell.
    """

    def __init__(self, source: bytes | Path, execution: Execution) -> None:
        self._session, self.clock = open_session(source, execution), execution.clock
        properties = self._session.get_modelmeta().custom_metadata_map
        self.metadata = ModelMetadata.from_properties(properties, source)
        self.pace = Pace(most_boards=_LINES_PER_RUN // len(self.metadata.config.lines))
        self._history, inputs = self.metadata.history, self._session.get_inputs()
        optional = self._session.get_overridable_initializers()
        self._takes_colour = any(each.name == COLOUR_NAME for each in optional)
        if self._history:
            self._check_history_signature(inputs)
            inputs = [each for each in inputs if each.name != HISTORY_NAME]
        self._check_signature("input", INPUT_NAME, inputs)
        outputs = [output for output in self._session.get_outputs() if output.name == OUTPUT_NAME]
        self._check_signature("output", OUTPUT_NAME, outputs)
        if self.metadata.has_value:
            self._check_value_signature()

    def warm_up(self) -> None:
        """Run one board and several, which also catches a fixed batch size and NaN weights."""
        cells = self.metadata.config.cell_count
        first_moves = [(cell,) for cell in range(_WARM_UP_BOARDS)]
        several = -np.eye(_WARM_UP_BOARDS, cells), first_moves
        for views, games in ((np.zeros((1, cells)), [()]), several):
            last_moves = rows_of(games, self._history) if self._history else None
            self.run(views.astype(np.float32), last_moves, None, self.metadata.has_value)

    def run(
        self,
        views: Array,
        last_moves: Array | None,
        is_first: bool | None = None,
        with_values: bool = False,
        runs: Sequence[int] = (),
        checkpoint: CancelCheck = never_cancel,
    ) -> tuple[Array, Array | None, float]:
        """Return the scores, any values, and the size of the largest score.

        `runs` are the sizes of groups of boards that must not share a run.
        """
        names = _SCORES_AND_VALUE if with_values else _SCORES
        if len(runs) < 2 and 0 < len(views) <= self.pace.boards_per_run:
            outputs = self._run(views, last_moves, is_first, names)
        else:
            outputs = self._run_in_slices(views, last_moves, is_first, names, runs, checkpoint)
        return outputs[0], _in_range(outputs[1]) if with_values else None, _largest(outputs[0])

    def list_scores(self, view: Array, last_moves: Array | None, is_first: bool) -> list[float]:
        """For one board. A lone call finds the caches cold, and numpy's steps are then slow."""
        scores: list[float] = self._run(view, last_moves, is_first, _SCORES)[0].tolist()[0]
        if not math.isfinite(sum(scores)):
            raise ModelOutputError(_NOT_FINITE)
        return scores

    def _run_in_slices(
        self,
        views: Array,
        last_moves: Array | None,
        is_first: bool | None,
        names: list[str],
        runs: Sequence[int],
        checkpoint: CancelCheck,
    ) -> list[Array]:
        outputs, done = [np.empty_like(views), np.empty(len(views), np.float32)][: len(names)], 0
        for end in accumulate(runs or [len(views)]):
            while done < end:
                checkpoint()
                slices_left = math.ceil((end - done) / self.pace.boards_per_run)
                rows = slice(done, done + math.ceil((end - done) / slices_left))
                moves = None if last_moves is None else last_moves[rows]
                parts = self._run(views[rows], moves, is_first, names)
                for output, part in zip(outputs, parts, strict=True):
                    output[rows] = part
                done = rows.stop
        return outputs

    def _run(
        self, views: Array, last_moves: Array | None, is_first: bool | None, names: list[str]
    ) -> list[Array]:
        count, started, inputs = len(views), self.clock(), {INPUT_NAME: views}
        if last_moves is not None:
            inputs[HISTORY_NAME] = last_moves
        if self._takes_colour and is_first is not None:
            inputs[COLOUR_NAME] = np.array([1 if is_first else -1], np.float32)
        try:
            outputs: list[Array] = self._session.run(names, inputs)
        except Exception as error:
            raise ModelOutputError(
                f"the model failed on a batch of {count}; export it with a dynamic batch size"
            ) from error
        finally:
            self.pace.record(count, self.clock() - started)
        if outputs[0].shape != views.shape:
            raise _wrong_shape(OUTPUT_NAME, outputs[0], views.shape)
        if len(outputs) > 1:
            if outputs[1].shape not in ((count,), (count, 1)):
                raise _wrong_shape(VALUE_NAME, outputs[1], (count,))
            outputs[1] = outputs[1].reshape(count)
        return outputs

    def _check_signature(self, role: str, name: str, nodes: list[Any]) -> None:
        config = self.metadata.config
        if [(node.name, node.type) for node in nodes] != [(name, "tensor(float)")]:
            raise InputError(f"it needs one float32 {role}, named {name}; {_ADOPT}")
        shape = nodes[0].shape
        fixed = [size if isinstance(size, int) else None for size in shape]
        if fixed and fixed[0] is not None:
            raise InputError(
                f"its {role} has a fixed batch size of {fixed[0]}; export it with a dynamic "
                f"first axis, as [batch, {config.cell_count}]."
            )
        if fixed not in ([None, config.cell_count], [None, None], []):
            raise InputError(
                f"its metadata says {config.name}, which needs the {role} shape "
                f"[batch, {config.cell_count}], but that is {shape}; {_ADOPT}"
            )

    def _check_history_signature(self, inputs: list[Any]) -> None:
        if (HISTORY_NAME, "tensor(int64)") not in [(each.name, each.type) for each in inputs]:
            raise InputError(
                f"its metadata says that it looks at the last {self._history} moves, but it has no "
                f"int64 input named {HISTORY_NAME}; export it again."
            )

    def _check_value_signature(self) -> None:
        outputs = {output.name: output.type for output in self._session.get_outputs()}
        if outputs.get(VALUE_NAME) != "tensor(float)":
            raise InputError(
                f"its metadata promises a value, but it has no float32 output named {VALUE_NAME}; "
                f"{_ADOPT}"
            )


def _largest(scores: Array) -> float:
    largest = float(np.abs(scores).max(initial=0))
    if not math.isfinite(largest):
        raise ModelOutputError(_NOT_FINITE)
    return largest


def _in_range(values: Array) -> Array:
    if not (extent := np.abs(values).max(initial=0)) <= 1 + VALUE_SLACK:
        raise ModelOutputError(
            f"the model gave a value of size {extent:.3g}, not one from -1 to 1; end it with tanh"
        )
    clipped: Array = values if extent <= 1 else values.clip(-1, 1)
    return clipped


def _wrong_shape(name: str, output: Array, wanted: tuple[int, ...]) -> ModelOutputError:
    return ModelOutputError(
        f"the model gave {name} of shape {list(output.shape)}; make that {list(wanted)}"
    )
