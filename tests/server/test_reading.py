"""`ReadGame`, and how a caller learns whether the server searches."""

import json

import pytest

TREE = "(;SZ[9]PB[Ann]RE[W+R]C[Hello];B[ee](;W[aa]BM[1]C[Far];B[])(;W[fe](;B[de])(;B[ge])))"


def read(server, **request):
    status, _, body = server.post("ReadGame", request)
    return status, json.loads(body)


def test_only_a_server_that_searches_says_so(client, start_server):
    assert client.list_models().has_search
    assert json.loads(start_server(search=False).post("ListModels", {})[2])["hasSearch"] is False


@pytest.mark.parametrize("padding", ["", "\n" * 20_000], ids=["at once", "in a queue"])
def test_a_game_comes_with_its_variations_and_needs_no_search(start_server, padding):
    status, game = read(start_server(search=False), text=TREE + padding)
    assert (status, game["mainLineLength"], game["result"], game["comment"]) == (
        200,
        3,
        "0-1",
        "Hello",
    )
    assert {"key": "PlayerX", "value": "Ann"} in game["headers"]
    moves = [(each.get("move"), each.get("parent")) for each in game["moves"]]
    assert moves == [(40, None), (0, 0), (None, 1), (41, 0), (39, 3), (42, 3)]
    assert (game["moves"][1]["suffix"], game["moves"][1]["comment"]) == ("?", "Far")


def test_the_request_fills_in_only_what_the_text_leaves_out(server):
    _, game = read(server, text="(;SZ[9];B[ee])", boardSize=13, rule="RULE_EXACT")
    assert (len(game["start"]["cells"]), game["start"]["rule"]) == (81, "RULE_EXACT")


@pytest.mark.parametrize(
    ("text", "words"),
    [("h8\nh8", "line 2"), ("", "no game"), ("a" * 1_100_000, "1 MB")],
    ids=["taken", "empty", "long"],
)
def test_a_bad_text_is_refused_with_its_cause(server, text, words):
    status, refusal = read(server, text=text)
    assert status != 200
    assert words in refusal["message"]
