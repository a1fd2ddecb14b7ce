"""Train only the two weights that a line network gives to lines that are one mark short.

On a crowded board the other layers can drown a win or a block out. These weights bear on no other
position, so the rest of its play stays as it is.
"""

from pathlib import Path

import click
import numpy as np
import torch

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._examples.sampling import sample_positions
from tictactoe_policy._training.losses import descend, log_probabilities, wrong_move_loss
from tictactoe_runtime.rules import cell_lines, required_blocks, winning_moves

POSITIONS, STEPS, LEARNING_RATE = 40_000, 120, 3.0
CAUTION = 4  # divides the scores, so that a narrow pass still counts as a loss


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
def main(checkpoint: Path, output: Path) -> None:
    policy = TicTacToePolicy.load(checkpoint)
    config, network, lines = policy.config, policy.network, cell_lines(policy.config)
    boards = sample_positions(config, POSITIONS, np.random.default_rng(42), skill=0)
    right = winning_moves(config, boards) | required_blocks(config, boards)
    boards, right = boards[right.any(axis=1)], torch.tensor(right[right.any(axis=1)])

    # The scores are linear in these weights, so the network need run only once.
    scores = torch.tensor(network.score(boards))
    is_one_short = (boards @ lines == side * (config.win_length - 1) for side in (1, -1))
    counts = torch.tensor(np.stack([each.astype(np.float32) @ lines.T for each in is_one_short], 2))
    gains = torch.zeros(2, requires_grad=True)
    optimizer = torch.optim.Adam([gains], betas=(0.8, 0.9))
    for step in range(STEPS):
        log_policy = log_probabilities((scores + counts @ gains) / CAUTION, torch.tensor(boards))
        loss = wrong_move_loss(log_policy, right).sum() + 1e-3 * gains.square().sum()
        descend(loss, LEARNING_RATE * (1 - step / STEPS), optimizer)

    print(f"gains: {gains.tolist()}, loss: {loss.item():.2f}")
    with torch.no_grad():
        network.line_worth[:: len(network.line_worth) // 2, 0] += gains / network.line_states.max()
    policy.save(output)


if __name__ == "__main__":
    main()
