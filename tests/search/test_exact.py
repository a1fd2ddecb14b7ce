import numpy as np
import pytest

from tests.support.cases import cases, every_position, position, position_of, value_for_x, why
from tictactoe_game import GameConfig, GameOverError, InputError, Position
from tictactoe_search import Limits, Outcome, StopFlag, analyze, choose_move

OUTCOMES = {1: Outcome.WIN, 0: Outcome.DRAW, -1: Outcome.LOSS}
SOLVED_GAMES = [GameConfig(size, k) for size in (3, 4) for k in range(1, size + 1)]


def test_every_3x3_move_has_its_published_value_and_distance(solved_boards):
    for cells, entry in solved_boards.items():
        found = Position.from_cells(cells)
        if not found.is_over:
            assert {m.move: (m.outcome, m.plies) for m in analyze(found).moves} == {
                score["move"] - 1: (OUTCOMES[score["value"]], score["depth"] - found.mark_count)
                for score in entry["scores"]
            }


@pytest.mark.parametrize("case", cases("positions", "search"), ids=why)
def test_positions_that_others_got_wrong(case):
    analysis = analyze(position_of(case), Limits(max_depth=4))
    assert list(analysis.best_moves) == case["best_moves"]
    assert (analysis.outcome.name, analysis.moves[0].plies) == (case["outcome"], case["plies"])
    assert choose_move(position_of(case), Limits(max_depth=4)) == case["best_moves"][0]


@pytest.mark.parametrize("config", SOLVED_GAMES, ids=lambda config: config.name)
def test_the_empty_board_has_its_published_value_whatever_the_limits(config):
    found = Position.empty(config)
    analysis = analyze(found, Limits(max_depth=1, max_nodes=1, max_time_ms=1))
    assert analysis.outcome == OUTCOMES[value_for_x(config)]
    for move in analysis.principal_variation:
        found = found.play(move)
    assert (found.is_over, found.winner) == (True, value_for_x(config))
    assert found.mark_count == analysis.moves[0].plies


def test_a_stopped_solver_still_blocks_and_spoils_nothing():
    threatened = position("XXX./OO../..../....")
    stop = StopFlag()
    stop.set()
    assert choose_move(threatened, stop=stop) == 3
    assert analyze(threatened).outcome == Outcome.DRAW


def test_a_seed_varies_play_among_the_best_moves_only():
    assert {choose_move(position("X../.O./..X"), seed=seed) for seed in range(40)} == {1, 3, 5, 7}


def test_bad_input_is_refused():
    with pytest.raises(GameOverError):
        analyze(position("XXX/OO./..."))
    with pytest.raises(InputError, match="max_depth"):
        Limits(max_depth=0)


@pytest.mark.parametrize("network", [None, lambda boards: (-9.0 * np.arange(9)[None], None)])
def test_among_equally_lost_moves_it_blocks(network):
    facing_two = [
        each
        for each in every_position(GameConfig(3))
        if not each.is_over
        and not each.winning_moves(each.player)
        and len(each.winning_moves(-each.player)) > 1
    ]
    assert position(".../.XX/XOO") in facing_two
    for seed, each in enumerate(facing_two):
        blocks = each.winning_moves(-each.player)
        assert choose_move(each, network=network, seed=seed % 3 or None) in blocks
        assert analyze(each, network=network).moves[0].move in blocks
