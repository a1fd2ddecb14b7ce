"""One process's ports, queues and memory."""

from tictactoe_server._calls.call import Route
from tictactoe_server._calls.counts import BusyTime, MethodCounts, PassedCalls, note_queues
from tictactoe_server._calls.metrics import Metrics
from tictactoe_server._calls.records import Observer, write_access_line
from tictactoe_server._capture.folder import CaptureFolder
from tictactoe_server._capture.sampling import Sampler
from tictactoe_server._capture.writer import CaptureWriter
from tictactoe_server._chores import Chores
from tictactoe_server._counters import ServerCounters
from tictactoe_server._health import Health
from tictactoe_server._methods.inference_service import inference_service
from tictactoe_server._methods.move_service import move_service
from tictactoe_server._ports.grpc_port import GrpcPort
from tictactoe_server._ports.http_app import http_app, probe_app
from tictactoe_server._ports.http_call import HttpCalls
from tictactoe_server._ports.http_port import HttpPort
from tictactoe_server._ports.listening import ConnectionCaps, listen
from tictactoe_server._ports.proxies import Proxies
from tictactoe_server._settings import Settings
from tictactoe_server._sources import Sources
from tictactoe_server._work.heap import HeapTrimmer, can_trim_heap
from tictactoe_server._work.memory import MemoryBudget
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.scheduler import Scheduler

_TEND_SECONDS = 0.05

SLACK_SECONDS = 5
"""On top of the longest search, for accepted calls to be answered."""


class Worker:
    """Construction does all that can fail, before any port takes a call."""

    def __init__(self, settings: Settings, sources: Sources, counters: ServerCounters) -> None:
        self._chores, self._counters = Chores(), counters.own
        host, is_shared, store = settings.host, settings.workers > 1, sources.store
        if settings.port and not is_shared:
            listen(host, settings.port, "--port").close()  # gRPC would not say why
        listener = listen(host, settings.http_port, "--http-port", is_shared)
        self.health = health = Health(counters.lead, lambda: bool(store.catalog.models))
        self._memory = memory = MemoryBudget(settings.worker_memory_mb)
        self._scheduler = Scheduler(settings.search_threads, memory.most_waiting_searches)
        self._tracing = sources.tracing() if sources.tracing else None
        observers: list[Observer] = [self._tracing.add_span] if self._tracing else []
        observers += [write_access_line] * settings.access_log  # second, to know the trace's id
        methods = [*move_service(settings, store), *inference_service(store, health, counters)]
        self._capture = None
        if settings.capture:
            size = int(settings.capture_mb * 1e6)
            self._capture = CaptureWriter(CaptureFolder(settings.capture, size, settings.workers))
            methods = [*map(Sampler(settings.capture_rate, store, self._capture).watching, methods)]
        routes = [
            Route(
                method,
                MethodCounts(counters.own, method.name),
                None if method.is_probe else sources.tokens,
                memory,
                observers,
            )
            for method in methods
        ]

        store.on_pass_by, self._busy = PassedCalls(counters.own).note, BusyTime(counters.own)
        caps = ConnectionCaps.within(settings.worker_memory_mb)
        http_calls = HttpCalls(
            QuickWork(self._scheduler), memory.uploads, Proxies(settings.trusted_proxies)
        )
        metrics = Metrics(counters, store, health, self._note_queues)
        app = http_app(settings.cors_origins, routes, http_calls, metrics, health)
        context = sources.tls.for_http if sources.tls else None
        self._http = [HttpPort("http", app, listener, health, context, caps.http)]
        if settings.probe_port is not None:
            listener = listen(host, settings.probe_port, "--probe-port", is_shared)
            self._http.append(
                HttpPort("probe", probe_app(health), listener, health, None, caps.probe)
            )
        work = QuickWork(self._scheduler)
        self._grpc = GrpcPort(settings, routes, work, memory, health, sources.tls, caps.grpc)
        self.ports = {"grpc": self._grpc.port} | {port.name: port.port for port in self._http}

    def start(self) -> None:
        if self._capture:
            self._capture.start()
        self._grpc.start()
        for port in self._http:
            port.start()
        tasks = self._scheduler.tend, self._memory.uploads.tend, self._note_queues
        self._chores.repeat("queues", _TEND_SECONDS, *tasks, self._busy.note)
        if can_trim_heap():
            self._chores.repeat("heap", _TEND_SECONDS, HeapTrimmer(self._memory.slack).tend)

    def stop(self, search_seconds: float) -> None:
        """Take no more calls, and answer those that were accepted. Searches share that time."""
        main_port, *probe_ports = self._http
        self._scheduler.finish_within(search_seconds)
        main_port.stop(search_seconds + SLACK_SECONDS - 1)
        self._grpc.stop(search_seconds + SLACK_SECONDS - 1)
        main_port.join()
        for port in probe_ports:
            port.stop(0)
        self._chores.stop()
        if self._capture:
            self._capture.close()
        if self._tracing:
            self._tracing.close()

    def join(self) -> None:
        self._scheduler.close()
        self._chores.join()

    def _note_queues(self) -> None:
        uploads = {"uploads": self._memory.uploads.waiting}
        note_queues(self._counters, self._scheduler.depths() | uploads)
