"""The element as a program sees it: properties, attributes and children."""

import re

from playwright.sync_api import expect

from tests.support.pages import expect_stones, marks, play, point, wait_for_events
from tests.support.servers import fetch

FLAGS = ["auto-play", "quantum", "solve", "analysis", "hint", "evaluation", "coordinates"]
FLAGS += ["move-list", "move-numbers", "heat-map"]
VALUES = dict.fromkeys(FLAGS, True)
VALUES |= {"board-size": 9, "win-length": 4, "level": 2, "rule": "exact", "first-player": "O"}
VALUES |= {"human": "O", "model": "m", "engine": "search", "server": "/s", "appearance": "marks"}
VALUES |= {"record": "h8", "open-at": "end", "position": "X../.../...", "moves": "a1"}
VALUES |= {"next-player": "O", "played": "b2", "variations": "a1 (b1)", "swap2": "person"}
VALUES |= {"clock": "5+3", "time-left": "1,2"}


def camel(name):
    return re.sub("-(.)", lambda match: match[1].upper(), name)


def change(page, script):
    page.locator("tic-tac-toe").evaluate(f"(element) => {{ {script} }}")


def test_every_attribute_has_a_property_that_reflects_it_and_a_type(embed, service):
    page = embed("")
    seen = page.evaluate(
        """(cases) => cases.map(([attribute, property, value]) => {
          const [one, other] = [0, 1].map(() => document.createElement("tic-tac-toe"));
          one[property] = value;
          other.setAttribute(attribute, one.getAttribute(attribute));
          one[property] = null;
          return [other[property], one.attributes.length];
        })""",
        [[name, camel(name), value] for name, value in VALUES.items()],
    )
    assert seen == [[value, 0] for value in VALUES.values()]
    observed = page.evaluate("customElements.get('tic-tac-toe').observedAttributes")
    assert {name.replace("-", "") for name in observed} == {
        name.replace("-", "") for name in [*VALUES, "token"]
    }
    types = fetch(f"{service.url}/tic-tac-toe.d.ts")[2].decode()
    declared = re.search(r"interface TicTacToeProperties \{(.*?)\n\}", types, re.S)[1]
    assert set(re.findall(r"^  (\w+):", declared, re.M)) == {*map(camel, VALUES), "token"}


def test_the_text_false_is_off(embed):
    page = embed(f"""<tic-tac-toe {" ".join(f'{name}="false"' for name in FLAGS)}></tic-tac-toe>""")
    play(page, 0)
    wait_for_events(page, 2)
    expect(page.locator(".hint, .pause, .meter, .ranks, .moves, [data-label]")).to_have_count(0)
    change(page, "element.quantum = false; element.hint = 'False'")
    assert (marks(page), page.locator(".hint").count()) == ("X...O....", 0)


def test_properties_that_are_set_before_the_script_loads_take_effect(embed):
    page = embed(
        """<tic-tac-toe hint></tic-tac-toe><script>
          const early = { boardSize: 9, hint: false, moves: "e5 d4", token: "secret" };
          Object.assign(document.querySelector("tic-tac-toe"), early);
        </script>"""
    )
    expect(page.get_by_label("d4, white")).to_be_visible()
    assert page.locator("tic-tac-toe").evaluate(
        "(element) => [element.getAttributeNames().sort(), element.token]"
    ) == [["board-size", "moves"], "secret"]


def test_the_game_survives_a_rewrite_of_the_children(embed):
    page = embed('<tic-tac-toe moves="a3"></tic-tac-toe>')
    wait_for_events(page, 1)
    for rewrite in ("textContent = ''", "innerHTML = '<p>Loading</p>'", "innerHTML += ''"):
        change(page, f"element.{rewrite}")
        assert marks(page) == "X...O...."
    play(page, 1)
    expect_stones(page, 4)


def test_a_record_is_given_in_any_format_and_may_change(embed, service):
    page = embed('<tic-tac-toe record="e5 d4 f6" board-size="9" open-at="end">', service.url)
    expect(page.get_by_label("f6, black")).to_be_visible()
    expect(page.locator(".cell")).to_have_count(81)
    change(page, "element.boardSize = element.openAt = null; element.record = '1. Xb2'")
    expect(page.locator(".move")).to_have_text(["1. Xb2"])
    expect_stones(page, 0)
    change(page, "element.step(1)")
    expect_stones(page, 1)
    change(page, "element.record = ''")
    expect(page.locator(".status")).to_have_text("Your move, as X.")


def test_a_change_of_level_keeps_the_game_even_by_way_of_a_wrong_one(embed, service):
    page = embed('<tic-tac-toe level="1"></tic-tac-toe>', service.url)
    play(page, 4)
    wait_for_events(page, 2)
    change(page, "element.level = 7")
    expect(page.locator(".error")).to_have_text("level must be a whole number from 1 to 5, not 7.")
    change(page, "element.level = 5")
    expect_stones(page, 2)
    change(page, "element.restart()")
    expect_stones(page, 0)


def test_one_press_takes_back_a_move_and_its_reply_and_dropped_moves_can_be_restored(embed):
    page = embed('<tic-tac-toe moves="a3 b2 b3 c3"></tic-tac-toe>')
    page.get_by_label("Take back").click()
    assert marks(page) == "X...O...."
    expect(page.locator(".status")).to_contain_text("Your move")
    page.get_by_label("Take back").click()
    page.get_by_role("button", name="Put it back").click()
    assert marks(page) == "XXO.O...."
    page.get_by_label("Take back").click()
    page.get_by_label("Step back").click(click_count=2)
    point(page, "c1").click()
    page.get_by_role("button", name="Restore the old moves").click()
    assert marks(page) == "X...O...."


def test_stones_are_the_default_beyond_8x8(embed):
    looks = {
        'board-size="8"': "a1, X",
        'board-size="9"': "a1, black",
        'board-size="9" appearance="marks"': "a1, X",
        'appearance="stones"': "a1, black",
        'board-size="9" first-player="O"': "a1, white",
        'rule="renju" first-player="O"': "a1, black",
    }
    page = embed("".join(f'<tic-tac-toe {each} moves="a1 b1"></tic-tac-toe>' for each in looks))
    for place, name in enumerate(looks.values()):
        expect(point(page, "a1").nth(place)).to_have_accessible_name(name)


def test_a_wrong_start_or_look_is_named(embed):
    wrongs = {
        'appearance="wood"': "appearance must be one of marks, stones",
        'moves="a1 a1"': "Move 2, a1, is on a square that is taken",
        'moves="a1 b1 a2 b2 a3 b3"': "Move 6, b3, comes after the game's end",
        'position="XX./.../..."': "has 2 X and 0 O",
        'position="X../..."': "this has 6 cells",
        'position="X../.../..." board-size="4"': "has 9 cells, not 4×4",
        'win-length="4"': "from 1 to 3, not 4",
    }
    page = embed("".join(f"<tic-tac-toe {each}></tic-tac-toe>" for each in wrongs))
    expect(page.locator(".error")).to_contain_text(list(wrongs.values()))
