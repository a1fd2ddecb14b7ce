"""The eight rotations and reflections of a square board."""

from functools import cache


@cache
def symmetries(board_size: int) -> tuple[tuple[int, ...], ...]:
    """Return eight permutations of the cells, the identity first.

    `[board[cell] for cell in permutation]` is the turned or mirrored board.
    """
    rows = [tuple(range(row * board_size, (row + 1) * board_size)) for row in range(board_size)]
    permutations = []
    for _ in range(4):
        permutations.append(tuple(cell for row in rows for cell in row))
        permutations.append(tuple(cell for row in rows for cell in reversed(row)))
        rows = list(zip(*reversed(rows), strict=True))
    return tuple(permutations)
