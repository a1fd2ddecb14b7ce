"""One engine behind moves, analyses and reviews, as the service shows it."""

import gc
import os
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import raw
from tests.support.models import favourite_cell_model
from tests.support.searches import GOMOKU_GAME, gomoku_after, untimed
from tests.support.servers import wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import BadInputError, Client
from tictactoe_game import GameConfig, Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.engines import Engines

OPENING = gomoku_after("h8 i9 j10")
FEW = {"max_nodes": 5000}


def test_unasked_only_a_model_with_a_pattern_network_leads_the_search(client):
    with_patterns = [model.name for model in client.list_models().models if model.has_patterns]
    assert "15x15-k5" in with_patterns
    assert "5x5-k4" not in with_patterns
    for size, options, model in [
        (15, {}, "15x15-k5"),
        (15, {"engine": "search"}, ""),
        (6, {"model": "6x6-k5"}, ""),
        (6, {"model": "6x6-k5", "engine": "guided"}, "6x6-k5"),
        (8, {"model": "8x8-k5"}, "8x8-k5"),
        (9, {}, "9x9-k5"),
        (9, {"win_length": 6}, ""),
    ]:
        options |= {"limits": {"max_nodes": 20}}
        assert client.analyze([1] + [0] * (size**2 - 1), **options).model == model
        assert client.review_game(moves=[0], board_size=size, **options).model == model


def test_a_game_whose_models_have_no_default_is_still_analysed(start_server, tmp_path):
    for cell in (0, 1):
        (tmp_path / f"model{cell}.onnx").write_bytes(favourite_cell_model(cell))
    with Client(start_server(tmp_path).address) as client:
        assert client.analyze("XO./.X./O..").moves[0].move == 8
        with pytest.raises(BadInputError, match="no default"):
            client.analyze("XO./.X./O..", engine="guided")


@pytest.mark.parametrize(("asked", "count"), [(None, 5), (1, 1), (8, 8)])
def test_the_best_moves_get_a_search_and_a_line_each(client, asked, count):
    analysis = client.analyze(OPENING, lines=asked, limits={"max_nodes": 30_000})
    assert analysis.principal_variation == analysis.moves[0].principal_variation
    moves = [move for move in analysis.moves if not move.HasField("same_as")]
    for move in moves[:count]:
        assert (move.is_searched, move.principal_variation[0]) == (True, move.move)
    for move in moves[count:]:
        assert not move.principal_variation or move.outcome != pb.OUTCOME_UNKNOWN


def test_lines_must_be_one_or_more_and_may_be_more_than_the_moves(client):
    with pytest.raises(BadInputError, match="lines must be 1 or more"):
        client.analyze("XXX/OO./...", lines=0)
    assert all(move.is_searched for move in client.analyze("XO./.../...", lines=2**31 - 1).moves)


@pytest.mark.parametrize(
    ("config", "engine"),
    [
        (GameConfig(3), "search"),
        (GameConfig(4, 3), "guided"),
        (GameConfig(6, 4), "search"),
        (GameConfig(8, 5), "guided"),
        (GameConfig(15), "search"),
        (GameConfig(15), "guided"),
    ],
    ids=str,
)
@pytest.mark.parametrize("limits", [{"max_nodes": 300}, {"max_depth": 3}], ids=str)
def test_with_the_same_limits_and_one_line_the_hint_is_the_move(client, config, engine, limits):
    position = Position.empty(config)
    for seed in (None, None, 1, 2, None, 3, 4, None):
        options = {"engine": engine, "limits": limits, "seed": seed}
        move = client.choose_move(position, **options).move
        assert client.analyze(position, lines=1, **options).moves[0].move == move
        if (position := position.play(move)).is_over:
            break


def test_under_a_limit_of_nodes_earlier_searches_change_no_answer(client):
    first = untimed(client.analyze(OPENING, limits=FEW))
    for _ in range(4):  # enough to reach the engine of every thread
        client.analyze(OPENING, limits={"max_time_ms": 30})
    assert [untimed(client.analyze(OPENING, limits=FEW)) for _ in range(4)] == [first] * 4


@pytest.mark.parametrize("engine", ["search", "guided"])
def test_every_answer_from_a_search_reports_its_effort(client, engine):
    options = {"engine": engine, "limits": FEW}
    analysis = client.analyze(OPENING, **options)
    assert (analysis.depth, analysis.nodes) == (analysis.effort.depth, analysis.effort.nodes)
    for effort in (analysis.effort, client.choose_move(OPENING, **options).effort):
        assert (effort.depth > 1, effort.is_cut_short) == (True, False)
        assert 1000 < effort.nodes < 1.1 * FEW["max_nodes"]
    effort = client.review_game(moves=GOMOKU_GAME, board_size=15, **options).effort
    assert (effort.nodes > FEW["max_nodes"], effort.is_cut_short) == (True, False)
    assert not client.choose_move(OPENING).HasField("effort")


def test_the_cap_and_the_deadline_end_a_search_or_a_whole_review_and_it_says_so(
    client, start_server
):
    game = {"moves": GOMOKU_GAME, "board_size": 15}
    endless = {"engine": "guided", "limits": {"max_nodes": 10**9}}
    with Client(start_server(max_search_ms=200).address, timeout=30) as capped:
        for each, options in ((capped, endless), (client, endless | {"timeout": 1.5})):
            assert each.choose_move(OPENING, **options).effort.is_cut_short
            assert each.analyze(OPENING, **options).effort.is_cut_short
            review = each.review_game(**game, **options)
            assert (review.effort.is_cut_short, len(review.moves)) == (True, len(GOMOKU_GAME))


def test_a_review_with_no_limits_repeats_exactly_and_finds_the_losing_move(client):
    first, second = (client.review_game(moves=GOMOKU_GAME, board_size=15) for _ in range(2))
    assert untimed(first) == untimed(second)
    assert first.moves[5].judgement in (pb.JUDGEMENT_MISTAKE, pb.JUDGEMENT_BLUNDER)


def test_a_thread_keeps_its_engine_while_the_game_and_the_model_are_the_same():
    engines, config = Engines(), GameConfig(5, 4)
    model, reloaded = (OnnxPolicy.bundled("5x5-k4") for _ in range(2))
    engine = engines.get(config, model)
    assert engines.get(config, model) is engine
    others = [(config, reloaded), (config, None), (GameConfig(6, 4), None)]
    assert len({engine, *(engines.get(*other) for other in others)}) == 4


def test_an_engine_holds_its_model_no_longer_than_its_thread_lasts():
    engines, model = Engines(), OnnxPolicy.bundled("5x5-k4")
    thread = threading.Thread(target=engines.get, args=[model.config, model])
    thread.start()
    thread.join()
    unloaded = weakref.ref(model)
    del model
    gc.collect()
    assert unloaded() is None


@pytest.mark.parametrize(("board", "guide"), [(OPENING, "15x15-k5"), ([1] + [0] * 63, "")])
def test_a_move_with_limits_and_no_engine_is_the_strongest_searchs(client, board, guide):
    answer, analysis = (
        client.choose_move(board, limits=FEW),
        client.analyze(board, limits=FEW, lines=1),
    )
    assert (answer.move, answer.model) == (analysis.moves[0].move, guide)
    assert answer.HasField("effort")
    for options in ({"limits": {}}, {"limits": FEW, "engine": "policy"}):
        assert not client.choose_move(board, **options).HasField("effort")


def test_without_search_a_move_with_limits_is_the_models(start_server):
    with Client(start_server(search=False).address) as client:
        assert client.choose_move(OPENING, limits=FEW).model == "15x15-k5"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc to see the threads")
def test_analysis_threads_share_an_analysis_and_never_a_move(launch_server):
    server = launch_server("--analysis-threads", 5)
    move = pb.ChooseMoveRequest(position=raw.ENDLESS.position, limits=raw.ENDLESS.limits)

    def searching_threads():
        """Only a search's threads, and its timer, have a lower priority."""
        count = 0
        for task in Path(f"/proc/{server.process.pid}/task").iterdir():
            with suppress(OSError):
                count += os.getpriority(os.PRIO_PROCESS, int(task.name)) > os.nice(0)
        return count

    with raw.channel(server.address) as connection:
        (moving,) = raw.start_calls(connection, move, 1)
        wait_until(lambda: searching_threads() > 1)
        assert raw.call(server.address, pb.ChooseMoveRequest(position=raw.EMPTY)).HasField("move")
        assert searching_threads() == 2
        (analysing,) = raw.start_calls(connection, raw.ENDLESS, 1)
        wait_until(lambda: searching_threads() == 2 + 6)
        moving.cancel()
        analysing.cancel()
