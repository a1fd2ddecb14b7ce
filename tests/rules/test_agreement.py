"""The kernels, the rules over arrays, the batch checks and the component answer as Python does."""

import json
from random import Random

import numpy as np
import pytest

from tests.support.models import favourite_cell_model
from tests.support.rules import EXACT, RENJU, scattered, varied_positions
from tictactoe_game import GameConfig, InputError, O, Position, X, player_name
from tictactoe_runtime import OnnxPolicy, rules
from tictactoe_search import Teacher
from tictactoe_search._values import OCCUPIED, WIN

GAMES = [
    *(RENJU, EXACT, GameConfig(15, 5)),
    *(GameConfig(size, 5, "renju") for size in (5, 6, 7, 10, 20)),
    *(GameConfig(*game, "exact") for game in ((3, 1), (3, 2), (4, 3), (5, 2), (7, 4), (19, 6))),
]

every_game = pytest.mark.parametrize("config", GAMES, ids=lambda config: config.name)


def unfinished(config):
    positions = [each for each in varied_positions(config) if not each.is_over]
    return positions, np.array([each.movers_view for each in positions], np.int8)


def cells_by_row(mask):
    return [tuple(np.flatnonzero(row).tolist()) for row in mask]


def test_the_boards_tell_the_rules_apart():
    assert sum(len(each.forbidden_cells) for each in varied_positions(RENJU)) > 300
    overlines = (rules.is_lost(GameConfig(15, 5), unfinished(EXACT)[1] * side) for side in (1, -1))
    assert sum(map(np.count_nonzero, overlines)) > 5


@every_game
def test_the_kernels_know_what_is_legal_and_what_wins(config):
    positions, views = unfinished(config)
    values = Teacher(config, depth=1).move_values(views)
    wins_now = WIN - 1 - np.count_nonzero(views, axis=1, keepdims=True)
    assert cells_by_row(values != OCCUPIED) == [each.legal_moves for each in positions]
    assert cells_by_row(values == wins_now) == [p.winning_moves(p.player) for p in positions]


@every_game
def test_the_rules_over_arrays_know_what_is_legal_and_what_wins(config):
    positions, views = unfinished(config)
    for over_arrays, in_python in (
        (rules.legal_moves, lambda position: position.legal_moves),
        (rules.winning_moves, lambda position: position.winning_moves(position.player)),
        (rules.threats, lambda position: position.winning_moves(-position.player)),
    ):
        assert cells_by_row(over_arrays(config, views)) == list(map(in_python, positions))


@every_game
def test_the_rules_over_arrays_know_how_a_game_ends(config):
    positions = varied_positions(config)
    views = np.array([each.movers_view for each in positions], np.int8)
    assert rules.is_lost(config, views).tolist() == [bool(each.winner) for each in positions]
    assert rules.is_unfinished(config, views).tolist() == [not each.is_over for each in positions]


@every_game
@pytest.mark.parametrize("first_player", [X, O])
def test_a_batch_refuses_and_masks_what_single_boards_do(config, first_player, tmp_path):
    model = favourite_cell_model(0, config.board_size, config.win_length, rule=config.rule)
    (tmp_path / "model.onnx").write_bytes(model)
    random = Random(1)
    boards = [each.cells for each in varied_positions(config)]
    boards += [scattered(config, random) for _ in range(50)]
    batch = OnnxPolicy.load(tmp_path / "model.onnx").batch_move_scores(boards, first_player)

    for row, (cells, legal) in enumerate(
        zip(boards, cells_by_row(batch.values > -np.inf), strict=True)
    ):
        try:
            position = Position.from_cells(cells, config.win_length, first_player, config.rule)
            position.require_in_progress()
            expected = position.legal_moves, None
        except InputError as error:
            expected = (), error
        assert (legal, repr(batch.errors.get(row))) == (expected[0], repr(expected[1]))


def test_the_component_knows_what_is_legal_and_how_a_game_ends(embed):
    positions = [position for config in GAMES for position in varied_positions(config)]
    boards = [
        [
            p.config.board_size,
            p.config.win_length,
            p.config.rule,
            player_name(p.first_player),
            p.cells,
        ]
        for p in positions
    ]
    answers = embed("").evaluate(
        """async (boards) => {
          const { legalMoves, stateOf } = await import("/component/rules.js");
          const states = JSON.parse(boards).map(([size, winLength, rule, firstPlayer, cells]) =>
            stateOf({ size, winLength, rule, firstPlayer }, cells));
          return JSON.stringify(
            states.map((s) => [s.status, s.winningCells, s.forbiddenCells, legalMoves(s)]));
        }""",
        json.dumps(boards),
    )
    for position, answer in zip(positions, json.loads(answers), strict=True):
        cells = position.winning_cells, position.forbidden_cells, position.legal_moves
        assert answer == [position.status.name, *map(list, cells)], position
