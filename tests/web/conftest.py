import functools
import http.server
import os
import shutil
import threading
from contextlib import contextmanager
from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import ServerProcess
from tictactoe_web import STATIC_FOLDER

expect.set_options(timeout=30_000)

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

# Each new window would load the address bar's own pages, which nearly doubles what a test costs.
# This list replaces Playwright's, so it also has those that call out.
_UNWANTED_FEATURES = [
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "PaintHolding"),
    *("MediaRouter", "DialMediaRouteProvider", "OptimizationHints", "Translate", "HttpsUpgrades"),
]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("TICTACTOE_BROWSER") or next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium on the PATH, or named by TICTACTOE_BROWSER")
    flags = [*_QUIET, "--disable-gpu", f"--disable-features={','.join(_UNWANTED_FEATURES)}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def _visitor(browser, **options):
    with browser.new_context(**options) as context:
        errors = []
        context.on("weberror", lambda event: errors.append(event.error))
        yield context.new_page()
        assert errors == []


@pytest.fixture
def page(browser):
    with _visitor(browser, viewport={"width": 1280, "height": 800}) as page:
        yield page


@pytest.fixture
def phone(browser):
    screen = {"width": 390, "height": 664}  # what a browser's own bars leave of 390 by 844
    with _visitor(browser, viewport=screen, has_touch=True, is_mobile=True) as page:
        yield page


@pytest.fixture
def visit(page, service):
    """Open the server's own page, at an address such as `play?game=3x3-k3`."""

    def open_page(address=""):
        page.goto(f"{service.url}/#{address}")
        expect(page.locator("#waiting")).to_have_count(0)
        return page

    return open_page


@pytest.fixture(scope="session")
def requested():
    """The paths that the site has been asked for."""
    return []


@pytest.fixture(scope="session")
def site(tmp_path_factory, requested):
    """A plain file server with a copy of the component: another origin, and no service."""

    class Files(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path)

    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(STATIC_FOLDER, folder, dirs_exist_ok=True)
    handler = functools.partial(Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever).start()
        yield folder, f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


@pytest.fixture(scope="session")
def service(site):
    with ServerProcess("--cors-origin", site[1], "--default-search-ms", 200) as process:
        yield process


@pytest.fixture
def embed(page, site):
    """Open a page that has the markup and one script tag, and keeps `events` and `problems`."""

    def open_page(markup, script_origin=""):
        folder, origin = site
        (folder / "embed.html").write_text(
            f"""<!doctype html><meta charset="utf-8">
            <script type="module" src="{script_origin}/tic-tac-toe.js"></script>
            <script>
              events = [];
              problems = [];
              addEventListener("problem", ({{ detail }}) => problems.push(detail.reason));
              for (const type of ["move", "gameover"])
                addEventListener(type, ({{ detail }}) => events.push({{ type, ...detail }}));
            </script>{markup}""",
            "utf-8",
        )
        # A file that is written twice in one second would come from the browser's cache.
        page.goto(f"{origin}/embed.html?{uuid4()}")
        return page

    return open_page
