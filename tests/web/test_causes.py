"""A failed call is given its true cause, and a game that works has no problem."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import envelope, expect_stones, play, replay, wait_for_events
from tests.support.servers import free_port

SERVED = '<tic-tac-toe level="5"></tic-tac-toe>'
ANY_ORIGIN = {"access-control-allow-origin": "*"}


def expect_problem(page, reason, words):
    expect(page.locator(".error")).to_contain_text(words)
    assert set(page.evaluate("problems")) == {reason}


@pytest.mark.parametrize("markup", [SERVED, replay("1. Xb2")], ids=["a call", "a stream"])
def test_a_call_that_a_content_security_policy_blocks(embed, service, markup):
    policy = """<meta http-equiv="content-security-policy" content="connect-src 'self'">"""
    page = embed(policy + markup, service.url)
    if markup == SERVED:
        play(page, 0)
    expect_problem(
        page, "BLOCKED_BY_PAGE", f"Content-Security-Policy blocks calls to {service.url}"
    )


@pytest.mark.parametrize(
    ("dropped", "words"), [("ChooseMove", "dropped"), ("*", "is not answering")]
)
def test_a_dropped_call_is_no_refused_origin_and_the_game_goes_on(
    embed, page, service, dropped, words
):
    page.route(f"**/tictactoe_api.v1.MoveService/{dropped}", lambda route: route.abort())
    play(embed(SERVED, service.url), 0)
    expect_problem(page, "UNAVAILABLE", words)
    page.unroute_all()
    expect_stones(page, 2)


def test_a_refused_origin(embed, service, site):
    elsewhere = site[1].replace("127.0.0.1", "localhost")
    page = embed(SERVED, service.url)
    page.goto(page.url.replace(site[1], elsewhere))
    play(page, 0)
    expect_problem(page, "ORIGIN_REFUSED", f"--cors-origin {elsewhere}")


def test_a_server_that_is_not_there(embed):
    play(page := embed(f'<tic-tac-toe level="5" server="http://127.0.0.1:{free_port()}">'), 0)
    expect_problem(page, "UNAVAILABLE", "is not answering")


@pytest.mark.parametrize(
    ("kind", "body", "words"),
    [
        ("application/connect+json", envelope({"movesLeft": 0})[:-2], "broke off"),
        ("application/json", b"{", "cannot be read"),
        ("text/html", b"<h1>Welcome</h1>", "not the move service"),
    ],
    ids=["cut", "garbled", "a portal"],
)
def test_an_answer_that_is_not_the_servers_whole(embed, page, service, kind, body, words):
    answer = {"content_type": kind, "body": body, "headers": ANY_ORIGIN}
    page.route("**/StreamReview", lambda route: route.fulfill(**answer))
    expect_problem(embed(replay("1. Xb2"), service.url), "UNAVAILABLE", words)


def test_a_stream_is_read_however_its_bytes_are_cut(embed):
    messages = [{"comment": "ü" * 200}, {}, {"error": {"message": "…"}}]
    stream = b"".join(map(envelope, messages, (0, 0, 2)))
    read = embed("").evaluate(
        """async (bytes) => {
          const { unseal } = await import("/component/envelopes.js");
          const cuts = [1, 7, bytes.length].map((size) => new ReadableStream({ start(queue) {
            for (let at = 0; at < bytes.length; at += size)
              queue.enqueue(new Uint8Array(bytes.slice(at, at + size)));
            queue.close();
          } }));
          return JSON.stringify(await Promise.all(cuts.map((cut) => Array.fromAsync(unseal(cut)))));
        }""",
        list(stream),
    )
    assert json.loads(read) == [[{"isEnd": "error" in m, "message": m} for m in messages]] * 3


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ((), 9),
        (("--no-search",), 15),
        pytest.param(
            ("--max-search-ms", 100, "--default-search-ms", 50), 9, marks=pytest.mark.thorough
        ),
    ],
    ids=["no model", "no search", "little time"],
)
def test_a_game_that_works_by_another_way_fires_no_problem(
    embed, site, service, launch_server, flags, size
):
    server = launch_server("--cors-origin", site[1], *flags) if flags else service
    page = embed(f'<tic-tac-toe board-size="{size}" evaluation hint></tic-tac-toe>', server.url)
    play(page, 40)
    wait_for_events(page, 2)
    page.get_by_label("Hint").click()
    expect(page.locator(".hinted, [role=meter]")).to_have_count(2)
    assert page.evaluate("problems") == []


def test_a_page_in_a_file_is_told_to_be_served_and_not_to_open_the_server_to_all(
    page, service, tmp_path
):
    (tmp_path / "a.html").write_text(
        f'<script type="module" src="{service.url}/tic-tac-toe.js"></script>{SERVED}'
    )
    page.goto((tmp_path / "a.html").as_uri())
    play(page, 0)
    expect(page.locator(".error")).to_contain_text("serve this page over HTTP")
    expect(page.locator(".error")).not_to_contain_text(re.compile("file:|null|\\*"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"], ids=["its own", "another"])
def test_a_file_server_is_not_the_service(embed, site, host):
    address = site[1].replace("127.0.0.1", host)
    play(page := embed(f'<tic-tac-toe level="5" server="{address}">'), 0)
    expect_problem(page, "UNAVAILABLE", f"What answers at {address} is not the move service")


@pytest.mark.parametrize("address", ["localhost:8080", "127.0.0.1:8080", "games.test/api"])
def test_an_address_with_no_scheme(embed, address):
    play(page := embed(f'<tic-tac-toe level="5" server="{address}">'), 0)
    expect_problem(page, "FIELD_INVALID", f"such as http://{address}")


def test_an_address_that_was_copied_from_the_page(embed, service):
    play(page := embed(f'<tic-tac-toe level="5" server="{service.url}/#play">'), 0)
    expect_problem(page, "FIELD_INVALID", "no ? or #")
