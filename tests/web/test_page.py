import pytest
from playwright.sync_api import expect

from tests.support.cases import ROOT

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


def test_it_fits_a_phone(home):
    home.set_viewport_size({"width": 320, "height": 640})
    assert home.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run `npm ci` in web/")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_violation(home, scheme):
    home.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    home.add_script_tag(path=AXE)
    violations = home.evaluate("axe.run().then((results) => results.violations)")
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []
