"""The component always says what is going on, and never what was."""

import pytest
from playwright.sync_api import expect

from tests.support.history import POSITIONS, history_model, its_move
from tests.support.models import put
from tests.support.pages import expect_stones, marks, play, point, replay, wait_for_events


def set_attribute(page, name, value=""):
    page.locator("tic-tac-toe").evaluate("(e, pair) => e.setAttribute(...pair)", [name, value])


def test_a_mark_shows_at_once_and_the_wait_is_named(embed, page, service):
    page.route("**/tictactoe_api.v1.MoveService/*", lambda _route: None)
    play(embed('<tic-tac-toe board-size="4" evaluation></tic-tac-toe>', service.url), 0)
    assert marks(page)[0] == "X"
    expect(page.locator(".status")).to_contain_text("O is thinking")
    expect(page.locator(".board")).to_have_attribute("aria-busy", "true")
    expect(page.get_by_role("meter")).to_have_count(0)


def test_history_is_called_history(embed):
    play(page := embed("<tic-tac-toe></tic-tac-toe>"), 0)
    wait_for_events(page, 2)
    page.get_by_label("Step back").click()
    expect(page.locator(".status")).to_have_text("History: step forward to go on, or back to play.")


@pytest.mark.thorough
def test_stepping_back_pauses_auto_play_visibly_and_it_resumes(embed):
    wait_for_events(page := embed("<tic-tac-toe auto-play></tic-tac-toe>"), 2)
    page.get_by_label("Step back").click()
    expect(page.get_by_label("Pause")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".status")).to_contain_text("Paused")
    count = page.evaluate("events.length")
    page.get_by_label("Pause").click()
    assert len(wait_for_events(page, count + 2)) > count


@pytest.mark.thorough
def test_quantum_names_the_real_cause_and_forgets_it_on_recovery(
    embed, site, server, launch_server, tmp_path
):
    play(page := embed("<tic-tac-toe quantum></tic-tac-toe>", server.url), 0)
    warning = page.locator(".quantum-warning")
    expect(warning).to_contain_text(f"--cors-origin {site[1]}")
    page.get_by_label("Restart").click()
    expect(warning).to_have_count(0)

    flags = "--no-search", "--cors-origin", site[1], "--token-file", put(tmp_path / "t", b"secret")
    play(embed("<tic-tac-toe quantum></tic-tac-toe>", launch_server(*flags).url), 0)
    expect(warning).to_contain_text("token")
    page.locator("tic-tac-toe").evaluate("(element) => (element.token = 'secret')")
    expect(warning).to_have_count(0)
    assert marks(page).count(".") == 7


def test_a_bad_gateway_is_named_and_trying_again_keeps_the_focus(embed, page, service):
    page.clock.install()
    page.route("**/ChooseMove", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"))
    play(embed('<tic-tac-toe level="5"></tic-tac-toe>', service.url), 0)
    expect(page.locator(".error")).to_have_text("The server answered with status 502.")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))  # or it would try by itself
    page.get_by_text("Try again").focus()
    page.unroute("**/ChooseMove")
    page.keyboard.press("Enter")
    page.clock.resume()
    expect(page.get_by_label("a3, X")).to_be_focused()
    assert marks(page) == "X...O...."


def test_the_bar_the_coordinates_and_a_move_in_the_page_leave_the_game_alone(embed, service):
    page = embed(
        '<tic-tac-toe model="5x5-k4" engine="guided"></tic-tac-toe><div></div>', service.url
    )
    with page.expect_request(lambda request: "ENGINE_GUIDED" in (request.post_data or "")):
        play(page, 12)
    page.evaluate("document.body.lastChild.append(document.querySelector('tic-tac-toe'))")
    wait_for_events(page, 2)
    before = marks(page)
    for name in ("coordinates", "evaluation"):
        set_attribute(page, name)
    expect(page.locator(".ranks, .files")).to_have_text(["54321", "abcde"])
    assert 40 < int(page.get_by_role("meter").get_attribute("aria-valuenow")) < 70
    assert (marks(page), before.count(".")) == (before, 23)


def test_on_3x3_the_bar_is_exact_and_needs_no_server(embed):
    page = embed("<tic-tac-toe evaluation></tic-tac-toe>")
    expect(page.locator(".evaluation")).to_have_text("Even")
    for cell in (0, 1, 3):
        play(page, cell)
    expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "0")


@pytest.mark.parametrize(("result", "words"), [("0-1", "O wins"), ("", "ends here")])
def test_a_replay_tells_of_its_positions_and_of_a_resignation(embed, page, service, result, words):
    page.add_init_script("addEventListener('position', ({ detail }) => (window.shown = detail))")
    embed(replay(f"1. Xb2 {result}"), service.url).get_by_label("Step forward").click()
    expect(page.locator(".status")).to_contain_text(words)
    assert page.evaluate("[shown.cells[4], shown.moves]") == [1, [4]]


@pytest.mark.thorough
def test_a_model_that_looks_at_the_last_moves_gets_them(embed, site, launch_server, tmp_path):
    history_model(tmp_path / "past.onnx")
    server = launch_server("--no-search", "--cors-origin", site[1], "--models", tmp_path)
    page, position = embed('<tic-tac-toe model="past"></tic-tac-toe>', server.url), POSITIONS[0]
    for turn in range(1, 4):
        play(page, position.legal_moves[7])
        position = position.play(position.legal_moves[7])
        assert wait_for_events(page, 2 * turn)[-1]["move"] == its_move(position)
        position = position.play(its_move(position))


@pytest.mark.parametrize(("reason", "status"), [("OVERLOADED", 429), ("DEADLINE_EXCEEDED", 504)])
def test_a_refused_move_is_asked_for_again_but_no_sooner_than_the_server_says(
    page, visit, reason, status
):
    page.clock.install()
    refusal = {"json": {"message": "Busy."}, "status": status}
    headers = {"tictactoe-reason": reason, "retry-after": "600"}
    page.route("**/ChooseMove", lambda route: route.fulfill(**refusal, headers=headers), times=1)
    visit("play?game=15x15-k5")
    point(page, "h8").click()
    expect(page.locator("tic-tac-toe .error")).to_have_text("Busy.")
    page.evaluate(
        "() => { const f = fetch; calls = []; fetch = (a, b) => (calls.push(a), f(a, b)); }"
    )
    page.clock.fast_forward(60_000)
    assert not any(call.endswith("ChooseMove") for call in page.evaluate("calls"))
    page.clock.fast_forward(600_000)
    expect_stones(page, 2)
