"""Counting every game and position that can follow a position."""

from dataclasses import dataclass

import numpy as np

from tictactoe_game import GameConfig, LimitExceededError, Position, X
from tictactoe_search._exact.numbering import class_number, is_solved, numbered, sides, small_board
from tictactoe_search._kernels.compile import Array, Record, count_bits, entry_point, kernel, layout
from tictactoe_search._limits import StopFlag, is_spent

# One node stands for a position and its symmetric twins. Its counts are for the player to move.
_NODE = layout(
    *(("number", np.int32), ("own", np.uint16), ("other", np.uint16)),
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
    graph = _Graph(position, stop or StopFlag())
    return Census(
        total=graph.counts(position),
        by_move=graph.counts_by_move(),
        games_by_length=graph.games_by_length(),
        games_up_to_symmetry=int(graph.node(position)["distinct_games"]),
        positions=graph.position_count(),
        positions_up_to_symmetry=int(np.count_nonzero(graph.nodes["number"])),
    )


def count_games_by_move(position: Position, stop: StopFlag | None = None) -> dict[int, GameCounts]:
    """Return `count_games(position).by_move`, without the cost of the rest."""
    return _Graph(position, stop or StopFlag()).counts_by_move()


def check_countable(config: GameConfig) -> None:
    if not is_solved(config):
        size = config.board_size
        raise LimitExceededError(f"Games are counted on boards up to 4x4, not {size}x{size}.")


class _Graph:
    """The positions that follow a root, up to symmetry, in a hash table."""

    def __init__(self, root: Position, stop: StopFlag) -> None:
        check_countable(root.config)
        self.root, self.stop = root, stop
        self.board = small_board(root.config)
        self.nodes = np.zeros(min(2 * 3 ** len(root.legal_moves), _MOST_SLOTS), _NODE)
        self._siblings = np.zeros((17, 16), np.int64)

    def node(self, position: Position) -> Record:
        slot = _expand(self.board, self.nodes, self._siblings, self.stop._budget, *sides(position))
        self.stop.raise_if_set()
        return self.nodes[slot]

    def counts(self, position: Position) -> GameCounts:
        node = self.node(position)
        wins, losses, draws = (int(node[name]) for name in ("wins", "losses", "draws"))
        if position.player == X:
            return GameCounts(wins, losses, draws)
        return GameCounts(losses, wins, draws)

    def counts_by_move(self) -> dict[int, GameCounts]:
        return {move: self.counts(self.root.play(move)) for move in self.root.legal_moves}

    def games_by_length(self) -> tuple[int, ...]:
        self.node(self.root)["paths"] = 1
        return tuple(self._pass_paths_on(marks) for marks in range(self.root.config.cell_count + 1))

    def _pass_paths_on(self, marks: int) -> int:
        ended = _pass_paths_on(self.board, self.nodes, self.stop._budget, marks)
        self.stop.raise_if_set()
        return ended

    def position_count(self) -> int:
        seen = np.zeros(3**self.root.config.cell_count // 8 + 1, np.uint8)
        count = _count_unseen(self.board, seen, self.stop._budget, *sides(self.root))
        self.stop.raise_if_set()
        return count


@kernel
def _open_cells(board: Record, own: int, other: int) -> int:
    return 0 if board.has_line[other] else int(board.all_cells & ~(own | other))


@kernel
def _slot_of(nodes: Array, number: int) -> int:
    """The slot that holds `number`, or the free one where it belongs."""
    slot = (number * 0x9E3779B1 & 0xFFFFFFFF) * len(nodes) >> 32
    while nodes[slot].number not in (0, number):
        slot = slot + 1 if slot + 1 < len(nodes) else 0
    return slot


@kernel
def _key(board: Record, own: int, other: int) -> int:
    return class_number(board, own, other) + 1  # 0 marks a free slot


@entry_point
def _expand(
    board: Record, nodes: Array, siblings: Array, budget: Record, own: int, other: int
) -> int:
    """Count the games from a position, unless that is done, and return its slot."""
    key = _key(board, own, other)
    slot = _slot_of(nodes, key)
    node = nodes[slot]
    if node.number or is_spent(budget):
        return slot
    node.number, node.own, node.other = key, own, other

    moves = _open_cells(board, own, other)
    if not moves:
        node.losses = board.has_line[other]
        node.draws = 1 - node.losses
        node.distinct_games = 1
    marks = count_bits(own | other)
    for tried in range(count_bits(moves)):
        child_slot = _expand(board, nodes, siblings, budget, other, own | moves & -moves)
        moves &= moves - 1
        child = nodes[child_slot]
        node.wins += child.losses
        node.losses += child.wins
        node.draws += child.draws
        is_new = True
        for earlier in range(tried):
            is_new &= siblings[marks, earlier] != child_slot
        node.distinct_games += is_new * child.distinct_games
        siblings[marks, tried] = child_slot
    return slot


@entry_point
def _pass_paths_on(board: Record, nodes: Array, budget: Record, marks: int) -> int:
    """Extend the paths that reach boards of `marks` marks, and return how many end there."""
    ended = 0
    for slot in range(len(nodes)):
        node = nodes[slot]
        own, other = np.int64(node.own), np.int64(node.other)
        if count_bits(int(own | other)) != marks or not node.paths or is_spent(budget):
            continue
        moves = _open_cells(board, int(own), int(other))
        if not moves:
            ended += node.paths
        while moves:
            child = _slot_of(nodes, _key(board, int(other), int(own | moves & -moves)))
            nodes[child].paths += node.paths
            moves &= moves - 1
    return ended


@entry_point
def _count_unseen(board: Record, seen: Array, budget: Record, own: int, other: int) -> int:
    """Count the positions from this one on whose bit in `seen` is clear, and set it."""
    number = numbered(board, own, other, 0)
    if seen[number >> 3] >> (number & 7) & 1 or is_spent(budget):
        return 0
    seen[number >> 3] |= 1 << (number & 7)
    count = 1
    moves = _open_cells(board, own, other)
    while moves:
        count += _count_unseen(board, seen, budget, other, own | moves & -moves)
        moves &= moves - 1
    return count
