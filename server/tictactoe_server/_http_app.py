"""The routes of the HTTP port."""

import threading
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from tictactoe_api import REASON_KEY, SERVICE_NAME
from tictactoe_server._connect import answer_call
from tictactoe_server._metrics import Metrics
from tictactoe_server._service import Service
from tictactoe_server._settings import Settings
from tictactoe_web import STATIC_FOLDER

_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATIC_HEADERS = {
    "access-control-allow-origin": "*",  # any page may load the component; calls are another matter
    "cache-control": "no-cache",
    "x-content-type-options": "nosniff",
}


def probe_app(ready: threading.Event) -> Starlette:
    return Starlette(routes=_probe_routes(ready))


def http_app(
    settings: Settings, service: Service, metrics: Metrics, ready: threading.Event
) -> Starlette:
    async def scrape(_request: Request) -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    endpoint = partial(answer_call, service.methods)
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["POST"],
        allow_headers=["authorization", "connect-protocol-version", "connect-timeout-ms"],
        expose_headers=[REASON_KEY],
    )
    calls = [Route("/{method}", endpoint, methods=["POST"])]
    files = [path for path in STATIC_FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES]
    return Starlette(
        routes=[
            Mount(f"/{SERVICE_NAME}", routes=calls, middleware=[cors]),
            *_probe_routes(ready),
            Route("/metrics", scrape),
            *map(_static_route, files),
        ]
    )


def _probe_routes(ready: threading.Event) -> list[Route]:
    def probe(path: str, is_well: Callable[[], bool]) -> Route:
        async def answer(_request: Request) -> Response:
            return PlainTextResponse("ok\n") if is_well() else PlainTextResponse("not ready\n", 503)

        return Route(path, answer)

    return [probe("/healthz", lambda: True), probe("/readyz", ready.is_set)]


def _static_route(path: Path) -> Route:
    """The files are few and small, so each is served from memory, on a route of its own."""
    content = path.read_bytes()
    headers = _STATIC_HEADERS | {"etag": f'"{sha256(content).hexdigest()[:16]}"'}

    async def answer(request: Request) -> Response:
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[path.suffix])

    return Route(
        "/" + path.relative_to(STATIC_FOLDER).as_posix().removesuffix("index.html"), answer
    )
