"""Exact and renju, in the component."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.models import favourite_cell_model
from tests.support.pages import marks, play, replay
from tests.support.rules import DOUBLE_THREE, FORBIDDEN, RENJU, cells_named
from tictactoe_game import Position
from tictactoe_game.atn import GameRecord, write_atn


@pytest.fixture
def renju_server(launch_server, site, tmp_path):
    """Its model plays O along the top row, out of X's way."""
    (tmp_path / "top.onnx").write_bytes(favourite_cell_model(0, 15, 5, rule="renju"))
    return launch_server("--models", tmp_path, "--cors-origin", site[1], "--no-search")


def play_up_to_a_double_three(game):
    for count, cell in enumerate(cells_named("h8 h9 i7 j7"), 1):
        play(game, cell)
        expect(game.locator('.cell[data-mark="O"]')).to_have_count(count)


@pytest.mark.parametrize(
    "attributes",
    [
        'rule="Renju"',
        pytest.param('model="top" board-size="15" win-length="5"', marks=pytest.mark.thorough),
    ],
)
def test_a_forbidden_cell_is_shown_and_takes_no_click(embed, renju_server, attributes):
    page = embed(f"<tic-tac-toe {attributes}></tic-tac-toe>", renju_server.url)
    play_up_to_a_double_three(page)
    forbidden, before = page.locator(".forbidden"), marks(page)
    expect(forbidden).to_have_attribute("aria-label", "h7, forbidden")
    forbidden.click(force=True)
    forbidden.press("Enter")
    assert marks(page) == before
    page.get_by_label("Step back").click()
    expect(forbidden).to_have_count(0)


@pytest.mark.thorough
def test_a_replay_ends_at_a_forbidden_move(embed, service):
    record = GameRecord.of(Position.empty(RENJU), cells_named(f"{DOUBLE_THREE} j12"))
    page = embed(replay(write_atn(record)), service.url)
    page.locator(".move").nth(7).click()
    expect(page.locator(".cell").nth(FORBIDDEN)).to_contain_class("forbidden")
    page.get_by_label("Step forward").click()
    expect(page.locator(".status")).to_have_text(
        "Black played j12, which is forbidden. White wins."
    )


@pytest.mark.thorough
def test_solve_counts_the_games_of_the_exact_rule_as_the_engine_does(embed, client):
    games = client.count_games([0] * 9, win_length=2, rule="exact").total.games
    assert games != client.count_games([0] * 9, win_length=2).total.games
    page = embed('<tic-tac-toe solve win-length="2" rule="exact"></tic-tac-toe>')
    expect(page.locator(".status")).to_have_text(f"Solved: {games:,} games.")


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ('rule="caro"', "rule must be one of freestyle, exact, renju"),
        ('rule="renju" board-size="4"', "five in a row"),
        ('rule="renju" win-length="4"', "five in a row"),
    ],
)
def test_a_rule_that_does_not_fit_is_named(embed, attributes, words):
    page = embed(f"<tic-tac-toe {attributes}></tic-tac-toe>")
    expect(page.locator(".status")).to_contain_text(words)


def test_a_set_up_starts_with_the_named_side_and_keeps_its_colours(embed, service):
    cells = ["X" if cell in cells_named("f8 g8 h9 h10") else "." for cell in range(225)]
    attributes = f'analysis rule="renju" position="{"".join(cells)}" next-player="x"'
    page = embed(f"<tic-tac-toe {attributes}></tic-tac-toe>", service.url)
    label = re.compile(r"^h8, forbidden(, move \d+ of the line)?$")  # the engine's line may use it
    expect(page.locator(".forbidden")).to_have_attribute("aria-label", label)
    play(page, 0)
    expect(page.locator(".status")).to_have_text("Black played a15. White to move.")
    expect(page.locator(".best")).to_have_count(1)


def test_a_replay_starts_from_its_set_up_and_steps_over_a_pass(embed, service):
    page = embed(replay('[Board "XX./.../..."]\n[NextPlayer "O"]\n1. Opass Xc3#'), service.url)
    expect(page.locator(".move")).to_have_text(["1. Opass", "Xc3#"])
    assert marks(page) == "XX......."
    page.locator(".move").first.click()
    expect(page.locator(".status")).to_have_text("O passed. X to move.")


@pytest.mark.parametrize(
    ("position", "words"),
    [
        ("XXX/OOO/...", "Both X and O have a line"),
        ("XXX/OO./O..", "play cannot have gone on"),
        ("XXXOO/O.O.O/XXX../...../.....", "no one move completes"),
    ],
)
def test_a_position_that_play_cannot_reach_is_refused(embed, position, words):
    page = embed(f'<tic-tac-toe win-length="3" position="{position}"></tic-tac-toe>')
    expect(page.locator(".error")).to_contain_text(words)


@pytest.mark.parametrize(
    ("attributes", "games"),
    [
        ('position=".../.X./..."', "25,872"),
        ('moves="a1"', "27,732"),
        ('position="XXX/OO./..."', "1"),
    ],
)
def test_solve_counts_the_games_from_its_position(embed, attributes, games):
    page = embed(f"<tic-tac-toe solve {attributes}></tic-tac-toe>")
    expect(page.locator(".status")).to_contain_text(f"Solved: {games} game")


def test_a_restart_goes_back_to_the_board_after_moves_and_drops_what_was_played(embed):
    page = embed('<tic-tac-toe moves="b2 a3" played="c3 a1"></tic-tac-toe>')
    page.get_by_label("Restart").click()
    assert marks(page) == "O...X...."


def test_a_model_gives_a_record_the_game_that_it_leaves_out(embed, service):
    page = embed(replay("1. Xb2 Oc3", 'model="5x5-k4"'), service.url)
    expect(page.locator(".move")).to_have_count(2)
    expect(page.get_by_role("group", name="5 by 5 board, 4 in a row")).to_be_visible()
    embed(replay('[BoardSize "3"]\n1. Xb2', 'model="5x5-k4"'), service.url)
    expect(page.locator(".error")).to_contain_text("5x5-k4")
