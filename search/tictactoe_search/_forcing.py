"""Wins by an unbroken sequence of threats: what gomoku players call victory by continuous fours."""

from tictactoe_search._board import place, take_back
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._limits import is_stopped
from tictactoe_search._moves import NO_SECOND, list_threats, winning_cells
from tictactoe_search._table import AT_LEAST, remember
from tictactoe_search._values import WIN

# A selective search asks at every node, so it gives each attempt no more than this.
_SELECTIVE_NODES = 150


@kernel
def must_stop(work: Record, stop: Array) -> bool:
    return bool(work.nodes >= work.max_nodes or is_stopped(stop))


@kernel
def forcing_win(work: Record, table: Array, stop: Array, side: int) -> int:
    """The value of such a win for a mover that neither can win at once nor must block; or 0."""
    if work.is_selective:
        work.forcing_until = work.nodes + _SELECTIVE_NODES
    return _follow(work, table, stop, side, -1, -1)


@kernel
def _follow(work: Record, table: Array, stop: Array, side: int, last: int, block: int) -> int:
    """Any threat may end the sequence as a double one, but only one in line with the `last` may
    continue it: following unrelated threats in every order would take exponential time.

    If the mover must `block`, that has to be its threat too.
    """
    threats, count = work.threats[work.marks], list_threats(work, side)
    for index in range(count):
        if threats[index, 2] != NO_SECOND and (block < 0 or block == threats[index, 0]):
            value = WIN - (work.marks + 3)
            remember(
                table,
                work.keys[side],
                work.keys[1 - side],
                0,
                value,
                AT_LEAST,
                int64(threats[index, 0]),
            )
            return int64(value)

    for index in range(count):
        move, reply = int64(threats[index, 0]), int64(threats[index, 1])
        if move != block and (block >= 0 or not _is_in_line(work, move, last)):
            continue
        if must_stop(work, stop) or work.nodes >= work.forcing_until:
            break
        work.nodes += 1
        place(work, side, move, False)
        place(work, 1 - side, reply, False)
        losses, loss = winning_cells(work, 1 - side)
        value = _follow(work, table, stop, side, move, loss) if losses < 2 else 0
        take_back(work, 1 - side, reply, False)
        take_back(work, side, move, False)
        if value:
            remember(table, work.keys[side], work.keys[1 - side], 0, value, AT_LEAST, move)
            return int64(value)
    return 0


@kernel
def _is_in_line(work: Record, cell: int, last: int) -> bool:
    if last < 0:
        return True
    down, across = (
        abs(cell // work.size - last // work.size),
        abs(cell % work.size - last % work.size),
    )
    return bool(max(down, across) < work.win_length and (down == across or not down * across))
