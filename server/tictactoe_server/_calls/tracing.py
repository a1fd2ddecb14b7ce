"""A span for each call, if the standard `OTEL_*` variables ask. Only then is the SDK imported.

A platform may set those variables for every program. So, as OpenTelemetry's specification asks, a
value that cannot be used gets a warning and is passed over.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from grpc import StatusCode

from tictactoe_server._calls.records import CallRecord
from tictactoe_server._calls.status import connect_name
from tictactoe_server._logs import log

_USUAL_PROTOCOL = "http/protobuf"
_EXPORTERS = {
    _USUAL_PROTOCOL: "opentelemetry.exporter.otlp.proto.http.trace_exporter",
    "grpc": "opentelemetry.exporter.otlp.proto.grpc.trace_exporter",
}
_USUAL_PROPAGATORS = ["tracecontext", "baggage"]
_LAST_EXPORT_SECONDS = 3

# By OpenTelemetry's conventions, a server's span is in error only for these.
_FAULTS = (StatusCode.INTERNAL, StatusCode.UNIMPLEMENTED, StatusCode.DEADLINE_EXCEEDED)


def tracing_from_environment() -> "Callable[[], Tracing | None] | None":
    """Return what makes a worker's tracing, which has threads and so cannot be forked."""
    exporters = _known("TRACES_EXPORTER", _names("TRACES_EXPORTER"), {"otlp", "none"})
    is_wanted = "otlp" in exporters if _names("TRACES_EXPORTER") else _otlp_variable("ENDPOINT")
    if not is_wanted or _variable("SDK_DISABLED") == "true":
        return None
    protocols = _known("EXPORTER_OTLP_PROTOCOL", [_otlp_variable("PROTOCOL")], _EXPORTERS)
    try:
        propagators = _propagators()
        exporter = import_module(_EXPORTERS[protocols[0] if protocols else _USUAL_PROTOCOL])
    except ImportError:
        log("tracing is off", logging.WARNING, cause="it needs the [tracing] extra")
        return None
    except ValueError as error:  # the SDK reads some variables on import
        log("tracing is off", logging.WARNING, cause=error)
        return None

    def start() -> Tracing | None:
        try:
            return Tracing(exporter.OTLPSpanExporter(), propagators)
        except Exception as error:  # the SDK raises many kinds, for its many other variables
            log("tracing is off", logging.WARNING, cause=error)
            return None

    return start


class Tracing:
    """It has a provider of its own, and leaves the process's global one alone."""

    def __init__(self, exporter: Any, propagators: list[Any]) -> None:
        from opentelemetry import trace
        from opentelemetry.propagators.composite import CompositePropagator
        from opentelemetry.sdk.resources import SERVICE_NAME, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "tictactoe-server"}))
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("tictactoe_server")
        self._propagator: Any = CompositePropagator(propagators)
        self._trace = trace

    def add_span(self, call: CallRecord) -> None:
        """The span is made once the call has ended, so no context has to follow it over threads."""
        ended, method = time.time_ns(), f"{call.service}/{call.method}"
        code = call.code.name if call.protocol == "grpc" else connect_name(call.code)
        attributes: dict[str, str | float] = {
            "rpc.system.name": call.protocol,
            "rpc.method": method,
            "rpc.status_code": code,
            "error.type": code if call.code in _FAULTS else "",
            "tictactoe.request_id": call.request_id,
            "tictactoe.reason": call.reason,
            "tictactoe.model": call.model,
            "tictactoe.model_version": call.model_version,
            "tictactoe.wait_ms": 1000 * call.waited,
            "tictactoe.run_ms": 1000 * call.ran,
        }
        span = self._tracer.start_span(
            method,
            self._propagator.extract(call, getter=_Headers()),
            self._trace.SpanKind.SERVER,
            {name: value for name, value in attributes.items() if value != ""},
            start_time=ended - int(1e9 * call.took),
        )
        if call.code in _FAULTS:
            span.set_status(self._trace.StatusCode.ERROR, call.reason)
        span.end(ended)
        call.trace_id = self._trace.format_trace_id(span.get_span_context().trace_id)

    def close(self) -> None:
        """Send the last spans, but wait only briefly for a collector that is down."""
        closing = threading.Thread(target=self._provider.shutdown, name="tracing", daemon=True)
        closing.start()
        closing.join(_LAST_EXPORT_SECONDS)


class _Headers:
    """A propagator may ask for `X-Amzn-Trace-Id`, and both ports have names in lower case."""

    def get(self, call: CallRecord, name: str) -> list[str] | None:
        return [value] if (value := call.header(name.lower())) else None

    def keys(self, _call: CallRecord) -> list[str]:
        return []  # only baggage is found this way, and no span has a use for it


def _propagators() -> list[Any]:
    installed = {each.name: each for each in entry_points(group="opentelemetry_propagator")}
    import_module("opentelemetry.sdk")  # or every name would be unknown, for want of the extra
    names = _known("PROPAGATORS", _names("PROPAGATORS"), {*installed, "none"}) or _USUAL_PROPAGATORS
    if "OTEL_PROPAGATORS" in os.environ:  # the library reads it on import, and raises on a slip
        os.environ["OTEL_PROPAGATORS"] = ",".join(names)
    return [] if "none" in names else [installed[name].load()() for name in names]


def _known(variable: str, values: list[str], known: Collection[str]) -> list[str]:
    for value in values:
        if value and value not in known:
            about = {"variable": f"OTEL_{variable}", "value": value}
            log("setting ignored", logging.WARNING, None, **about, known=",".join(sorted(known)))
    return [value for value in values if value in known]


def _names(variable: str) -> list[str]:
    return list(dict.fromkeys(_variable(variable).replace(",", " ").split()))


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _otlp_variable(name: str) -> str:
    return _variable(f"EXPORTER_OTLP_TRACES_{name}") or _variable(f"EXPORTER_OTLP_{name}")
