import pytest
from playwright.sync_api import expect

from tests.support.cases import ROOT
from tests.support.models import put
from tests.support.pages import marks, play
from tests.support.servers import wait_until
from tictactoe_game.atn import read_atn

AXE = ROOT / "web" / "node_modules" / "axe-core" / "axe.min.js"


@pytest.fixture
def home(page, server):
    page.goto(server.url)
    expect(page.locator(".moves")).to_have_count(2)
    expect(page.locator("#heat-map span")).to_have_count(64)
    return page


def test_the_heat_map_follows_the_picked_model_and_its_game(home):
    home.get_by_role("combobox", name="Model").select_option("4x4-k3")
    expect(home.locator("#heat-map span")).to_have_count(16)
    home.locator("#served-game .cell").nth(5).click()
    expect(home.locator("#heat-map .o")).to_have_count(1)
    expect(home.locator("#heat-note")).to_contain_text("For X, 4x4-k3 likes")


def test_one_annotated_game_ends_in_a_double_checkmate(home):
    home.get_by_role("button", name="##").click()
    expect(home.locator("tic-tac-toe").last.locator(".winning")).to_have_count(5)


def test_the_heat_map_never_describes_another_board(home):
    game, note = home.locator("#served-game"), home.locator("#heat-note")
    play(game, 27)
    expect(home.locator("#heat-map .o")).to_have_count(1)
    home.route("**/MoveScores", lambda route: route.abort())
    game.get_by_label("Step back").click()
    assert "".join(home.locator("#heat-map span").all_text_contents()) == "X"
    home.get_by_role("combobox", name="Model").select_option("4x4-k4")
    expect(note).to_contain_text("not answering")
    expect(home.locator("#heat-map span")).to_have_text([""] * 16)
    home.unroute("**/MoveScores")
    expect(note).to_contain_text("4x4-k4 likes")


def test_the_board_waits_for_the_models_says_why_and_retries(page, server):
    page.route("**/ListModels", lambda route: route.fulfill(status=503))
    page.goto(server.url)
    expect(page.locator("#waiting")).to_contain_text("503")
    expect(page.locator("#served-game")).to_have_count(0)
    page.unroute("**/ListModels")
    expect(page.locator("#served-game .cell")).to_have_count(64)


def test_a_wrong_token_is_refused_at_its_field_and_a_new_one_lets_the_game_go_on(
    page, start_server, tmp_path
):
    def submit(token):
        page.locator("#token").fill(token)
        page.keyboard.press("Enter")

    tokens = put(tmp_path / "tokens", b"first")
    server = start_server("--no-search", "--token-file", tokens, "--poll-seconds", 0.05)
    page.goto(server.url)
    for wrong, words in (("wrong", "refused"), ("“abc”", "ASCII"), ("пароль", "ASCII")):
        submit(wrong)
        expect(page.locator("#sign-in [role=alert]")).to_contain_text(words)
    submit("first")
    game = page.locator("#served-game")
    play(game, 27)
    expect(game.locator("[data-mark=O]")).to_have_count(1)
    expect(page.locator("#sign-in")).to_be_hidden()
    put(tokens, b"second")
    wait_until(lambda: server.events("tokens reloaded"))
    play(game, marks(game).index("."))
    expect(page.locator("#sign-in")).to_contain_text("no longer")
    submit("second")
    expect(game.locator("[data-mark=O]")).to_have_count(2)
    assert marks(game).count("X") == 2


def test_any_game_is_played_hinted_reviewed_and_saved(home):
    home.get_by_role("combobox", name="Model").select_option("")
    for name, value in (("Board size", "9"), ("In a row", "2")):
        home.get_by_label(name, exact=True).fill(value)
        home.keyboard.press("Tab")
    game = home.locator("#served-game")
    expect(game.get_by_role("group", name="9 by 9 board, 2 in a row")).to_be_visible()
    play(game, 40)
    game.get_by_label("Hint").click()
    game.locator(".hinted").click()
    expect(game.locator(".status")).to_contain_text("X wins")
    game.get_by_label("Step back").click(click_count=3)  # the whole game is kept all the same
    assert set(marks(game)) == {"."}
    with home.expect_download() as download:
        home.get_by_text("Save as ATN").click()
    record = read_atn(download.value.path().read_text())
    assert (len(record.moves), record.moves[0].move, record.result) == (3, 40, "1-0")
    with home.expect_request("**/ReviewGame") as request:
        home.get_by_text("Review this game").click()
    assert request.value.post_data_json.keys() == {"atn"}  # so the server's defaults hold
    expect(home.locator("#reviewed-game .move")).to_have_count(3)


def test_a_pasted_game_gets_its_graph_slips_and_warnings(home):
    home.get_by_label("Paste a game").fill("1. Xb2 Ob3\n2. X a3")
    home.get_by_text("Review the pasted game").click()
    review = home.locator("#reviewed-game")
    expect(review.locator(".move.blunder")).to_have_text("Ob3??")
    expect(review.locator(".warnings")).to_contain_text("Line 2, column 1")
    review.locator(".graph circle").click()
    expect(review.get_by_role("meter")).to_have_attribute("aria-valuenow", "100")
    with home.expect_download() as download:
        home.get_by_text("Save the review").click()
    assert "Blunder" in download.value.path().read_text()


def test_gomoku_is_playable_on_a_phone_and_by_keyboard(home):
    home.set_viewport_size({"width": 400, "height": 800})
    home.get_by_role("combobox", name="Model").select_option("15x15-k5")
    game = home.locator("#served-game")
    assert game.get_by_role("group", name="15 by 15").bounding_box()["width"] / 15 >= 24
    home.get_by_label("Your side").focus()
    for key in ("Tab", "Enter", "End", "PageUp"):
        home.keyboard.press(key)
    expect(game.get_by_label("h8, X")).to_be_visible()
    expect(game.get_by_label("o15, empty")).to_be_focused()
    home.set_viewport_size({"width": 320, "height": 640})
    assert home.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run `npm ci` in web/")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_violation(home, scheme):
    home.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    home.add_script_tag(path=AXE)
    violations = home.evaluate("axe.run().then((results) => results.violations)")
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []
