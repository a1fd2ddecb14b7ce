"""The board: making and unmaking moves, its hash, and the threats at each cell.

The sides are 0, which moves at the root, and 1. A line is a run of cells that wins when one side
has them all. It is open for a side while that could still win with it.

Threats have gomoku's names in every game. A five wins. A four is a move after which its side
could win at once, and a double four leaves two such wins. An open three threatens a double four.
"""
