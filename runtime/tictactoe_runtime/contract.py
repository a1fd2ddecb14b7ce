"""The model contract: what a file must hold to be served, and how one is opened."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tictactoe_game import MAX_LAST_MOVES, GameConfig, InputError, Rule
from tictactoe_game.checks import quote
from tictactoe_runtime._execution import ONE_CORE, Execution, onnxruntime
from tictactoe_runtime._model_file import read_initializers
from tictactoe_runtime.patterns import (
    INITIALIZER_PREFIX,
    Patterns,
    from_text,
    has_head,
    patterns_of,
)

__all__ = [
    "COLOUR_NAME",
    "HISTORY_NAME",
    "INPUT_NAME",
    "MAX_FILE_BYTES",
    "OUTPUT_NAME",
    "VALUE_NAME",
    "VALUE_SLACK",
    "ModelMetadata",
    "open_session",
]

INPUT_NAME = "board"
HISTORY_NAME = "last_moves"
COLOUR_NAME = "is_first"
OUTPUT_NAME = "scores"
VALUE_NAME = "value"
MAX_FILE_BYTES = 256 << 20

VALUE_SLACK = 1e-5
"""How far rounding may take a value beyond 1 or -1."""

_PREFIX = "tictactoe."
# A file is of format 2 only if a reader of format 1 would misread it: for its rule or history.
_FORMAT_VERSIONS = (1, 2)
_LONGEST_ARCHITECTURE = 64
_COLOUR_BLIND = ("dense", "lines")
_FATAL_ONLY = 4

# What onnxruntime says of a file that it cannot open, and the cause and remedy for a person.
_REFUSALS = {
    r"(?i)external data|external_data|/dev/null": (
        "it is not self-contained, as its weights are in another file; "
        "pull them in with: tictactoe-export FILE.onnx --board-size N --output NEW.onnx"
    ),
    r"(?s)Opset (\d+) is under development.*till opset (\d+)": (
        "it uses opset {}, and this onnxruntime stops at {}; export it with an older opset"
    ),
    r"IR version: (\d+), max supported IR version: (\d+)": (
        "its IR version is {}, and this onnxruntime stops at {}; "
        "export it with an older opset and ir_version"
    ),
    r"(?:implementation for|No Op registered for|Fatal error:) ([\w.:]+)": (
        "onnxruntime cannot run its operator {}; use standard operators, in float32"
    ),
    r"(?i)shape ?inference|Type Error|invalid (?:model|graph)": (
        "its graph is not valid; onnx.checker.check_model(FILE, full_check=True) shows where"
    ),
}


@dataclass(frozen=True)
class ModelMetadata:
    """The `metadata_props` of an ONNX policy. Only the game is required."""

    config: GameConfig
    architecture: str = ""
    parameter_count: int = 0
    has_value: bool = False
    patterns: Patterns | None = field(default=None, compare=False, repr=False)
    history: int = 0
    """How many of the latest moves it looks at."""
    plays_set_ups: bool = False
    """Whether it is sure not to take its colour from the counts of the marks."""

    @classmethod
    def from_properties(cls, properties: Mapping[str, str], source: bytes | Path) -> Self:
        """`source` is the model's file, which is read only for the weights of its patterns."""
        version = _integer(properties, "format_version")
        if version not in _FORMAT_VERSIONS:
            raise InputError(
                f"its {_PREFIX}format_version is {version}, and this release reads 1 and 2."
            )
        size, win_length = _integer(properties, "board_size"), _integer(properties, "win_length")
        has_count = _PREFIX + "parameter_count" in properties
        history = _integer(properties, "history") if _PREFIX + "history" in properties else 0
        if history > MAX_LAST_MOVES:
            raise InputError(
                f"its {_PREFIX}history is {history}, and a position carries {MAX_LAST_MOVES} moves."
            )
        config = GameConfig(size, win_length, properties.get(_PREFIX + "rule", Rule.FREESTYLE))
        architecture = properties.get(_PREFIX + "architecture", "")[:_LONGEST_ARCHITECTURE]
        plays_set_ups = properties.get(_PREFIX + "plays_set_ups", "").strip() == "1"
        return cls(
            config,
            architecture,
            _integer(properties, "parameter_count") if has_count else 0,
            properties.get(_PREFIX + "has_value", "").strip() == "1",
            _patterns(properties, source, config.rule),
            history,
            plays_set_ups or architecture in _COLOUR_BLIND,
        )

    def to_properties(self) -> dict[str, str]:
        values = {
            "format_version": 1,
            "board_size": self.config.board_size,
            "win_length": self.config.win_length,
            "architecture": self.architecture,
            "parameter_count": self.parameter_count,
        }
        if self.config.rule is not Rule.FREESTYLE:
            values |= {"format_version": 2, "rule": self.config.rule}
        if self.history:
            values |= {"format_version": 2, "history": self.history}
        if self.has_value:
            values["has_value"] = 1
        if self.plays_set_ups and self.architecture not in _COLOUR_BLIND:
            values["plays_set_ups"] = 1
        if self.patterns:
            values["has_patterns"] = 1 + has_head(self.patterns)  # a reader of 1 knows no head
        return {_PREFIX + key: str(value) for key, value in values.items()}


def open_session(
    source: bytes | Path, execution: Execution = ONE_CORE, *, side_files: bool = False
) -> "onnxruntime.InferenceSession":
    """Open a model. A fault of the file's is an `InputError` with its remedy."""
    options = onnxruntime.SessionOptions()
    # By default a thread spins on every core of the host, whatever the container's quota.
    options.intra_op_num_threads, options.inter_op_num_threads = execution.threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs
    options.enable_cpu_mem_arena = False  # or each model keeps its largest batch's memory
    options.log_severity_level = _FATAL_ONLY
    if not side_files:
        # Weights in other files would escape the version, so look for them where no file can be.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
    try:
        session = onnxruntime.InferenceSession(
            source, options, list(execution.providers), enable_fallback=False
        )
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise _explained(str(error), source, execution) from error
    # One that lacks its libraries or its device is dropped, with no more than a line in a log.
    if dropped := [name for name in execution.providers if name not in session.get_providers()]:
        raise InputError(f"{dropped[0]} did not start; check its libraries and its device.")
    return session


def _explained(message: str, source: bytes | Path, execution: Execution) -> Exception:
    if failure := re.search(r"system error number (\d+)", message):
        return OSError(int(failure[1]), os.strerror(int(failure[1])), str(source))
    if "bad_alloc" in message:
        return MemoryError()
    for pattern, sentence in _REFUSALS.items():
        if match := re.search(pattern, message):
            return InputError(sentence.format(*match.groups()) + ".")
    if execution.providers != ONE_CORE.providers and "protobuf" not in message.lower():
        return InputError(f"{execution.providers[0]} cannot open it: {' '.join(message.split())}")
    return InputError("it is not a whole ONNX file; copy or export it again.")


def _patterns(properties: Mapping[str, str], source: bytes | Path, rule: Rule) -> Patterns | None:
    if properties.get(_PREFIX + "has_patterns", "").strip() in ("1", "2"):
        content = source.read_bytes() if isinstance(source, Path) else source
        return patterns_of(read_initializers(content, INITIALIZER_PREFIX), rule)
    text = properties.get(_PREFIX + "patterns")
    return None if text is None else from_text(text, rule)


def _integer(properties: Mapping[str, str], name: str) -> int:
    key = _PREFIX + name
    if key not in properties:
        raise InputError(
            f"its metadata has no {key}; "
            "add it with: tictactoe-export FILE.onnx --board-size N --output NEW.onnx"
        )
    if not re.fullmatch(r"[0-9]{1,18}", properties[key].strip()):
        raise InputError(f"its {key} is {quote(properties[key])}, not a whole number.")
    return int(properties[key])
