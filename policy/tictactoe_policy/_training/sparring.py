"""Sparring: a network plays itself with no search, and favours the moves that turned out well.

Copying a search spends weights on choices that do not matter, and on attacks that only a search
can finish. This policy gradient mends that. It keeps close to where it began, as the engine needs.
"""

import copy
import math
from typing import NamedTuple

import numpy as np
import torch

from tictactoe_game import Position
from tictactoe_policy._boards import Array
from tictactoe_policy._examples.self_play import after, random_opening
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_policy._networks.policy import TicTacToePolicy
from tictactoe_policy._progress import Report
from tictactoe_policy._training.losses import descend, log_probabilities
from tictactoe_policy._training.settings import one_cycle

_GAMES_A_ROUND, _OPENINGS_A_GAME, _BATCH_SIZE = 256, 3, 400
_TEMPERATURE, _LAMBDA, _LEARNING_RATE = 0.4, 0.8, 3e-4
_POLICY_ANCHOR, _VALUE_ANCHOR = 0.1, 3.0
_CERTAIN = 0.97  # a move that is so likely has little to teach


class _Moves(NamedTuple):
    views: Array
    closed: Array  # the cells that were taken or forbidden
    played: Array
    advantages: Array  # how much better the game went than the network expected


def spar(policy: TicTacToePolicy, games: int, random: np.random.Generator, report: Report) -> None:
    network, anchor = policy.network, copy.deepcopy(policy)
    assert isinstance(network, PatternNetwork)
    adam = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    for done in range(0, games, _GAMES_A_ROUND):
        report("Sparring", done, games)
        count = min(_GAMES_A_ROUND, games - done)
        moves = _play(policy, _level_starts(policy, count, random), random)
        rate = _LEARNING_RATE * one_cycle((done + count / 2) / games, 0.04)
        order = random.permutation(len(moves.played))
        for start in range(0, len(order), _BATCH_SIZE):
            batch = _Moves(*(column[order[start : start + _BATCH_SIZE]] for column in moves))
            descend(_loss(network, anchor, batch), rate, adam)
    report("Sparring", games, games)


def _loss(network: PatternNetwork, anchor: TicTacToePolicy, moves: _Moves) -> torch.Tensor:
    views, closed, played, advantages = map(torch.tensor, moves)
    scores, values = network.scores_and_value(views.float())
    old_scores, old_values = map(torch.tensor, anchor.predict(moves.views))
    chosen = log_probabilities(scores / _TEMPERATURE, closed).gather(1, played[:, None])[:, 0]
    now, before = log_probabilities(scores, closed), log_probabilities(old_scores, closed)
    strayed = _POLICY_ANCHOR * (before.exp() * (before - now)).sum(dim=1)
    strayed += _VALUE_ANCHOR * (values - old_values).square()
    return (strayed - advantages * chosen).sum() / _BATCH_SIZE


def _level_starts(
    policy: TicTacToePolicy, count: int, random: np.random.Generator
) -> list[Position]:
    config = policy.config
    tried = [after(config, random_opening(config, random)) for _ in range(_OPENINGS_A_GAME * count)]
    _, leads = _judge(policy, _views(tried))
    return [tried[index] for index in np.abs(leads).argsort(kind="stable")[:count]]


def _play(policy: TicTacToePolicy, starts: list[Position], random: np.random.Generator) -> _Moves:
    """Play all the games at once, and then go back through them with lambda-returns."""
    positions, plies = list(starts), []
    while games := [index for index, each in enumerate(positions) if not each.is_over]:
        views = _views([positions[game] for game in games])
        closed, (scores, values) = views != 0, _judge(policy, views)
        for row, game in enumerate(games):
            closed[row, positions[game].forbidden_cells] = True
        logits = np.where(closed, -np.inf, scores / _TEMPERATURE)
        played = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        is_open = np.logaddexp.reduce(logits, axis=1) - logits.max(axis=1) > -math.log(_CERTAIN)
        for game, move in zip(games, played.tolist(), strict=True):
            positions[game] = positions[game].play(move)
        plies.append((games, views, closed, played, values, is_open))

    returns, parts = np.array([each.winner * each.player for each in positions], np.float32), []
    for games, views, closed, played, values, is_open in reversed(plies):
        advantages = -returns[games] - values
        returns[games] = values + _LAMBDA * advantages
        parts.append([column[is_open] for column in (views, closed, played, advantages)])
    return _Moves(*map(np.concatenate, zip(*parts, strict=True)))


def _views(positions: list[Position]) -> Array:
    return np.array([each.movers_view for each in positions], np.int8)


def _judge(policy: TicTacToePolicy, views: Array) -> tuple[Array, Array]:
    scores, values = policy.predict(views)
    assert values is not None
    return scores, values
