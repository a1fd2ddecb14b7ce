"""What every command shares: how it fails, and how it names a missing extra."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NoReturn

from tictactoe_game import InputError

EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2

_GC_THRESHOLD = 100_000

SERVER_MODULES = ("onnxruntime", "httptools", "orjson", "prometheus_client", "grpc_reflection")


def collect_seldom() -> None:
    """Imports make many objects and little garbage. Collecting among them at Python's usual pace,
    and again at the exit, takes a quarter of a short command's time."""
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)


def fail(message: object, status: int) -> NoReturn:
    sys.stderr.write(f"Error: {message}\n")
    raise SystemExit(status)


def require_extra(extra: str, *modules: str) -> None:
    """Stop, naming the extra to install, unless all of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            fail(
                f"This command needs {module}, from the [{extra}] extra of tictactoe-service; "
                f'in a checkout, run: pip install ".[{extra}]"',
                EXIT_FAILURE,
            )


@contextmanager
def errors_as_sentences() -> Iterator[None]:
    """End the command with one sentence, not a traceback, for bad input or a system error."""
    try:
        yield
    except InputError as error:
        fail(error, EXIT_BAD_INPUT)
    except OSError as error:
        fail(error, EXIT_FAILURE)
