"""Victory by continuous fours: each of the attacker's moves leaves the defender only one."""

from tictactoe_search._board.moves import find_fives, fives_after, list_fours
from tictactoe_search._board.rule import FOURS, THREES, can_win, lines_at
from tictactoe_search._board.state import NO_MOVE, make, unmake
from tictactoe_search._kernels.compile import Record, int64, kernel
from tictactoe_search._limits import is_spent
from tictactoe_search._values import WIN


@kernel
def vcf(board: Record, budget: Record, side: int, nodes: int) -> tuple[int, int]:
    """The value and the first move of such a win, if `nodes` find one; or 0 and `NO_MOVE`.

    Neither side may have a five to play.
    """
    return _follow(board, budget, side, budget.nodes + nodes, NO_MOVE, NO_MOVE)


@kernel
def _follow(
    board: Record, budget: Record, side: int, until: int, last: int, block: int
) -> tuple[int, int]:
    """If the attacker must `block`, that has to be its four too."""
    fours = board.moves[board.marks, : list_fours(board, side)]
    for index in range(len(fours)):
        four = int64(fours[index])
        may_be_double = (block < 0 or block == four) and lines_at(board, FOURS[side], four) > 1
        if may_be_double and fives_after(board, side, four)[1] != NO_MOVE:
            return WIN - (board.marks + 3), four

    for index in range(len(fours)):
        four = int64(fours[index])
        if four != block and (block != NO_MOVE or not _leads_on(board, side, four, last)):
            continue
        if is_spent(budget) or budget.nodes >= until:
            break
        budget.nodes += 1
        reply = fives_after(board, side, four)[0]
        make(board, side, four)
        make(board, 1 - side, reply)
        losses, loss = find_fives(board, 1 - side) if can_win(board, 1 - side) else (0, NO_MOVE)
        value = _follow(board, budget, side, until, four, loss)[0] if losses < 2 else 0
        unmake(board)
        unmake(board)
        if value:
            return value, four
    return 0, NO_MOVE


@kernel
def _leads_on(board: Record, side: int, four: int, last: int) -> bool:
    """Whether it prepares another four, and is in line with the last.

    Following unrelated fours in every order would take exponential time.
    """
    if last == NO_MOVE or not lines_at(board, THREES[side], four):
        return lines_at(board, THREES[side], four) > 0
    down = abs(four // board.size - last // board.size)
    across = abs(four % board.size - last % board.size)
    return bool(max(down, across) < board.lines.length and (down == across or not down * across))
