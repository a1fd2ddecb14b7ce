"""How long work reports its progress. The library is silent unless it is given a reporter."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress, TaskID

Report = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total."""

_PACE_SECONDS = 3600  # the time left follows from several rounds, which can take minutes each


def silent(_stage: str, _done: int, _total: int) -> None:
    """Report nothing."""


@contextmanager
def progress_bars() -> Iterator[Report]:
    """Draw a bar for each stage on standard error; in a log, print a line for each tenth."""
    console = Console(stderr=True)
    bars: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}
    starts: dict[str, tuple[float, int]] = {}

    def log(stage: str, done: int, total: int) -> None:
        started, done_before = starts.setdefault(stage, (time.monotonic(), done))
        if tenths.get(stage) == (tenth := 10 * done // total):
            return
        tenths[stage], line = tenth, f"{stage}: {done:,} of {total:,}"
        if done_before < done < total:
            seconds = (time.monotonic() - started) * (total - done) / (done - done_before)
            line += f", {timedelta(seconds=round(seconds))} left"
        console.print(line, markup=False)

    if not console.is_terminal:
        yield log
        return

    with Progress(
        console=console, transient=True, redirect_stdout=False, speed_estimate_period=_PACE_SECONDS
    ) as progress:

        def draw(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                bars[stage] = progress.add_task(stage)
            progress.update(bars[stage], completed=done, total=total)

        yield draw
