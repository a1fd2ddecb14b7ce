"""The Open Inference Protocol over HTTP: the paths under `/v2`."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_server._calls.call import Call, Route
from tictactoe_server._calls.inference_json import InferenceJson
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_call import HTTP_STATUSES, JSON_TYPE, HttpCaller, HttpCalls
from tictactoe_server._ports.http_connection import Exchange

JSON_LENGTH_KEY = "inference-header-content-length"

_MODEL_PATHS = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")
# The first that fits wins, and statistics would fit a model's own path.
_PATHS = {
    "ModelInfer": [f"{path}/infer" for path in _MODEL_PATHS],
    "ModelStatistics": ["/v2/models/stats", *(f"{path}/stats" for path in _MODEL_PATHS)],
    "ModelConfig": [f"{path}/config" for path in _MODEL_PATHS],
    "RepositoryIndex": ["/v2/repository/index"],
    "ServerMetadata": ["/v2", "/v2/"],
    "ServerLive": ["/v2/health/live"],
    "ServerReady": ["/v2/health/ready"],
    "ModelMetadata": _MODEL_PATHS,
    "ModelReady": [f"{path}/ready" for path in _MODEL_PATHS],
}

_POSTED = "ModelInfer", "RepositoryIndex"

# A probe goes by the status alone, so "no" must not be 200.
_STATUS_OF_NO = {"ServerLive": 503, "ServerReady": 503, "ModelReady": 404}


class InferencePaths:
    def __init__(self, routes: Iterable[Route], calls: HttpCalls) -> None:
        by_name, self._calls = {route.method.name: route for route in routes}, calls
        self._patterns = [
            (re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)), by_name[name])
            for name, paths in _PATHS.items()
            for path in paths
        ]

    def answer(self, exchange: Exchange) -> None:
        allowed = None
        for pattern, route in self._patterns:
            if match := pattern.fullmatch(exchange.path):
                allowed = ("POST",) if route.method.name in _POSTED else ("GET", "HEAD")
                if exchange.method in allowed:
                    caller = _Caller(exchange, self._calls, route, match.groupdict())
                    caller.start(Call(route, caller, caller.codec))
                    return
        problem = orjson.dumps({"error": "There is no such path, or it takes another verb."})
        if allowed and exchange.method not in ("GET", "HEAD", "POST"):
            exchange.respond(405, JSON_TYPE | {"allow": ", ".join(allowed)}, problem)
        else:
            exchange.respond(404, JSON_TYPE, problem)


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


class _Caller(HttpCaller):
    protocol = "open_inference"

    def __init__(
        self, exchange: Exchange, calls: HttpCalls, route: Route, model: Mapping[str, str]
    ) -> None:
        super().__init__(exchange, calls)
        self._method, json_length = route.method, exchange.header(JSON_LENGTH_KEY)
        self.codec = InferenceJson(model, json_length) if route.method.is_bulky else _Query(model)

    def _respond(self, answer: bytes | Status) -> None:
        status, headers = 200, JSON_TYPE | {REQUEST_ID_KEY: self.request_id}
        if isinstance(answer, Status):
            status, headers = HTTP_STATUSES[answer.code], headers | answer.http_headers()
            answer = orjson.dumps({"error": answer.message})
        elif isinstance(self.codec, _Query):
            status = 200 if self.codec.is_yes else _STATUS_OF_NO[self._method.name]
        elif (length := self.codec.written_json_length) is not None:
            headers |= {JSON_LENGTH_KEY: str(length), "content-type": "application/octet-stream"}
        self._exchange.respond(status, headers, answer)
