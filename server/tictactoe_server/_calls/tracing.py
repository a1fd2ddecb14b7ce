"""A span for each call, if the standard `OTEL_*` variables ask. Only then is the SDK imported."""

import logging
import os
import threading
import time
from importlib import import_module

from grpc import StatusCode

from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._calls.records import CallRecord
from tictactoe_server._logs import log

_EXPORTERS = {
    "http/protobuf": "opentelemetry.exporter.otlp.proto.http.trace_exporter",
    "grpc": "opentelemetry.exporter.otlp.proto.grpc.trace_exporter",
}
_LAST_EXPORT_SECONDS = 3

# By OpenTelemetry's conventions, a server's span is in error only for a fault of the server's.
_FAULTS = (StatusCode.INTERNAL, StatusCode.UNIMPLEMENTED)


def tracing_from_environment() -> "Tracing | None":
    exporters = {name.strip() for name in _variable("TRACES_EXPORTER").split(",") if name}
    is_wanted = "otlp" in exporters if exporters else bool(_otlp_variable("ENDPOINT"))
    if not is_wanted or _variable("SDK_DISABLED") == "true":
        return None
    try:
        return Tracing()
    except ImportError:
        # A platform may set the variables for every program, so they are no cause to fail.
        log("tracing is off", logging.WARNING, cause="it needs the [tracing] extra")
        return None


class Tracing:
    """It has a provider of its own, and leaves the process's global one alone."""

    def __init__(self) -> None:
        from opentelemetry import propagate, trace
        from opentelemetry.sdk.resources import SERVICE_NAME, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        protocol = _otlp_variable("PROTOCOL") or "http/protobuf"
        if protocol not in _EXPORTERS:
            raise InputError(
                f"OTEL_EXPORTER_OTLP_PROTOCOL is {' or '.join(_EXPORTERS)}, not {quote(protocol)}."
            )
        exporter = import_module(_EXPORTERS[protocol]).OTLPSpanExporter()
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "tictactoe-server"}))
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("tictactoe_server")
        self._propagator, self._trace = propagate.get_global_textmap(), trace

    def add_span(self, call: CallRecord) -> None:
        """The span is made once the call has ended, so no context has to follow it over threads."""
        ended = time.time_ns()
        headers = {name: value for name in self._propagator.fields if (value := call.header(name))}
        attributes: dict[str, str | float] = {
            "rpc.service": call.service,
            "rpc.method": call.method,
            "rpc.grpc.status_code": call.code.value[0],
            "tictactoe.request_id": call.request_id,
            "tictactoe.reason": call.reason,
            "tictactoe.model": call.model,
            "tictactoe.model_version": call.model_version,
            "tictactoe.wait_ms": 1000 * call.waited,
            "tictactoe.run_ms": 1000 * call.ran,
        }
        span = self._tracer.start_span(
            f"{call.service}/{call.method}",
            self._propagator.extract(headers),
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


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _otlp_variable(name: str) -> str:
    return _variable(f"EXPORTER_OTLP_TRACES_{name}") or _variable(f"EXPORTER_OTLP_{name}")
