"""The page's analysis board, and its reviews."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.cases import ROOT
from tests.support.pages import expect_on_screen, expect_stones, marks, point, saved_file

RECORDS = json.loads((ROOT / "tests/cases/records.json").read_text("utf-8"))

# White leaves an open three alone at move 6.
LOST_GAME = "h8h9i8i9j8a1k8l8g8"

WATCH = """(selector) => {
  window.seen = new Set();
  new MutationObserver(() => seen.add(document.querySelector(selector)?.textContent))
    .observe(document.body, { subtree: true, childList: true, characterData: true });
}"""

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  return !document.querySelector("main").dispatchEvent(drop);
}"""


def paste_position(page, text):
    page.get_by_role("textbox", name="Paste a position").fill(text)
    page.get_by_role("button", name="Set up the board").click()


def test_both_sides_are_played_and_the_best_lines_deepen_on_the_board(visit):
    page = visit("analysis?game=15x15-k5&moves=h8")
    point(page, "i9").click()
    point(page, "j10").click()
    page.evaluate(WATCH, ".effort")
    expect(page.locator(".move")).to_have_text(["h8", "i9", "j10"])
    page.wait_for_function(
        "new Set([...seen].map((text) => /depth (\\d+)/.exec(text)[1])).size > 3"
    )
    page.get_by_label("Pause").click()
    expect(page.locator(".line")).to_have_count(3)
    for rank in (0, 1):
        line = page.locator(".line").nth(rank)
        line.hover()
        worth, first, second, *_ = line.text_content().split()
        expect(point(page, first)).to_have_attribute("data-label", worth)
        expect(point(page, second)).to_have_attribute("data-label", "2")
    line.click()
    expect(page.get_by_label(f"{first}, white")).to_be_visible()
    page.reload()
    expect_stones(page, 4)


def test_a_position_is_pasted_as_moves_a_record_or_a_board(visit):
    page = visit("analysis?game=15x15-k5-renju")
    for text, board, stones in (
        ("H8, I9 j10", "15 by 15 board, renju", 3),
        ("(;GM[4]SZ[13];B[gg];W[hh])", "13 by 13 board", 2),
        ("[1,-1,0, 0,0,0, 0,0,-1]", "3 by 3 board", 3),
        ("X X .\nO O .\n. . .", "3 by 3 board", 4),
    ):
        paste_position(page, text)
        expect_stones(page, stones)
        expect(page.get_by_role("group", name=board)).to_be_visible()
    expect(page.locator(".best")).to_have_accessible_name("c3, empty, a best move: Win")
    for text, words in (("XO./.Q./...", "not q"), ("XXX/X../...", "4"), ("a1 b2\nb2", "line 2")):
        paste_position(page, text)
        expect(page.locator("#position-problem")).to_contain_text(words)
        assert marks(page) == "XX.OO...."
    page.get_by_role("button", name="Play on").click()
    expect(page.locator(".status")).to_have_text("Your move, as X.")
    assert marks(page) == "XX.OO...."


def test_a_review_shows_progress_opens_on_the_end_and_lets_the_better_move_be_tried(visit):
    page = visit(f"play?game=15x15-k5&moves={LOST_GAME}")
    page.evaluate(WATCH, ".progress")
    page.get_by_role("button", name="Review", exact=True).click()
    expect(page.locator(".tally tbody th")).to_have_text(["You", "Level 3"])
    assert any("of 9 moves judged" in (text or "") for text in page.evaluate("[...seen]"))
    expect(page.locator(".status")).to_have_text("Black played g8. Black wins.")
    for width, height in ((390, 664), (1366, 625), (1280, 800)):
        page.set_viewport_size({"width": width, "height": height})
        expect_on_screen(page, ".stage", ".verdict", ".graph", ".tally")
    assert '[PlayerX "You"]' in saved_file(page)

    page.get_by_role("button", name="Show where the game was lost").click()
    slip = marks(page)
    better = page.locator(".try").text_content().removeprefix("Try ")
    expect(page.locator(".comment")).to_contain_text(f"Better: {better}")
    expect(point(page, better)).to_contain_class("better")
    page.locator(".try").click()
    expect(point(page, better)).to_have_accessible_name(f"{better}, white")
    expect_stones(page, len(slip.replace(".", "")))
    page.locator(".line").first.click()
    expect_stones(page, len(slip.replace(".", "")) + 1)
    page.get_by_role("button", name="Back to the game").click()
    assert marks(page) == slip


def test_the_tally_and_the_graph_lead_to_each_slip_and_a_warning_to_its_line(visit):
    page = visit("review")
    page.get_by_label("Paste a game").fill("1. Xb2 Ob3\n2. Xa3\n2... O c1")
    page.locator("#send-record").click()
    expect(page.locator(".tally td")).to_have_text(["0", "0", "0", "0", "0", "1"])
    for way in (".tally tr:last-child .blunder >> nth=-1", ".graph circle"):
        page.get_by_label("Go to the end").click(force=True)
        page.locator(way).click()
        assert marks(page) == ".O..X...."
    expect(page.locator(".warnings")).to_contain_text("Line 3")
    page.get_by_role("button", name="Check line 3").click()
    assert page.evaluate("getSelection().toString()") == "2... O c1"
    assert "Blunder" in saved_file(page)


@pytest.mark.thorough
def test_every_format_is_reviewed_when_pasted(visit):
    page = visit("review")
    for case in RECORDS["reads"]:
        page.get_by_label("Paste a game").fill(case["text"])
        page.locator("#send-record").click()
        expect(page.locator(".move")).to_contain_text(case["moves"].split())


def test_a_dropped_file_is_reviewed_in_its_own_encoding_and_a_bad_one_is_named(visit):
    page = visit("play?game=15x15-k5&moves=h8i9")
    assert page.evaluate(DROP, ["a.png", list(b"\x89PNG\0")])
    expect(page.locator("#notice")).to_have_text("a.png is not a text file.")
    expect_stones(page, 2)
    for content, name in (
        ("(;GM[4]CA[gb2312]SZ[15]PB[黑方];B[hh])".encode("gb2312"), "黑方"),
        ('[PlayerX "Zoë"]\r\n1. Xb2'.encode("utf-16"), "Zoë"),
        (b"Piskvorky 15x15, 11:11, 0\r\n8,8,0\r\n", "Black"),
    ):
        page.evaluate(DROP, ["game", list(content)])
        expect(page.locator(".tally tbody th").first).to_have_text(name)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files(ROOT / "tests/samples/game.atn")
    expect(page.locator(".move").nth(1)).to_be_visible()


def test_the_line_of_a_slip_is_selected_and_try_again_sends_the_corrected_text(visit):
    page = visit("review")
    page.get_by_label("Paste a game").fill("1. Xb2 Oa1\n2. Xb2 Oc3\n3. Xa2")
    page.locator("#send-record").click()
    expect(page.locator("#record-problem")).to_contain_text("line 2")
    page.keyboard.insert_text("2. Xb3 Ob1")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".move")).to_contain_text(["Xb2", "Oa1", "Xb3", "Ob1", "Xa2"])
    expect(page.locator("#record-problem")).to_be_empty()


def test_lines_that_meet_their_deadline_after_a_move_stay_and_say_that_they_were_cut_short(
    page, visit
):
    def with_a_short_deadline(route):
        route.continue_(headers=route.request.headers | {"connect-timeout-ms": "2000"})

    page.route("**/StreamAnalysis", with_a_short_deadline)
    visit("analysis?game=15x15-k5&moves=h8")
    expect(page.locator(".line")).to_have_count(3)
    point(page, "i9").click()
    expect(page.locator(".effort")).to_have_text(re.compile("For Black.*, cut short"))
    expect(page.locator(".line")).to_have_count(3)


def test_a_set_up_is_pasted_as_rows_or_a_record_and_lasts_through_a_reload_and_a_review(visit):
    page = visit("analysis?game=3x3-k3")
    page.get_by_label("Next player, for rows").select_option("PLAYER_O")
    paste_position(page, "XX./.../...")
    expect_stones(page, 2)
    page.reload()
    expect(page.locator(".status")).to_have_text("O to move.")
    paste_position(page, "(;SZ[15]AB[aa][bb][cc];B[hh];W[];B[ii])")
    expect_stones(page, 5)
    page.get_by_role("button", name="Review", exact=True).click()
    expect(page.locator(".tally")).to_be_visible()
    expect(page.locator(".move")).to_contain_text(["h8", "pass", "i7"])
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".status")).to_have_text("Black played i7. White to move.")
    expect_stones(page, 5)
