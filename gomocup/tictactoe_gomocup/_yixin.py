"""What Yixin-Board adds to the protocol. It reads any line but a message or an error as a move."""

from collections.abc import Callable
from functools import partial

from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_gomocup._pipes import Pipes
from tictactoe_gomocup._protocol import Brain
from tictactoe_gomocup._settings import MOST_THREADS
from tictactoe_gomocup._thinker import Thinker, coordinates

_MOST_HASH_SIZE = 22  # as a power of two, in kB

# It sends these unasked, to undo what is never done here.
_NEEDLESS = "YXHASHCLEAR", "YXBLOCKRESET", "YXBLOCKPATHRESET"

# These are not played, but the lines that follow them are no commands.
_WITH_ROWS = (
    *(f"YXBLOCK{kind}" for kind in ("", "UNDO", "PATH", "PATHUNDO")),
    *(f"YXSOOSORVSTEP{step}" for step in range(2, 7)),
    *(f"YX{verb}DATABASE" for verb in ("SETBESTMOVE", "CLEARBESTMOVE", "EDITLABEL", "EDITTVD")),
    *("YXDELETEDATABASEONE", "YXDELETEDATABASEALL"),
)
_WITH_A_FILE = "YXHASHDUMP", "YXHASHLOAD", "YXSETDATABASE", "YXDBTOPOS", "YXDBTOTXT", "YXTXTTODB"


class YixinBrain(Brain):
    def __init__(self, thinker: Thinker, pipes: Pipes, win_length: int, start_ms: int) -> None:
        super().__init__(thinker, pipes, win_length, start_ms)
        self._commands |= {
            "YXBOARD": lambda _: self._set_stones(),
            "YXSHOWFORBID": lambda _: self._forbidden(),
            "YXSHOWINFO": lambda _: self._show_info(),
            "YXSTOP": lambda _: thinker.hurry(False),
            "YXNBEST": self._best_lines,
            "YXSWAP2STEP1": lambda _: self._swap2_step(0),
            "YXSWAP2STEP2": lambda _: self._swap2_step(3),
            "YXSWAP2STEP3": lambda _: self._swap2_step(5),
            "YXQUERYDATABASEALL": lambda _: self._query("REFRESH", "DONE"),
            "YXQUERYDATABASEONE": lambda _: self._query("ONE 0 0 0"),
            **dict.fromkeys(_NEEDLESS, lambda _: None),
            **{word: partial(_unknown, word, self._read_rows) for word in _WITH_ROWS},
            **{
                word: partial(_unknown, word, partial(next, self._lines, ""))
                for word in _WITH_A_FILE
            },
        }

    def _on_arrival(self, line: str) -> None:
        if line.upper() == "YXSTOP":
            self._thinker.hurry(True)
        super()._on_arrival(line)

    def _set_stones(self) -> None:
        self._stones = self._read_board()

    def _forbidden(self) -> str:
        """Either side may be to move."""
        sign = -1 if sum(self._stones.values()) > 0 else 1
        position = self._position_of({cell: sign * mark for cell, mark in self._stones.items()})
        places = (divmod(cell, position.config.board_size) for cell in position.forbidden_cells)
        return f"FORBID {''.join(f'{column:02}{row:02}' for row, column in places)}."

    def _show_info(self) -> None:
        self._say(f"INFO MAX_THREAD_NUM {MOST_THREADS}")
        self._say(f"INFO MAX_HASH_SIZE {_MOST_HASH_SIZE}")

    def _best_lines(self, count: str) -> str:
        if not (count.isascii() and count.isdecimal() and int(count[:9])):
            raise InputError(f"{quote(count)} is not a number of lines.")
        return self._move(self._stones, int(count[:9]))

    def _swap2_step(self, count: int) -> None:
        """It sends the board anew for any move that follows a choice of colour."""
        moves = list(self._stones) if count else []
        if len(moves) != count:
            raise InputError(f"This step of Swap2 needs {count} stones, not {len(moves)}.")
        stones = self._swap2(moves)
        if len(stones) < 2:
            self._say(f"SWAP2 SWAP{count // 2} {'NO' if stones else 'YES'}")
        for number, cell in enumerate(stones if len(stones) > 1 else (), count + 1):
            self._say(f"SWAP2 MOVE{number} {coordinates(self._game(), cell).replace(',', ' ')}")

    def _query(self, *answers: str) -> None:
        """There is no database, so no position is in it."""
        self._read_rows()
        for answer in answers:
            self._say(f"DATABASE {answer}")


def _unknown(word: str, read_on: Callable[[], object], _arguments: str) -> str:
    read_on()
    return f"UNKNOWN {quote(word.lower())}"
