"""Playing pairs of games, in this process or in several."""

import atexit
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from multiprocessing.synchronize import Event
from typing import NamedTuple

from tictactoe_game import GameConfig, Position, X
from tictactoe_policy._judging.contestants import Contestant, contestant
from tictactoe_policy._judging.openings import Opening

# Results are taken in order, so the other workers need this much to do behind a long pair.
_PAIRS_AHEAD = 8


class Pairing(NamedTuple):
    """An opening, and the two players' seeds for each of its games."""

    opening: Opening
    seeds: tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class Game:
    """`moves` includes the opening. The times of the others are X's and O's, in seconds."""

    moves: tuple[int, ...]
    winner: int
    x_seconds: tuple[float, ...] = field(compare=False)
    o_seconds: tuple[float, ...] = field(compare=False)


class Pair(NamedTuple):
    """The games of one opening, by the first player's side."""

    as_x: Game
    as_o: Game


@dataclass(frozen=True)
class Table:
    """Two players, who play one game at a time."""

    config: GameConfig
    first: Contestant
    second: Contestant
    is_called_off: Callable[[], bool] = lambda: False

    def play_pair(self, pairing: Pairing) -> Pair:
        opening, (seeds_as_x, seeds_as_o) = pairing
        return Pair(self._play(opening, X, seeds_as_x), self._play(opening, -X, seeds_as_o))

    def close(self) -> None:
        self.first.close()
        self.second.close()

    def _play(self, opening: Opening, firsts_side: int, seeds: tuple[int, int]) -> Game:
        sides = {firsts_side: self.first, -firsts_side: self.second}
        players = {
            side: sides[side].for_game(self.config, seed)
            for side, seed in zip(sides, seeds, strict=True)
        }
        position, moves = Position.empty(self.config), list(opening)
        seconds: dict[int, list[float]] = {side: [] for side in sides}
        for move in opening:
            position = position.play(move)
        while not position.is_over:
            if self.is_called_off():
                raise CancelledError
            sides[position.player].wait_until_ready()
            started = time.perf_counter()
            moves.append(players[position.player](position))
            seconds[position.player].append(time.perf_counter() - started)
            position = position.play_or_forfeit(moves[-1])
        return Game(tuple(moves), position.winner, tuple(seconds[X]), tuple(seconds[-X]))


def play_in_workers(
    config: GameConfig, players: tuple[str, str], pairings: Iterable[Pairing], workers: int
) -> Generator[Pair]:
    """Yield the pairs in order. Closing the generator calls off the games under way.

    Workers are processes, as a thread that waits for the interpreter loses time on its clock.
    """
    context = multiprocessing.get_context("spawn")  # torch's threads do not survive a fork
    called_off = context.Event()
    pending: deque[Future[Pair]] = deque()
    pool = ProcessPoolExecutor(workers, context, _start_worker, (config, players, called_off))
    try:
        for pairing in pairings:
            pending.append(pool.submit(_play_pair, pairing))
            if len(pending) == _PAIRS_AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise ChildProcessError("A worker died; it may have run out of memory.") from error
    finally:
        called_off.set()
        pool.shutdown(cancel_futures=True)


_workers_table: Table


def _start_worker(config: GameConfig, players: tuple[str, str], called_off: Event) -> None:
    global _workers_table
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    first, second = map(contestant, players)
    _workers_table = Table(config, first, second, called_off.is_set)
    atexit.register(_workers_table.close)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _play_pair(pairing: Pairing) -> Pair:
    try:
        return _workers_table.play_pair(pairing)
    except OSError:
        _workers_table.close()  # or the next pair would wait on an engine that has failed
        raise
