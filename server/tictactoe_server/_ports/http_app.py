"""The routes of the HTTP port."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tictactoe_api import REASON_KEY, REQUEST_ID_KEY
from tictactoe_server._calls.call import Route
from tictactoe_server._calls.metrics import Metrics
from tictactoe_server._calls.status import RETRY_AFTER_KEY
from tictactoe_server._health import Health
from tictactoe_server._methods.inference_service import INFERENCE_SERVICE
from tictactoe_server._ports.connect import Connect
from tictactoe_server._ports.http_call import HttpCalls
from tictactoe_server._ports.http_connection import TEXT, Exchange
from tictactoe_server._ports.http_port import App
from tictactoe_server._ports.inference_http import JSON_LENGTH_KEY, InferencePaths
from tictactoe_web import STATIC_FOLDER

_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".ts": "text/plain",  # the component's types
}
_REQUEST_HEADERS = [
    *("accept", "accept-language", "content-language", "content-type"),
    *("authorization", "content-encoding", "x-user-agent", REQUEST_ID_KEY, JSON_LENGTH_KEY),
    *("connect-protocol-version", "connect-timeout-ms"),
    *("connect-content-encoding", "connect-accept-encoding"),
    *("traceparent", "tracestate", "baggage"),
]
_STATIC_HEADERS = {
    "access-control-allow-origin": "*",  # any page may load the component; calls are another matter
    # By this the component tells us from a file server that has a copy of it.
    "tictactoe-service": "1",
    "access-control-expose-headers": "tictactoe-service",
    "cache-control": "no-cache",
    "x-content-type-options": "nosniff",
}
_EXPOSED = ", ".join([REASON_KEY, REQUEST_ID_KEY, RETRY_AFTER_KEY, JSON_LENGTH_KEY])
_PREFLIGHT_HEADERS = TEXT | {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": ", ".join(_REQUEST_HEADERS),
    "access-control-max-age": "600",
}


def probe_app(health: Health) -> App:
    return partial(_get, _probes(health))


def http_app(
    origins: Collection[str],
    routes: Sequence[Route],
    calls: HttpCalls,
    metrics: Metrics,
    health: Health,
) -> App:
    def scrape(exchange: Exchange) -> None:
        exchange.respond(200, {"content-type": CONTENT_TYPE_PLAIN_0_0_4}, metrics.render())

    files = [path for path in STATIC_FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES]
    pages = _probes(health) | {"/metrics": scrape} | dict(map(_static_page, files))
    connect = Connect(routes, calls)
    inference = InferencePaths((r for r in routes if r.method.service == INFERENCE_SERVICE), calls)

    def answer(exchange: Exchange) -> None:
        service, _, name = exchange.path[1:].partition("/")
        if service != "v2" and service not in connect.services:
            _get(pages, exchange)
            return
        if origins:
            exchange.always = _cors_headers(exchange.header("origin"), origins)
        if exchange.method == "OPTIONS" and exchange.header("origin"):
            _answer_preflight(exchange)
        elif service == "v2":
            inference.answer(exchange)
        elif exchange.method == "POST":
            connect.answer(exchange, service, name)
        else:
            exchange.respond(405, TEXT | {"allow": "POST"}, b"Method Not Allowed")

    return answer


def _get(pages: Mapping[str, App], exchange: Exchange) -> None:
    if exchange.path not in pages:
        exchange.respond(404, TEXT, b"Not Found")
    elif exchange.method not in ("GET", "HEAD"):
        exchange.respond(405, TEXT | {"allow": "GET, HEAD"}, b"Method Not Allowed")
    else:
        pages[exchange.path](exchange)


def _cors_headers(origin: str, origins: Collection[str]) -> dict[str, str]:
    if origin not in origins and "*" not in origins:
        return {"vary": "Origin"}
    allowed = {"access-control-allow-origin": "*" if "*" in origins else origin}
    return allowed | {"access-control-expose-headers": _EXPOSED, "vary": "Origin"}


def _answer_preflight(exchange: Exchange) -> None:
    """The browser holds the call to these methods and headers."""
    if "access-control-allow-origin" in exchange.always:
        exchange.respond(200, _PREFLIGHT_HEADERS)
    else:
        exchange.respond(400, TEXT, b"That origin is not among those of --cors-origin.\n")


def _probes(health: Health) -> dict[str, App]:
    def probe(is_well: Callable[[], bool], problem: bytes, exchange: Exchange) -> None:
        exchange.respond(200, TEXT, b"ok\n") if is_well() else exchange.respond(503, TEXT, problem)

    return {
        "/healthz": partial(probe, health.is_alive, b"a port has stalled\n"),
        "/readyz": partial(probe, health.is_ready, b"not ready\n"),
    }


def _static_page(path: Path) -> tuple[str, App]:
    """From memory: a file would take a thread and a descriptor, which no cap would count."""
    content, media_type = path.read_bytes(), _MEDIA_TYPES[path.suffix]
    headers = _STATIC_HEADERS | {"etag": f'"{sha256(content).hexdigest()[:16]}"'}

    def answer(exchange: Exchange) -> None:
        if exchange.header("if-none-match") == headers["etag"]:
            exchange.respond(304, headers)
        else:
            exchange.respond(
                200, headers | {"content-type": f"{media_type}; charset=utf-8"}, content
            )

    return "/" + path.relative_to(STATIC_FOLDER).as_posix().removesuffix("index.html"), answer
