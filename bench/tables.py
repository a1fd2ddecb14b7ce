"""Figures from several rounds, as a table of ratios."""

from statistics import median

from bench.machine import processor

Figures = dict[tuple[str, str], float]
"""One round's, by measure and server."""


def number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}" if value < 1e5 else f"{float(f'{value:.3g}'):,.0f}"


def print_ratios(rounds: list[Figures]) -> None:
    """Set ours beside each peer. A ratio is the median of the rounds' ratios."""
    print(processor())
    print("| measure | ours | peer | peer's | ratio (range) |\n|---|--:|---|--:|--:|")
    for measure, peer in rounds[0]:
        if peer != "ours":
            ours, theirs = ([each[measure, name] for each in rounds] for name in ("ours", peer))
            ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
            spread = f"**{median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
            cells = [measure, number(median(ours)), peer, number(median(theirs)), spread]
            print(f"| {' | '.join(cells)} |")
