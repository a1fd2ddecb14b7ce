"""The teacher and the 6x6 training command, beside those of tictactoe-policy 1.0.0."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from bench.servers import BIN, PEERS, ROOT
from tictactoe_game import GameConfig
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import with_x_first
from tictactoe_policy._examples.sampling import sample_mixed_positions
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_search import Teacher

PUBLISHED_BIN = ROOT / ".tools" / "published" / "bin"
COMMAND = "train --board-size 6 --hidden-size 128 --samples 100000 --search-depth 3 --seed 42"


def compare_teachers(config: GameConfig, count: int) -> None:
    """In processor time, so that our use of every core counts for nothing."""
    views = sample_mixed_positions(config, count, np.random.default_rng(0))
    teacher = Teacher(config, depth=3)
    teacher.best_moves(views)
    started = time.process_time()
    teacher.best_moves(np.tile(views, (50, 1)))  # it keeps nothing from one position to the next
    ours = (time.process_time() - started) / 50

    job = {"board_size": config.board_size, "win_length": config.win_length, "depth": 3}
    job["boards"] = with_x_first(views).tolist()
    command = [PUBLISHED_BIN / "python", PEERS / "published.py"]
    theirs = float(subprocess.check_output(command, input=json.dumps(job), text=True))
    print(
        f"{config.name} at depth 3, ms a position: ours {1000 * ours / count:.3f}, "
        f"published {1000 * theirs / count:.0f}: {theirs / ours:,.0f} times as fast",
        flush=True,
    )


def compare_training(folder: Path) -> None:
    for name, commands in (("ours", BIN), ("published", PUBLISHED_BIN)):
        output, started = folder / f"{name}.pt", time.perf_counter()
        command = [commands / "tictactoe-policy", *COMMAND.split(), "--output", output]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        report = evaluate_policy(TicTacToePolicy.load(output), samples=20_000, games=0)
        print(
            f"{name}: {seconds:.0f} s, agreement {report.move_agreement:.1%}, "
            f"wins {report.immediate_win_accuracy:.1%}, "
            f"blocks {report.required_block_accuracy:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    compare_teachers(GameConfig(6), 100)
    compare_teachers(GameConfig(8, 5), 20)
    with tempfile.TemporaryDirectory() as scratch:
        compare_training(Path(scratch))
