"""An onnxruntime session that keeps to the model contract."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from time import thread_time

import numpy as np

from tictactoe_game import InputError
from tictactoe_runtime._batches import Array
from tictactoe_runtime._pace import Pace
from tictactoe_runtime.metadata import INPUT_NAME, OUTPUT_NAME, ModelMetadata

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
import onnxruntime

_FATAL_ONLY = 4

# Bounds the memory of a network's inner layers, which grow with the lines of the game.
_LINES_PER_RUN = 1 << 14


class ModelOutputError(RuntimeError):
    """A model failed to run, or gave scores that are not finite numbers."""


def carry_on() -> None:
    """The checkpoint of work that nobody interrupts."""


class Session:
    """Opens a model and checks its signature. It is safe to share between threads."""

    def __init__(self, source: bytes | Path) -> None:
        self._session = _open(source)
        properties = self._session.get_modelmeta().custom_metadata_map
        self.metadata = ModelMetadata.from_properties(properties)
        self.pace = Pace(most_boards=_LINES_PER_RUN // len(self.metadata.config.lines))
        self._check_signature("input", INPUT_NAME, self._session.get_inputs())
        outputs = [output for output in self._session.get_outputs() if output.name == OUTPUT_NAME]
        self._check_signature("output", OUTPUT_NAME, outputs)

    def score_one(self, view: list[int]) -> list[float]:
        scores: list[float] = self._run(np.array([view], np.float32))[0].tolist()
        if not math.isfinite(sum(scores)):
            raise ModelOutputError("the model gave a score that is not a finite number")
        return scores

    def score_many(
        self, views: Array, checkpoint: Callable[[], None] = carry_on
    ) -> tuple[Array, float]:
        """Return the scores, and the size of the largest."""
        if 0 < len(views) <= self.pace.boards_per_run:
            scores = self._run(views)
        else:
            scores, done = np.empty_like(views), 0
            while done < len(views):
                checkpoint()
                rows = slice(done, done + self.pace.boards_per_run)
                scores[rows] = self._run(views[rows])
                done = rows.stop
        largest = float(np.abs(scores).max(initial=0))
        if not math.isfinite(largest):
            raise ModelOutputError("the model gave a score that is not a finite number")
        return scores, largest

    def _run(self, views: Array) -> Array:
        started = thread_time()
        try:
            scores: Array = self._session.run([OUTPUT_NAME], {INPUT_NAME: views})[0]
        except Exception as error:
            raise ModelOutputError(f"the model failed on a batch of {len(views)}") from error
        finally:
            self.pace.record(len(views), thread_time() - started)
        if scores.shape != views.shape:
            raise ModelOutputError(f"the model gave scores of shape {scores.shape}")
        return scores

    def _check_signature(self, role: str, name: str, nodes: list["onnxruntime.NodeArg"]) -> None:
        config = self.metadata.config
        if [(node.name, node.type) for node in nodes] != [(name, "tensor(float)")]:
            raise InputError(f"it needs one float32 {role}, named {name}.")
        shape = nodes[0].shape
        fixed = [size if isinstance(size, int) else None for size in shape]
        if fixed not in ([None, config.cell_count], [None, None], []):
            raise InputError(
                f"its metadata says {config.name}, which needs the {role} shape "
                f"[batch, {config.cell_count}], but that is {shape}."
            )


def _open(source: bytes | Path) -> "onnxruntime.InferenceSession":
    options = onnxruntime.SessionOptions()
    # By default a thread spins on every core of the host, whatever the container's quota.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # or each model keeps its largest batch's memory
    options.log_severity_level = _FATAL_ONLY
    # Weights in other files would escape the version, so look for them where no file can be.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        return onnxruntime.InferenceSession(
            source, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # onnxruntime's errors share no narrower base
        if failure := re.search(r"system error number (\d+)", str(error)):
            raise OSError(int(failure[1]), os.strerror(int(failure[1])), str(source)) from error
        if "bad_alloc" in str(error):
            raise MemoryError from error
        raise InputError(
            "it is not a whole, self-contained ONNX file that onnxruntime can open."
        ) from error
