"""`--memory-budget-mb`: a bound on what calls hold, at each stage of their lives.

    in gRPC's core   each waiting call has a few kB, so their number is bounded
    uploading        it could be as large as a request may be, so it takes one of a few places
    waiting to run   its request counts against an allowance
    being read       its reply counts against another, until the caller has it

A message of up to `SMALL_BYTES` is not counted: the queues bound the number of those.
"""

import threading
from collections import Counter
from collections.abc import Callable

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_server._refusals import overloaded
from tictactoe_server._work.uploads import Uploads

SMALL_BYTES = 16 << 10

# A call takes about 20 kB while it waits in the core, and 30 kB once it has been taken up.
_WAITING_CALLS_PER_MB = 36
_WAITING_UPLOADS_PER_MB = _WAITING_SEARCHES_PER_MB = 8

# A message is held twice: as it travels, and as Python's object.
_COPIES = 2

# A request may take this part of what is free, so that large ones leave room for smaller.
_LARGEST_PART = 1 / 4


class MemoryBudget:
    def __init__(self, megabytes: int) -> None:
        size = megabytes << 20
        self.most_waiting_calls = _WAITING_CALLS_PER_MB * megabytes
        self.most_waiting_searches = _WAITING_SEARCHES_PER_MB * megabytes
        self.upload_places = max(4, size // 8 // MAX_MESSAGE_BYTES)
        self.uploads = Uploads(self.upload_places, _WAITING_UPLOADS_PER_MB * megabytes)
        self.requests = Requests(size // 5)
        self.replies = Replies(size // 5)
        self.slack = size // 8  # for what calls have freed, and the allocator still holds


class Requests:
    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._lock = threading.Lock()

    def admit(self, length: int) -> None:
        with self._lock:
            is_alone = self._free == self._size  # or a small budget would never take a large one
            if _COPIES * length > self._free * _LARGEST_PART and not is_alone:
                raise overloaded("The server's memory for requests is full")
            self._free -= _COPIES * length

    def release(self, length: int) -> None:
        with self._lock:
            self._free += _COPIES * length


class Reply:
    """One reply on its way to a caller. `cancel` must lead to its release."""

    def __init__(self, connection: str, length: int, cancel: Callable[[], None]) -> None:
        self.connection, self.size, self.cancel = connection, _COPIES * length, cancel


class Replies:
    """Past half of the allowance, replies that nobody reads are dropped to make room.

    The other half is for new replies, while the ports let go of those.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._unread: dict[Reply, None] = {}
        self._dropped: set[Reply] = set()

    def admit(self, reply: Reply) -> None:
        with self._lock:
            held = sum(other.size for other in (*self._unread, *self._dropped))
            fits = held + reply.size <= self._size
            dropped = self._make_room(reply.size)
            if fits:
                self._unread[reply] = None
        for other in dropped:
            other.cancel()
        if not fits:
            raise overloaded("The server's memory for replies is full")

    def release(self, reply: Reply) -> None:
        with self._lock:
            self._unread.pop(reply, None)
            self._dropped.discard(reply)

    def _make_room(self, size: int) -> list[Reply]:
        """The connection that holds the most loses its oldest."""
        held: Counter[str] = Counter()
        for reply in self._unread:
            held[reply.connection] += reply.size
        dropped = []
        while self._unread and held.total() + size > self._size / 2:
            reply = max(self._unread, key=lambda reply: held[reply.connection])
            held[reply.connection] -= reply.size
            del self._unread[reply]
            dropped.append(reply)
        self._dropped.update(dropped)
        return dropped
