"""Training the one-layer network: on all of 3x3, or on a sample of a larger game."""

import numpy as np
import torch
from torch import Tensor

from tictactoe_game import GameConfig
from tictactoe_policy._boards import (
    Array,
    all_positions,
    best_legal,
    first_of_each,
    in_every_orientation,
    position_numbers,
)
from tictactoe_policy._examples.sampling import (
    Stream,
    narrowed,
    random_stream,
    right_moves,
    sample_mixed_positions,
    with_blocks_first,
)
from tictactoe_policy._judging.own_play import OwnPlay
from tictactoe_policy._networks.base import Network, one_thread
from tictactoe_policy._progress import Report
from tictactoe_policy._training.devices import fused_on
from tictactoe_policy._training.losses import (
    descend,
    divergence,
    log_probabilities,
    wrong_move_loss,
)
from tictactoe_policy._training.settings import Settings, one_cycle
from tictactoe_runtime.rules import winning_moves
from tictactoe_search import Teacher

_EXACT_STEPS = 6000
_STEPS_PER_REWEIGHTING = 25
_SAMPLED_EPOCHS = 100
_BATCH_SIZE = 512


def train_dense(network: Network, settings: Settings, report: Report) -> tuple[int, float]:
    """Return the number of examples and the final loss."""
    is_exhaustive = settings.config.board_size == 3
    boards, right = _exhaustive(settings) if is_exhaustive else _sampled(settings, report)
    inputs = torch.tensor(boards, dtype=torch.float32, device=network.device)
    targets = torch.tensor(right, device=network.device)
    with one_thread():
        fit = _fit_every_position if is_exhaustive else _fit_sample
        fit(network, settings, inputs, targets, report)
        with torch.no_grad():
            loss = wrong_move_loss(log_probabilities(network(inputs), inputs), targets).mean()
    return len(boards), float(loss)


def _exhaustive(settings: Settings) -> tuple[Array, Array]:
    boards = all_positions(settings.config)
    right = right_moves(Teacher(settings.config), boards, fastest=settings.fastest_wins)
    if settings.fastest_wins:
        right = with_blocks_first(settings.config, boards, right)
    return boards, narrowed(right, winning_moves(settings.config, boards))


def _sampled(settings: Settings, report: Report) -> tuple[Array, Array]:
    config = settings.config
    count = -(-settings.samples // 8) if settings.symmetry else settings.samples
    boards = sample_mixed_positions(config, count, random_stream(settings.seed, Stream.TRAINING))
    teacher = Teacher(config, settings.search_depth)
    right = right_moves(teacher, boards, report, fastest=settings.fastest_wins)
    right = with_blocks_first(config, boards, narrowed(right, winning_moves(config, boards)))
    if settings.symmetry:
        boards, right = in_every_orientation(config, boards), in_every_orientation(config, right)
    distinct = first_of_each(boards[: settings.samples])
    return boards[distinct], right[distinct]


def _fit_every_position(
    network: Network, settings: Settings, inputs: Tensor, right: Tensor, report: Report
) -> None:
    """Full-batch steps, with ever more weight on the positions that are still wrong."""
    steps = settings.epochs or _EXACT_STEPS
    optimizer = torch.optim.Adam(network.parameters(), fused=fused_on(network.device))
    weights = inputs.new_ones(len(inputs))
    for step in range(steps):
        if step % _STEPS_PER_REWEIGHTING == 0:
            report("Training", step, steps)
            if step >= steps // 6:
                weights += _extra_weight(network, settings.config, right.cpu().numpy())
        losses = wrong_move_loss(log_probabilities(network(inputs), inputs), right)
        rate = settings.peak_rate(0.05) * one_cycle(step / steps)
        descend(losses @ weights / weights.sum(), rate, optimizer)
    report("Training", steps, steps)


def _extra_weight(network: Network, config: GameConfig, right: Array) -> Tensor:
    """A wrong position counts most if the policy's own play can reach it."""

    def choose(boards: Array) -> Array:
        return best_legal(config, boards, network.score(boards))

    boards = all_positions(config)
    is_wrong = ~right[np.arange(len(boards)), choose(boards)]
    faced = np.concatenate([OwnPlay(config, choose, first).faced for first in (True, False)])
    is_faced = np.isin(position_numbers(config, boards), position_numbers(config, faced))
    return torch.tensor(
        is_wrong * np.where(is_faced, 3, 1), dtype=torch.float32, device=network.device
    )


def _fit_sample(
    network: Network, settings: Settings, inputs: Tensor, right: Tensor, report: Report
) -> None:
    epochs = settings.epochs or _SAMPLED_EPOCHS
    optimizer = torch.optim.AdamW(
        network.parameters(), weight_decay=0.1, fused=fused_on(network.device)
    )
    equal_shares = right / right.sum(dim=1, keepdim=True)
    for epoch in range(epochs):
        batches = torch.split(torch.randperm(len(inputs)).to(inputs.device), _BATCH_SIZE)
        for index, rows in enumerate(batches):
            log_chances = log_probabilities(network(inputs[rows]), inputs[rows])
            losses = wrong_move_loss(log_chances, right[rows])
            losses = losses + 0.1 * divergence(log_chances, equal_shares[rows])
            rate = settings.peak_rate(0.02) * one_cycle((epoch + index / len(batches)) / epochs)
            descend(losses.mean(), rate, optimizer)
        report("Training", epoch + 1, epochs)
