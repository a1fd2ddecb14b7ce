"""The pattern network that a model may carry, and the alpha-beta that it leads."""

from random import Random

import numpy as np
import pytest
import torch

from tests.support.engines import GOMOKU, after, bundled
from tictactoe_game import GameConfig
from tictactoe_policy._judging.arena import _random_opening
from tictactoe_policy._networks.patterns import PatternNetwork, _Features, _rows_of
from tictactoe_search import Engine, Limits, choose_move
from tictactoe_search._alpha_beta.search import new_search
from tictactoe_search._board.state import load
from tictactoe_search._evaluation import patterns
from tictactoe_search._evaluation.evaluator import evaluate
from tictactoe_search._kernels.compile import _compiled
from tictactoe_search._values import SCALE


def gomoku():
    return bundled("15x15-k5")


def untrained(win_length):
    """Its weights are whole 32nds, which a file keeps exactly."""
    torch.manual_seed(win_length)
    network = PatternNetwork(win_length)
    with torch.no_grad():
        network.corrections.normal_(std=0.1)
        for weights in network.parameters():
            weights.copy_((32 * weights).round() / 32)
    network._embeddings = lambda embeddings=network._embeddings: (64 * embeddings()).round() / 64
    return network


@_compiled
def predict(search, view, side, logits):
    load(search.board, view)
    value, network = evaluate(search.evaluator, search.board, side), search.evaluator.network
    for cell in range(len(logits)):
        logits[cell] = patterns.logit(network, side, cell, patterns.policy_weights(network, side))
    return value


@pytest.mark.parametrize("config", [GameConfig(9, 4), GOMOKU, GameConfig(20, 6)], ids=str)
def test_whatever_moves_came_and_went_the_engine_computes_what_torch_does(config):
    network, random = untrained(config.win_length), Random(1)
    search = new_search(config, network.rounded())
    board, found = np.zeros(config.cell_count, np.int8), np.zeros(config.cell_count)
    for _ in range(40):
        for cell in random.sample(range(config.cell_count), random.randrange(9)):
            board[cell] = random.randint(-1, 1)
        side, empty = random.randrange(2), np.flatnonzero(board == 0)
        logits, values = (each.detach().numpy() for each in network((1 - 2 * side) * board[None]))
        value = predict(search, board, side, found)
        assert np.tanh(value / SCALE) == pytest.approx(values[0], abs=1e-4)
        assert found[empty] == pytest.approx(logits[0, empty], abs=1e-3)


def test_the_bundled_weights_lose_little_to_the_engines_16_bit_sums():
    weights, network = gomoku().patterns, PatternNetwork(5)
    network._embeddings = lambda: torch.tensor(np.stack([weights["own"], weights["other"]]))
    network.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
    search, found = new_search(GOMOKU, weights), np.zeros(225)
    for seed in range(20):
        board = np.array(_random_opening(GOMOKU, 2 + seed, Random(seed)).movers_view, np.int8)
        logits, values = (each.detach().numpy() for each in network(board[None]))
        assert np.tanh(predict(search, board, 0, found) / SCALE) == pytest.approx(
            values[0], abs=0.02
        )
        assert found[board == 0] == pytest.approx(logits[0, board == 0], abs=0.1)


def test_its_own_gradient_is_the_one_that_torch_would_find():
    views = np.random.default_rng(0).choice([0, 0, 1, -1], (3, 81))
    embeddings, pull = torch.randn(2 * 31 * 31, 32, requires_grad=True), torch.randn(3, 81, 32)
    plain = embeddings[_rows_of(views)].sum(dim=2).relu() * torch.tensor(views == 0)[..., None]
    ours = _Features.apply(embeddings, _rows_of(views), views == 0)
    expected, found = (torch.autograd.grad(each, embeddings, pull)[0] for each in (plain, ours))
    assert torch.allclose(found, expected, atol=1e-4)


def test_a_ray_is_numbered_as_the_format_says():
    """From cell 2, eastward: empty, the mover's, the other's. Westward: two empty, the edge."""
    board = np.zeros((1, 81), np.int8)
    board[0, 4:6] = 1, -1
    own, other = _rows_of(board)[0, 2, ::4]
    assert divmod(own, 31) == (0b101 - 1, 0b100 - 1)
    assert divmod(other - 31 * 31, 31) == (0b10 - 1, 0b100 - 1)


def test_the_bundled_patterns_beat_line_counts_node_for_node():
    led, plain = Engine(GOMOKU, patterns=gomoku().patterns), Engine(GOMOKU)

    def winner(position, side):
        while not position.is_over:
            engine = led if position.player == side else plain
            position = position.play(engine.choose_move(position, Limits(max_nodes=4000)))
        return position.winner

    openings = [_random_opening(GOMOKU, 3, Random(seed)) for seed in range(20)]
    assert sum(winner(opening, side) == side for opening in openings for side in (1, -1)) >= 26


def test_in_a_lost_game_it_still_answers_an_open_three():
    """Only a block of X's three on rank 8 puts the end off, whenever the search is cut short."""
    position, engine = (
        after("h8 a1 i8 a15 h10 o1 i11 o15 j8"),
        Engine(GOMOKU, None, gomoku().patterns),
    )
    for nodes in range(1, 3000, 37):
        move = engine.choose_move(position, Limits(max_nodes=nodes))
        assert GOMOKU.square_name(move) in ("g8", "k8")


def test_patterns_with_a_part_missing_are_refused():
    start, patterns = after("h8"), {"own": gomoku().patterns["own"]}
    with pytest.raises(KeyError, match="other"):
        choose_move(start, Limits(max_nodes=2), patterns=patterns)
