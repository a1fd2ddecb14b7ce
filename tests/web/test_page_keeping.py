"""The page never loses a game by accident."""

import json
from datetime import datetime
from random import Random

import pytest
from playwright.sync_api import expect

from tests.support.cases import SAMPLES
from tests.support.pages import (
    choose,
    expect_stones,
    listed_games,
    marks,
    play_and_await_the_reply,
    point,
    saved_file,
)
from tests.support.rules import RENJU
from tictactoe_game.atn import read_atn

GAME = "play?game=15x15-k5&level=2&moves=h8i9j10h10"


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
    swapped, old = listed_games(page)
    assert swapped.startswith("Gomoku: 5 moves, unfinished As White against level 2")
    assert old.startswith("Gomoku: 4 moves, unfinished As Black against level 2")


@pytest.mark.parametrize("button", ["Take back", "Restart"])
def test_dropping_moves_leaves_the_longer_game_saved(visit, button):
    page = visit("play?game=15x15-k5&level=2&moves=h8i9")
    page.get_by_label(button).click()
    play_and_await_the_reply(page, "a1")
    page.get_by_text("Your games").click()
    page.locator("#recent-games [aria-current=false]").click()
    expect(page.locator(".move")).to_have_text(["h8", "i9"])


def test_no_game_is_evicted_by_looking_at_boards_or_by_playing_many(visit, page):
    old = [
        {"id": str(n), "date": "2026-01-01", "match": {"game": "15x15-k5", "level": "1"}}
        for n in range(60)
    ]
    for number, game in enumerate(old):
        game["match"] |= {"human": "X", "moves": f"{'abcd'[number // 15]}{number % 15 + 1}o1"}
    visit().evaluate("(old) => localStorage['tictactoe.games'] = old", json.dumps(old))
    page.reload()
    page.get_by_label("Your side").select_option("O")
    choose(page, "Other")
    for size in range(5, 12):
        page.get_by_role("spinbutton", name="Board size").fill(str(size))
        page.keyboard.press("Tab")
        expect_stones(page, 1)
    page.get_by_text("Your games").click()
    choose(page, "Show more")
    assert len(listed_games(page)) == 60


def test_the_games_that_release_2_saved_are_all_there(visit, page):
    stored = (SAMPLES / "saved-games-1.json").read_text()
    visit().evaluate(
        "(old) => (localStorage.clear(), localStorage['tictactoe.games'] = old)", stored
    )
    for _ in range(2):
        page.reload()
        expect(page.locator(".cell").first).to_be_visible()
        assert listed_games(page) == [
            "Renju: 3 moves, unfinished As White against level 4, search engine, 2026-03-02",
            "Tic-tac-toe: 5 moves, won As X against level 1, 2026-03-01",
        ]
    page.get_by_role("button", name="Renju: 3 moves").click()
    expect(page.locator(".move")).to_have_text(["h8", "i9", "j10"])


def test_a_game_is_deleted_only_by_its_own_button_and_can_be_brought_back(visit):
    visit("play?game=3x3-k3&level=1&moves=a1b1a2b2c3b3")
    page = visit(GAME)
    both = listed_games(page)
    assert both[1].startswith("Tic-tac-toe: 6 moves, lost")
    page.get_by_role("button", name="Delete", exact=True).first.click()
    choose(page, "Deleted. Bring it back")
    assert listed_games(page) == both
    page.get_by_role("button", name="Delete", exact=True).first.click()
    page.reload()
    expect_stones(page, 4)
    assert listed_games(page) == both[1:]


def test_a_tab_with_an_empty_board_keeps_it_while_another_plays(visit):
    idle = visit()
    expect_stones(idle, 0)
    busy = idle.context.new_page()
    busy.goto(idle.url)
    play_and_await_the_reply(busy, "h8")
    idle.reload()
    expect(idle.locator(".status")).to_have_text("Your move, as Black.")
    expect_stones(idle, 0)


def test_a_bookmark_from_before_the_first_move_opens_the_game_under_way(visit):
    page = visit()
    expect(point(page, "h8")).to_be_enabled()
    bookmark = page.url
    play_and_await_the_reply(page, "h8")
    for tab in (page.context.new_page(), page):
        tab.goto(bookmark)
        expect_stones(tab, 2)


STORED = """Object.entries(localStorage).filter(([key]) => key.startsWith("tictactoe.saved."))
  .map(([, game]) => JSON.parse(game).match)"""


def settle(tab):
    expect(tab.locator(".board")).to_have_attribute("aria-busy", "false")


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_done_in_two_tabs_every_game_that_was_played_stays_saved(visit, seed):
    random, first = Random(seed), visit("play?game=4x4-k4&level=1")
    tabs, played = [first, first.context.new_page()], set()
    tabs[1].goto(first.url)

    def move(tab):
        if cells := tab.locator(".cell[aria-disabled=false]").all():
            random.choice(cells).click()
            settle(tab)
            game = tab.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(6)))")
            played.add(tuple(game[key] for key in ("game", "human", "level", "moves")))

    def press(name):
        return lambda tab: tab.get_by_label(name).click(force=True)

    def select(name, values):
        return lambda tab: tab.get_by_role("combobox", name=name).select_option(
            random.choice(values)
        )

    def reload(tab):
        tab.get_by_label("Go to the end").click(force=True)
        settle(tab)
        before = marks(tab)
        tab.reload()
        settle(tab)
        assert marks(tab) == before

    def open_saved(tab):
        if listed_games(tab):
            random.choice(tab.locator("#recent-games [aria-current]").all()).click()

    actions = [move] * 7 + [*map(press, ("Take back", "Restart", "Step back")), reload, open_saved]
    actions += [select("Your side", "XO"), select("Level", "12")]
    actions += [lambda tab: choose(tab, random.choice(["Tic-tac-toe", "Other"]))]
    for _ in range(40):
        tab = random.choice(tabs)
        tab.bring_to_front()
        settle(tab)
        random.choice(actions)(tab)
    saved = [
        [match[key] for key in ("game", "human", "level", "moves")]
        for match in tab.evaluate(STORED)
    ]
    assert len(played) > 5
    for *players, moves in played:
        assert any(each[:3] == players and each[3].startswith(moves) for each in saved), moves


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
