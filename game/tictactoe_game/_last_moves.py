"""The latest moves that a position carries, for the models that look at them."""

from collections.abc import Iterable
from operator import index

from tictactoe_game._errors import InputError, LastMovesNeededError

MAX_LAST_MOVES = 16


def checked_last_moves(
    moves: Iterable[int], movers_marks: int, others_marks: int
) -> tuple[int, ...]:
    """Take the moves back one by one, which each side's marks must allow in its turn."""
    moves = tuple(map(index, moves))
    if len(moves) > MAX_LAST_MOVES:
        raise InputError(
            f"last_moves holds {len(moves)} moves; give only the last {MAX_LAST_MOVES}."
        )
    for age, move in enumerate(reversed(moves)):
        if move < 0 or not others_marks >> move & 1:
            fault = _fault(moves, age, movers_marks)
            raise InputError(
                f"last_moves does not fit the board: cell {move} {fault}. "
                "It lists the latest moves as cells from 0, oldest first."
            )
        movers_marks, others_marks = others_marks ^ 1 << move, movers_marks
    return moves


def _fault(moves: tuple[int, ...], age: int, wrong_marks: int) -> str:
    move = moves[-1 - age]
    if move in moves[len(moves) - age :]:
        return "is in it twice"
    if move >= 0 and wrong_marks >> move & 1:
        return "has the mark of the side that was not to move then"
    return "has no mark"


def require_last_moves(history: int, given: int, mark_count: int) -> None:
    """`history` is how many a model looks at. Early in a game, there are not yet as many."""
    if given < min(history, mark_count):
        needed = "the last move" if history == 1 else f"the last {history} moves"
        raise LastMovesNeededError(
            f"The model looks at {needed}, and {given or 'none'} came with the board; "
            "give last_moves, or the game as a list of moves."
        )
