"""Retrain a line network, as little as will do, until no sequence of replies beats it.

It is for a drawn game that is small enough to follow every reply, but too large to solve: 5x5-k4.
"""

import copy
from pathlib import Path

import click
import numpy as np
import torch

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import Array, in_every_orientation, position_numbers
from tictactoe_policy._losses import divergence, log_probabilities
from tictactoe_policy._own_play import find_losses
from tictactoe_policy._sampling import best_outcomes, sample_mixed_positions
from tictactoe_search import Teacher

MOST_ROUNDS, LOSSES_A_ROUND = 20, 30
STEPS, BATCH_SIZE, LEARNING_RATE = 150, 256, 2e-4
MARGIN = 0.3  # by which the best move that holds must outscore the best that loses


def led_to(faced: Array, ends: Array) -> Array:
    """The boards whose marks are all on one of the `ends`."""
    marks = np.abs(faced).sum(axis=1, keepdims=True)
    return faced[(faced.astype(np.float32) @ ends.T == marks).any(axis=1)]


def retrain(
    policy: TicTacToePolicy, original: TicTacToePolicy, boards: Array, others: Array
) -> None:
    """Put a move that holds first on `boards`, and keep to the `original` on the `others`."""
    teacher = Teacher(policy.config, depth=5, threat_depth=6)
    holds = best_outcomes(boards, teacher.scores(teacher.move_values(boards)))
    hard, holds, loses = (torch.tensor(each) for each in (boards, holds, ~holds & (boards == 0)))
    optimizer, random = torch.optim.Adam(policy.network.parameters()), np.random.default_rng(42)
    for step in range(STEPS):
        usual = torch.tensor(random.choice(others, BATCH_SIZE), dtype=torch.float32)
        with torch.no_grad():
            old_scores, old_values = original.network.scores_and_value(usual)
        scores, values = policy.network.scores_and_value(usual)
        drift = divergence(
            log_probabilities(scores, usual), log_probabilities(old_scores, usual).exp()
        )
        scores = policy.network(hard.float())
        best_holding, best_losing = (
            scores.masked_fill(~m, -1e4).amax(dim=1) for m in (holds, loses)
        )
        loss = (drift + (values - old_values).square()).mean()
        loss += 1e-3 * (MARGIN + best_losing - best_holding).relu().sum()
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / STEPS)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
def main(checkpoint: Path, output: Path) -> None:
    policy, random = TicTacToePolicy.load(checkpoint), np.random.default_rng(42)
    config, original = policy.config, copy.deepcopy(policy)
    sampled = sample_mixed_positions(config, 50_000, random)
    hard = sampled[:0]
    for _ in range(MOST_ROUNDS):
        sides = [find_losses(config, policy.network.score, first) for first in (True, False)]
        faced, lost = map(np.concatenate, zip(*sides, strict=True))
        print(f"{len(lost):,} lost boards, after {len(faced):,} moves", flush=True)
        if not len(lost):
            policy.save(output)
            return
        ends = in_every_orientation(config, random.permutation(lost)[:LOSSES_A_ROUND])
        hard = np.concatenate([hard, led_to(faced, ends)])
        hard = hard[np.unique(position_numbers(config, hard, True), return_index=True)[1]]
        retrain(
            policy, original, hard, np.concatenate([sampled, random.choice(faced, len(sampled))])
        )
    raise SystemExit("It still loses.")


if __name__ == "__main__":
    main()
