"""Running the installed commands: in this process, unless only a launch shows what is tested."""

import gc
import os
import subprocess
import sys
from contextlib import ExitStack, chdir
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

BIN = Path(sys.executable).parent

_IN_PROCESS = {
    name: entry_points(group="console_scripts")[name]
    for name in ("tictactoe", "tictactoe-policy", "tictactoe-export", "tictactoe-server")
}


def environment(**variables):
    """The test's environment, without any setting of the developer's own."""
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("TICTACTOE_", "NO_COLOR"))
    }
    return inherited | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables


def run(*command, **options):
    return (_call if command[0] in _IN_PROCESS else launch)(*command, **options)


def launch(*command, stdin="", cwd=None, timeout=600, **variables):
    return subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=environment(**variables),
        timeout=timeout,
    )


def _call(*command, stdin="", cwd=None, **variables):
    """As `launch` would. What a command may change in its process is put back."""
    main, words, status = _IN_PROCESS[command[0]].load(), list(map(str, command)), 0
    with ExitStack() as stack:
        streams = {
            name: stack.enter_context(TemporaryFile("w+", encoding="utf-8"))
            for name in ("stdin", "stdout", "stderr")
        }
        os.pwrite(streams["stdin"].fileno(), stdin.encode(), 0)
        streams["stdin"] = stack.enter_context(
            open(streams["stdin"].fileno(), encoding="utf-8", closefd=False)
        )
        stack.enter_context(patch.multiple(sys, argv=words[:], path=sys.path[:], **streams))
        stack.enter_context(patch.dict(os.environ, environment(**variables), clear=True))
        stack.enter_context(chdir(cwd or "."))
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        stack.callback(gc.set_threshold, *gc.get_threshold())
        if command[0] == "tictactoe-server":  # it may check, or refuse; to serve, launch it
            for name in ("_prepare", "signal"):
                stack.enter_context(patch(f"tictactoe_server._process.{name}"))
            stack.enter_context(patch("tictactoe_server._server.Server.start", None))
        if cwd:
            stack.callback(_forget_modules_in, Path(cwd))
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        return subprocess.CompletedProcess(words, status, _read(sys.stdout), _read(sys.stderr))


def _read(stream):
    stream.seek(0)
    return stream.read()


def _forget_modules_in(folder):
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)


def output_of(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_refused(result, *words, status=2):
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    for word in words:
        assert word in result.stderr.splitlines()[-1]
