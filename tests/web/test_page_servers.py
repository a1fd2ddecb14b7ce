"""The page on a server that wants a token, or has no search."""

from playwright.sync_api import expect

from tests.support.models import favourite_cell_model, put
from tests.support.pages import expect_stones, play_and_await_the_reply, point
from tests.support.servers import wait_until


def test_signing_in_speaks_of_tokens_and_the_game_goes_on(page, launch_server, tmp_path):
    def submit(token):
        page.locator("#token").fill(token)
        page.keyboard.press("Enter")

    def allow_only(token):
        reloads = len(server.events("tokens reloaded"))
        put(tokens, token)
        wait_until(lambda: len(server.events("tokens reloaded")) > reloads)

    def be_refused_at(square):
        allow_only(b"another")
        point(page, square).click()
        expect(form).to_contain_text("no longer")
        expect(page.locator(".error")).to_have_text("This server needs a valid token.")

    tokens = put(tmp_path / "tokens", b"first")
    server = launch_server("--no-search", "--token-file", tokens, "--poll-seconds", 0.05)
    page.goto(server.url)
    form = page.locator("#sign-in")
    for wrong, words in (("wrong", "refused"), ("“abc”", "ASCII")):
        submit(wrong)
        expect(form.get_by_role("alert")).to_contain_text(words)
    assert "bearer" not in page.locator("body").inner_text().lower()
    submit("first")
    play_and_await_the_reply(page, "a1")
    expect(form).to_be_hidden()

    be_refused_at("a15")
    page.locator("#token").fill("first")
    allow_only(b"first")
    page.keyboard.press("Enter")
    expect_stones(page, 4)

    be_refused_at("o1")
    allow_only(b"first")  # and nobody types anything
    expect(form).to_be_hidden()
    expect_stones(page, 6)

    be_refused_at("o15")
    submit("another")
    expect_stones(page, 8)
    page.reload()
    expect_stones(page, 8)


def test_with_no_search_only_what_works_is_offered(page, launch_server, tmp_path):
    put(tmp_path / "valued.onnx", favourite_cell_model(0, 15, 5, value=0.5))
    put(tmp_path / "plain.onnx", favourite_cell_model(0, 6, 4))
    server = launch_server("--no-search", "--models", tmp_path)
    page.add_init_script(
        "problems = []; addEventListener('problem', (e) => problems.push(e.detail))"
    )
    page.goto(f"{server.url}/#review?record=h8")
    expect(page.locator("#notice")).to_contain_text("without search")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Play", "Modes"])
    expect(page.locator("#game-names button")).to_have_text(["Gomoku", "Other"])
    expect(page.locator("#actions").get_by_role("button")).to_have_text(["Copy link", "Save"])
    expect(page.locator("[name=engine] option")).to_have_text(["The model alone"])
    play_and_await_the_reply(page, "h8")
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".hinted, [role=meter]")).to_have_count(2)

    page.get_by_role("button", name="Other").click()
    expect(page.locator("#other-game").get_by_role("option")).to_have_text(["6×6, 4 in a row"])
    expect(page.locator(".cell")).to_have_count(36)
    play_and_await_the_reply(page, "c3")
    expect(page.get_by_label("Who is winning")).to_be_hidden()  # that model has no value
    expect(page.locator(".evaluation")).to_have_count(0)
    page.goto(f"{server.url}/#play?game=9x9-k5")
    expect(page.locator("#notice")).to_contain_text("no opponent for 9×9")
    page.get_by_role("link", name="Modes", exact=True).click()
    expect(page.locator("tic-tac-toe .board")).to_have_count(5)
    expect(page.get_by_text("Annotated games")).to_have_count(0)
    assert page.evaluate("problems") == []
