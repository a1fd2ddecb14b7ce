"""Thinking in this process. It needs the `[server]` extra.

A manager allows a few seconds for starting, and the first start compiles the search for a minute.
So the engine loads in a thread, and a move that falls due before then is made without it.
"""

import gc
import math
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tictactoe_game import GameConfig, InputError, Position, pick_move, scores_at_a_glance
from tictactoe_gomocup._thinker import Allowance, Say, Thinker, progress_line, ranked_lines

if TYPE_CHECKING:
    from tictactoe_runtime import OnnxPolicy
    from tictactoe_search import Analysis, Engine, Limits, StopFlag

_BYTES_WITHOUT_A_TABLE, _BYTES_A_HELPER = 250_000_000, 3_000_000
_USUAL_TABLE_BYTES, _MOST_TABLE_BYTES = 128 << 20, 4 << 30
_CLOCK_TO_WAIT_FOR_IT = 1 / 40
_SILENT_MS = 100  # the first depths pass too quickly to be read

# With Python's 5 ms, an answer would wait that long for the loading thread, time and again.
_SWITCH_SECONDS = 0.0002

# A full collection of the compiler's objects stops every thread for longer than a quick turn.
_NO_FULL_COLLECTIONS = 700, 10, 2**31 - 1


class OwnEngine(Thinker):
    def __init__(
        self, models: Sequence[Path], engine: str | None, level: int, seed: int | None
    ) -> None:
        self._models, self._kind, self._level, self._seed = models, engine, level, seed
        self._loading: _Loading | None = None
        self._stop: StopFlag | None = None
        self._is_hurried = self._has_asked_for_memory = False
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.set_threshold(*_NO_FULL_COLLECTIONS)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        import_module("numpy")  # before any thread reads the input, as Windows needs

    def prepare(self, config: GameConfig, seconds: float) -> None:
        loading = self._loading_of(config)
        if seconds:  # without them there is no reply either, in which to say that it failed
            loading.engine_within(seconds)

    def think(self, position: Position, allowance: Allowance, say: Say, lines: int = 1) -> int:
        if not (ready := self._ready_for(position, allowance, say)):
            return self._without_search(position)
        (engine, limits), progress = ready, _Progress(position, say)
        options: dict[str, Any] = {
            "seed": self._seed,
            "stop": self._stop,
            "on_progress": progress.note,
        }
        if lines == 1:
            move = engine.decide(position, limits, level=self._level, **options).move
        else:
            progress.note(analysis := engine.analyze(position, limits, lines=lines, **options))
            best = [each for each in analysis.moves if each.is_searched and each.same_as is None]
            for line in ranked_lines(position, best[:lines]):
                say(line)
            move = analysis.moves[0].move
        progress.flush()
        return move

    def swap2(self, position: Position, allowance: Allowance, say: Say) -> Sequence[int]:
        if not (ready := self._ready_for(position, allowance, say)):
            if position.mark_count:
                return ()
            while position.mark_count < 3:
                position = position.play(self._without_search(position))
            return position.last_moves
        from tictactoe_search import choose_swap2

        (engine, limits), progress = ready, _Progress(position, say)
        step = choose_swap2(
            engine, position, limits, seed=self._seed, stop=self._stop, on_progress=progress.note
        )
        progress.flush()
        return step.moves

    def hurry(self, is_hurried: bool) -> None:
        self._is_hurried = is_hurried
        if is_hurried and self._stop:
            self._stop.hurry()

    def _ready_for(
        self, position: Position, allowance: Allowance, say: Say
    ) -> "tuple[Engine, Limits] | None":
        started, loading, left = (
            time.monotonic(),
            self._loading_of(position.config),
            allowance.time_left_ms,
        )
        wait_ms = min(allowance.ms / 2, math.inf if left is None else left * _CLOCK_TO_WAIT_FOR_IT)
        if not (engine := loading.engine_within(wait_ms / 1000)):
            say("The engine is still starting, so this move has had no search.")
            return None
        from tictactoe_search import Limits, StopFlag

        while loading.notes:
            say(loading.notes.pop())
        self._stop, engine.threads = StopFlag(), allowance.threads
        self.hurry(self._is_hurried)
        waited_ms = math.ceil(1000 * (time.monotonic() - started))
        return engine, Limits(
            max_depth=allowance.depth,
            max_nodes=allowance.nodes,
            max_time_ms=max(allowance.ms - waited_ms, 1),
            max_table_bytes=self._table_bytes(allowance, say),
            time_left_ms=left and max(left - waited_ms, 0),
            increment_ms=allowance.increment_ms,
        )

    def _loading_of(self, config: GameConfig) -> "_Loading":
        if not self._loading or self._loading.config != config:
            self._loading = _Loading(config, self._models, self._kind)
        return self._loading

    def _without_search(self, position: Position) -> int:
        policy = self._loading_of(position.config).policy
        scores = policy.move_scores(position) if policy else scores_at_a_glance(position)
        for side, urgency in ((-position.player, 1e9), (position.player, 2e9)):
            for move in position.winning_moves(side):
                scores[move] = urgency
        return pick_move(position, scores, self._level, self._seed)

    def _table_bytes(self, allowance: Allowance, say: Say) -> int:
        if not allowance.memory_bytes:
            return min(allowance.table_bytes or _USUAL_TABLE_BYTES, _MOST_TABLE_BYTES)
        needed = _BYTES_WITHOUT_A_TABLE + _BYTES_A_HELPER * (allowance.threads - 1)
        if (spare := allowance.memory_bytes - needed) <= 0 and not self._has_asked_for_memory:
            say(f"max_memory is too low: the engine needs {needed // 10**6} MB.")
            self._has_asked_for_memory = True
        return max(min(spare, allowance.table_bytes or spare, _MOST_TABLE_BYTES), 1)


class _Progress:
    def __init__(self, position: Position, say: Say) -> None:
        self._position, self._say, self._unsaid = position, say, ""

    def note(self, analysis: "Analysis") -> None:
        self._unsaid = progress_line(self._position, analysis)
        if analysis.effort.time_ms > _SILENT_MS:
            self.flush()

    def flush(self) -> None:
        if self._unsaid:
            self._say(self._unsaid)
        self._unsaid = ""


class _Loading:
    """The game's `policy` is there long before its engine, if it has one."""

    def __init__(self, config: GameConfig, models: Sequence[Path], kind: str | None) -> None:
        self.config = config
        self.policy: OnnxPolicy | None = None
        self.notes: list[str] = []
        self._engine: Future[Engine] = Future()
        threading.Thread(target=self._load, args=(models, kind), daemon=True).start()

    def engine_within(self, seconds: float) -> "Engine | None":
        return self._engine.result() if wait([self._engine], seconds).done else None

    def _load(self, models: Sequence[Path], kind: str | None) -> None:
        try:
            if kind != "search":
                self.policy = _policy_for(self.config, models)
                kind = "guided" if self.policy else kind  # it was named in order to be used
                if models and not self.policy:
                    self.notes.append(f"None of your models plays {self.config.name}.")
                self.policy = self.policy or _bundled_policy_for(self.config)
            self._engine.set_result(self._warm_engine(kind))
        except Exception as error:
            self._engine.set_exception(InputError(f"The engine did not start: {error}"))

    def _warm_engine(self, kind: str | None) -> "Engine":
        from tictactoe_search import Engine, Limits, guidance_of, guide_of

        if kind == "guided" and not self.policy:
            raise InputError(f"no model plays {self.config.name}, so none can guide it.")
        guidance = guidance_of(guide_of(self.policy, is_asked=kind == "guided"))
        trial = Engine(self.config, **guidance)
        for _ in range(2):  # the second clears the table of the first
            trial.analyze(Position.empty(self.config), Limits(max_nodes=2))
        return Engine(self.config, is_repeatable=False, **guidance)


def _policy_for(config: GameConfig, models: Sequence[Path]) -> "OnnxPolicy | None":
    from tictactoe_runtime import OnnxPolicy

    files = [
        file
        for path in models
        for file in (sorted(path.glob("*.onnx")) if path.is_dir() else [path])
    ]
    return next((each for each in map(OnnxPolicy.load, files) if each.config == config), None)


def _bundled_policy_for(config: GameConfig) -> "OnnxPolicy | None":
    from tictactoe_runtime import OnnxPolicy, bundled_models

    return OnnxPolicy.bundled(config.name) if config.name in bundled_models() else None
