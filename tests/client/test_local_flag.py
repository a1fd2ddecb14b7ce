import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import assert_refused, environment, output_of, run
from tests.support.models import favourite_cell_model
from tests.support.servers import free_port, wait_until
from tictactoe_game.atn import read_atn


def test_a_local_game_of_gomoku_is_saved_and_reviewed(tmp_path):
    game = ["--board-size", 15, "--max-nodes", 3000, "--save", "game.atn"]
    squares = "a1 o1 a15 o15 c1 m1 c15 m15 a3 o3".replace(" ", "\n")
    # A setting that is meant for another server must not reach this one.
    options = {"cwd": tmp_path, "TICTACTOE_TLS_CERT": "missing", "TICTACTOE_ADDRESS": "nowhere:1"}
    screen = output_of("tictactoe", "play", *game, "--local", stdin=squares, **options)
    assert "O has won." in screen
    assert max(map(len, screen.splitlines())) <= 80
    assert read_atn((tmp_path / "game.atn").read_text()).result == "0-1"
    review = output_of("tictactoe", "--local", "review", "game.atn", "--max-nodes", 3000, **options)
    assert "O has won. Result: 0-1." in review


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc to find the server")
@pytest.mark.parametrize("ending", ["quit", "kill"])
def test_the_local_server_ends_with_its_command(ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["tictactoe", "play", "--local"], env=environment(), **pipes) as game:
        assert "in a row wins" in game.stdout.readline()
        (child,) = Path(f"/proc/{game.pid}/task/{game.pid}/children").read_text().split()
        assert b"tictactoe_server" in Path(f"/proc/{child}/cmdline").read_bytes()
        game.kill() if ending == "kill" else print("quit", file=game.stdin, flush=True)
        game.wait(30)

    def has_ended():
        try:
            return not Path(f"/proc/{child}/cmdline").read_bytes()
        except OSError:
            return True

    wait_until(has_ended)


def test_local_is_suggested_and_its_own_failures_are_named():
    assert_refused(
        run("tictactoe", "models", "--address", f"127.0.0.1:{free_port()}"), "--local", status=1
    )
    assert_refused(run("tictactoe", "models", "--local", "--address", "a:1"), "not both")
    missing = run("tictactoe", "models", "--local", TICTACTOE_MODELS="missing")
    assert_refused(missing, "did not start", "does not exist", status=1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (
            "raise RuntimeError('no compiler\\nat all')",
            "start-up failed: RuntimeError: no compiler",
        ),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("print('{LLVM ERROR', file=sys.stderr, flush=True); os._exit(1)", "{LLVM ERROR"),
    ],
)
def test_the_cause_is_shown_when_the_engine_cannot_start(tmp_path, fault, cause):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'tictactoe_server' in sys.orig_argv:\n"
        "    import tictactoe_search\n"
        f"    def warm_up(): {fault}\n"
        "    tictactoe_search.warm_up = warm_up\n"
    )
    result = run("tictactoe", "analyze", "X........", "--local", PYTHONPATH=str(tmp_path))
    assert_refused(result, "did not start", cause, status=1)


def test_a_model_that_the_local_server_refuses_is_named(tmp_path):
    (tmp_path / "good.onnx").write_bytes(favourite_cell_model(4))
    (tmp_path / "damaged.onnx").write_bytes(b"not a model")
    result = run("tictactoe", "move", ".........", "--local", TICTACTOE_MODELS=str(tmp_path))
    assert "Model good@" in result.stdout
    assert "model refused" in result.stderr
    assert "damaged.onnx" in result.stderr
