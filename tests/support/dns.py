"""A name server on loopback, which gives one list of addresses for every name."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager

_HEADER_SIZE, _TYPE_A = 12, 1


@contextmanager
def name_server(addresses):
    """Yield its `host:port`. Change `addresses` in place to change its answers."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            name_end = query.index(0, _HEADER_SIZE) + 1
            (kind,) = struct.unpack_from(">H", query, name_end)
            records = [
                struct.pack(">HHHIH", 0xC000 | _HEADER_SIZE, kind, 1, 0, 4) + socket.inet_aton(host)
                for host in (addresses if kind == _TYPE_A else [])
            ]
            header = query[:2] + struct.pack(">HHHHH", 0x8180, 1, len(records), 0, 0)
            question = query[_HEADER_SIZE : name_end + 4]
            connection.sendto(header + question + b"".join(records), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
