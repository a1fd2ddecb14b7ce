"""Structured logs: one line for each event, whatever its fields hold."""

import json
import logging
import os
import re
import sys
from datetime import UTC, datetime
from typing import NoReturn

from tictactoe_server._log_writer import LogWriter

_FLUSH_SECONDS = 1.0
_LOGGER = logging.getLogger("tictactoe")
_ACCESS_LOGGER = _LOGGER.getChild("access")
_NEEDS_NO_QUOTES = re.compile(r"[\w.:/@,\[\]-]+", re.ASCII)


def log(
    event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: object
) -> None:
    _LOGGER.log(level, event, exc_info=error, extra={"fields": fields})


def log_access(**fields: object) -> None:
    """As `Logger.info` does, less its search of the stack for the caller."""
    if _ACCESS_LOGGER.isEnabledFor(logging.INFO):
        record = logging.LogRecord(_ACCESS_LOGGER.name, logging.INFO, "", 0, "call", (), None)
        record.fields = fields
        _ACCESS_LOGGER.handle(record)


def configure_logs(log_format: str, level: str) -> None:
    """Send this server's events, and the errors of the libraries it uses, to standard error."""
    handler = _Handler()
    handler.setFormatter(_Formatter(as_json=log_format == "json"))
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _LOGGER.setLevel(level.upper())
    _ACCESS_LOGGER.setLevel(logging.INFO)  # it has its own switch


def mute_thread(name: str) -> None:
    _LOGGER.addFilter(lambda record: record.threadName != name)


def relay(line: str) -> None:
    """Write a line that another process has formatted."""
    for writer in _writers():
        writer.write(line)


def lost_lines() -> int:
    return sum(writer.lost for writer in _writers())


def flush_logs() -> None:
    for writer in _writers():
        writer.flush(_FLUSH_SECONDS)


def exit_at_once(status: int) -> NoReturn:
    """Python's own exit aborts the process if any thread is inside onnxruntime or the compiler."""
    flush_logs()
    os._exit(status)


def _writers() -> list[LogWriter]:
    return [handler.writer for handler in logging.root.handlers if isinstance(handler, _Handler)]


class _Handler(logging.Handler):
    """A call never waits for whoever reads the log."""

    def __init__(self) -> None:
        super().__init__()
        self.writer = LogWriter(sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        self.writer.write(self.format(record))


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, event = record.levelname.lower(), record.getMessage()
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        if self._as_json:
            return json.dumps({"time": time, "level": level, "event": event} | fields, default=str)
        pairs = (f"{name}={_quoted(str(value))}" for name, value in fields.items())
        return " ".join([time, level.ljust(7), json.dumps(event)[1:-1], *pairs])


def _quoted(text: str) -> str:
    return text if _NEEDS_NO_QUOTES.fullmatch(text) else json.dumps(text)
