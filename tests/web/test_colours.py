"""The component can be read on any page. Contrast is measured on the pixels of a screenshot."""

import io

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.support.pages import point

DARK_PAGE, LIGHT_PAGE = "background: #111; color: #eee", "background: #fff; color: #222"
CLEAR = "--ttt-background: transparent"

HOSTS = [
    f"{LIGHT_PAGE}; {CLEAR}",
    f"{DARK_PAGE}; {CLEAR}",
    f"background: #111; {CLEAR}",
    f"background: linear-gradient(#013, oklch(0.2 0.1 300)); {CLEAR}",
    f"{DARK_PAGE}; --ttt-background: #ffffff18",
    f"{DARK_PAGE}; --ttt-background: white",
    f"{DARK_PAGE}; --ttt-background: linear-gradient(#fff, #eee)",
    f"{LIGHT_PAGE}; --ttt-background: linear-gradient(#102030, #000)",
    f"{LIGHT_PAGE}; --ttt-background: linear-gradient(#000 30%, #fff 70%)",
    f"{LIGHT_PAGE}; --ttt-background: #777",
    f"{LIGHT_PAGE}; --ttt-text: white",
    f"{DARK_PAGE}; --ttt-text: black",
    f"{DARK_PAGE}; --ttt-text: white; --ttt-cell: white",
    f"{LIGHT_PAGE}; --ttt-cell: #123",
]
LEAST_CONTRASTS = {".status span": 4.5, ".evaluation p": 4.5, ".restart span": 4.5, ".last": 3}

BOXES = """(all) => all.map((element) => element.getBoundingClientRect())
  .map(({ top, bottom, left, right }) => [top, bottom, left + 3, right - 3].map(Math.round))"""


def luminance(page):
    pixels = imread(io.BytesIO(page.screenshot(animations="disabled")))[..., :3]
    linear = np.where(pixels <= 0.04045, pixels / 12.92, ((pixels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_text_and_marks_show_up_on_every_page_whatever_the_system_prefers(embed, page):
    board = '<tic-tac-toe evaluation moves="b2 a3"></tic-tac-toe>'
    hosts = "".join(f'<div style="{style}">{board}</div>' for style in HOSTS)
    page.set_viewport_size({"width": 1800, "height": 1700})
    layout = "font: bold 24px sans-serif; display: grid; grid: auto / repeat(5, 1fr)"
    embed(f'<body style="{layout}">{hosts}')
    expect(page.get_by_role("meter")).to_have_count(len(HOSTS))
    picture = luminance(page)
    for part, least in LEAST_CONTRASTS.items():
        boxes = page.locator(part).evaluate_all(BOXES)
        for style, (top, bottom, left, right) in zip(HOSTS, boxes, strict=True):
            middle = picture[(top + bottom) // 2 - 2 : (top + bottom) // 2 + 3, left:right]
            assert (middle.max() + 0.05) / (middle.min() + 0.05) >= least, (style, part)
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.get_by_role("meter")).to_have_count(len(HOSTS))
    assert abs(luminance(page) - picture).max() < 0.05


def test_it_follows_a_page_that_changes_its_colours(embed):
    page = embed(
        f"""<style>.dark {{ {DARK_PAGE} }} .system {{ color-scheme: light dark }}</style>
        <tic-tac-toe></tic-tac-toe>"""
    )
    frame = page.locator(".frame")
    expect(frame).to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("document.body.className = 'dark'")
    expect(frame).to_have_css("background-color", "rgb(24, 26, 39)")
    expect(frame).to_have_css("color", "rgb(238, 238, 238)")
    page.evaluate("document.body.className = ''; document.documentElement.className = 'system'")
    expect(frame).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(frame).to_have_css("background-color", "rgb(24, 26, 39)")


def ratio(one, other):
    return (max(one, other) + 0.05) / (min(one, other) + 0.05)


def line_through(picture, element, share=0.5):
    """The pixels across an element, at that share of its height."""
    box = element.bounding_box()
    row, left = round(box["y"] + share * box["height"]), round(box["x"])
    return picture[row, left : left + round(box["width"])]


@pytest.mark.parametrize("colour", ["#111", "#2b2b50", "#777", "#fff"])
def test_stones_lines_and_winning_marks_show_up_on_any_board_and_highlight(embed, colour):
    stones = '<tic-tac-toe board-size="9" moves="c3 e3 g7 g5" coordinates></tic-tac-toe>'
    marks = '<tic-tac-toe moves="a1 b1 a2 b2 a3"></tic-tac-toe>'
    style = f"display: flex; --ttt-board: {colour}; --ttt-highlight: {colour}"
    page = embed(f'<body style="{style}">{stones}{marks}')
    expect(page.locator(".winning")).to_have_count(3)
    picture = luminance(page)
    wood = line_through(picture, point(page, "e7"), 0.25)
    assert ratio(wood.min(), wood.max()) >= 3  # where a line crosses it
    for part in (point(page, "c3").first, point(page, "e3"), page.locator(".ranks span").first):
        assert max(ratio(wood[2], each) for each in line_through(picture, part, 0.42)) >= 3
    across_a_cross = line_through(picture, page.locator(".winning").first)[8:-8]
    assert ratio(across_a_cross.min(), across_a_cross.max()) >= 3


@pytest.mark.parametrize("style", [DARK_PAGE, f"{DARK_PAGE}; --ttt-board: #123; --ttt-x: #223"])
def test_the_focus_ring_shows_up_in_the_dark_even_on_a_button_that_is_off(embed, style):
    page = embed(f'<body style="{style}"><tic-tac-toe board-size="9"></tic-tac-toe>')
    expect(page.locator(".back")).to_be_disabled()
    for _ in range(2):  # the board, and then Back
        before = luminance(page)
        page.keyboard.press("Tab")
        box = page.locator(":focus").bounding_box()
        around = (
            round(box["y"] + box["height"] / 3),
            slice(round(box["x"]) - 5, round(box["x"]) + 5),
        )
        assert max(map(ratio, before[around], luminance(page)[around])) >= 3
