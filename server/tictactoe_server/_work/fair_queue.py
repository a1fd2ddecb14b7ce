"""A queue in which connections take turns."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class FairQueue(Generic[_Item]):
    """First in, first out for each connection. Its owner must lock it."""

    def __init__(self) -> None:
        self._queues: dict[str, dict[_Item, None]] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[_Item]:
        return (item for queue in self._queues.values() for item in queue)

    def connections(self) -> Iterable[str]:
        """Those that have something waiting, in the order of their turns."""
        return self._queues.keys()

    def count(self, connection: str) -> int:
        return len(self._queues.get(connection, ()))

    def add(self, connection: str, item: _Item) -> None:
        self._queues.setdefault(connection, {})[item] = None
        self._length += 1

    def oldest(self, connection: str) -> _Item:
        return next(iter(self._queues[connection]))

    def newest(self, connection: str) -> _Item:
        return next(reversed(self._queues[connection]))

    def take(self, connection: str) -> _Item:
        """Remove a connection's oldest item, and send the connection to the back."""
        item = self.oldest(connection)
        self._queues[connection] = self._queues.pop(connection)
        self.remove(connection, item)
        return item

    def remove(self, connection: str, item: _Item) -> bool:
        """Return whether it was still waiting."""
        queue = self._queues.get(connection, {})
        if item not in queue:
            return False
        del queue[item]
        self._length -= 1
        if not queue:
            del self._queues[connection]
        return True
