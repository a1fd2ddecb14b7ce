"""The Open Inference Protocol over HTTP: the paths under `/v2`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from starlette import routing
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from tictactoe_server._calls.call import Call, Route
from tictactoe_server._calls.inference_json import InferenceJson
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_call import HTTP_STATUSES, HttpCaller, HttpCalls

JSON_LENGTH_KEY = "inference-header-content-length"

_MODEL_PATHS = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")
# The first that fits wins, and statistics would fit a model's own path.
_PATHS = {
    "ModelStatistics": ["/v2/models/stats", *(f"{path}/stats" for path in _MODEL_PATHS)],
    "ModelConfig": [f"{path}/config" for path in _MODEL_PATHS],
    "RepositoryIndex": ["/v2/repository/index"],
    "ServerMetadata": ["/v2", "/v2/"],
    "ServerLive": ["/v2/health/live"],
    "ServerReady": ["/v2/health/ready"],
    "ModelMetadata": _MODEL_PATHS,
    "ModelReady": [f"{path}/ready" for path in _MODEL_PATHS],
    "ModelInfer": [f"{path}/infer" for path in _MODEL_PATHS],
}

_POSTED = "ModelInfer", "RepositoryIndex"

# A probe goes by the status alone, so "no" must not be 200.
_STATUS_OF_NO = {"ServerLive": 503, "ServerReady": 503, "ModelReady": 404}


def inference_routes(routes: Iterable[Route], calls: HttpCalls) -> list[routing.Route]:
    async def not_found(_request: Request) -> Response:
        return JSONResponse({"error": "There is no such path, or it takes another verb."}, 404)

    endpoints = {route.method.name: _Endpoint(route, calls) for route in routes}
    known = [
        routing.Route(path, endpoints[name], methods=["POST" if name in _POSTED else "GET"])
        for name, paths in _PATHS.items()
        for path in paths
    ]
    return [*known, routing.Route("/v2/{rest:path}", not_found, methods=["GET", "POST"])]


class _Query:
    """The codec of a method whose request is all in its path."""

    def __init__(self, model: Mapping[str, str]) -> None:
        self._model = model
        self.is_yes = True

    def parse(self, message_type: type[Message], _body: bytes) -> Message:
        return message_type(**self._model)

    def write(self, response: Message) -> bytes:
        fields = _plain(response)
        self.is_yes = fields.get("live", fields.get("ready", True))
        if "ready" in fields and self._model:
            fields = {"name": self._model["name"]} | fields
        # Over HTTP, a configuration and an index have no message around them.
        return json.dumps(fields.get("config", fields.get("models", fields))).encode()


def _plain(value: Any, field: FieldDescriptor | None = None) -> Any:
    """Unlike proto JSON, which would write a shape's numbers as strings."""
    if isinstance(value, Message):
        fields: Any = value.DESCRIPTOR.fields
        return {each.name: _plain(getattr(value, each.name), each) for each in fields}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if field and field.enum_type:
        return field.enum_type.values_by_number[value].name
    return value if isinstance(value, str | int) else list(map(_plain, value))


class _Endpoint:
    def __init__(self, route: Route, calls: HttpCalls) -> None:
        self._route, self._calls = route, calls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller, model = (
            HttpCaller(Request(scope, receive), "open_inference"),
            dict(scope["path_params"]),
        )
        model.pop("rest", None)  # of the route that led here
        is_inference = self._route.method.is_bulky
        codec = (
            InferenceJson(model, caller.header(JSON_LENGTH_KEY)) if is_inference else _Query(model)
        )

        def response_for(answer: bytes | Status) -> Response:
            if isinstance(answer, Status):
                headers = answer.http_headers()
                return JSONResponse({"error": answer.message}, HTTP_STATUSES[answer.code], headers)
            if isinstance(codec, _Query):
                status = 200 if codec.is_yes else _STATUS_OF_NO[self._route.method.name]
                return Response(answer, status, media_type="application/json")
            if codec.written_json_length is None:
                return Response(answer, media_type="application/json")
            headers = {JSON_LENGTH_KEY: str(codec.written_json_length)}
            return Response(answer, headers=headers, media_type="application/octet-stream")

        await self._calls.start(Call(self._route, caller, codec), caller)
        await caller.respond(response_for, send)
