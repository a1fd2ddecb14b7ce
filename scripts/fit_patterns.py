"""Give a model a pattern network, for the guided engine's alpha-beta beyond 8x8.

In each round the search plays itself with the network so far. The network then learns from two
teachers: the model's scores and value, and the search's moves and results.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import click
import numpy as np
import torch

from tictactoe_export._convert import to_onnx
from tictactoe_game import GameConfig, InputError, Position
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import Array
from tictactoe_policy._networks.patterns import PatternNetwork
from tictactoe_policy._training.losses import log_probabilities
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Analysis, Engine, Limits, Outcome, Patterns
from tictactoe_support.commands import errors_as_sentences
from tictactoe_support.files import check_writable

LIMITS = Limits(max_nodes=4000)
LARGEST_SMALL_BOARD, SUREST_SCORE = 8, 0.9
OPENING_SIDE, OPENING_MOVES, OFF_CENTRE_SHARE = 7, (2, 7), 0.3
STRAY_SHARE, STRAY_AMONG = 0.15, 16  # a search meets many positions that good play would not
MODELS_SHARE_OF_POLICY, MODELS_SHARE_OF_VALUE, LAMBDA = 0.5, 0.35, 0.8
BATCH, LEARNING_RATE, VALUE_WEIGHT = 128, 0.01, 6
LAST_EPOCHS = 4  # the other rounds have one


class Example(NamedTuple):
    view: Array
    policy: Array
    value: float
    is_quiet: bool  # under a threat the search never asks for a value


def opening(config: GameConfig, random: Random) -> Position:
    size, room = config.board_size, config.board_size - OPENING_SIDE
    is_off_centre = random.random() < OFF_CENTRE_SHARE
    top, left = (random.randint(0, room) if is_off_centre else room // 2 for _ in range(2))
    cells = [(top + row) * size + left + column for row, column in np.ndindex(2 * (OPENING_SIDE,))]
    position = Position.empty(config)
    for cell in random.sample(cells, random.randint(*OPENING_MOVES)):
        position = position if position.is_over else position.play(cell)
    return position


def label(model: OnnxPolicy, position: Position, analysis: Analysis) -> Example:
    """Its value is the model's share alone, until the game is over."""
    logits, value = model.scores_and_value(position)
    policy, best = (
        MODELS_SHARE_OF_POLICY * torch.tensor(logits).softmax(0).numpy(),
        analysis.moves[0],
    )
    policy[best.move] += (1 - MODELS_SHARE_OF_POLICY) * (best.outcome is not Outcome.LOSS)
    is_quiet = all(move.plies not in (2, 4) for move in analysis.moves)
    view = np.array(position.movers_view, np.int8)
    return Example(view, policy.astype(np.float16), MODELS_SHARE_OF_VALUE * (value or 0), is_quiet)


def play(model: OnnxPolicy, patterns: Patterns | None, seed: int) -> list[Example]:
    random, turns, result = Random(seed), [], 0.0
    position, engine = opening(model.config, random), Engine(model.config, patterns=patterns)
    while not position.is_over and position.mark_count < model.config.cell_count // 2:
        analysis = engine.analyze(position, LIMITS, lines=1)
        move = played = analysis.moves[0].move
        estimate = max(-1, min(analysis.moves[0].score / SUREST_SCORE, 1))
        is_forced = bool(position.winning_moves(-position.player))
        example = label(model, position, analysis) if analysis.depth and not is_forced else None
        if example and random.random() < STRAY_SHARE:
            likeliest = np.argsort(-example.policy, kind="stable")[:STRAY_AMONG].tolist()
            alive = {each.move for each in analysis.moves if each.outcome is not Outcome.LOSS}
            played = random.choice([each for each in likeliest if each in alive] or [move])
        turns.append((example, estimate, played != move))
        if analysis.outcome is not Outcome.UNKNOWN:
            result = -estimate
            break
        position = position.play(played)

    examples = []
    for example, estimate, has_strayed in reversed(turns):
        result = estimate if has_strayed else (1 - LAMBDA) * estimate - LAMBDA * result
        if example:
            value = example.value + (1 - MODELS_SHARE_OF_VALUE) * result
            examples.append(example._replace(value=value))
    return examples


def fit(network: PatternNetwork, examples: list[Example], epochs: int) -> float:
    steps, losses = math.ceil(epochs * len(examples) / BATCH), []
    optimizer = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, weight_decay=0.03, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
    )
    for rows in torch.randint(len(examples), (steps, BATCH)).tolist():
        batch = zip(*(examples[row] for row in rows), strict=True)
        views, policies, targets, is_quiet = (torch.from_numpy(np.array(each)) for each in batch)
        logits, values = network(views.numpy())
        loss = -(policies * log_probabilities(logits, views)).sum(dim=1).mean()
        loss += VALUE_WEIGHT * (is_quiet * (values - targets.float()).square()).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return float(np.mean(losses[-100:]))


@click.command()
@click.argument("checkpoint", type=Path)
@click.option("--output", type=Path, required=True)
@click.option("--rounds", type=click.IntRange(min=1), default=4)
@click.option("--games", type=click.IntRange(min=10), default=4500, help="In each round.")
@errors_as_sentences()
def main(checkpoint: Path, output: Path, rounds: int, games: int) -> None:
    """Write CHECKPOINT again, with a pattern network."""
    check_writable(output)
    torch.manual_seed(42)
    policy = TicTacToePolicy.load(checkpoint)
    if policy.board_size <= LARGEST_SMALL_BOARD:
        raise InputError("A pattern network is fitted only for boards beyond 8x8.")
    model = OnnxPolicy(to_onnx(policy), checkpoint.stem)
    network, examples = PatternNetwork(policy.win_length), []
    for number in range(1, rounds + 1):
        seeds = range(number * games, (number + 1) * games)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for game in pool.map(partial(play, model, policy.patterns), seeds):
                examples += game
        loss = fit(network, examples, LAST_EPOCHS if number == rounds else 1)
        print(f"round {number}: {len(examples):,} positions, loss {loss:.3f}", flush=True)
        policy.patterns = network.rounded()
    policy.save(output)


if __name__ == "__main__":
    main()
