"""Counting every game and position that can follow a position."""

from dataclasses import dataclass

import numpy as np

from tictactoe_game import Position, X
from tictactoe_search._exact import numbering
from tictactoe_search._exact.numbering import class_number, numbered, open_cells, sides, small_board
from tictactoe_search._kernels.compile import Array, Record, entry_point, int64, kernel, layout
from tictactoe_search._kernels.simd import count_bits
from tictactoe_search._limits import StopFlag, is_spent

# One node stands for a position and its symmetric twins. Its counts are for the player to move.
_NODE = layout(
    ("key", np.int32),  # 1 more than its class's number; 0 in a free slot
    ("sides", np.uint16, 2),
    integers="wins losses draws distinct_games paths",
)

# Only sizes the hash table: no 4x4 game has as many classes of positions.
_MOST_SLOTS = 1_500_007


@dataclass(frozen=True)
class GameCounts:
    """Complete games, by result."""

    x_wins: int
    o_wins: int
    draws: int

    @property
    def games(self) -> int:
        return self.x_wins + self.o_wins + self.draws


@dataclass(frozen=True)
class Census:
    """All that can follow a position. `games_by_length[n]` end with n marks on the board."""

    total: GameCounts
    by_move: dict[int, GameCounts]
    games_by_length: tuple[int, ...]
    games_up_to_symmetry: int
    positions: int
    positions_up_to_symmetry: int


def count_games(position: Position, stop: StopFlag | None = None) -> Census:
    """Enumerate what can follow a position of a board up to 4x4."""
    stop, nodes = stop or StopFlag(), _new_hash_table(position)
    board, cell_count = small_board(position.config), position.config.cell_count
    root, by_length = _counted(position, nodes, stop), np.zeros(cell_count + 1, np.int64)
    root["paths"] = 1
    _count_by_length(board, nodes, stop._budget, by_length)
    seen = np.zeros(3**cell_count // 8 + 1, np.uint8)
    positions = _count_unseen(board, seen, stop._budget, *sides(position))
    stop.raise_if_set()
    return Census(
        total=_games(position, nodes, stop),
        by_move={move: _games(position.play(move), nodes, stop) for move in position.legal_moves},
        games_by_length=tuple(by_length.tolist()),
        games_up_to_symmetry=int(root["distinct_games"]),
        positions=positions,
        positions_up_to_symmetry=int(np.count_nonzero(nodes["key"])),
    )


def count_games_by_move(position: Position, stop: StopFlag | None = None) -> dict[int, GameCounts]:
    """Return `count_games(position).by_move`, without the cost of the rest."""
    stop, nodes = stop or StopFlag(), _new_hash_table(position)
    return {move: _games(position.play(move), nodes, stop) for move in position.legal_moves}


def _new_hash_table(root: Position) -> Array:
    numbering.check_countable(root.config)
    return np.zeros(min(2 * 3 ** len(root.legal_moves), _MOST_SLOTS), _NODE)


def _counted(position: Position, nodes: Array, stop: StopFlag) -> Record:
    board, siblings = small_board(position.config), np.zeros((17, 16), np.int64)
    slot = _expand(board, nodes, siblings, stop._budget, *sides(position))
    stop.raise_if_set()
    return nodes[slot]


def _games(position: Position, nodes: Array, stop: StopFlag) -> GameCounts:
    node = _counted(position, nodes, stop)
    names = ("wins", "losses", "draws") if position.player == X else ("losses", "wins", "draws")
    return GameCounts(*(int(node[name]) for name in names))


@kernel
def _slot_of(board: Record, nodes: Array, own: int, other: int) -> int:
    """The slot of a position's node. A new position takes a free one."""
    key = class_number(board, own, other) + 1
    slot = (key * 0x9E3779B1 & 0xFFFFFFFF) * len(nodes) >> 32
    while nodes[slot].key not in (0, key):
        slot = slot + 1 if slot + 1 < len(nodes) else 0
    node = nodes[slot]
    if not node.key:
        node.key, node.sides[0], node.sides[1] = key, own, other
    return slot


@entry_point
def _expand(
    board: Record, nodes: Array, siblings: Array, budget: Record, own: int, other: int
) -> int:
    """Count the games from a position, unless that is done, and return its slot."""
    slot = _slot_of(board, nodes, own, other)
    node = nodes[slot]
    if node.distinct_games or is_spent(budget):
        return slot

    moves, children = open_cells(board, own, other), siblings[count_bits(own | other)]
    if not moves:
        node.losses = board.has_line[other]
        node.draws = 1 - node.losses
        node.distinct_games = 1
    for tried in range(count_bits(moves)):
        children[tried] = _expand(board, nodes, siblings, budget, other, own | moves & -moves)
        moves &= moves - 1
        child = nodes[children[tried]]
        node.wins += child.losses
        node.losses += child.wins
        node.draws += child.draws
        if children[tried] not in children[:tried]:
            node.distinct_games += child.distinct_games
    return slot


@entry_point
def _count_by_length(board: Record, nodes: Array, budget: Record, games: Array) -> None:
    """Pass the root's `paths` on, mark by mark, and count those that end with so many marks."""
    for marks in range(len(games)):
        for slot in range(0 if is_spent(budget) else len(nodes)):
            node = nodes[slot]
            own, other = int64(node.sides[0]), int64(node.sides[1])
            if count_bits(own | other) != marks or not node.paths:
                continue
            moves = open_cells(board, own, other)
            games[marks] += 0 if moves else node.paths
            while moves and not is_spent(budget):
                nodes[_slot_of(board, nodes, other, own | moves & -moves)].paths += node.paths
                moves &= moves - 1


@entry_point
def _count_unseen(board: Record, seen: Array, budget: Record, own: int, other: int) -> int:
    """Count the positions from this one on whose bit in `seen` is clear, and set it."""
    number = numbered(board, own, other, 0)
    if seen[number >> 3] >> (number & 7) & 1 or is_spent(budget):
        return 0
    seen[number >> 3] |= 1 << (number & 7)
    count = 1
    moves = open_cells(board, own, other)
    while moves:
        count += _count_unseen(board, seen, budget, other, own | moves & -moves)
        moves &= moves - 1
    return count
