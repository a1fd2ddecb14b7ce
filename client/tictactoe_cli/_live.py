"""What changes on a terminal while a command works. Rich is slow to import, so do that late."""

from collections.abc import Callable, Iterable

from rich.console import Console
from rich.live import Live
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_cli._output import show


def progress_bar(disable: bool = False) -> Progress:
    """On standard error. It leaves nothing behind."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
        disable=disable,
    )


def follow_review(
    reviews: Iterable[pb.ReviewGameResponse], title: str, move_count: int
) -> pb.ReviewGameResponse:
    """Return the finished review."""
    with progress_bar() as progress:
        bar = progress.add_task(title, total=move_count)
        for review in reviews:
            progress.update(bar, completed=move_count - review.moves_left)
    return review


def follow_analysis(
    analyses: Iterable[pb.AnalyzeResponse], view: Callable[[pb.AnalyzeResponse], list[str]]
) -> None:
    """Redraw the analysis as it deepens. The latest stays on the screen, even after Ctrl-C."""
    live = Live(console=Console(), auto_refresh=False, transient=True)
    lines: list[str] = []
    try:
        for analysis in analyses:
            lines = "\n".join(view(analysis)).splitlines()
            if analysis.outcome == pb.OUTCOME_UNKNOWN:  # a proof is about to be the last word
                live.start()
                live.update(_fitted(lines, live.console.height), refresh=True)
    finally:
        live.stop()
        if lines:
            show(*lines)


def _fitted(lines: list[str], height: int) -> Text:
    """What has scrolled off cannot be redrawn. The lines of play matter more than the board."""
    if len(lines) >= height:
        lines = lines[lines.index("") + 1 :]
    return Text.from_ansi("\n".join(lines))
