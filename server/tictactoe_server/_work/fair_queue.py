"""A queue whose items' owners take turns."""

from collections.abc import Collection
from itertools import zip_longest
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class FairQueue(Generic[_Item]):
    """First in, first out for each owner. Its owner must lock it."""

    def __init__(self) -> None:
        self._queues: dict[str, dict[_Item, None]] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def in_turns(self) -> list[_Item]:
        rounds = zip_longest(*self._queues.values())
        return [item for items in rounds for item in items if item is not None]

    def owners(self) -> Collection[str]:
        """Those that have something waiting, in the order of their turns."""
        return self._queues.keys()

    def count(self, owner: str) -> int:
        return len(self._queues.get(owner, ()))

    def add(self, owner: str, item: _Item) -> None:
        self._queues.setdefault(owner, {})[item] = None
        self._length += 1

    def oldest(self, owner: str) -> _Item:
        return next(iter(self._queues[owner]))

    def newest(self, owner: str) -> _Item:
        return next(reversed(self._queues[owner]))

    def take(self, owner: str) -> _Item:
        """Remove an owner's oldest item, and send the owner to the back."""
        item = self.oldest(owner)
        self._queues[owner] = self._queues.pop(owner)
        self.remove(owner, item)
        return item

    def remove(self, owner: str, item: _Item) -> bool:
        """Return whether it was still waiting."""
        queue = self._queues.get(owner, {})
        if item not in queue:
            return False
        del queue[item]
        self._length -= 1
        if not queue:
            del self._queues[owner]
        return True
