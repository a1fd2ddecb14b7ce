"""Reading and playing a <tic-tac-toe> in the browser."""

import json
import struct

from playwright.sync_api import expect

from tests.support.cases import ROOT

NODE_MODULES = ROOT / "web" / "node_modules"


def marks(page):
    return "".join(text or "." for text in page.locator(".cell").all_text_contents())


def play(page, cell):
    page.locator(".cell").nth(cell).click()


def wait_for_events(page, count):
    page.wait_for_function(f"events.length >= {count}")
    return page.evaluate("events")


def replay(atn, attributes=""):
    return f'<tic-tac-toe {attributes}><script type="text/atn">{atn}</script></tic-tac-toe>'


def point(page, square):
    """The cell of that name, such as h8."""
    return page.locator(f'.cell[aria-label^="{square},"]')


def expect_stones(page, count):
    expect(page.locator(".cell:not([data-mark=''])")).to_have_count(count)


def play_and_await_the_reply(page, square):
    expect(point(page, square)).to_be_enabled()
    count = page.locator(".cell:not([data-mark=''])").count()
    point(page, square).click()
    expect_stones(page, count + 2)


def expect_on_screen(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)


def saved_file(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    return download.value.path().read_text("utf-8")


def envelope(message, flags=0):
    """One message of a Connect stream."""
    body = json.dumps(message).encode()
    return struct.pack(">BI", flags, len(body)) + body


def choose(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def listed_games(page):
    """The text of each entry under "Your games"."""
    page.locator("#recent").evaluate("(details) => details.open = true")
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator("#recent-games [aria-current]").all_text_contents()
