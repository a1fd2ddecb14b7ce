"""More threads for one search: each searches the same position, in a state of its own.

They share the table and the history. What the helpers leave there spares the main thread that work.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tictactoe_search._kernels.compile import Record
from tictactoe_search._limits import StopFlag


@contextmanager
def helping(
    states: Sequence[Record], search: Callable[[Record, Record], object]
) -> Iterator[Callable[[], int]]:
    """`search` takes a state and a budget, and runs for the block. Yield a count of its nodes."""
    stops = [StopFlag() for _ in states]
    if not states:
        yield lambda: 0
        return
    with ThreadPoolExecutor(len(states), "helper") as pool:
        try:
            tasks = [
                pool.submit(search, *each)
                for each in zip(states, (s._budget for s in stops), strict=True)
            ]
            yield lambda: sum(int(stop._budget["nodes"]) for stop in stops)
        finally:
            for stop in stops:
                stop.set()
    for task in tasks:
        task.result()
