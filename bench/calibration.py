"""Whether `x_expected_score` means what it says, over games that the guided engine plays itself."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import click
import numpy as np
from matplotlib.figure import Figure

from tictactoe_policy._judging.arena import _random_opening
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_search import Engine, Limits

NAMES = ("5x5-k4", "8x8-k5", "15x15-k5")
PATTERN_NODES, TREE_NODES = 10_000, 64
MOST_OPENING_MOVES = 6
FEWEST_POSITIONS = 100


def forecasts(policy: OnnxPolicy, games: int) -> Iterator[tuple[float, float]]:
    """Each position's expected score, and the score that followed."""
    random, engine = Random(2027), Engine(policy.config, policy.predict, policy.patterns)
    limits = Limits(max_nodes=PATTERN_NODES if policy.patterns else TREE_NODES)
    for _ in range(games):
        position = _random_opening(policy.config, random.randint(1, MOST_OPENING_MOVES), random)
        expected = []
        while not position.is_over:
            analysis = engine.analyze(position, limits, lines=1)
            expected.append(analysis.x_expected_score)
            position = position.play(analysis.moves[0].move)
        yield from ((score, (1 + position.winner) / 2) for score in expected)


def tenths(pairs: np.ndarray) -> list[tuple[float, float, int]]:
    places = np.minimum(10 * pairs[:, 0], 9).astype(int)
    groups = (pairs[places == tenth] for tenth in range(10))
    return [(*group.mean(axis=0), len(group)) for group in groups if len(group) >= FEWEST_POSITIONS]


@click.command()
@click.argument("names", nargs=-1)
@click.option("--games", default=300)
@click.option("--plot", type=Path, help="The image to write.")
def main(names: tuple[str, ...], games: int, plot: Path | None) -> None:
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.fill_between([0, 1], [-0.1, 0.9], [0.1, 1.1], color="0.92", label="within 0.1")
    axes.plot([0, 1], [0, 1], color="0.6", linewidth=1)
    for name in names or NAMES:
        policy = OnnxPolicy.load(bundled_models().get(name, name))
        rows = tenths(np.array(list(forecasts(policy, games))))
        print(f"{name}: the largest gap is {max(abs(said - got) for said, got, _ in rows):.3f}")
        for said, got, count in rows:
            print(f"  expected {said:.3f}, scored {got:.3f}, in {count:,} positions", flush=True)
        axes.plot(*list(zip(*rows, strict=True))[:2], marker="o", label=name)
    axes.set(
        xlim=(0, 1), ylim=(0, 1), xlabel="X's expected score", ylabel="the score that followed"
    )
    axes.legend(loc="upper left", frameon=False)
    if plot:
        figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    main()
