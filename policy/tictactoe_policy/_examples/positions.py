"""`--positions`: the positions in captures and in games, to judge a model on or to play from."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tictactoe_game import GameConfig, InputError, Position
from tictactoe_policy._examples.records import games_in
from tictactoe_policy._progress import Report
from tictactoe_records import is_capture, read_captures
from tictactoe_support.files import decode

_MOST_WARNINGS = 10
_START_BYTES = 4000


@dataclass
class Sample:
    """An even draw from the `usable` positions. Those `passed_over` are counted by the reason."""

    positions: list[Position] = field(default_factory=list)
    usable: int = 0
    passed_over: dict[str, int] = field(default_factory=dict)


def sample_positions(
    paths: Sequence[str | os.PathLike[str]],
    config: GameConfig,
    most: int,
    seed: int,
    warn: Callable[[str], object],
    report: Report,
    require_fit: Callable[[Position], None] = lambda _: None,
) -> Sample:
    """A folder stands for its captures. `warn` is told of the first few lines and games that are
    bad, and then of how many positions were passed over."""
    sample, random, first_fault = Sample(), Random(seed), ""
    for place, found in (each for path in _files(paths) for each in _read(path, config, report)):
        if reason := _objection(found, config, require_fit):
            count = sample.passed_over[reason] = sample.passed_over.get(reason, 0) + 1
            if isinstance(found, InputError) and count <= _MOST_WARNINGS:
                warn(f"Passed over {place}: {found}")
                first_fault = first_fault or f" The first that is unreadable is {place}: {found}"
        elif isinstance(found, Position):
            sample.usable += 1
            if len(sample.positions) < most:
                sample.positions.append(found)
            elif (slot := random.randrange(sample.usable)) < most:
                sample.positions[slot] = found
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in sample.passed_over.items())
    if not sample.usable:
        raise InputError(
            f"The files hold no position of {config.name} to use; they have {reasons or 'none'}."
            + first_fault
        )
    if reasons:
        warn(f"Passed over: {reasons}.")
    return sample


def _objection(
    found: Position | InputError, config: GameConfig, require_fit: Callable[[Position], None]
) -> str | None:
    if isinstance(found, InputError):
        return "unreadable"
    if found.config != config:
        return f"of {found.config.name}"
    if found.is_over:
        return "finished"
    try:
        require_fit(found)
    except InputError as error:
        return f"that a model refuses as {error.reason}"
    return None


def _files(paths: Sequence[str | os.PathLike[str]]) -> Iterator[Path]:
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"The file of positions {path} does not exist.")
        if not path.is_dir():
            yield path
        elif captures := sorted(path.glob("*.jsonl")):
            yield from captures
        else:
            raise InputError(f"The folder {path} holds no captures, which end in .jsonl.")


def _read(
    path: Path, config: GameConfig, report: Report
) -> Iterator[tuple[str, Position | InputError]]:
    """Of a game, the position before each move, and its last if play could go on."""
    with path.open("rb") as file:
        if path.suffix == ".jsonl" or is_capture(decode(file.peek(_START_BYTES)[:_START_BYTES])):
            yield from ((f"line {line} of {path}", found) for line, found in read_captures(file))
            return
        for number, game in enumerate(games_in(file, path, config, report), 1):
            place = f"game {number} of {path}"
            if isinstance(game, InputError):
                yield place, game
            else:
                yield from ((place, each) for each in game.positions() if not each.is_over)
