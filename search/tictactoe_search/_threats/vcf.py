"""Victory by continuous fours: each of the attacker's moves leaves the defender only one."""

from tictactoe_search._board.moves import find_block, find_fives, fives_after, list_fours
from tictactoe_search._board.rule import (
    FOURS,
    THREES,
    can_move,
    can_win,
    lines_at,
    may_be_forbidden,
)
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
    if board.marks + 3 > board.horizon:
        return 0, NO_MOVE
    fours = board.moves[board.marks, : list_fours(board, side)]
    for index in range(len(fours)):
        four = int64(fours[index])
        may_win = lines_at(board, FOURS[side], four) > 1 or 1 - side == board.black
        if may_win and block in (NO_MOVE, four) and _is_unstoppable(board, side, four):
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
        if 1 - side == board.black and not can_move(board, 1 - side):
            unmake(board)
            continue
        make(board, 1 - side, reply)
        losses, loss = find_fives(board, 1 - side) if can_win(board, 1 - side) else (0, NO_MOVE)
        value = _follow(board, budget, side, until, four, loss)[0] if losses < 2 else 0
        unmake(board)
        unmake(board)
        if value:
            return value, four
    return 0, NO_MOVE


@kernel
def _is_unstoppable(board: Record, side: int, four: int) -> bool:
    """Whether it is a double four, or its block is forbidden; and the game goes on."""
    first, second, _ = fives_after(board, side, four)
    is_double = second != NO_MOVE
    if 1 - side != board.black or not (is_double or may_be_forbidden(board, 1 - side, first)):
        return is_double
    make(board, side, four)
    has_won = find_block(board, 1 - side) == NO_MOVE and can_move(board, 1 - side)
    unmake(board)
    return has_won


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
