"""Retrain a line network, as little as will do, until no sequence of replies beats it.

It is for a drawn game that is small enough to follow every reply, but too large to solve: 5x5-k4.
"""

import copy
from pathlib import Path

import click
import numpy as np
import torch

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import Array, in_every_orientation
from tictactoe_policy._examples.sampling import sample_mixed_positions
from tictactoe_policy._judging.own_play import find_losses
from tictactoe_policy._networks.architectures import LineNetwork
from tictactoe_policy._training.losses import descend, divergence, log_probabilities
from tictactoe_search import Teacher

MOST_ROUNDS, LOSSES_A_ROUND = 20, 30
STEPS, BATCH_SIZE, LEARNING_RATE = 150, 256, 1e-4
MARGIN = 0.1  # by which the best move that holds must outscore the best that loses


def losses(policy: TicTacToePolicy) -> tuple[Array, Array]:
    """The whole check takes minutes, so it waits until a quick one finds nothing."""
    for is_quick in (True, False):
        sides = [
            find_losses(policy.config, policy.network.score, first, is_quick)
            for first in (True, False)
        ]
        faced, lost = map(np.concatenate, zip(*sides, strict=True))
        print(f"{len(lost):,} lost boards, after {len(faced):,} moves", flush=True)
        if len(lost):
            break
    return faced, lost


def shortfall(network: torch.nn.Module, boards: Array, holds: Array) -> torch.Tensor:
    scores = network(torch.tensor(boards, dtype=torch.float32))
    sets = holds, ~holds & (boards == 0)
    best_holding, best_losing = (scores.masked_fill(torch.tensor(~s), -1e4).amax(1) for s in sets)
    return (MARGIN + best_losing - best_holding).relu()


def slips(policy: TicTacToePolicy, faced: Array, ends: Array) -> tuple[Array, Array]:
    """The boards on the way to the `ends` where its move loses, and the moves that hold."""
    ends = in_every_orientation(policy.config, ends).T.astype(np.float32)
    boards = faced[(faced @ ends).max(axis=1) == np.abs(faced).sum(axis=1)]
    teacher = Teacher(policy.config, depth=1, threat_depth=6)
    holds = teacher.scores(teacher.move_values(boards)) > -1
    with torch.no_grad():
        is_slip = holds.any(axis=1) & (shortfall(policy.network, boards, holds).numpy() > 0)
    return boards[is_slip], holds[is_slip]


def retrain(network: LineNetwork, original: LineNetwork, hard: list[Array], others: Array) -> None:
    """Close the shortfalls on the `hard` boards, and keep to the `original` on the `others`."""
    optimizer, random = torch.optim.Adam(network.parameters()), np.random.default_rng(42)
    for step in range(STEPS):
        boards = torch.tensor(random.choice(others, BATCH_SIZE), dtype=torch.float32)
        with torch.no_grad():
            old_scores, old_values = original.scores_and_value(boards)
        scores, values = network.scores_and_value(boards)
        old_policy = log_probabilities(old_scores, boards).exp()
        drift = (
            divergence(log_probabilities(scores, boards), old_policy) + (values - old_values) ** 2
        )
        loss = drift.mean() + 3e-3 * shortfall(network, *hard).sum()
        descend(loss, LEARNING_RATE * (1 - step / STEPS), optimizer)


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
def main(checkpoint: Path, output: Path) -> None:
    policy, random = TicTacToePolicy.load(checkpoint), np.random.default_rng(42)
    original = copy.deepcopy(policy.network)
    sampled, found = sample_mixed_positions(policy.config, 50_000, random), []
    for _ in range(MOST_ROUNDS):
        faced, lost = losses(policy)
        if not len(lost):
            policy.save(output)
            return
        found.append(slips(policy, faced, random.permutation(lost)[:LOSSES_A_ROUND]))
        hard = list(map(np.concatenate, zip(*found, strict=True)))
        print(f"retraining on {len(hard[0]):,} boards", flush=True)
        retrain(
            policy.network, original, hard, np.concatenate([sampled, random.choice(faced, 50_000)])
        )
    raise SystemExit("It still loses.")


if __name__ == "__main__":
    main()
