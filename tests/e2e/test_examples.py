import doctest
import re
import shutil
import sys

import pytest

from tests.support.cases import ROOT
from tests.support.commands import output_of

EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.thorough
def test_the_library_example():
    output = output_of(sys.executable, EXAMPLES / "library.py")
    assert "torch plays 8" in output
    assert "onnxruntime plays 8" in output


@pytest.mark.thorough
def test_the_own_model_example():
    output = output_of(sys.executable, EXAMPLES / "own_model.py")
    assert int(re.search(r"takes (\d+)% of its wins", output)[1]) > 80
    assert 70 < int(re.search(r"answered (\d+) of 1000", output)[1]) < 130
    assert max(map(float, re.search(r"within (\S+) .* within (\S+)", output).groups())) < 1e-4


@pytest.mark.thorough
def test_the_command_line_example():
    assert "4x4-k3 is the stronger" in output_of(EXAMPLES / "cli.sh")


@pytest.mark.skipif(
    not (shutil.which("node") and (EXAMPLES / "node" / "node_modules").exists()),
    reason="needs Node, and `npm ci` in examples/node",
)
def test_the_node_example_plays_a_whole_game(server):
    lines = output_of("node", EXAMPLES / "node" / "play.js", server.address).splitlines()
    assert (len(lines), lines[-1]) == (10, "GAME_STATUS_DRAW")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_each_terminal_session_in_the_docs_prints_what_it_shows(server, page):
    for session in blocks(page, "console"):
        for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
            command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
            command = command.replace("localhost:8080", server.ready["http"])
            printed = output_of("sh", "-c", command, cwd=ROOT, TICTACTOE_ADDRESS=server.address)
            shown, printed = (
                " ".join(re.sub(r"@\w{12}", "@", t).split()) for t in (shown, printed)
            )
            assert printed == shown


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_each_python_session_in_the_docs_prints_what_it_shows(server, page):
    text = "\n".join(blocks(page, "pycon")).replace("localhost:50051", server.address)
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "", None, 0))
    assert result.failed == 0 < result.attempted


def test_the_docs_name_every_server_flag_and_link_only_to_what_exists():
    flags = set(re.findall(r"^  (--[a-z-]+)", output_of("tictactoe-server", "--help"), re.M))
    manual = (ROOT / "docs" / "server-reference.md").read_text("utf-8")
    assert {flag for flag in flags if f"`{flag}" not in manual} == {"--version"}
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors_in(target), f"{page.name} links to #{anchor}"


def test_the_pytest_fixture_in_the_docs_passes(tmp_path):
    (code,) = blocks(ROOT / "docs" / "python.md", "python")
    (tmp_path / "test_mine.py").write_text(code)
    assert "1 passed" in output_of(sys.executable, "-m", "pytest", cwd=tmp_path)


def test_the_game_site_example(server):
    output = output_of(sys.executable, EXAMPLES / "game_site.py", TICTACTOE_ADDRESS=server.address)
    assert output.startswith("The visitor: SWAP2_CHOICE_PLACE_THREE\nThe house: SWAP2_CHOICE_")
    assert re.search(r"GAME_STATUS_\w+, with \d+ ms on the house's clock", output)
    assert "The bar shows" in output
