"""The page's analysis board, and its reviews."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.cases import ROOT
from tests.support.pages import (
    choose,
    envelope,
    expect_on_screen,
    expect_stones,
    marks,
    point,
    saved_file,
)
from tictactoe_records import read_game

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


def test_a_typo_is_named_and_a_position_is_read_for_the_board_on_show(visit):
    page = visit("analysis?game=9x9-k4")
    paste_position(page, "1. e5 f6 2. g7")
    expect_stones(page, 3)
    expect(page.get_by_role("group", name="9 by 9 board, 4 in a row")).to_be_visible()
    for text, words in (
        ("e5 fb g7", "'fb' is not a square"),
        ("e5 f6 (f7 k99) g7", "k99, is not a square"),
        ("e5 k10", "k10 is off the 9x9 board"),
        ("1. Xe5 Of6\n2. Xg7\n2... O c1", "'2... O c1' looks like O's move"),
    ):
        paste_position(page, text)
        expect(page.locator("#position-problem")).to_contain_text(words)
        expect_stones(page, 3)
    paste_position(page, "(;SZ[13];B[gg])")
    expect(page.get_by_role("group", name="13 by 13 board, 5 in a row")).to_be_visible()
    expect(page.locator("#notice")).to_contain_text("now 13×13")


def test_each_game_keeps_its_board_and_renju_takes_over_gomokus(visit):
    page = visit("analysis?game=15x15-k5&moves=h8i9")
    expect_stones(page, 2)
    for name, board, stones in (
        ("Tic-tac-toe", "3 by 3", 0),
        ("Gomoku", "15 by 15", 2),
        ("Renju", "renju", 2),
    ):
        choose(page, name)
        expect(page.get_by_role("group", name=board)).to_be_visible()
        expect_stones(page, stones)


def test_all_three_best_moves_are_drawn_though_the_best_line_passes_through_them(visit, page):
    moves = [
        {"move": line[0], "score": 0.2, "isSearched": True, "principalVariation": line}
        for line in ([10, 11, 12], [11, 10], [12, 10])
    ]
    answer = envelope({"moves": moves, "xExpectedScore": 0.6}) + envelope({}, 2)
    page.route(
        "**/StreamAnalysis",
        lambda route: route.fulfill(body=answer, content_type="application/connect+json"),
    )
    expect(visit("analysis?game=9x9-k5&moves=e5").locator(".candidate")).to_have_count(3)


def test_any_position_is_set_up_by_hand_and_that_can_be_undone(visit):
    page = visit("analysis?game=15x15-k5&moves=h8")
    choose(page, "Set up a position")
    choose(page, "Place White")
    for square in ("a1", "a2", "a3", "b5", "b5", "h8"):
        point(page, square).click()
    choose(page, "White to move")
    choose(page, "Done")
    assert marks(page).replace(".", "") == "OOOO"
    choose(page, "Undo set-up")
    expect(page.locator(".move")).to_have_text(["h8"])
    choose(page, "Set up a position")
    choose(page, "Black to move")
    choose(page, "Done")
    page.reload()
    expect(page.locator(".status")).to_have_text("Black to move.")
    expect(page.locator(".line")).to_have_count(3)
    assert marks(page).replace(".", "") == "X"


def test_a_records_variations_are_stepped_through_added_to_and_saved(visit):
    page = visit("analysis?game=15x15-k5")
    paste_position(page, "(;SZ[15]AB[aa]PL[B];B[hh](;W[ig];B[jf])(;W[jg](;B[kg])(;B[];W[ll])))")
    moves = page.locator(".move")
    expect(moves).to_have_text(["h8", "i9", "j10"])
    moves.nth(1).click()
    choose(page, "Instead: j9")
    choose(page, "Next: pass")
    expect(moves).to_have_text(["h8", "j9", "pass", "l4"])
    point(page, "c3").click()
    page.reload()
    expect(moves).to_have_text(["h8", "j9", "pass", "c3"])

    def written(line):
        return [(each.move, *map(written, each.variations)) for each in line]

    record = read_game(saved_file(page))
    assert (record.start.mark_count, record.start.player) == (1, 1)
    after_a_pass = [(None,), (176, [(182,)])]
    assert written(record.moves) == [(112,), (98, [(99,), (100, after_a_pass)]), (84,)]
    page.get_by_label("Take back").click()
    expect(moves).to_have_text(["h8", "j9", "pass", "l4"])


def test_the_fields_apply_only_where_a_record_does_not_say(visit):
    page = visit("review")
    page.get_by_text("If the record does not say").click()
    page.get_by_label("Size of its board").fill("13")
    page.get_by_label("Its rule").select_option("renju")
    for text, board, note in (
        ("(;SZ[9]RU[Standard];B[ee])", "9 by 9 board, exactly 5", ""),
        ('[BoardSize "3"] 1. Xb2', "3 by 3 board", "does not fit"),
        ("g7 h8", "13 by 13 board, renju", "read as 13×13, renju"),
    ):
        page.get_by_label("Paste a game").fill(text)
        page.locator("#send-record").click()
        expect(page.locator(".tally")).to_be_visible()
        expect(page.get_by_role("group", name=board)).to_be_visible()
        expect(page.locator("#assumed")).to_have_text(re.compile(note or "^$"))


def test_a_pasted_game_replaces_the_one_in_the_box_and_a_pasted_move_joins_it(visit):
    page = visit("review?record=h8+i9")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box = page.get_by_label("Paste a game")
    for text, expected in (("g7 g8 ", "g7 g8 "), ("g9", "g7 g8 g9")):
        page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        box.press("End")
        box.press("Control+v")
        expect(box).to_have_value(expected)


def test_on_a_phone_a_reviews_warnings_and_buttons_are_in_sight_either_way_up(phone, service):
    phone.goto(f"{service.url}/#review")
    phone.get_by_label("Paste a game").fill("1. Xh8 Oi9\n2. Xj10\n2... O c1")
    phone.locator("#send-record").tap()
    expect(phone.locator(".tally")).to_be_attached()
    expect_on_screen(
        phone, ".warnings", "#warned-lines", ".stage", ".controls", "#save", "#to-analysis"
    )
    for address in ("review?record=h8i9", "play?game=15x15-k5", "analysis?game=3x3-k3"):
        phone.goto(f"{service.url}/#{address}")
        for width, height in ((844, 340), (667, 320), (568, 280)):
            phone.set_viewport_size({"width": width, "height": height})
            expect_on_screen(phone, ".stage", ".status")


def test_the_page_asks_for_no_search_to_learn_of_the_server_or_to_read_a_record(visit, page):
    methods = set()
    page.on("request", lambda r: r.method == "POST" and methods.add(r.url.rpartition("/")[2]))
    paste_position(visit("analysis?game=15x15-k5"), "(;SZ[15];B[hh])")
    expect(page.locator(".move")).to_have_text(["h8"])
    assert methods == {"ListModels", "ReadGame", "StreamAnalysis"}


def test_a_proof_says_how_soon_it_wins_and_a_review_leads_to_a_missed_win(visit):
    for view in ("play", "analysis"):
        page = visit(f"{view}?game=15x15-k5&moves=h8a1i8a3j8a5")
        expect(page.locator(".evaluation")).to_have_text("Black wins in 3")
    expect(page.locator(".line").first).to_contain_text("wins in 3")
    visit("review?record=h8a1i8a3j8a5o15k8")
    page.get_by_title("Show the next missed win").first.click()
    expect(page.locator(".status")).to_contain_text("Black played o15")
    expect(page.locator(".comment")).to_contain_text("misses a proven win")


def test_a_bookmark_of_the_empty_board_opens_the_analysis_as_it_was_left(visit, service):
    expect_stones(page := visit("analysis?game=15x15-k5&moves=h8i9"), 2)
    (tab := page.context.new_page()).goto(f"{service.url}/#analysis?game=15x15-k5")
    expect_stones(tab, 2)
    tab.get_by_label("Restart").click()
    tab.reload()
    expect(tab.locator(".status")).to_have_text("Black to move.")


def test_in_a_short_window_the_buttons_are_not_covered(visit):
    page = visit("analysis?game=15x15-k5&moves=h8i9j10k11")
    page.set_viewport_size({"width": 667, "height": 375})
    expect(page.locator(".line")).to_have_count(3)
    box = page.get_by_label("Go to the start").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect_stones(page, 0)
