"""Each bundled model's size, speed and strength, measured on the file that ships."""

import time
from statistics import median

import click
import numpy as np

from tictactoe_game import Tally
from tictactoe_game.checks import position_in
from tictactoe_policy._boards import Array, all_positions, with_x_first
from tictactoe_policy._examples.sampling import right_moves, sample_positions
from tictactoe_policy._judging.arena import play_match
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_runtime.rules import required_blocks, winning_moves
from tictactoe_search import Teacher

AGAINST_SEARCH = ("5x5-k4", "6x6-k4", "7x7-k5", "8x8-k5")
LARGEST_AGAINST_MCTS = 8  # beyond, random rollouts are no opponent
SKILLS = {"random": 0.0, "skilled": 0.8}
SAMPLES = 150_000
MOST_TACTICS = 20_000


def misses(policy: OnnxPolicy, views: Array, right: Array) -> str:
    moves = policy.batch_choose_move(with_x_first(views)).values
    return f"{np.sum(~right[np.arange(len(views)), moves]):,} of {len(views):,}"


def tactics(policy: OnnxPolicy, skill: float) -> list[str]:
    views = sample_positions(policy.config, SAMPLES, np.random.default_rng(2026), skill)
    found = []
    for urgent in (winning_moves(policy.config, views), required_blocks(policy.config, views)):
        rows = np.flatnonzero(urgent.any(axis=1))[:MOST_TACTICS]
        found.append(misses(policy, views[rows], urgent[rows]))
    return found


def milliseconds_a_move(policy: OnnxPolicy) -> float:
    times = []
    for cells in with_x_first(sample_positions(policy.config, 500, np.random.default_rng(1))):
        position = position_in(policy.config, cells.tolist())
        started = time.perf_counter()
        policy.choose_move(position)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def results(tally: Tally) -> str:
    return f"{tally.wins}-{tally.draws}-{tally.losses}"


def value_kept(policy: OnnxPolicy) -> str:
    views = all_positions(policy.config)
    return misses(policy, views, right_moves(Teacher(policy.config), views))


@click.command()
@click.argument("names", nargs=-1)
@click.option("--speed-only", is_flag=True)
def main(names: tuple[str, ...], speed_only: bool) -> None:
    for name in names or bundled_models():
        path = bundled_models()[name]
        policy = OnnxPolicy.load(path)
        print(f"{name}: {path.stat().st_size / 1000:.0f} kB, {milliseconds_a_move(policy):.2f} ms")
        if speed_only:
            continue
        for source, skill in SKILLS.items():
            print(
                "  in {} games, misses {} wins and {} blocks".format(
                    source, *tactics(policy, skill)
                )
            )
        if policy.board_size <= 4:
            print(f"  gives away the value in {value_kept(policy)} positions")
        if policy.board_size > LARGEST_AGAINST_MCTS:
            continue
        match = play_match(name, "mcts", games=100, opening_moves=0)
        as_x, as_o = (results(Tally.of(side)) for side in (match.results_as_x, match.results_as_o))
        print(f"  against MCTS: {as_x} as X, {as_o} as O", flush=True)
        if name in AGAINST_SEARCH:
            match = play_match(name, "search:depth=4", games=200)
            low, high = match.confidence_interval
            score = f"{match.total.score:.1%} ({low:.1%} to {high:.1%})"
            print(f"  against search at depth 4: {results(match.total)}, {score}", flush=True)


if __name__ == "__main__":
    main()
