"""Victory by continuous threats: deep proofs at a small cost.

The attacker tries only a few moves, each of which threatens a VCF; the defender tries them all.
So what it finds is proven, though it may miss a win, or a sooner one.
"""

from tictactoe_search._board.moves import (
    UNTHREATENED,
    find_block,
    list_defences,
    list_moves,
    take_best,
)
from tictactoe_search._board.rule import FOURS, THREES, TWOS, can_move, can_win, lines_at
from tictactoe_search._board.state import NO_MOVE, PRIORITY, make, unmake
from tictactoe_search._kernels.compile import Array, Record, int64, kernel
from tictactoe_search._limits import NO_LIMIT, is_spent
from tictactoe_search._table import AT_LEAST, AT_MOST, Entry, probe, store
from tictactoe_search._threats.vcf import vcf
from tictactoe_search._values import WIN

_ATTACKS_TRIED, _KILLER = 7, 1 << 20


@kernel
def vct(board: Record, proofs: Array, budget: Record, attacker: int, side: int, depth: int) -> int:
    """The attacker's value of a win by up to `depth` threats, with `side` to move; or 0.

    It plays both sides, as numba cannot compile two functions that call each other.
    """
    budget.nodes += 1
    marks, is_attacking = board.marks, side == attacker
    if can_win(board, side):
        return int64((WIN - (marks + 1)) * is_attacking)
    if can_win(board, 1 - side):
        block = find_block(board, side)
        if block == NO_MOVE:
            return int64((WIN - (marks + 2)) * (not is_attacking and can_move(board, side)))
        make(board, side, block)
        value = vct(board, proofs, budget, attacker, 1 - side, depth)
        unmake(board)
        return value
    if is_spent(budget):
        return 0

    value = vcf(board, budget, attacker, NO_LIMIT)[0]  # for the defender, this is after a pass
    if is_attacking == (value != 0) or (is_attacking and depth == 0):
        return value
    entry = probe(proofs, board, side)
    if is_attacking and entry.bound and (entry.bound == AT_LEAST or entry.depth >= depth):
        return entry.value
    value -= not is_attacking  # a real move would add a mark

    defences = list_defences(board, side)
    count, move = list_moves(board, side, defences, False), NO_MOVE
    _order(board, attacker, count, int64(board.killers[marks]))
    for _ in range(min(count, _ATTACKS_TRIED) if is_attacking else count):
        move = take_best(board, count)[0]
        make(board, side, move)
        found = vct(board, proofs, budget, attacker, 1 - side, depth - is_attacking)
        unmake(board)
        value = found if is_attacking else min(value, found)
        if is_attacking == (found != 0):  # one attack that works, or one defence that holds
            board.killers[marks] = move
            break
    if is_attacking and (value or not is_spent(budget)):
        store(proofs, board, side, Entry(value, 0, depth, move, AT_LEAST if value else AT_MOST, 0))
    return value if count or defences != UNTHREATENED else 0


@kernel
def _order(board: Record, attacker: int, count: int, killer: int) -> None:
    moves = board.moves[board.marks]
    for index in range(count):
        cell = int64(moves[index])
        priority = 3 * _promise(board, attacker, cell) + _promise(board, 1 - attacker, cell)
        moves[index] += (_KILLER if cell == killer else priority) * PRIORITY


@kernel
def _promise(board: Record, side: int, cell: int) -> int:
    fours, threes = lines_at(board, FOURS[side], cell), lines_at(board, THREES[side], cell)
    return 16 * fours + 4 * threes + lines_at(board, TWOS[side], cell)
