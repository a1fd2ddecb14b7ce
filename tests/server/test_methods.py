import math
import struct
from collections import Counter

import pytest
from scipy.stats import chisquare

from tests.support.cases import ALL_GAMES, cases, position_of, why
from tests.support.models import version_of
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client
from tictactoe_runtime import OnnxPolicy, bundled_models

BOARD = [1, -1, 0, 0, 1, 0, -1, 0, 0]


def test_choose_move_gives_the_move_its_state_and_its_model(client):
    assert client.choose_move(BOARD) == pb.ChooseMoveResponse(
        move=8,
        player=pb.PLAYER_X,
        state=pb.GameState(
            position=pb.Position(
                cells=[*BOARD[:8], 1],
                win_length=3,
                first_player=pb.PLAYER_X,
                rule=pb.RULE_FREESTYLE,
                last_moves=[8],
            ),
            status=pb.GAME_STATUS_X_WON,
            winning_cells=[0, 4, 8],
        ),
        model="3x3-k3",
        model_version=version_of(bundled_models()["3x3-k3"].read_bytes()),
    )


def test_the_policy_sees_the_same_board_whoever_started(client):
    as_x = client.move_scores("X../.O./..X")
    as_o = client.move_scores("O../.X./..O", first_player="O")
    assert (as_x.scores, as_x.player, as_o.player) == (as_o.scores, pb.PLAYER_O, pb.PLAYER_X)


def test_move_scores_are_the_models_own(client):
    answer = client.move_scores(BOARD)
    expected = OnnxPolicy.bundled("3x3-k3").move_scores(BOARD)
    assert list(answer.scores) == expected
    assert list(answer.ranked_moves) == sorted([2, 3, 5, 7, 8], key=lambda cell: -expected[cell])
    total = sum(map(math.exp, expected))
    assert list(answer.probabilities) == pytest.approx([math.exp(s) / total for s in expected])


def test_every_listed_model_plays_a_whole_game_that_its_name_fixes(client):
    models = client.list_models().models
    assert [model.name for model in models] == list(bundled_models())
    for model in models:
        assert model.is_default
        state = client.play_move([0] * model.board_size**2, model=model.name).state
        assert state.position.win_length == model.win_length
        while state.next_player:
            answer = client.choose_move(state.position)
            assert (answer.model, answer.player) == (model.name, state.next_player)
            state = answer.state


@pytest.mark.parametrize("config", ALL_GAMES, ids=lambda config: config.name)
def test_search_plays_every_game_without_a_model(client, config):
    answer = client.choose_move(
        [0] * config.cell_count,
        win_length=config.win_length,
        engine="search",
        limits={"max_depth": 2},
    )
    assert (answer.state.position.cells[answer.move], answer.model) == (1, "")


@pytest.mark.parametrize("case", cases("positions", "status"), ids=why)
def test_play_move_describes_a_position_as_it_is(client, case):
    status = client.play_move(position_of(case)).state.status
    assert pb.GameStatus.Name(status) == f"GAME_STATUS_{case['status']}"


def test_move_zero_is_a_move(client):
    assert client.play_move([0] * 9, 0).state.position.cells[0] == 1


def test_a_seed_repeats_a_low_level_on_another_replica(client, launch_server):
    def moves(connected):
        return [connected.choose_move("X........", level=1, seed=seed).move for seed in range(20)]

    with Client(launch_server("--no-search").address) as replica:
        assert moves(replica) == moves(client)
    assert len(set(moves(client))) > 2


@pytest.mark.parametrize("weighting", ["uniform", "games", "policy"])
def test_branches_come_as_often_as_their_weighting_says(client, weighting):
    board, moves, draws = "XO./.X./...", [2, 3, 5, 6, 7, 8], 1200
    weights = {
        "uniform": [1] * 6,
        "games": [counts.games for counts in client.count_games(board).by_move],
        "policy": [math.exp(client.move_scores(board).scores[move] / 20) for move in moves],
    }[weighting]
    chances = [weight / sum(weights) for weight in weights]
    counts = Counter()
    for seed in range(draws):
        answer = client.quantum_branch(board, weighting=weighting, temperature=20, seed=seed)
        assert (answer.move, answer.branch_count) == (moves[answer.branch], 6)
        assert answer.probability == pytest.approx(chances[answer.branch])
        counts[answer.branch] += 1
    observed = [counts[branch] for branch in range(6)]
    assert chisquare(observed, [draws * chance for chance in chances]).pvalue > 0.01


def test_unseeded_branches_vary(client):
    assert len({client.quantum_branch([0] * 9).move for _ in range(40)}) > 1


def test_analyze_and_count_games_on_4x4_need_no_settings(client):
    analysis = client.analyze([0] * 16, win_length=3)
    assert (analysis.outcome, analysis.moves[0].plies, len(analysis.moves)) == (
        pb.OUTCOME_WIN,
        5,
        16,
    )
    census = client.count_games("XO../.X../..O./....")
    assert census.total.games == sum(counts.games for counts in census.by_move) > 10**8
    assert not census.total.HasField("move")


def test_a_finished_game_is_analysed_as_its_state_and_score_alone(client):
    answer = client.analyze("XXX/OO./...")
    assert [field.name for field, _ in answer.ListFields()] == ["state", "x_expected_score"]


def test_a_search_answers_before_the_callers_deadline(client):
    answer = client.analyze([0] * 64, win_length=5, limits={"max_time_ms": 30_000}, timeout=1)
    assert answer.outcome == pb.OUTCOME_UNKNOWN


def test_review_game_marks_the_blunder(client):
    review = client.review_game('[Event "Club"] 1. Xb2 Ob3 {hm} 2. Xa2 Oc1 3. Xc2')
    blunder = review.moves[1]
    assert (blunder.move, blunder.player, blunder.suffix) == (1, pb.PLAYER_O, "??")
    assert (blunder.outcome, blunder.best_moves) == (pb.OUTCOME_LOSS, [0, 2, 6, 8])
    assert (review.result, review.headers[0].value) == ("1-0", "Club")
    assert "Ob3?? hm Blunder" in review.annotated_atn


def test_a_bad_board_of_a_batch_fails_alone(client):
    boards = [BOARD, [1] * 9, [1, 1, 1, -1, -1, 0, 0, 0, 0], [0] * 9]
    answer = client.batch_choose_move(boards)
    assert list(answer.moves) == [8, -1, -1, client.choose_move([0] * 9).move]
    reasons = [(error.index, error.reason) for error in answer.errors]
    assert reasons == [(1, "POSITION_UNREACHABLE"), (2, "GAME_OVER")]
    scores = struct.unpack("<36f", client.batch_move_scores(boards).scores)
    assert scores[:9] == pytest.approx(client.move_scores(BOARD).scores, abs=1e-4)
    assert set(scores[9:27]) == {-math.inf}


def test_the_last_cell_of_8x8_survives_a_batch(client):
    board = ".......O/.......O/.......O/......../......../......../......../..OXXXX."
    assert client.batch_choose_move([board], win_length=5).moves == [63]
