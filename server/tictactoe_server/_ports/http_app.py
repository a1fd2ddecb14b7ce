"""The routes of the HTTP port."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, Router

from tictactoe_api import REASON_KEY, REQUEST_ID_KEY
from tictactoe_server._calls import call
from tictactoe_server._calls.metrics import Metrics
from tictactoe_server._calls.status import RETRY_AFTER_KEY
from tictactoe_server._methods.inference_service import INFERENCE_SERVICE
from tictactoe_server._ports.connect import Connect
from tictactoe_server._ports.http_call import HttpCalls
from tictactoe_server._ports.inference_http import JSON_LENGTH_KEY, inference_routes
from tictactoe_server._settings import Settings
from tictactoe_server._vitals import Vitals
from tictactoe_web import STATIC_FOLDER

_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".ts": "text/plain",  # the component's types
}
_REQUEST_HEADERS = [
    *("authorization", "content-encoding", "x-user-agent", REQUEST_ID_KEY, JSON_LENGTH_KEY),
    *("connect-protocol-version", "connect-timeout-ms"),
    *("connect-content-encoding", "connect-accept-encoding"),
    *("traceparent", "tracestate", "baggage"),
]
_STATIC_HEADERS = {
    "access-control-allow-origin": "*",  # any page may load the component; calls are another matter
    "cache-control": "no-cache",
    "x-content-type-options": "nosniff",
}


def probe_app(vitals: Vitals) -> Starlette:
    return Starlette(routes=_probe_routes(vitals))


def http_app(
    settings: Settings,
    routes: Sequence[call.Route],
    calls: HttpCalls,
    metrics: Metrics,
    vitals: Vitals,
) -> Starlette:
    async def scrape(_request: Request) -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=_REQUEST_HEADERS,
        expose_headers=[REASON_KEY, REQUEST_ID_KEY, RETRY_AFTER_KEY, JSON_LENGTH_KEY],
    )
    connect = Connect(routes, calls)
    methods = [Route("/{method}", connect, methods=["POST"])]
    inference = (route for route in routes if route.method.service == INFERENCE_SERVICE)
    v2 = Router(inference_routes(inference, calls), middleware=[cors])
    files = [path for path in STATIC_FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES]
    return Starlette(
        routes=[
            *(Mount(f"/{name}", routes=methods, middleware=[cors]) for name in connect.services),
            Route("/v2", v2),
            Route("/v2/{rest:path}", v2),
            *_probe_routes(vitals),
            Route("/metrics", scrape),
            *map(_static_route, files),
        ]
    )


def _probe_routes(vitals: Vitals) -> list[Route]:
    def probe(path: str, is_well: Callable[[], bool], problem: str) -> Route:
        async def answer(_request: Request) -> Response:
            return PlainTextResponse("ok\n") if is_well() else PlainTextResponse(problem, 503)

        return Route(path, answer)

    return [
        probe("/healthz", vitals.is_alive, "a port has stalled\n"),
        probe("/readyz", vitals.is_ready, "not ready\n"),
    ]


def _static_route(path: Path) -> Route:
    """From memory: `StaticFiles` takes a thread and a descriptor, which no cap would count."""
    content = path.read_bytes()
    headers = _STATIC_HEADERS | {"etag": f'"{sha256(content).hexdigest()[:16]}"'}

    async def answer(request: Request) -> Response:
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[path.suffix])

    return Route(
        "/" + path.relative_to(STATIC_FOLDER).as_posix().removesuffix("index.html"), answer
    )
