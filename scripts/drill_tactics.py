"""Train only the two weights that a line network gives to lines that are one mark short.

On a crowded board the other layers can drown a win or a block out. These weights bear on no other
position, so the rest of its play stays as it is.
"""

from pathlib import Path

import click
import numpy as np
import torch

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import required_blocks, winning_moves
from tictactoe_policy._losses import descend, log_probabilities, wrong_move_loss
from tictactoe_policy._sampling import sample_positions

POSITIONS, HARDEST, STEPS, LEARNING_RATE = 60_000, 96, 150, 0.5
CAUTION = 4  # divides the scores, so that a narrow pass still counts as a loss


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
def main(checkpoint: Path, output: Path) -> None:
    policy = TicTacToePolicy.load(checkpoint)
    config, network = policy.config, policy.network
    boards = sample_positions(config, POSITIONS, np.random.default_rng(42), skill=0)
    right = winning_moves(config, boards) | required_blocks(config, boards)
    boards, right = boards[right.any(axis=1)], torch.tensor(right[right.any(axis=1)])

    def losses(scores: torch.Tensor, rows: slice | torch.Tensor) -> torch.Tensor:
        log_policy = log_probabilities(scores / CAUTION, torch.tensor(boards[rows]))
        return wrong_move_loss(log_policy, right[rows])

    hardest = losses(torch.tensor(network.score(boards)), slice(None)).topk(HARDEST).indices
    network.requires_grad_(False)
    worths = network.line_worth.requires_grad_()
    worths.register_hook(
        lambda grad: grad * (torch.arange(len(grad)) % (len(grad) // 2) == 0)[:, None]
    )
    optimizer = torch.optim.Adam([worths], betas=(0.9, 0.9))
    for step in range(STEPS):
        loss = losses(network(torch.tensor(boards[hardest]).float()), hardest).mean()
        descend(loss, LEARNING_RATE * (1 - step / STEPS), optimizer)
    print(f"loss on the hardest: {loss.item():.4f}")
    policy.save(output)


if __name__ == "__main__":
    main()
