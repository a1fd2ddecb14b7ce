"""Play on a clock, and the Swap2 opening."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    choose,
    expect_stones,
    listed_games,
    play_and_await_the_reply,
    point,
    saved_file,
)
from tests.support.servers import wait_until
from tictactoe_game.atn import read_atn


def answer_swap2(page, choice, *moves):
    answer = {"choice": f"SWAP2_CHOICE_{choice}", "moves": moves}
    page.route("**/ChooseSwap2", lambda route: route.fulfill(json=answer))


def test_the_engine_gets_its_clock_and_each_move_adds_the_increment(visit):
    page = visit("play?game=15x15-k5&level=2")
    page.get_by_label("Clock").select_option("3+2")
    expect(page.get_by_role("timer")).to_have_text(["3:00", "3:00"])
    with page.expect_request("**/ChooseMove") as request:
        play_and_await_the_reply(page, "h8")
    limits = request.value.post_data_json["limits"]
    assert (round(limits["timeLeftMs"], -3), limits["incrementMs"]) == (180_000, 2000)
    expect(page.get_by_label("Black's time")).to_have_text(re.compile("2:5"))
    black, white = map(int, re.search(r"left=(\d+)%2C(\d+)", page.url).groups())
    assert black > 179_000
    assert 170_000 < white <= 182_000
    assert white != 180_000


def test_a_loss_on_time_ends_the_game_and_is_kept(visit):
    page = visit("play?game=15x15-k5&clock=1+0&left=900,50000&moves=h8i9")
    for _ in range(2):
        expect(page.locator(".status")).to_have_text("Black ran out of time. White wins.")
        expect(page.get_by_role("timer")).to_have_text(["0:00.0", "0:50"])
        expect(point(page, "a1")).to_be_disabled()
        page.reload()
    record = read_atn(saved_file(page))
    assert (record.result, dict(record.headers)["Termination"]) == ("0-1", "time")
    assert listed_games(page)[0].startswith("Gomoku: 2 moves, lost")
    page.get_by_label("Restart").click()
    expect(page.get_by_role("timer")).to_have_text(["1:00", "1:00"])
    play_and_await_the_reply(page, "h8")


def test_the_engine_loses_no_time_while_its_server_is_away(visit, page):
    clocks = []

    def fail(route):
        clocks.append(route.request.post_data_json["limits"]["timeLeftMs"])
        route.fulfill(status=503)

    page.route("**/ChooseMove", fail)
    visit("play?game=15x15-k5&clock=1+0&left=50000,30000&moves=h8")
    wait_until(lambda: page.wait_for_timeout(50) or len(clocks) > 2)
    assert clocks[-1] > 29_500  # though 1.5 s have passed


def test_the_engine_opens_the_person_adds_two_and_the_engine_chooses(visit):
    page = visit("play?game=15x15-k5&level=1")
    page.get_by_label("Your side").select_option(label="Swap2: the engine opens")
    choose(page, "Add two more")
    for _ in range(2):
        page.locator(".cell[aria-disabled=false]").first.click()
    expect(page.locator(".status")).to_contain_text("Your move, as")
    news = page.locator(".status").text_content()
    expect(page.get_by_label("Take back")).to_be_disabled()
    page.reload()
    expect(page.locator(".status")).to_have_text(news)


@pytest.mark.parametrize(("colour", "stones"), [("White", 3), ("Black", 4)])
def test_the_person_takes_a_colour_and_can_choose_again_after_a_restart(visit, colour, stones):
    page = visit("play?game=15x15-k5&level=1&swap2=engine")
    choose(page, f"Play {colour}")
    expect(page.locator(".status")).to_contain_text(f"Your move, as {colour}")
    expect_stones(page, stones)
    page.get_by_label("Restart").click()
    expect(page.get_by_role("button", name="Add two more")).to_be_visible()


@pytest.mark.parametrize(
    ("answer", "news"),
    [
        (["TAKE_BLACK"], "Your move, as White"),
        (["TAKE_WHITE", 0], "White played a15. Your move, as Black"),
        (["PLACE_TWO", 0, 1], "choose your side"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_the_person_opens_and_plays_the_side_that_is_left(visit, page, answer, news):
    answer_swap2(page, *answer)
    visit("play?game=15x15-k5&swap2=person")
    for square in ("h8", "i9", "j10"):
        point(page, square).click()
    for _ in range(2):
        expect(page.locator(".status")).to_contain_text(news)
        expect(page.get_by_role("button", name="Add two more")).to_have_count(0)
        expect_stones(page, 2 + len(answer))
        page.reload()


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ('clock="soon"', "as in 5+3"),
        ('clock="1" time-left="5"', "time-left is"),
        ('swap2="person"', "win-length of 4"),
        ('swap2="me" board-size="9"', "person, engine"),
        ('auto-play clock="1"', "auto-play takes no clock"),
    ],
)
def test_a_clock_or_an_opening_that_cannot_be_is_named(embed, attributes, words):
    expect(embed(f"<tic-tac-toe {attributes}>").locator(".error")).to_contain_text(words)


def test_a_game_that_was_lost_on_time_stays_lost_though_its_moves_are_played_again(visit):
    page = visit("play?game=3x3-k3&level=5&clock=1+0&left=300,50000&moves=a1b2")
    expect(page.locator(".status")).to_contain_text("ran out of time")
    page.get_by_label("Restart").click()
    choose(page, "Undo restart")
    expect(page.locator(".status")).to_contain_text("ran out of time")
    page.get_by_label("Restart").click()
    for square in ("a1", "a2"):
        play_and_await_the_reply(page, square)
    assert [game.split(" As")[0] for game in listed_games(page)] == [
        "Tic-tac-toe: 4 moves, unfinished",
        "Tic-tac-toe: 2 moves, lost",
    ]


def test_neither_a_reload_nor_taking_a_move_back_wins_time(visit):
    page = visit("play?game=15x15-k5&level=1&clock=1+20&left=50000,50000&moves=h8i9")
    timer = page.get_by_label("Black's time")
    expect(timer).to_have_text(re.compile("0:4[0-7]"))
    page.reload()
    assert timer.text_content() < "0:49"
    play_and_await_the_reply(page, "a1")
    page.get_by_label("Take back").click()
    assert max(page.get_by_role("timer").all_text_contents()) <= "0:50"
