from functools import partial
from random import Random

import pyspiel
import pytest

from tests.support.cases import SAMPLES
from tests.support.players import naive_player
from tictactoe_game import GameConfig, InputError, Position, Tally, play_game
from tictactoe_policy._judging.arena import play_match
from tictactoe_policy._judging.contestants import contestant


@pytest.mark.parametrize("level", [2, 3, 4, 5])
@pytest.mark.parametrize(
    ("player", "games", "game"),
    [
        ("3x3-k3:", 400, {}),
        ("5x5-k4:", 100, {}),
        ("search:depth=2,", 30, {"board_size": 8, "win_length": 5}),
    ],
    ids=["policy 3x3", "policy 5x5", "search 8x8"],
)
def test_each_level_outscores_the_one_below(player, games, game, level):
    players = f"{player}level={level}", f"{player}level={level - 1}"
    assert play_match(*players, games=games, opening_moves=0, **game).total.score > 0.5


def test_a_naive_player_beats_level_1_and_level_4_can_lose_on_3x3():
    config, naive = GameConfig(5, 4), naive_player(Random(1))
    beginners = map(partial(contestant("5x5-k4:level=1").for_game, config), range(100))
    assert (
        Tally.of(-play_game(Position.empty(config), b, naive).winner for b in beginners).score > 0.6
    )
    assert play_match("search:level=4", "search", games=100, opening_moves=0).total.losses > 0


def test_the_guided_player_takes_a_model_or_finds_the_games_own_or_does_without():
    own = play_match("guided:nodes=4", "random", games=4, board_size=5, win_length=4)
    assert play_match("guided:model=5x5-k4,nodes=4", "random", games=4) == own
    assert play_match("guided", "random", games=2, board_size=9, win_length=4).total.wins == 2


def test_the_mcts_player_moves_as_openspiels_does_on_mnk():
    config = GameConfig(5, 4)
    game, evaluator = pyspiel.load_game("mnk(m=5,n=5,k=4)"), pyspiel.RandomRolloutEvaluator(1, 7)
    reference = pyspiel.MCTSBot(game, evaluator, 2.0, 200, 1000, True, 7, False)
    player, state = contestant("mcts:rollouts=200").for_game(config, 7), game.new_initial_state()
    position = Position.empty(config)
    while not position.is_over:
        move = player(position)
        assert move == reference.step(state)
        position = position.play(move)
        state.apply_action(move)


def test_equal_players_score_a_half_and_the_interval_says_so():
    match = play_match("3x3-k3", "search", games=40)
    low, high = match.confidence_interval
    assert low < match.total.score == 0.5 < high
    assert match.total.wins > 0  # some openings are lost before the players take over


def test_a_clean_sweep_claims_no_certainty():
    match = play_match("search", "random", board_size=6, win_length=4, games=10, opening_moves=0)
    assert match.total == Tally(wins=10)
    assert 0.5 < match.confidence_interval[0] < 0.8


def test_every_kind_of_player_plays_and_a_seed_repeats_the_match():
    checkpoint, exported = str(SAMPLES / "checkpoint-1.pt"), str(SAMPLES / "model-1.onnx")
    first, second = (
        play_match(file, "mcts:rollouts=50", games=10) for file in (checkpoint, exported)
    )
    assert first == second


@pytest.mark.parametrize(
    ("players", "options", "words"),
    [
        (("3x3-k3", "4x4-k4"), {}, "different games"),
        (("3x3-k3", "random"), {"board_size": 4}, "plays 3x3-k3"),
        (("nobody", "random"), {}, "not a file"),
        (("search:speed=1", "random"), {}, "depth, nodes"),
        (("search", "random"), {"games": 3}, "even"),
    ],
)
def test_a_bad_match_is_refused(players, options, words):
    with pytest.raises(InputError, match=words):
        play_match(*players, **options)
