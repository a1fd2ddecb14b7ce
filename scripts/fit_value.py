"""Fit a line network's value head to the results of its own games. Its policy stays as it is."""

from pathlib import Path

import click
import numpy as np
import torch

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._examples.labels import Examples, Labeller
from tictactoe_policy._examples.self_play import CARELESS, ITSELF, self_play
from tictactoe_policy._networks.architectures import LineNetwork, in_parts
from tictactoe_search import Teacher

# A weaker opponent's slips would pass for the worth of the position.
OPPONENTS = {ITSELF: 0.7, CARELESS: 0.3}
ROUNDS, POSITIONS = 4, 4000


def fit(network: LineNetwork, examples: Examples) -> float:
    with torch.no_grad():
        features = torch.cat(
            [network.scores_and_features(x)[1] for x in in_parts(examples.boards)], 1
        )
    weights = torch.from_numpy(examples.action_value_weights.T)
    known = weights > 0
    features, weights = features[known], weights[known]
    targets = torch.from_numpy(examples.action_values.T)[known]
    optimizer = torch.optim.LBFGS(
        network.value_head.parameters(), max_iter=100, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        error = (weights * (network.move_values(features) - targets).square()).sum() / weights.sum()
        error = error + 1e-5 * network.value_head.weight.square().sum()
        error.backward()
        return error

    optimizer.step(loss)
    return loss().item()


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
def main(checkpoint: Path, output: Path) -> None:
    policy, random = TicTacToePolicy.load(checkpoint), np.random.default_rng(42)
    assert isinstance(policy.network, LineNetwork)
    for weight in policy.network.value_head.parameters():
        torch.nn.init.zeros_(weight)
    labeller = Labeller(policy.network, Teacher(policy.config, 1, threat_depth=3), teacher_share=0)
    # Returns lean on the head's own estimates, so each round's are better than the last's.
    for _ in range(ROUNDS):
        error = fit(policy.network, self_play(labeller, POSITIONS, random, OPPONENTS))
        print(f"mean squared error: {error:.4f}")
    policy.save(output)


if __name__ == "__main__":
    main()
