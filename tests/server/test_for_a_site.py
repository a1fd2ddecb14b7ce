"""A game site's calls, through the real clients and both ports."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import assert_refused, output_of, run
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, BadInputError, Client

WON_IN_ELEVEN = "l8 l7 k8 j7 k7 k6 j8 m8 j5 l6 i8 h8 j6 m9"
NODES = {"max_nodes": 100_000}


def test_a_move_comes_with_what_its_search_found(client):
    won = client.choose_move(WON_IN_ELEVEN, limits=NODES)
    assert (won.outcome, won.x_expected_score, won.max_plies) == (pb.OUTCOME_WIN, 1, 11)
    open_game = client.choose_move("h8 i9", limits={"max_nodes": 3000})
    assert (open_game.outcome, open_game.HasField("max_plies")) == (pb.OUTCOME_UNKNOWN, False)
    assert 0.5 < open_game.x_expected_score < 1
    for options in ({}, {"limits": NODES, "level": 4}):
        plain = client.choose_move(WON_IN_ELEVEN, **options)
        assert (plain.outcome, plain.HasField("x_expected_score")) == (0, False)


def test_a_move_on_a_clock_does_not_wait_behind_a_long_search(start_server):
    with Client(start_server(with_bundled=True).address) as client, ThreadPoolExecutor() as pool:
        endless = [
            pool.submit(client.choose_move, "h8 i9", limits={"max_nodes": 10**9}) for _ in "12"
        ]
        time.sleep(0.3)
        answer = client.choose_move("h8 h9", limits={"time_left_ms": 2000}, timeout=20)
        assert answer.effort.is_cut_short
        assert not any(call.done() for call in endless)
        client.close()


@pytest.mark.parametrize("time_left_ms", [0, 1, 4000])
def test_any_clock_gets_a_move_within_a_share_of_it(client, time_left_ms):
    answer = client.choose_move("h8 i9", limits={"time_left_ms": time_left_ms, "increment_ms": 0})
    assert answer.effort.nodes > 0
    assert answer.effort.time_ms < 2000


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("choose_move", {"limits": {"time_left_ms": -1}}, "0 or more"),
        ("choose_move", {"limits": {"increment_ms": 5}}, "needs time_left_ms"),
        ("review_game", {"limits": {"time_left_ms": 5}}, "no clock"),
        ("analyze", {"only_moves": "h8"}, "taken"),
        ("analyze", {"only_moves": [225]}, "off the board"),
        ("analyze", {"only_moves": 3}, "a list of cells"),
        ("choose_swap2", {}, "0, 3 or 5 stones"),
        ("choose_move", {"board_size": 7}, "'h8' is not a square from a1 to g7"),
    ],
    ids=str,
)
def test_a_wrong_field_is_named(client, method, options, words):
    with pytest.raises(BadInputError, match=words):
        getattr(client, method)("h8 i9", **options)


def test_a_hint_can_leave_out_the_other_moves(client):
    limits = {"max_nodes": 3000}
    hint = client.analyze("h8 i9 j8", limits=limits, lines=1, omit_unsearched=True)
    assert list(hint.moves) == client.analyze("h8 i9 j8", limits=limits, lines=1).moves[:1]
    asked = client.analyze("h8", limits=limits, only_moves="a15 o1 h9", omit_unsearched=True)
    assert [(m.move, m.HasField("same_as")) for m in asked.moves] == [
        (97, False),
        (0, False),
        (224, True),
    ]


def test_swap2_goes_from_the_empty_board_to_a_colour(client):
    step = client.choose_swap2(limits=NODES, seed=1, rule="renju")
    assert (step.choice, step.model) == (pb.SWAP2_CHOICE_PLACE_THREE, "15x15-k5-renju")
    assert [step.state.position.cells[move] for move in step.moves] == [1, -1, 1]
    white = client.choose_swap2("a1 h8 o15", limits=NODES)
    assert (white.choice, white.state.next_player) == (pb.SWAP2_CHOICE_TAKE_WHITE, pb.PLAYER_X)
    assert len(client.choose_swap2(model="9x9-k5", limits=NODES).state.position.cells) == 81


@pytest.mark.parametrize("moves", ["h8 i9", "H8, I9", "h8i9", ["h8", "i9"]], ids=str)
def test_a_list_of_moves_is_a_board(client, moves):
    position = client.play_move(moves).state.position
    assert (position.cells[112], position.cells[98], position.last_moves) == (1, -1, [112, 98])


def test_a_list_of_moves_is_played_in_the_game_that_is_named(server, client):
    assert client.play_move("a1", "b2", model="8x8-k5").state.position.last_moves == [56, 49]
    assert client.play_move("", board_size=4).state.position.cells == [0] * 16
    assert client.play_move("a1", first_player="O").state.next_player == pb.PLAYER_X
    assert client.count_games("b2").total.games == 25_872
    assert client.policy("3x3-k3").choose_move("a1 a2 b1 b2") == 8
    with pytest.raises(BadInputError, match="forbidden"):
        client.choose_move("h8 a1 h9 b1 i7 c1 j7 o15 h7 o1", model="15x15-k5-renju")

    async def batch():
        async with AsyncClient(server.address) as other:
            return await other.batch_choose_move(
                ["a1 a2 b1 b2", "a1 al", "XO./.X./O.."], model="3x3-k3"
            )

    answer = asyncio.run(batch())
    assert (answer.moves, answer.errors[0].message[:21]) == ([8, -1, 8], "'al' is not a square ")


def test_many_reviews_from_one_client_all_wait_their_turn(server):
    async def review_all():
        async with AsyncClient(server.address) as client:
            game = {"atn": "h8 i9 j8 i8 i7 h9", "limits": {"max_nodes": 5000}}
            return await asyncio.gather(*(client.review_game(**game) for _ in range(96)))

    assert [len(review.moves) for review in asyncio.run(review_all())] == [6] * 96


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"engine": "guided"}, "engine is one of ENGINE_POLICY, ENGINE_SEARCH, ENGINE_GUIDED, not"),
        ({"position": {"first_player": "X"}}, "firstPlayer is one of PLAYER_X, PLAYER_O, not 'X'"),
        ({"position": {"rule": ["renju"]}}, "rule is one of RULE_FREESTYLE"),
    ],
    ids=str,
)
def test_a_wrong_enum_in_json_lists_the_right_ones(server, fields, words):
    assert words in json.loads(server.post("ChooseMove", fields)[2])["message"]


def test_the_command_has_the_clock_swap2_and_named_moves(server):
    def tictactoe(*words):
        return output_of("tictactoe", *words, "--address", server.address)

    assert "X wins in 11 moves at most." in tictactoe("move", WON_IN_ELEVEN, "--max-nodes=100000")
    assert "expected score" in tictactoe("move", "h8", "--time-left-ms=500", "--increment-ms=10")
    assert "It sets" in tictactoe("swap2", "--max-nodes=20000")
    assert "It takes black" in tictactoe("swap2", "h8 a1 i9", "--max-nodes=20000")
    lines = tictactoe("analyze", "h8 i9", "--only=a1,o2", "--only=j8", "--max-nodes=5000")
    assert ("Main line: Xj8" in lines, "Line 3" in lines, "Line 4" in lines) == (True, True, False)
    assert_refused(
        run("tictactoe", "analyze", "h8", "--only=z9", "--address", server.address), "z9"
    )
