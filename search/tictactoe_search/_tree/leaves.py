"""What can be told of a new position without the network."""

from tictactoe_search._board.moves import UNTHREATENED, find_block, list_defences, list_moves
from tictactoe_search._board.rule import can_move, can_win
from tictactoe_search._board.state import NO_MOVE, make, unmake
from tictactoe_search._evaluation.evaluator import evaluate
from tictactoe_search._kernels.compile import Array, Record, entry_point, int64
from tictactoe_search._limits import NO_LIMIT
from tictactoe_search._threats.draws import every_move_draws
from tictactoe_search._threats.vct import vct
from tictactoe_search._values import WIN

UNPROVEN = 1
_Report = tuple[int, int, int]

# The threat search takes about a third as long as a bundled network.
_THREAT_DEPTH, _THREAT_NODES = 3, 200


@entry_point
def examine(search: Record, proofs: Array, budget: Record, path: Array, view: Array) -> _Report:
    """Fill in the mover's `view` after the `path`, and list the moves that could matter there.

    Return its proof or `UNPROVEN`, the number of those moves, and the evaluator's estimate.
    """
    board, side, proof, count = search.board, len(path) & 1, 0, 0
    for ply in range(len(path)):
        make(board, ply & 1, int64(path[ply]))
    if can_win(board, 1 - side) and not can_win(board, side):
        count = int64(find_block(board, side) != NO_MOVE)
        proof = UNPROVEN if count else ((board.marks + 2) - WIN) * can_move(board, side)
    elif can_win(board, side) or not every_move_draws(board):
        budget.max_nodes = budget.nodes + _THREAT_NODES
        for threats in range(1, _THREAT_DEPTH + 1):
            proof = proof or vct(board, proofs, budget, side, side, threats)
        budget.max_nodes = NO_LIMIT
        if not proof:
            defences = list_defences(board, side)
            count = list_moves(board, side, defences, False)
            proof = UNPROVEN if count else ((board.marks + 4) - WIN) * (defences != UNTHREATENED)
    for cell in range(board.cell_count):
        view[cell] = (board.cells[cell] == 1 + side) - (board.cells[cell] == 2 - side)
    search.evaluator.is_plain = False
    estimate = evaluate(search.evaluator, board, side)
    for _ in range(len(path)):
        unmake(board)
    return proof, count, estimate
