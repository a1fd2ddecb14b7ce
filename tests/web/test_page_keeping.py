"""The page never loses a game by accident."""

from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_stones, marks, play_and_await_the_reply, saved_file
from tests.support.rules import RENJU
from tictactoe_game.atn import read_atn

GAME = "play?game=15x15-k5&level=2&moves=h8i9j10h10"


def choose(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_a_game_survives_a_reload_back_another_game_and_a_new_visit(visit, service):
    page = visit(GAME)
    expect_stones(page, 4)
    choose(page, "Tic-tac-toe")
    expect_stones(page, 0)
    choose(page, "Gomoku")
    expect_stones(page, 4)
    play_and_await_the_reply(page, "a1")
    played = marks(page)

    def expect_the_game():
        expect_stones(page, 6)
        assert marks(page) == played
        expect(page.get_by_role("combobox", name="Level")).to_have_value("2")

    page.reload()
    expect_the_game()
    page.goto(f"{service.url}/readyz")
    page.go_back()
    expect_the_game()
    page.go_back()
    expect(page.locator(".cell")).to_have_count(9)
    page.go_back()  # to a step of the history from before the last two moves
    expect_the_game()
    page = page.context.new_page()
    page.goto(service.url)
    expect_the_game()


def test_a_restart_can_be_undone_and_is_still_among_the_games_after_a_reload(visit):
    page = visit(GAME)
    page.get_by_label("Restart").click(click_count=2)
    expect_stones(page, 0)
    choose(page, "Undo restart")
    expect_stones(page, 4)
    page.get_by_label("Restart").click()
    play_and_await_the_reply(page, "a1")
    page.reload()
    page.get_by_text("Your games").click()
    expect(page.locator("#recent-games li")).to_contain_text(["2 moves", "4 moves"])
    page.get_by_role("button", name="Gomoku: 4 moves").click()
    expect(page.locator(".move")).to_have_text(["h8", "i9", "j10", "h10"])


def test_a_change_of_side_keeps_a_game_that_is_under_way(visit):
    page = visit(GAME)
    page.get_by_label("Your side").select_option(label="White, second")
    expect(page.locator(".status")).to_contain_text("Your move, as White")
    expect_stones(page, 5)


def test_a_link_opens_the_same_game_in_a_browser_that_keeps_nothing(visit, phone):
    page = visit("play?game=15x15-k5-renju&level=4&human=O&moves=h8")
    expect_stones(page, 1)
    play_and_await_the_reply(page, "i9")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    choose(page, "Copy link")
    expect(page.locator("#notice")).to_contain_text("copied")
    phone.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
          Object.defineProperty(window, name, { get() { throw new Error("forbidden"); } });"""
    )
    phone.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(phone.locator(".status")).to_contain_text("Your move, as White")
    assert marks(phone) == marks(page)
    expect(phone.get_by_role("group", name="renju")).to_be_visible()
    expect(phone.get_by_role("combobox", name="Level")).to_have_value("4")


@pytest.mark.thorough
def test_two_tabs_that_play_on_from_one_game_each_keep_their_own(visit):
    first = visit(GAME)
    second = first.context.new_page()
    second.goto(first.url)
    for tab, square in ((first, "a1"), (second, "o15")):
        expect_stones(tab, 4)
        play_and_await_the_reply(tab, square)
    first.reload()
    expect(first.get_by_label("a1, black")).to_be_visible()
    first.get_by_text("Your games").click()
    expect(first.get_by_role("button", name="Gomoku: 6 moves")).to_have_count(2)


@pytest.mark.thorough
def test_a_bad_link_is_named_and_leaves_the_visitors_game(visit):
    page = visit(GAME)
    for fields, words in (
        ("game=15x15-k5&moves=h8h8", "Move 2, h8, is on a square that is taken"),
        ("game=3x3-k3&moves=h8", "not a square from a1 to c3"),
        ("game=<b>99x99-k5", "no game <b>99x99-k5"),
        ("game=3x3-k3&level=9", "from 1 to 5"),
    ):
        visit(f"play?{fields}")
        expect(page.locator("#notice")).to_contain_text(words)
        expect_stones(page, 4)


@pytest.mark.parametrize(("name", "written"), [("", "human"), ('A "B" \\', 'A "B" \\')])
def test_a_saved_file_has_the_whole_game_its_players_and_its_date(visit, page, name, written):
    page.clock.set_fixed_time(datetime(2031, 3, 4, 12))
    visit("play?game=15x15-k5-renju&level=4&human=O&moves=h8i9j10")
    page.get_by_text("Your games").click()
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Go to the start").click()
    record = read_atn(saved_file(page))
    assert (len(record.moves), record.positions()[-1].config) == (3, RENJU)
    about = {"PlayerX": "guided", "PlayerO": written, "Date": "2031-03-04", "Level": "4"}
    assert about.items() <= dict(record.headers).items()
