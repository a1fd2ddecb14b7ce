"""The main job from a new install, and then an upgrade of that install."""

import json
import re
import shutil
import sys

from tests.release.installs import install
from tests.support import servers
from tests.support.cases import ROOT
from tests.support.commands import output_of

# Only kernels read this weight, and the search that is cached with them is in another file.
CHANGED_FILE = "search/tictactoe_search/_evaluation/line_counts.py"
WEIGHT = r"(?m)^(_OUR_PRESSURE, _THEIR_PRESSURE = \d+)"

# The weight counts only beyond 8x8, where no win is near.
QUIET_BOARD = "/".join(["." * 9] * 3 + ["....O....", "....X....", "...X.O..."] + ["." * 9] * 3)


def later_wheel(folder):
    source = folder / "source"
    for name in output_of("git", "ls-files", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    for name, pattern, replacement in (
        (CHANGED_FILE, WEIGHT, r"\1 * 3"),
        ("pyproject.toml", r'(?m)^(version = "[\d.]+)', r"\1.post1"),
    ):
        text, count = re.subn(pattern, replacement, (source / name).read_text())
        assert count == 1, f"{name} no longer has {pattern}"
        (source / name).write_text(text)
    output_of(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def test_an_install_from_git_trains_exports_and_serves_and_an_upgrade_changes_its_engine(
    tmp_path, monkeypatch
):
    commands = install(tmp_path, f"tictactoe-service[server,train] @ git+file://localhost{ROOT}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(servers, "SERVER", commands / "tictactoe-server")

    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("node"))
    options = {"PATH": f"{commands}:/usr/bin:/bin", "PORT": str(servers.free_port())}
    output = output_of("examples/service.sh", **options)
    assert re.search(r"X plays c1 .*Model mine@.*GAME_STATUS_", output, re.S)
    program = "import tictactoe_runtime as r, tictactoe_web as w; "
    program += "print(len(r.bundled_models()), (w.STATIC_FOLDER / 'index.html').exists())"
    assert output_of("python", "-c", program, **options) == "26 True\n"

    def ask(server, *words):
        command = [commands / "tictactoe", *words, "--json", "--address", server.address]
        return json.loads(output_of(*command))

    def serve_and_estimate():
        with servers.ServerProcess() as server:
            answer = ask(server, "move", "XO./.X./O..")
            assert (answer["model"], answer["move"]) == ("3x3-k3", 8)
            flags = ["--win-length", 5, "--engine", "search", "--max-depth", 1]
            first, second = (ask(server, "analyze", QUIET_BOARD, *flags)["moves"] for _ in range(2))
            assert first == second
            return first

    def cached_kernels():
        return {path: path.read_bytes() for path in commands.parent.rglob("*.nbc")}

    before, cache = serve_and_estimate(), cached_kernels()

    output_of(commands / "pip", "install", "--upgrade", "--no-deps", later_wheel(tmp_path))
    assert cache
    assert cached_kernels() == cache  # pip leaves the old engine behind
    assert serve_and_estimate() != before
    shutil.rmtree(commands.parent)  # pytest would keep it
