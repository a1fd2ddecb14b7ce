"""The page: choosing a game and an opponent, and playing."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    NODE_MODULES,
    expect_on_screen,
    expect_stones,
    marks,
    play_and_await_the_reply,
    point,
)

AXE = NODE_MODULES / "axe-core" / "axe.min.js"
GAME = "play?game=15x15-k5&moves=h8i9j10h10"


def test_each_game_is_chosen_by_name_and_its_board_is_whole_on_any_first_screen(visit):
    page = visit()
    expect(page.get_by_role("button", name="Gomoku")).to_have_attribute("aria-pressed", "true")
    for name, board in (
        ("Tic-tac-toe", "3 by 3 board, 3 in a row"),
        ("Other", "8 by 8 board, 5 in a row"),
        ("Renju", "15 by 15 board, renju"),
    ):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("group", name=board)).to_be_visible()
        for width, height in ((1366, 625), (1024, 700), (820, 1100), (390, 664), (320, 568)):
            page.set_viewport_size({"width": width, "height": height})
            expect_on_screen(page, ".stage", "#game-names")
            assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, width]


@pytest.mark.thorough
def test_any_other_game_is_set_by_size_and_played_with_a_hint(visit):
    page = visit()
    page.get_by_role("button", name="Other").click()
    for name, value in (("Board size", "9"), ("In a row", "2")):
        page.get_by_role("spinbutton", name=name).fill(value)
        page.keyboard.press("Tab")
    expect(page.get_by_role("group", name="9 by 9 board, 2 in a row")).to_be_visible()
    expect(page.get_by_label("heat map")).to_be_hidden()  # the game has no model
    play_and_await_the_reply(page, "e5")
    page.get_by_role("button", name="Hint").click()
    page.locator(".hinted").click()
    expect(page.locator(".status")).to_contain_text("Black wins")


def test_the_opponent_is_the_strongest_engine_until_another_is_chosen(visit):
    def asked_after(square):
        with page.expect_request("**/ChooseMove") as request:
            play_and_await_the_reply(page, square)
        return [request.value.post_data_json.get(key) for key in ("engine", "level", "model")]

    page = visit()
    assert asked_after("a1") == ["ENGINE_GUIDED", 3, None]
    page.get_by_role("combobox", name="Level").select_option("5")
    page.get_by_text("Models and engines").click()
    page.get_by_role("combobox", name="Engine").select_option("policy")
    assert asked_after("o15") == ["ENGINE_POLICY", 5, None]
    expect_stones(page, 4)
    page.get_by_role("combobox", name="Model").select_option("5x5-k4")
    expect(page.locator(".cell")).to_have_count(25)
    assert asked_after("c3") == ["ENGINE_SEARCH", 5, "5x5-k4"]  # it has no pattern network


def test_gomoku_has_stones_star_points_a_last_move_and_numbers_on_request(visit):
    page = visit(GAME)
    expect(point(page, "h8")).to_have_accessible_name("h8, black")
    expect(page.locator(".last")).to_have_accessible_name("h10, white")
    stars = page.locator(".grid-lines circle").all()
    for star, square in zip(stars, ("d12", "d4", "h8", "l12", "l4"), strict=True):
        dot, cell = star.bounding_box(), point(page, square).bounding_box()
        for at, extent in (("x", "width"), ("y", "height")):
            assert dot[at] + dot[extent] / 2 == pytest.approx(cell[at] + cell[extent] / 2, abs=1)
    drawn = "(cell) => getComputedStyle(cell, '::after').content"
    assert point(page, "j10").evaluate(drawn) == "none"
    page.get_by_label("Move numbers").check()
    assert point(page, "j10").evaluate(drawn) == '"3"'
    page.get_by_label("Stones").uncheck()
    expect(point(page, "h8")).to_have_accessible_name("h8, X, move 1")
    expect(page.locator(".grid-lines")).to_have_count(0)


def test_renju_shows_its_forbidden_points(visit):
    page = visit("play?game=15x15-k5-renju&moves=h8a1h9a3i7a5j7a7")
    expect(page.locator(".forbidden")).to_have_accessible_name("h7, forbidden")


def test_on_a_phone_only_a_second_tap_on_the_same_point_plays(phone, service):
    phone.goto(service.url)
    for square in ("g7", "h8"):
        point(phone, square).tap()
        expect(phone.locator(".status")).to_have_text(f"Tap {square} again to play it.")
        expect_stones(phone, 0)
    assert point(phone, "h8").bounding_box()["width"] >= 24
    point(phone, "h8").tap()
    expect(point(phone, "h8")).to_have_accessible_name("h8, black")
    phone.get_by_role("button", name="Tic-tac-toe").tap()
    expect(phone.locator(".cell")).to_have_count(9)
    point(phone, "b2").tap()  # no finger misses a cell this large
    assert marks(phone)[4] == "X"


def test_the_moves_stand_beside_the_board_and_keys_and_named_buttons_step(visit):
    page = visit(GAME)
    expect(page.locator(".move")).to_have_text(["h8", "i9", "j10", "h10"])
    board, moves = (page.locator(part).bounding_box() for part in (".stage", ".moves"))
    assert moves["x"] > board["x"] + board["width"]
    names = ["Start", "Back", "Forward", "End", "Take back", "Hint", "Restart"]
    expect(page.locator(".controls > button:has(svg path)")).to_have_text(names)
    for key, count in (("ArrowLeft", 3), ("Home", 0), ("ArrowRight", 1), ("End", 4)):
        page.keyboard.press(key)
        expect_stones(page, count)
    play_and_await_the_reply(page, "a1")  # which leaves the focus on the board
    page.keyboard.press("ArrowLeft")
    expect_stones(page, 5)
    page.get_by_role("button", name="2. White i9").click()
    expect_stones(page, 2)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("button", name="3. Black j10")).to_be_focused()


def test_gomoku_is_played_by_keyboard(visit):
    page = visit()
    expect(page.locator(".cell")).to_have_count(225)
    page.get_by_role("button", name="Other").focus()
    for key in ("Tab", "Enter", "End", "PageUp", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_label("h8, black")).to_be_visible()
    expect(page.get_by_label("n15, empty")).to_be_focused()


def test_the_bar_and_the_hints_are_turned_off_and_stay_off(visit):
    page = visit(GAME)
    expect(page.locator(".meter[role=meter], .hint")).to_have_count(2)
    for name in ("Who is winning", "Hints"):
        page.get_by_label(name).uncheck()
    calls = []
    page.on("request", lambda request: calls.append(request.post_data or ""))
    page.reload()
    play_and_await_the_reply(page, "a1")
    expect(page.locator(".meter, .hint")).to_have_count(0)
    assert [call for call in calls if '"lines"' in call] == []


def test_the_heat_map_is_one_step_away_and_never_describes_another_board(visit):
    page = visit("play?game=4x4-k4&moves=a1b2")
    page.get_by_label("heat map").check()
    note = page.locator(".heat-note")
    expect(note).to_contain_text("For X, 4x4-k4 likes")
    chances = page.locator(".hot").evaluate_all("(all) => all.map((e) => +e.dataset.label)")
    assert sum(chances) == pytest.approx(100, abs=8)
    page.route("**/MoveScores", lambda route: route.abort())
    page.get_by_label("Step back").click()
    expect(note).to_contain_text("dropped")
    expect(page.locator(".hot")).to_have_count(0)
    page.unroute("**/MoveScores")
    expect(note).to_contain_text("For O, 4x4-k4 likes")


def test_the_modes_are_on_the_page_and_one_game_ends_in_a_double_checkmate(visit):
    page = visit()
    page.get_by_role("link", name="Modes", exact=True).click()
    for mode in ("[solve]", "[quantum][auto-play]", "[quantum]:not([auto-play])"):
        expect(page.locator(f"tic-tac-toe{mode} .cell")).to_have_count(9)
    page.get_by_role("button", name="##").click()
    expect(page.locator("tic-tac-toe").last.locator(".winning")).to_have_count(5)
    page.go_back()
    expect(page.locator("tic-tac-toe")).to_have_count(1)


def test_the_board_waits_for_the_models_says_why_and_retries(page, service):
    page.route("**/ListModels", lambda route: route.fulfill(status=503))
    page.goto(service.url)
    expect(page.locator("#waiting")).to_contain_text("503")
    expect(page.locator("tic-tac-toe")).to_have_count(0)
    page.unroute("**/ListModels")
    expect(page.locator(".cell")).to_have_count(225)


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run `npm ci` in web/")
@pytest.mark.parametrize("scheme", ["light", pytest.param("dark", marks=pytest.mark.thorough)])
@pytest.mark.parametrize(
    ("address", "ready"),
    [
        ("play?game=9x9-k5&moves=e5d4", "[role=meter]"),
        ("review?record=1.+Xb2+Ob3+2.+Xa3", ".tally"),
        pytest.param("analysis?game=9x9-k5&moves=e5d4", ".line", marks=pytest.mark.thorough),
        ("play?game=15x15-k5&swap2=engine&clock=3+2", ".choices"),
        ("analysis?game=9x9-k5&moves=e5&variations=e5+(d4)", ".variations"),
        ("review?record=1.+Xb2+Ob3%0A2.+X+a3&size=4", ".warnings"),
        pytest.param("review", ".bare", marks=pytest.mark.thorough),
        pytest.param("modes", ".moves", marks=pytest.mark.thorough),
    ],
    ids=lambda value: re.sub(r"\?.*", "", value),
)
def test_axe_finds_no_violation(visit, page, scheme, address, ready):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    expect(visit(address).locator(ready).first).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    page.add_script_tag(path=AXE)
    violations = page.evaluate("axe.run().then((results) => results.violations)")
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []
