import json

import numpy as np
import pytest

from tests.support.commands import output_of
from tictactoe_game import GameConfig, O, Position, X
from tictactoe_policy._examples.dataset import write_dataset
from tictactoe_policy._progress import silent
from tictactoe_search import Limits, Outcome, analyze

RESULTS = {Outcome.WIN: 1, Outcome.DRAW: 0, Outcome.LOSS: -1}


def position_of(view, config):
    return Position.from_cells(view.tolist(), config.win_length, O if view.sum() else X)


def test_the_command_writes_the_documented_arrays_and_one_seed_gives_one_file(tmp_path):
    flags = ["--board-size", 5, "--win-length", 4, "--samples", 700, "--search-depth", 2]
    summary = output_of("tictactoe-policy", "dataset", *flags, "--output", tmp_path / "a.npz")
    for name, seed in (("b.npz", 42), ("c.npz", 1)):
        write_dataset(GameConfig(5, 4), tmp_path / name, 700, 2, seed, silent)
    a, b, c = (path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert a == b != c

    data = np.load(tmp_path / "a.npz")
    layout = {
        key: (data[key].dtype.name, data[key].shape)
        for key in ("boards", "targets", "values", "proven")
    }
    assert layout == {
        "boards": ("int8", (700, 25)),
        "targets": ("float32", (700, 25)),
        "values": ("float32", (700,)),
        "proven": ("bool", (700,)),
    }
    assert [data[key] for key in ("format_version", "board_size", "win_length")] == [1, 5, 4]
    assert json.loads(summary) == {"positions": 700, "proven": data["proven"].sum()}
    assert len(np.unique(data["boards"], axis=0)) == 700
    assert data["targets"].sum(axis=1) == pytest.approx(1)
    assert not data["targets"][data["boards"] != 0].any()
    assert np.abs(data["values"][~data["proven"]]).max() < 1


def test_what_it_calls_proven_is_what_a_search_to_the_end_finds(tmp_path):
    config = GameConfig(5, 4)
    write_dataset(config, tmp_path / "data.npz", 1500, 3, 7, silent)
    data = dict(np.load(tmp_path / "data.npz"))
    rows = np.flatnonzero(data["proven"] & ((data["boards"] == 0).sum(axis=1) <= 10))
    assert set(data["values"][rows]) == {-1, 0, 1}
    for row in rows:
        analysis = analyze(position_of(data["boards"][row], config), Limits(max_depth=10))
        assert RESULTS[analysis.outcome] == data["values"][row]


def test_3x3_has_every_position_once_with_the_published_values(tmp_path, solved_boards):
    assert write_dataset(GameConfig(3), tmp_path / "data.npz", 10_000, 3, 42, silent) == {
        "positions": 4520,
        "proven": 4520,
    }
    data = np.load(tmp_path / "data.npz")
    for view, target, value in zip(data["boards"], data["targets"], data["values"], strict=True):
        scores = solved_boards[tuple(-view if view.sum() else view)]["scores"]
        results = {score["move"] - 1: np.sign(score["value"]) for score in scores}
        assert (
            {results[move] for move in np.flatnonzero(target)} == {value} == {max(results.values())}
        )


def test_a_game_with_few_positions_gives_those(tmp_path):
    summary = write_dataset(GameConfig(5, 1), tmp_path / "data.npz", 100, 3, 42, silent)
    assert summary == {"positions": 1, "proven": 1}
