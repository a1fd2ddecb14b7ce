"""The component as a guest: under other pages' policies, directions and layouts."""

import io
import json
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.support.pages import NODE_MODULES, play, replay, wait_for_events
from tests.support.servers import wait_until

# Firefox has no driver here, so the page plays by itself, and reports in the address of a request.
PLAYS_BY_ITSELF = """
const until = async (find) => {
  while (!find()) await new Promise((resolve) => setTimeout(resolve, 50));
  return find();
};
const one = (selector) => document.querySelector(selector);
(await until(() => one("[aria-label='h8, empty']"))).click();
const reply = await until(() => one("tic-tac-toe:first-of-type [data-mark=O]"));
await until(() => one("[role=meter]") && one(".graph circle"));
const cells = [...document.querySelectorAll("tic-tac-toe:first-of-type .cell")];
const report = {
  rows: new Set(cells.map((cell) => cell.getBoundingClientRect().top)).size,
  isLeftToRight: cells[0].getBoundingClientRect().left < cells[1].getBoundingClientRect().left,
  markWidth: parseFloat(getComputedStyle(reply, "::before").width),
};
fetch("/report?" + encodeURIComponent(JSON.stringify(report)));
"""


def strict_page(site, service, markup):
    """Right to left, and under a policy that allows nothing inline and no data: address."""
    (site[0] / "strict.html").write_text(
        f"""<!doctype html><html dir="rtl"><meta charset="utf-8">
        <meta http-equiv="content-security-policy" content="default-src 'self' {service.url}">
        <script type="module" src="{service.url}/tic-tac-toe.js"></script>{markup}"""
    )
    return f"{site[1]}/strict.html"


@pytest.mark.thorough
def test_under_a_strict_policy_and_right_to_left_it_is_the_same_picture(page, embed, site, service):
    def picture():
        page.get_by_role("button", name="Ob3").click()
        page.get_by_role("button", name="Ob3").blur()
        page.mouse.move(0, 700)
        shot = page.locator(".stage").screenshot(animations="disabled")
        return imread(io.BytesIO(shot))

    markup = replay("1. Xa1 Ob3", "coordinates evaluation")
    embed(markup, service.url)
    plain, complaints = picture(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(strict_page(site, service, markup))
    assert abs(picture() - plain).max() < 0.1
    assert [text for text in complaints if "Content Security" in text] == []
    first, second = (move.bounding_box()["x"] for move in page.locator(".move").all())
    assert first < second


@pytest.mark.parametrize(("screen", "width"), [(1000, 352), (320, 304)])
def test_in_a_parent_that_shrinks_to_fit_the_board_stays_put(embed, page, screen, width):
    page.set_viewport_size({"width": screen, "height": 640})
    embed('<div style="display: inline-block"><tic-tac-toe></tic-tac-toe></div>')
    boxes = [page.locator(".board").bounding_box()]
    play(page, 0)
    wait_for_events(page, 2)
    boxes.append(page.locator(".board").bounding_box())
    page.get_by_label("Step back").click()
    assert boxes == [page.locator(".board").bounding_box()] * 2
    assert page.locator("tic-tac-toe").bounding_box()["width"] == width


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="needs firefox-esr")
def test_firefox_plays_gomoku_and_shows_a_review(site, service, requested, tmp_path):
    (site[0] / "play.js").write_text(PLAYS_BY_ITSELF)
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')
    markup = '<tic-tac-toe board-size="15" win-length="5" engine="guided" evaluation></tic-tac-toe>'
    markup += replay("1. Xb2 Ob3", "evaluation") + '<script type="module" src="play.js"></script>'
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen([*command, strict_page(site, service, markup)]) as firefox:
        try:
            (path,) = wait_until(lambda: [p for p in requested if p.startswith("/report?")], 120)
        finally:
            firefox.terminate()
    report = json.loads(unquote(path.partition("?")[2]))
    assert (report["rows"], report["isLeftToRight"]) == (15, True)
    assert report["markWidth"] > 15


RESETS = {
    "pico": "@picocss/pico/css/pico.css",
    "pico-classless": "@picocss/pico/css/pico.classless.css",
    "pico-conditional": "@picocss/pico/css/pico.conditional.css",
    "tailwind-3": "tailwindcss/src/css/preflight.css",
    "bootstrap": "bootstrap/dist/css/bootstrap.css",
    "modern-normalize": "modern-normalize/modern-normalize.css",
}

# A page's font, and the size of its root, are meant to reach the component.
SAME_TYPE = """<style>
  html { font-size: 16px !important; background: white !important }
  #stage { all: initial; position: absolute; inset: 0; display: flex; align-items: start;
    font: 16px/1.4 sans-serif; color: black; background: white }
</style>"""


@pytest.mark.skipif(not NODE_MODULES.exists(), reason="needs the sheets: run `npm ci` in web/")
@pytest.mark.parametrize("sheet", RESETS)
def test_under_a_common_style_sheet_it_is_the_same_picture(page, embed, service, sheet):
    def picture():
        page.locator(".controls .back").first.focus()
        page.locator(".move").first.hover()
        return imread(io.BytesIO(page.screenshot(animations="disabled")))

    page.route("**/ChooseMove", lambda _route: None)  # so that a board stays busy
    boards = '<tic-tac-toe moves="b2 a3" move-list hint evaluation clock="5"></tic-tac-toe>'
    boards += '<tic-tac-toe board-size="9" moves="e5" coordinates></tic-tac-toe>'
    boards += replay('[Event "A"]\n1. Xa1 Ob3\n2. X c1', "evaluation")
    embed(f'{SAME_TYPE}<div id="stage" class="pico">{boards}</div>', service.url)
    expect(page.locator(".tally, [aria-busy=true], [role=meter]")).to_have_count(4)
    plain = picture()
    page.add_style_tag(path=NODE_MODULES / RESETS[sheet])
    wait_until(lambda: abs(picture() - plain).max() < 0.1, 10)

    scope = ".pico " * (sheet == "pico-conditional")  # as that sheet outweighs a lone class
    page.add_style_tag(
        content=f"{scope}.cell {{ background: lime }} {scope}.status {{ color: red }}"
    )
    expect(page.locator(".cell").first).to_have_css("background-color", "rgb(0, 255, 0)")
    expect(page.locator(".status").first).to_have_css("color", "rgb(255, 0, 0)")


def test_its_buttons_submit_no_form_around_it(embed):
    page = embed('<form onsubmit="sent = true; return false"><tic-tac-toe></tic-tac-toe></form>')
    play(page, 0)
    page.get_by_label("Restart").click()
    assert page.evaluate("[window.sent, document.forms[0].elements.length]") == [None, 0]


@pytest.mark.parametrize(("width", "height"), [(140, 500), (200, 300), (500, 260), (900, 240)])
@pytest.mark.parametrize("attributes", ["hint", 'board-size="15" move-list hint moves="h8 i9"'])
def test_in_a_narrow_or_short_box_the_board_is_square_and_every_control_is_inside(
    embed, attributes, width, height
):
    display = "grid" if width in (200, 900) else "block"
    style = f"display: {display}; width: {width}px; height: {height}px; overflow: hidden"
    page = embed(f'<div style="{style}"><tic-tac-toe {attributes}></tic-tac-toe></div>')
    expect(page.locator(".restart")).to_be_attached()
    for part in page.locator(".board, .controls > button").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    board = page.locator(".board").bounding_box()
    assert board["width"] == pytest.approx(board["height"], abs=1)
    assert page.locator(".controls > button").evaluate_all(
        "(all) => all.every((b) => b.scrollWidth <= b.clientWidth)"
    )
