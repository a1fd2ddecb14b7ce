"""The pattern network that a model may carry, and the alpha-beta that it leads."""

from functools import cache, reduce
from random import Random

import numpy as np
import pytest
import torch

from tests.support.cases import random_game
from tictactoe_game import GameConfig, Position
from tictactoe_policy._arena import _random_opening
from tictactoe_policy._pattern_network import PatternNetwork, _Features, _rows_of
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_runtime.patterns import SHAPES
from tictactoe_search import Limits, Outcome, StopFlag, analyze, choose_move
from tictactoe_search._board import load, new_workspace, place, take_back
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._compile import kernel
from tictactoe_search._patterns import logit_at, pattern_value, policy_weights, use_patterns
from tictactoe_search._root import BEST_MOVES_ONLY
from tictactoe_search._values import PROVEN

GOMOKU = GameConfig(15, 5)


@cache
def gomoku():
    return OnnxPolicy.load(bundled_models()["15x15-k5"])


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


@kernel
def logit(work, side, cell):
    return logit_at(work, side, cell, policy_weights(work, side))


@pytest.mark.parametrize("config", [GameConfig(9, 4), GOMOKU, GameConfig(20, 6)], ids=str)
def test_whatever_moves_came_and_went_the_engine_computes_what_torch_does(config):
    network, random, work = untrained(config.win_length), Random(1), new_workspace(config)
    board, played = np.zeros(config.cell_count, np.int8), []
    load(work, board)
    use_patterns(work, network.rounded())
    for _ in range(40):
        for _ in range(min(random.randrange(4), len(played))):
            take_back(work, *played[-1], False)
            board[played.pop()[1]] = 0
        for cell in random.sample(np.flatnonzero(board == 0).tolist(), random.randrange(6)):
            played.append((random.randrange(2), cell))
            place(work, *played[-1], False)
            board[cell] = 1 - 2 * played[-1][0]
        side, empty = random.randrange(2), np.flatnonzero(board == 0)
        logits, values = (each.detach().numpy() for each in network((1 - 2 * side) * board[None]))
        assert np.tanh(pattern_value(work, side)) == pytest.approx(values[0], abs=1e-4)
        found = [logit(work, side, cell) for cell in empty]
        assert found == pytest.approx(logits[0, empty], abs=1e-3)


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


@pytest.mark.parametrize("config", [GameConfig(9, 4), GameConfig(9, 5)], ids=str)
def test_wild_weights_never_make_a_false_proof_or_an_illegal_move(config):
    random, confirmed = Random(5), 0
    for seed in range(25):
        weights = np.random.default_rng(seed)
        wild = {name: weights.uniform(-32, 32, shape) for name, shape in SHAPES.items()}
        position = random.choice(random_game(config, random)[:-1][:24])
        limits = Limits(max_nodes=10_000)
        values = BoundedSearch(position, limits, StopFlag(), BEST_MOVES_ONLY, patterns=wild).values
        assert values.index(max(values)) in position.legal_moves
        for truth in analyze(position, Limits(max_nodes=30_000)).moves:
            if abs(values[truth.move]) > PROVEN and truth.outcome is not Outcome.UNKNOWN:
                assert truth.outcome is (Outcome.WIN if values[truth.move] > 0 else Outcome.LOSS)
                confirmed += 1
    assert confirmed > 10


def test_the_bundled_patterns_beat_line_counts_node_for_node():
    def winner(position, led):
        while not position.is_over:
            patterns = gomoku().patterns if position.player == led else None
            limits = Limits(max_nodes=4000)
            search = BoundedSearch(position, limits, StopFlag(), BEST_MOVES_ONLY, patterns=patterns)
            position = position.play(search.values.index(max(search.values)))
        return position.winner

    openings = [_random_opening(GOMOKU, 3, Random(seed)) for seed in range(20)]
    assert sum(winner(opening, led) == led for opening in openings for led in (1, -1)) >= 26


def test_a_choice_that_they_lead_repeats_and_is_not_that_of_line_counts():
    def choices(nodes, **guide):
        starts = [_random_opening(GOMOKU, 4, Random(seed)) for seed in range(8)]
        return [choose_move(start, Limits(max_nodes=nodes), **guide) for start in starts]

    led = choices(4, patterns=gomoku().patterns)
    assert led == choices(4, patterns=gomoku().patterns) != choices(6000)


@pytest.mark.parametrize("limits", [Limits(max_nodes=1), Limits(max_time_ms=1)])
def test_no_weights_make_it_miss_a_win_or_a_block(limits):
    blind = {name: np.zeros(shape) for name, shape in SHAPES.items()}
    positions = [each for seed in range(4) for each in random_game(GOMOKU, Random(seed))[:-1]]
    urgent = {p: p.winning_moves(p.player) or p.winning_moves(-p.player) for p in positions}
    assert any(urgent.values())
    for each in filter(urgent.get, urgent):
        assert choose_move(each, limits, patterns=blind) in urgent[each]


def test_in_a_lost_game_it_still_answers_an_open_three(monkeypatch):
    """Only a block of X's three on rank 8 puts the end off, whenever the search is cut short."""
    monkeypatch.setattr("tictactoe_search._advised._NODES_A_VISIT", 1)
    marks = ["h8", "a1", "i8", "a15", "h10", "o1", "i11", "o15", "j8"]
    position = reduce(Position.play, map(GOMOKU.parse_square, marks), Position.empty(GOMOKU))
    for nodes in range(10, 3000, 37):
        move = choose_move(position, Limits(max_nodes=nodes), patterns=gomoku().patterns)
        assert GOMOKU.square_name(move) in ("g8", "k8")


def test_patterns_with_a_part_missing_are_refused():
    start, patterns = Position.empty(GOMOKU).play(112), {"own": gomoku().patterns["own"]}
    with pytest.raises(KeyError, match="other"):
        choose_move(start, Limits(max_nodes=2), patterns=patterns)
