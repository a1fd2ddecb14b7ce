import json
from random import Random

import pytest
from playwright.sync_api import expect

from tests.support.cases import ALL_GAMES, WIDE_GAMES, every_position, random_game
from tests.support.models import put
from tests.support.pages import marks, play, replay, wait_for_events
from tictactoe_game import GameConfig
from tictactoe_search import analyze


@pytest.mark.thorough
def test_the_browsers_rules_and_moves_are_the_solvers_on_all_5478_positions(embed):
    positions = every_position(GameConfig(3))
    answers = embed("").evaluate(
        """async (boards) => {
          const { CLASSIC, stateOf } = await import("/component/rules.js");
          const { bestMoves } = await import("/component/minimax.js");
          const states = JSON.parse(boards).map((cells) => stateOf(CLASSIC, cells));
          return JSON.stringify(states.map((s) => [s.status, s.winningCells, bestMoves(s)]));
        }""",
        json.dumps([position.cells for position in positions]),
    )
    assert len(positions) == 5478
    assert json.loads(answers) == [
        [p.status.name, list(p.winning_cells), [] if p.is_over else list(analyze(p).best_moves)]
        for p in positions
    ]


def test_the_browsers_rules_hold_in_every_game(embed):
    positions = [
        p for config in ALL_GAMES + WIDE_GAMES for p in random_game(config, Random(1))[-3:]
    ]
    answers = embed("").evaluate(
        """async (boards) => {
          const { stateOf } = await import("/component/rules.js");
          return boards.map(([size, winLength, cells]) => stateOf({ size, winLength }, cells))
            .map((state) => [state.status, state.winningCells]);
        }""",
        [[p.config.board_size, p.config.win_length, list(p.cells)] for p in positions],
    )
    assert answers == [[p.status.name, list(p.winning_cells)] for p in positions]


def test_minimax_punishes_a_person_on_a_page_with_no_server(embed):
    page = embed("<tic-tac-toe></tic-tac-toe>")
    for cell in (0, 1, 3):
        play(page, cell)
    expect(page.locator(".status")).to_contain_text("O wins")
    events = wait_for_events(page, 7)
    assert events[0] == {"type": "move", "move": 0, "player": "X", "cells": [1] + [0] * 8}
    assert events[-1] == {"type": "gameover", "status": "O_WON", "winningCells": [2, 4, 6]}
    expect(page.locator(".cell[aria-disabled=false]")).to_have_count(0)


def test_history_steps_branches_and_restarts(embed):
    page = embed("<tic-tac-toe></tic-tac-toe>")
    play(page, 0)
    wait_for_events(page, 2)
    page.get_by_label("Step back").click()
    assert marks(page) == "X........"
    page.locator(".cell").nth(1).dispatch_event("click")  # it is not the person's turn here
    page.get_by_label("Step forward").click()
    assert marks(page) == "X...O...."
    page.get_by_label("Step back").click(click_count=2)
    play(page, 4)
    wait_for_events(page, 4)
    assert marks(page) == "O...X...."
    expect(page.get_by_label("Step forward")).to_be_disabled()
    page.get_by_label("Restart").click()
    assert marks(page) == "........."


def test_it_plays_by_keyboard(embed):
    page = embed("<tic-tac-toe></tic-tac-toe>")
    expect(page.locator(".cell")).to_have_count(9)
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="b2, X")).to_be_focused()
    expect(page.get_by_role("status")).to_have_text("O played a3. Your move, as X.")


def test_auto_play_draws_game_after_game_and_stops_when_removed(embed, page):
    page.clock.install()
    embed("<tic-tac-toe auto-play></tic-tac-toe>")
    expect(page.locator(".cell")).to_have_count(9)
    page.clock.run_for(70_000)
    events = page.evaluate("events")
    endings = [event["status"] for event in events if event["type"] == "gameover"]
    openings = {e["move"] for e in events if e["type"] == "move" and e["cells"].count(0) == 8}
    assert len(endings) >= 10
    assert set(endings) == {"DRAW"}
    assert len(openings) > 1
    before = page.evaluate(
        "(gone = document.querySelector('tic-tac-toe')).remove(), gone.outerHTML"
    )
    page.clock.run_for(3_300)
    assert page.evaluate("gone.outerHTML") == before


def test_solve_counts_every_game_and_shows_its_progress(embed, page):
    page.add_init_script(
        "seen = new Set(); setInterval(() => seen.add(document.querySelector('progress')?.value))"
    )
    embed("<tic-tac-toe solve></tic-tac-toe>")
    expect(page.locator(".status")).to_have_text("Solved: 255,168 games.")
    expect(page.locator(".tallies dd")).to_have_text(["255,168", "131,184", "77,904", "46,080"])
    assert page.evaluate("seen.size") > 20  # the page's own timer ran all along
    assert marks(page) == "........."


@pytest.mark.parametrize(
    ("attributes", "tallies"),
    [
        pytest.param(
            'first-player="O"',
            ["255,168", "77,904", "131,184", "46,080"],
            marks=pytest.mark.thorough,
        ),
        ('win-length="1"', ["9", "9", "0", "0"]),
    ],
)
def test_solve_follows_the_game_that_is_named(embed, attributes, tallies):
    page = embed(f"<tic-tac-toe solve {attributes}></tic-tac-toe>")
    expect(page.locator(".status")).to_contain_text("Solved")
    expect(page.locator(".tallies dd")).to_have_text(tallies)


@pytest.mark.parametrize("attribute", ['board-size="4"', 'model="4x4-k3"'])
def test_solve_refuses_a_larger_board(embed, service, attribute):
    page = embed(f"<tic-tac-toe solve {attribute}></tic-tac-toe>", service.url)
    expect(page.locator(".error")).to_contain_text("3×3 only")
    expect(page.locator(".cell, .tallies")).to_have_count(0)


def test_the_default_win_length_is_the_servers(embed):
    sizes = range(3, 21)
    page = embed("".join(f'<tic-tac-toe board-size="{size}"></tic-tac-toe>' for size in sizes))
    for size in sizes:
        name = f"{size} by {size} board, {GameConfig(size).win_length} in a row wins"
        expect(page.locator(f'[aria-label="{name}"]')).to_have_count(1)


def test_a_replay_refuses_an_attribute_that_its_headers_contradict(embed, service):
    page = embed(replay('[BoardSize "3"] 1. Xb2', 'board-size="15"'), service.url)
    expect(page.locator(".error")).to_contain_text("BoardSize header")


def test_a_hint_leaves_the_engine_to_the_server_and_is_a_move_that_was_searched(embed, service):
    page = embed('<tic-tac-toe board-size="5" engine="search" hint></tic-tac-toe>', service.url)
    moves = [{"move": 0, "isSearched": False}, {"move": 12, "isSearched": True}]
    page.route("**/Analyze", lambda route: route.fulfill(json={"moves": moves}))
    with page.expect_request("**/Analyze") as request:
        page.get_by_label("Hint").click()
    assert "engine" not in request.value.post_data_json
    expect(page.locator(".status")).to_have_text("Hint: try c3.")


@pytest.mark.thorough
def test_quantum_warns_and_plays_on_while_the_server_is_stopped(embed, site, launch_server):
    flags = ["--no-search", "--cors-origin", site[1]]
    server = launch_server(*flags)
    page = embed("<tic-tac-toe quantum auto-play></tic-tac-toe>", server.url)
    wait_for_events(page, 2)
    assert server.metric("tictactoe_calls_total", method="QuantumBranch", code="OK") > 0
    expect(page.locator(".quantum-warning")).to_have_count(0)
    server.stop()
    expect(page.locator(".quantum-warning")).to_be_visible()
    wait_for_events(page, page.evaluate("events.length") + 2)
    launch_server(*flags, "--http-port", server.http_port)
    expect(page.locator(".quantum-warning")).to_have_count(0)


@pytest.mark.thorough
def test_quantum_warns_when_the_call_times_out(embed, page, service):
    page.route("**/QuantumBranch", lambda _route: None)
    play(embed("<tic-tac-toe quantum></tic-tac-toe>", service.url), 0)
    expect(page.locator(".quantum-warning")).to_be_visible()
    assert wait_for_events(page, 2)[1]["player"] == "O"


@pytest.mark.parametrize("control", ["Step back", "Restart"])
def test_a_late_reply_is_dropped(embed, page, service, control):
    held = []
    page.route("**/ChooseMove", lambda route: held.append(route))
    embed('<tic-tac-toe model="3x3-k3"></tic-tac-toe>', service.url)
    with page.expect_request("**/ChooseMove"):
        play(page, 0)
    page.get_by_label(control).click()
    for route in held:
        route.continue_()
    page.wait_for_timeout(500)
    assert (marks(page), page.evaluate("events.length")) == (".........", 1)


def test_attributes_choose_the_served_game_and_may_change(embed, service):
    page = embed('<tic-tac-toe model="5x5-k4" human="O" level="2"></tic-tac-toe>', service.url)
    expect(page.locator(".status")).to_contain_text("Your move, as O")
    assert (len(marks(page)), marks(page).count("X")) == (25, 1)
    page.locator("tic-tac-toe").evaluate(
        """(element) => {
          element.removeAttribute("model");
          element.setAttribute("board-size", "4");
          element.setAttribute("win-length", "2");
          element.setAttribute("first-player", "O");
        }"""
    )
    expect(page.locator(".cell")).to_have_count(16)
    play(page, 5)  # no model plays this game, so search answers
    assert [event["player"] for event in wait_for_events(page, 3)[1:]] == ["O", "X"]
    page.locator("tic-tac-toe").evaluate("(element) => element.setAttribute('board-size', '21')")
    expect(page.locator(".status")).to_contain_text(
        "board-size must be a whole number from 3 to 20"
    )


def test_the_token_property_opens_a_guarded_server(embed, site, launch_server, tmp_path):
    tokens = put(tmp_path / "tokens", b"secret")
    server = launch_server("--no-search", "--cors-origin", site[1], "--token-file", tokens)
    page = embed(f'<tic-tac-toe model="4x4-k4" server="{server.url}"></tic-tac-toe>')
    expect(page.locator(".status")).to_contain_text("needs a valid token")
    page.locator("tic-tac-toe").evaluate("(element) => (element.token = 'secret')")
    expect(page.locator(".cell")).to_have_count(16)


def test_a_replay_steps_through_its_comments_and_markup_stays_text(embed, service):
    markup = "<img src=x onerror=alert(1)>"
    page = embed(replay(f'[<b>Event "{markup}"]\n1. Xb2 {markup}\n1... Ob3'), service.url)
    page.get_by_label("Step forward").click()
    expect(page.locator(".comment")).to_have_text(markup)
    expect(page.locator(".headers")).to_have_text(f"<b>Event{markup}")
    expect(page.locator("img, b")).to_have_count(0)
    page.get_by_role("button", name="Ob3??").click()
    assert marks(page) == ".O..X...."


def test_a_bad_replay_shows_the_readers_error(embed, service):
    expect(embed(replay("1. Xb2 Ob2"), service.url).locator(".status")).to_contain_text("column 8")


def test_styles_come_once_stay_inside_and_yield_to_the_page(embed):
    page = embed(
        """<style>#themed { --ttt-cell: rgb(1, 2, 3) } .status { color: rgb(4, 5, 6) }
        body button { background: red }</style>
        <tic-tac-toe id="themed"></tic-tac-toe><tic-tac-toe></tic-tac-toe><p class="board">"""
    )
    expect(page.locator("#themed .cell").first).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(page.locator(".status").first).to_have_css("color", "rgb(4, 5, 6)")
    expect(page.locator("p.board")).to_have_css("display", "block")
    assert page.evaluate("document.adoptedStyleSheets.length") == 1
    page.emulate_media(reduced_motion="reduce")
    expect(page.locator(".cell").first).to_have_css("transition-duration", "0s")


def test_it_plays_gomoku(embed, service):
    page = embed('<tic-tac-toe board-size="15" level="4"></tic-tac-toe>', service.url)
    page.get_by_label("h8, empty").click()
    assert [event["player"] for event in wait_for_events(page, 2)] == ["X", "O"]
    assert (len(marks(page)), marks(page).index("X"), marks(page).count("O")) == (225, 112, 1)
    assert page.get_by_label("o15, empty").bounding_box()["width"] > 24
