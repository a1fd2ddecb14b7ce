"""The package as users get it: in a new environment, outside the checkout."""

import re

from tests.release.installs import install, lower_bounds
from tests.support.cases import ROOT
from tests.support.commands import assert_refused, output_of, run


def test_the_bare_client_is_thin_works_at_its_lowest_bounds_and_names_the_extras(
    wheel, server, tmp_path
):
    commands = install(tmp_path, wheel, *lower_bounds())
    assert not re.search("numpy|torch|numba|onnx", output_of(commands / "pip", "freeze"))

    options = {"cwd": tmp_path, "TICTACTOE_ADDRESS": server.address}
    assert '"move": 8' in output_of(
        commands / "tictactoe", "move", "XO..X.O..", "--json", **options
    )
    assert output_of(commands / "tictactoe", "health", **options) == "SERVING\n"
    output = output_of(commands / "tictactoe", "move", "--file", "-", stdin="XO..X.O..", **options)
    assert output == "1\t8\tc1\n"
    assert "GAME_STATUS_" in output_of(commands / "python", ROOT / "examples/client.py", **options)
    assert_refused(run(commands / "tictactoe", "move", "---XX----", **options), "2 X and 0 O")

    for command, extra in (
        (["tictactoe-server"], "[server]"),
        (["tictactoe", "models", "--local"], "[server]"),
        (["tictactoe-policy", "train"], "[train]"),
        (["tictactoe-export", wheel, "--output", "m.onnx"], "[train]"),
    ):
        assert_refused(run(commands / command[0], *command[1:], **options), extra, status=1)
