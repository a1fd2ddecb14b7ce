"""Running the installed commands."""

import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def environment(**variables):
    """The test's environment, without any setting of the developer's own."""
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("TICTACTOE_", "NO_COLOR"))
    }
    return inherited | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables


def run(*command, stdin="", cwd=None, timeout=600, **variables):
    return subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=environment(**variables),
        timeout=timeout,
    )


def output_of(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_refused(result, *words, status=2):
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    for word in words:
        assert word in result.stderr.splitlines()[-1]
