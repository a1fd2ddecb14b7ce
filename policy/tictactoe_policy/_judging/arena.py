"""A match between two players, and how sure its result is."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean

from tictactoe_game import GameConfig, InputError, Position, Rule, Tally
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_policy._boards import is_large
from tictactoe_policy._judging.contestants import contestant
from tictactoe_policy._judging.openings import GOMOKU_SIZE, Opening, read_openings
from tictactoe_policy._judging.pairs import Pair, Pairing, Table, play_in_workers
from tictactoe_policy._judging.sprt import Sprt
from tictactoe_policy._progress import Report, silent
from tictactoe_support.files import check_writable, write_atomically

_Z_95 = 1.96
_GAMES, _SPRT_GAMES, _OPENING_MOVES = 100, 20_000, 2
_MOST_WORKERS = 256

# On a board larger than 8x8, a mark near the edge would be a move thrown away.
_OPENING_REACH = 3


@dataclass(frozen=True)
class MatchResult:
    """From the first player's point of view.

    The two games of an opening are not independent, so each pair is one observation.
    `pentanomial` counts the pairs in which it took 0, ½, 1, 1½ and 2 points. It leaves out a pair
    from a file of openings that repeats an earlier one move for move, as that is no new evidence.
    """

    config: GameConfig
    pairs: tuple[Pair, ...]
    pentanomial: tuple[int, ...]
    sprt: Sprt | None

    @property
    def results_as_x(self) -> tuple[int, ...]:
        return tuple(pair.as_x.winner for pair in self.pairs)

    @property
    def results_as_o(self) -> tuple[int, ...]:
        return tuple(-pair.as_o.winner for pair in self.pairs)

    @property
    def total(self) -> Tally:
        return Tally.of(self.results_as_x + self.results_as_o)

    @property
    def repeated_pairs(self) -> int:
        return len(self.pairs) - sum(self.pentanomial)

    @property
    def ms_per_move(self) -> tuple[float, float]:
        """The first player's mean time for a move, and the second's."""
        first = [time for x, o in self.pairs for time in x.x_seconds + o.o_seconds]
        second = [time for x, o in self.pairs for time in x.o_seconds + o.x_seconds]
        return 1000 * fmean(first), 1000 * fmean(second)

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """A 95% interval for the score.

        Two won and two lost pairs are added, so that a short or one-sided match claims no
        certainty.
        """
        scores = [halves / 4 for halves, n in enumerate(self.pentanomial) for _ in range(n)]
        scores += [0, 0, 1, 1]
        mean = fmean(scores)
        error = _Z_95 * math.sqrt(sum((score - mean) ** 2 for score in scores)) / len(scores)
        return max(0.0, mean - error), min(1.0, mean + error)


def play_match(
    first: str,
    second: str,
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Rule | str | None = None,
    games: int | None = None,
    openings: str | os.PathLike[str] | None = None,
    opening_moves: int | None = None,
    sprt: tuple[float, float] | None = None,
    workers: int = 1,
    save: str | os.PathLike[str] | None = None,
    seed: int = 42,
    progress: Report = silent,
) -> MatchResult:
    """Play each opening twice, with colours swapped. The arguments are those of `arena`.

    Several `workers` import the main module anew, so it needs an `if __name__ == "__main__"`.
    """
    _check_options(games, openings, opening_moves, workers, save)
    test = Sprt(*sprt) if sprt else None
    file = None if openings is None else read_openings(openings)
    with ExitStack() as stack:
        ours, theirs = (stack.enter_context(closing(contestant(name))) for name in (first, second))
        rule = Rule(rule) if rule else None
        if board_size is None and not (ours.config or theirs.config):
            board_size = GOMOKU_SIZE if rule is Rule.RENJU else file.board_size if file else 3
        config = _common_game([ours.config, theirs.config], board_size, win_length, rule)
        book = file.on(config) if file else []
        games = games or 2 * len(book) or (_SPRT_GAMES if test else _GAMES)
        pairings = islice(_pairings(config, book, opening_moves, Random(seed)), games // 2)
        played: Iterator[Pair] = map(Table(config, ours, theirs).play_pair, pairings)
        if workers > 1:
            in_workers = play_in_workers(config, (first, second), pairings, workers)
            played = stack.enter_context(closing(in_workers))

        pairs, seen, pentanomial = [], set(), [0] * 5
        for number, pair in enumerate(played, 1):
            pairs.append(pair)
            if save is not None:
                _save(Path(save), config, (first, second), pair, number)
            if (moves := (pair.as_x.moves, pair.as_o.moves)) not in seen or not book:
                seen.add(moves)
                pentanomial[pair.as_x.winner - pair.as_o.winner + 2] += 1
            progress("Playing", 2 * number, games)
            if test and (test := replace(test, pairs=tuple(pentanomial))).verdict:
                break
    return MatchResult(config, tuple(pairs), tuple(pentanomial), test)


def _check_options(
    games: int | None,
    openings: str | os.PathLike[str] | None,
    opening_moves: int | None,
    workers: int,
    save: str | os.PathLike[str] | None,
) -> None:
    if games is not None and (games < 2 or games % 2):
        raise InputError(f"games must be even, as each opening is played twice; {games} is not.")
    if opening_moves is not None and opening_moves < 0:
        raise InputError(f"opening_moves must be 0 or more, not {opening_moves}.")
    if openings is not None and opening_moves is not None:
        raise InputError("Give a file of openings or a number of random opening moves, not both.")
    if not 1 <= workers <= _MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {_MOST_WORKERS}, not {workers}.")
    if save is not None:
        check_writable(save)
        if openings is not None and Path(save).resolve() == Path(openings).resolve():
            raise InputError(f"{save} holds the openings; save the games under another name.")


def _pairings(
    config: GameConfig, book: Sequence[Opening], opening_moves: int | None, random: Random
) -> Iterator[Pairing]:
    """All chance is drawn here, so that no game depends on which worker plays it."""
    moves = _OPENING_MOVES if opening_moves is None else opening_moves
    at_random = (tuple(_random_opening(config, moves, random).moves_to_reach()) for _ in count())
    for opening in cycle(book) if book else at_random:
        seeds = [random.getrandbits(31) for _ in range(4)]
        yield Pairing(opening, ((seeds[0], seeds[1]), (seeds[2], seeds[3])))


def _save(path: Path, config: GameConfig, names: tuple[str, str], pair: Pair, number: int) -> None:
    """Add a pair to the file as it ends, so that a match that is cut short keeps its games."""
    text = ""
    for index, (game, (x, o)) in enumerate(zip(pair, (names, names[::-1]), strict=True)):
        headers = [("Round", str(2 * number - 1 + index)), ("PlayerX", x), ("PlayerO", o)]
        text += write_atn(GameRecord.of(Position.empty(config), game.moves, headers)) + "\n"
    if number == 1:
        write_atomically(path, text.encode(), keep_old=True)
        return
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(text.encode())
    except OSError as error:
        os.truncate(path, size)  # half a game would spoil the file
        raise OSError(error.errno, error.strerror, str(path)) from error


def _common_game(
    model_games: list[GameConfig | None],
    board_size: int | None,
    win_length: int | None,
    rule: Rule | None,
) -> GameConfig:
    games = list(dict.fromkeys(config for config in model_games if config))
    if not games:
        assert board_size is not None
        return GameConfig(board_size, win_length, rule or Rule.FREESTYLE)
    if len(games) > 1:
        raise InputError(f"The models play different games: {games[0].name} and {games[1].name}.")
    (game,) = games
    if board_size not in (None, game.board_size) or win_length not in (None, game.win_length):
        raise InputError(f"The model plays {game.name}; leave out the board size and win length.")
    if rule not in (None, game.rule):
        raise InputError(f"The model plays {game.name}, whose rule is {game.rule}, not {rule}.")
    return game


def _random_opening(config: GameConfig, moves: int, random: Random) -> Position:
    # Stop short of any move that could end the game.
    longest = min(2 * config.win_length - 2, config.cell_count - 1)
    position = Position.empty(config)
    for _ in range(min(moves, longest)):
        central = [move for move in position.legal_moves if _is_central(config, move)]
        position = position.play(random.choice(central or position.legal_moves))
    return position


def _is_central(config: GameConfig, cell: int) -> bool:
    size = config.board_size
    distance = max(abs(place - size // 2) for place in divmod(cell, size))
    return not is_large(config) or distance <= _OPENING_REACH
