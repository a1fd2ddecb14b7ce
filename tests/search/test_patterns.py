"""The pattern network that a model may carry, and the alpha-beta that it leads."""

from random import Random

import numpy as np
import pytest
import torch

from tests.support.cases import SAMPLES, random_game
from tests.support.engines import GOMOKU, after, bundled
from tictactoe_export._convert import to_onnx
from tictactoe_game import GameConfig
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._judging.arena import _random_opening
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.patterns import has_head
from tictactoe_runtime.rules import legal_moves
from tictactoe_search import Engine, Limits, choose_move
from tictactoe_search._alpha_beta.search import new_search
from tictactoe_search._board.moves import list_legal
from tictactoe_search._board.state import load
from tictactoe_search._evaluation.evaluator import add_priors, evaluate
from tictactoe_search._kernels.compile import entry_point
from tictactoe_search._values import SCALE

GAMES = [GameConfig(6, 4), GameConfig(20), GameConfig(9, 4, "exact"), GameConfig(11, 5, "renju")]
FIRST_KIND = SAMPLES / "checkpoint-3.pt"


def gomoku():
    return bundled("15x15-k5")


def untrained(config):
    torch.manual_seed(config.board_size)
    policy = TicTacToePolicy(config, 2 * config.board_size, architecture="patterns")
    torch.nn.init.normal_(policy.network.table.corrections, std=0.1)
    return policy


@entry_point
def predict(search, view):
    load(search.board, view, -view.sum())
    value = evaluate(search.evaluator, search.board, 0)
    add_priors(search.evaluator, search.board, 0, list_legal(search.board, 0))
    return value


@pytest.mark.parametrize(
    "game", [*GAMES, "15x15-k5", "15x15-k5-renju", FIRST_KIND], ids=lambda game: str(game)[-40:]
)
def test_torch_onnxruntime_and_the_engine_compute_the_same_numbers(game):
    """The engine meets the positions in any order, so marks come and go."""
    policy = untrained(game) if isinstance(game, GameConfig) else load_checkpoint(game)
    served, config, random = OnnxPolicy(to_onnx(policy), "m"), policy.config, Random(1)
    positions = [each for _ in range(3) for each in random_game(config, random)[:-1]]
    views = np.array([each.movers_view for each in random.choices(positions, k=60)], np.int8)
    scores, values = policy.predict(views)
    assert served.predict(views)[0] == pytest.approx(scores, abs=1e-3)
    assert served.predict(views)[1] == pytest.approx(values, abs=1e-4)

    with torch.no_grad():
        whole, trunk = policy.network.estimates(torch.tensor(views).float())
    searched = whole if has_head(served.patterns) else trunk
    assert searched.values.std() > 0.01 < searched.logits[searched.logits > -20].std()
    search = new_search(config, served.patterns)
    for view, logits, value in zip(views, *map(torch.Tensor.numpy, searched), strict=True):
        assert np.tanh(predict(search, view) / SCALE) == pytest.approx(value, abs=1e-3)
        is_legal = legal_moves(config, view[None])[0]
        found = search["evaluator"]["logits"][: config.cell_count]
        assert found[is_legal] == pytest.approx(logits[is_legal], abs=1e-3)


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
    start, patterns = after("h8"), dict(gomoku().patterns)
    del patterns["table"]
    with pytest.raises(KeyError, match="table"):
        choose_move(start, Limits(max_nodes=2), patterns=patterns)


@pytest.mark.parametrize("config", GAMES, ids=lambda config: config.name)
def test_a_network_is_rebuilt_whole_from_its_files_weights(config):
    served = OnnxPolicy(to_onnx(untrained(config)), "m")
    rebuilt = TicTacToePolicy._of_patterns(config, served.patterns)
    np.testing.assert_equal(rebuilt.patterns, served.patterns)
