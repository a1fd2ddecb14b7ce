"""The size experiment: how accuracy grows with the dense network's hidden layer."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tictactoe_game import GameConfig
from tictactoe_policy._networks.architectures import DENSE, PolicyNetwork
from tictactoe_policy._progress import Report
from tictactoe_policy.evaluation import EvaluationReport, evaluate_policy
from tictactoe_policy.training import train_policy
from tictactoe_support.files import check_writable, write_atomically

_RATES = {
    "move_agreement": "agrees with the teacher",
    "immediate_win_accuracy": "takes an immediate win",
    "required_block_accuracy": "makes a required block",
}


def sweep(
    config: GameConfig,
    hidden_sizes: Sequence[int],
    table: Path,
    plot: Path,
    progress: Report,
    **training: Any,
) -> list[dict[str, Any]]:
    """Train and evaluate each size; write a CSV table and a plot, and return the table's rows."""
    for path in (table, plot):
        check_writable(path)
    for size in hidden_sizes:
        PolicyNetwork(config.board_size, size)  # refuse a bad size before the long work

    reports: dict[int, EvaluationReport] = {}
    for size in sorted(set(hidden_sizes)):
        progress("Sizes", len(reports), len(set(hidden_sizes)))
        policy = train_policy(
            config, size, architecture=DENSE, progress=progress, **training
        ).policy
        reports[size] = evaluate_policy(
            policy, 10_000, training["search_depth"], games=0, seed=training["seed"]
        )

    columns = ["parameter_count", *_RATES, "losing_lines", "teacher"]
    rows = [
        {"hidden_size": size} | {name: getattr(report, name) for name in columns}
        for size, report in reports.items()
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(table, text.getvalue().encode())
    write_atomically(plot, _draw(config, reports, plot.suffix.lstrip(".")))
    return rows


def _draw(config: GameConfig, reports: dict[int, EvaluationReport], image_format: str) -> bytes:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    parameters = [report.parameter_count for report in reports.values()]
    for name, label in _RATES.items():
        rates = 100 * np.array([getattr(report, name) for report in reports.values()], float)
        axes.plot(parameters, rates, marker="o", label=label)
    teacher = next(iter(reports.values())).teacher
    axes.set(xscale="log", ylabel="% of positions", title=f"{config.name}, against {teacher}")
    axes.set_xlabel("parameters (hidden size)")
    labels = [f"{report.parameter_count:,}\n({size})" for size, report in reports.items()]
    axes.set_xticks(parameters, labels)
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi=120)
    return image.getvalue()
