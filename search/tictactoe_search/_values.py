"""The one scale on which both engines value a move, always for the player who makes it.

    WIN - n     a proven win, with n marks on the last board; so sooner is higher
    n - WIN     a proven loss; so later is higher
    between     0 for a draw, or an estimate

Counting marks and not plies makes a value the same from whichever root it is reached.
"""

WIN = 10_000_000
PROVEN = WIN - 100
INFINITY = WIN + 100

OCCUPIED = -INFINITY
"""The value of a cell that is no legal move."""
