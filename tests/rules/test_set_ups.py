"""Positions whose counts do not tell the turn, through every layer."""

import json
from functools import cache
from random import Random

import numpy as np
import pytest
import torch

from tests.support.cases import SAMPLES
from tests.support.commands import output_of, run
from tests.support.servers import fetch
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import BadInputError
from tictactoe_export import export_module
from tictactoe_export._convert import to_onnx
from tictactoe_game import (
    GameConfig,
    InputError,
    ModelMismatchError,
    O,
    Position,
    UnreachablePositionError,
    X,
    parse_board,
)
from tictactoe_game.atn import read_atn
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._examples.records import read_records
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits, Outcome, analyze, count_games

RENJU = GameConfig(15, 5, "renju")
LOPSIDED = "XX./.../..."


def set_up(config, black, white, next_player, first_player=X):
    cells = [0] * config.cell_count
    for side, names in ((first_player, black), (-first_player, white)):
        for name in names.split():
            cells[config.parse_square(name)] = side
    return Position.from_cells(cells, config.win_length, first_player, config.rule, next_player)


def random_set_up(config, random, marks):
    cells = [0] * config.cell_count
    for cell in random.sample(range(config.cell_count), marks):
        cells[cell] = random.choice([X, X, O])
    first, following = random.choices([X, O], k=2)
    try:
        position = Position.from_cells(cells, config.win_length, first, config.rule, following)
        position.require_in_progress()
    except InputError:
        return random_set_up(config, random, marks)
    return position


def test_only_a_named_side_makes_a_set_up():
    with pytest.raises(UnreachablePositionError, match="give next_player"):
        Position.from_cells(parse_board(LOPSIDED))
    position = Position.from_cells(parse_board(LOPSIDED), next_player=X)
    assert (position.is_set_up, position.play(2).winner, position.play(4).player) == (True, X, O)
    played = Position.from_cells(parse_board("X../.../..."), next_player=O)
    assert (played, played.is_set_up) == (Position.empty(played.config).play(0), False)
    with pytest.raises(UnreachablePositionError, match="Both X and O"):
        Position.from_cells(parse_board("XXX/OOO/..."), next_player=X)


def test_in_renju_the_first_player_is_black_whatever_the_counts():
    three = "f8 g8 h9 h10"
    for first in (X, O):
        assert set_up(RENJU, three, "", first, first).forbidden_cells == (112,)
        assert set_up(RENJU, "", three, -first, first).forbidden_cells == ()
    overline = set_up(RENJU, "a1 b1 c1 d1 e1 f1", "a3 c3 e3 g3 i3 k3", X)
    assert (overline.is_over, overline.is_set_up) == (False, True)


@cache
def plain_minimax(position):
    if position.is_over:
        return -abs(position.winner)
    return max(-plain_minimax(position.play(move)) for move in position.legal_moves)


@pytest.mark.parametrize(
    ("config", "marks"),
    [(GameConfig(3), 3), (GameConfig(5, 4), 18), (GameConfig(6, 5, "renju"), 29)],
)
def test_one_engine_proves_what_plain_minimax_does_on_one_set_up_after_another(config, marks):
    engine, random = Engine(config, is_repeatable=False), Random(1)
    scores = {Outcome.WIN: 1, Outcome.DRAW: 0, Outcome.LOSS: -1}
    for _ in range(40):
        position = random_set_up(config, random, marks)
        for first in (X, O):  # the same marks and mover, in the other colours
            twin = Position.from_cells(
                position.cells, config.win_length, first, config.rule, position.player
            )
            if not twin.is_over:
                analysis = engine.analyze(twin, Limits(max_nodes=10**6), lines=9)
                assert scores[analysis.outcome] == plain_minimax(twin)


def test_what_the_engine_proved_for_white_is_no_proof_for_black():
    marks, engine = ("f8 g8 h9 h10", "a1 c1 e1 g1"), Engine(RENJU, is_repeatable=False)
    as_white, as_black = set_up(RENJU, *marks[::-1], O), set_up(RENJU, *marks, X)
    limits = Limits(max_nodes=3000)
    assert engine.analyze(as_white, limits).outcome is Outcome.WIN
    assert engine.analyze(as_black, limits) == analyze(as_black, limits)


def test_a_census_starts_from_the_named_side():
    cells = parse_board("XX./OO./OXO")
    wins = [count_games(Position.from_cells(cells, next_player=side)).total for side in (X, O)]
    assert [(each.x_wins, each.o_wins) for each in wins] == [(1, 1), (0, 2)]


@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_a_new_network_is_told_its_colour_in_torch_and_in_onnx_alone_and_in_a_batch(rule):
    torch.manual_seed(0)
    config, random = GameConfig(9, 5, rule), Random(2)
    policy = TicTacToePolicy(config, architecture="patterns")
    served = OnnxPolicy(to_onnx(policy), "m")
    for position in (random_set_up(config, random, marks) for marks in (1, 2, *range(5, 50, 3))):
        scores = policy.move_scores(position)
        assert served.move_scores(position) == pytest.approx(scores, abs=1e-3)
        batch = served.batch_move_scores(
            [position.cells], position.first_player, next_player=position.player
        )
        assert (batch.errors, batch.values[0].tolist()) == ({}, pytest.approx(scores, abs=1e-3))
    as_black, as_white = set_up(config, "e5 e6 d4", "", X), set_up(config, "", "e5 e6 d4", O)
    assert (served.value(as_black) == served.value(as_white)) == (rule == "freestyle")


def test_a_batch_takes_a_set_up_overline_of_blacks_and_names_a_finished_board():
    boards = [
        set_up(RENJU, *sides, O).cells
        for sides in (("a1 b1 c1 d1 e1 f1", ""), ("", "a1 b1 c1 d1 e1 f1"))
    ]
    found = OnnxPolicy.bundled(RENJU.name).batch_choose_move(boards, next_player=O)
    assert (found.values[0] >= 0, [*found.errors], found.errors[1].reason) == (
        True,
        [1],
        "GAME_OVER",
    )


def test_a_stored_model_plays_a_set_up_or_says_why_not():
    dense, patterns = (
        OnnxPolicy.load(SAMPLES / name) for name in ("model-with-value.onnx", "model-2.onnx")
    )
    assert dense.choose_move(set_up(dense.config, "a1 b1", "", O)) >= 0
    lopsided, played = set_up(patterns.config, "a1 b1", "", O), set_up(patterns.config, "a1", "", O)
    with pytest.raises(ModelMismatchError, match="colour from the counts"):
        patterns.choose_move(lopsided)
    found = patterns.batch_choose_move([lopsided.cells, played.cells], next_player=O)
    assert (found.values.tolist(), [*found.errors]) == ([-1, patterns.choose_move(played)], [0])


def test_an_exported_models_colour_planes_follow_the_named_side(tmp_path):
    class Colours(torch.nn.Module):
        def forward(self, planes):
            return planes[:, 0].flatten(1) + 2 * planes[:, 1].flatten(1)

    export_module(
        Colours(), GameConfig(3), tmp_path / "m.onnx", planes="first,black", scores="logits"
    )
    output_of(
        "tictactoe-export", tmp_path / "m.onnx", "--board-size", 3, "--output", tmp_path / "n.onnx"
    )
    for name in ("m.onnx", "n.onnx"):
        model, views = OnnxPolicy.load(tmp_path / name), [[1, 1, 1, -1, 0, 0, 0, 0, 0]]
        assert model.predict(views, is_first=True)[0].tolist() == [[3, 3, 3, 1, 1, 1, 1, 1, 1]]
        assert model.predict(views, is_first=False)[0].tolist() == [[0, 0, 0, 2, 0, 0, 0, 0, 0]]


def test_both_ports_take_a_set_up_and_give_it_back_only_where_it_is_needed(server, client):
    answer = client.choose_move(LOPSIDED, next_player="O")
    assert (answer.player, answer.state.position.next_player) == (pb.PLAYER_O, pb.PLAYER_X)
    assert client.analyze(answer.state.position).state.next_player == pb.PLAYER_X
    assert not client.play_move("X../.../...", 4, next_player="O").state.position.next_player
    position = {"cells": parse_board(LOPSIDED), "nextPlayer": "PLAYER_X"}
    reply = server.post("ChooseMove", {"position": position, "engine": "ENGINE_SEARCH"})
    assert json.loads(reply[2])["state"]["status"] == "GAME_STATUS_X_WON"
    with pytest.raises(BadInputError, match="next_player must be"):
        client.choose_move(LOPSIDED, next_player=7)

    four = set_up(GameConfig(15), "e8 f8 g8 h8", "d8", O)
    tensor = {"name": "board", "shape": [1, 225], "datatype": "INT8", "data": four.cells}
    body = json.dumps({"inputs": [tensor], "parameters": {"next_player": "O"}}).encode()
    inferred = json.loads(fetch(f"{server.url}/v2/models/15x15-k5/infer", body)[2])
    assert inferred["outputs"][0]["data"] == client.batch_choose_move([four]).moves == [113]
    with pytest.raises(BadInputError, match="must share their next_player"):
        client.batch_choose_move([four, four.play(0)])


def test_a_review_follows_a_set_up_and_judges_a_pass(client):
    review = client.review_game('[Board "XX./.O./..O"]\n[NextPlayer "X"]\n1. Xpass Oc3 2. Xc2 Oa1#')
    assert (review.start.cells, review.start.next_player) == (list(parse_board("XX./.O./..O")), 0)
    assert [move.HasField("move") for move in review.moves] == [False, True, True, True]
    assert (review.moves[0].is_blunder, review.moves[0].best_moves[:]) == (True, [2])
    assert review.state.position.next_player == pb.PLAYER_X
    assert read_atn(review.annotated_atn).moves[0].move is None


def test_the_commands_take_a_next_player(server, tmp_path):
    def tictactoe(*words, **options):
        return run("tictactoe", *words, "--address", server.address, **options)

    flags = "--next-player", "x", "--engine", "search"
    assert "X plays c3" in tictactoe("move", LOPSIDED, *flags).stdout
    (tmp_path / "a.csv").write_text(f"board,next_player\n{LOPSIDED},X\n{LOPSIDED},O\n")
    rows = tictactoe("analyze", "--file", tmp_path / "a.csv", "--json").stdout.splitlines()
    assert [json.loads(row)["outcome"] for row in rows] == ["OUTCOME_WIN", "OUTCOME_LOSS"]
    assert "O plays" in tictactoe("move", "h8 pass i9").stdout
    assert "end them with a pass" in tictactoe("move", "h8", "--next-player", "X").stderr
    path = tmp_path / "game.atn"
    tictactoe("play", "--from", LOPSIDED, "--next-player", "X", "--save", path, stdin="c3\n")
    assert "At the start: X to move." in tictactoe("review", path).stdout


def test_training_learns_a_set_ups_moves_on_their_own_boards_and_in_their_colours(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[9]RE[W+R]AB[aa][bb][cc]AW[ii];W[dd];B[];W[ee])")
    config = GameConfig(9)
    examples = read_records([tmp_path / "a.sgf"], config, pytest.fail)
    rows = np.flatnonzero(examples.kinds)
    start = set_up(config, "a9 b8 c7", "i1", O)
    views = [start.movers_view, start.play(30).play_or_forfeit(None).movers_view]
    assert examples.boards(config, rows).tolist() == views
    assert ((examples.plies[rows] % 2).tolist(), examples.values[rows].tolist()) == ([1, 1], [1, 1])


def test_a_stored_game_opens_with_its_set_up_and_its_pass():
    game = read_atn((SAMPLES / "game-from-a-set-up.atn").read_text())
    assert (game.start.cells, game.start.player) == (parse_board("XX./.../..."), O)
    assert ([each.move for each in game.moves], game.result) == ([None, 2], "1-0")
