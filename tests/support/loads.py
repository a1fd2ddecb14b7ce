"""Callers who ask too much, stall, or never read. Each load lasts for its `with` block."""

import http.client
import socket
import struct
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import h2.connection
import h2.events
import h2.settings

from tests.support.models import favourite_cell_model
from tests.support.servers import SERVICE
from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_api.v1 import move_service_pb2 as pb

FULL_BATCH = pb.BatchMoveScoresRequest(model="8x8-k5", boards=bytes(64 * 8192))
BAD_BATCH = pb.BatchChooseMoveRequest(model="3x3-k3", boards=b"\1" * 9 * 8192)

# Served as `wide`, it answers this with 2 MB in a few milliseconds.
WIDE_REPLY_MODEL = favourite_cell_model(0, 8)
WIDE_REPLY = pb.BatchMoveScoresRequest(model="wide", boards=bytes(64 * 8192))

_MOST_SECONDS = 120


def _path(request):
    return f"{SERVICE}/{type(request).__name__.removesuffix('Request')}"


def _post(path, length):
    head = f"POST {path} HTTP/1.1\r\nhost: x\r\ncontent-type: application/proto\r\n"
    return f"{head}content-length: {length}\r\n\r\n".encode()


@contextmanager
def _in_threads(count, work):
    """Run `work(is_over)` on each thread. It must end soon after that turns true."""
    over, end = threading.Event(), time.monotonic() + _MOST_SECONDS

    started = threading.Event()  # or the first threads would keep the others from starting

    def run():
        started.wait()
        with suppress(OSError, http.client.HTTPException):  # the server may cut a caller off
            work(lambda: over.is_set() or time.monotonic() > end)

    threads = [threading.Thread(target=run) for _ in range(count)]
    for thread in threads:
        thread.start()
    started.set()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()


class _Http2:
    """A gRPC connection by hand: light enough for hundreds, and free to misbehave."""

    def __init__(self, port, window):
        self.outcomes, self._unsent, self._open = [], {}, 0
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=_MOST_SECONDS)
        self._h2 = h2.connection.H2Connection()
        self._h2.initiate_connection()
        self._h2.update_settings({h2.settings.SettingCodes.INITIAL_WINDOW_SIZE: window})
        self._h2.increment_flow_control_window(1 << 30)
        self._has_settings = False

    def keep_open(self, streams, path, content, ends):
        while self._has_settings and self._open < min(
            streams, self._h2.remote_settings.max_concurrent_streams
        ):
            stream = self._h2.get_next_available_stream_id()
            headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "x"}
            headers |= {"content-type": "application/grpc", "te": "trailers"}
            self._h2.send_headers(stream, [*headers.items(), ("tictactoe-dedicated", "1")])
            self._unsent[stream] = memoryview(content), ends
            self._open += 1

    def exchange(self):
        for stream, (rest, ends) in list(self._unsent.items()):
            while rest and (size := min(self._h2.local_flow_control_window(stream), 1 << 14)) > 0:
                self._h2.send_data(stream, rest[:size], end_stream=ends and size >= len(rest))
                rest = rest[size:]
            self._unsent[stream] = rest, ends
        self._socket.settimeout(_MOST_SECONDS)
        self._socket.sendall(self._h2.data_to_send())
        self._socket.settimeout(0.5)
        with suppress(TimeoutError):
            if not (received := self._socket.recv(1 << 20)):
                raise ConnectionError
            for event in self._h2.receive_data(received):
                self._note(event)

    def close(self):
        self._socket.close()

    def _note(self, event):
        self._has_settings |= isinstance(event, h2.events.RemoteSettingsChanged)
        status = dict(getattr(event, "headers", None) or ()).get(b"grpc-status")
        is_reset = isinstance(event, h2.events.StreamReset)
        if (status or is_reset) and self._unsent.pop(event.stream_id, None):
            self._open -= 1
            self.outcomes.append({b"0": "OK", b"8": "RESOURCE_EXHAUSTED"}.get(status, "cut off"))
            if not is_reset:
                with suppress(h2.exceptions.StreamClosedError):
                    self._h2.reset_stream(event.stream_id)


@contextmanager
def _over_http2(server, connections, streams, path, content, *, ends, window, repeats):
    outcomes = Counter()

    def work(is_over):
        connection, wanted = _Http2(server.port, window), streams
        try:
            while not is_over():
                connection.keep_open(wanted, path, content, ends)
                connection.exchange()
                while connection.outcomes:
                    outcomes[connection.outcomes.pop()] += 1
                    wanted -= not repeats
        finally:
            connection.close()

    with _in_threads(connections, work):
        yield outcomes


def _framed(request):
    return struct.pack(">BI", 0, request.ByteSize()) + request.SerializeToString()


def repeated(server, request, connections, streams=1):
    """Keep that many calls open, and count how they end."""
    path, content = _path(request), _framed(request)
    return _over_http2(
        server, connections, streams, path, content, ends=True, window=1 << 24, repeats=True
    )


def stalled_uploads(server, count, method="BatchMoveScores"):
    """Each sends all but the last byte of the largest request."""
    content = struct.pack(">BI", 0, MAX_MESSAGE_BYTES) + bytes(MAX_MESSAGE_BYTES - 1)
    path = f"{SERVICE}/{method}"
    return _over_http2(server, count // 5, 5, path, content, ends=False, window=0, repeats=False)


def unread_replies(server, count):
    path, content = _path(WIDE_REPLY), _framed(WIDE_REPLY)
    return _over_http2(server, count // 5, 5, path, content, ends=True, window=0, repeats=True)


@contextmanager
def repeated_over_http(server, request, connections):
    outcomes, body = Counter(), request.SerializeToString()

    def work(is_over):
        connection = http.client.HTTPConnection(
            "127.0.0.1", server.http_port, timeout=_MOST_SECONDS
        )
        connection.connect()
        sockets.append(connection.sock)
        with connection.sock:
            while not is_over():
                connection.request(
                    "POST", _path(request), body, {"content-type": "application/proto"}
                )
                response = connection.getresponse()
                response.read()
                outcomes[response.status] += 1

    sockets = []
    with _in_threads(connections, work), _hanging_up(sockets):
        yield outcomes


@contextmanager
def _hanging_up(sockets):
    try:
        yield
    finally:
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def _sent_over_http(server, count, content):
    """Each connection sends what the server will take of `content`, and reads nothing."""
    outcomes = Counter()
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        unused = list(sockets)

        def work(_is_over):
            each = unused.pop()
            each.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)  # as on a real network
            each.settimeout(_MOST_SECONDS)
            each.connect(("127.0.0.1", server.http_port))
            each.sendall(content)
            outcomes["sent"] += 1

        with _in_threads(count, work), _hanging_up(sockets):
            yield outcomes


def stalled_http_uploads(server, count):
    head = _post(_path(FULL_BATCH), MAX_MESSAGE_BYTES)
    return _sent_over_http(server, count, head + bytes(MAX_MESSAGE_BYTES - 1))


def unread_http_replies(server, count):
    body = WIDE_REPLY.SerializeToString()
    return _sent_over_http(server, count, _post(_path(WIDE_REPLY), len(body)) + body)
