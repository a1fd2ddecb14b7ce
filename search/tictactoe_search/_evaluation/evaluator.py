"""The one interface of evaluation, behind which stand line counts or a pattern network.

An evaluator updates itself, mark by mark, when it is next asked. So the many moves that are made
and unmade just to try a threat cost it nothing.
"""

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import CELLS, WORDS, count_mark
from tictactoe_search._board.state import PRIORITY
from tictactoe_search._evaluation import line_counts, mixer, patterns
from tictactoe_search._kernels.compile import Record, int64, kernel, layout, unsigned
from tictactoe_search._kernels.simd import WIDTH, lowest_bit
from tictactoe_search._values import MOST_ESTIMATE, SCALE

LOGIT = 4096
"""Of two moves whose priors differ by this, one is about e times as likely to be the best."""

_MOST_PRIOR = 1 << 20
_UNSEEN_LOGIT, _NOBODY = -24, -1

EVALUATOR = layout(
    ("mixer", mixer.MIXER),  # first, so that the networks' rows start on cache lines
    ("trunk", patterns.TRUNK),
    ("counts", line_counts.COUNTS),
    ("logits", np.float32, CELLS),
    ("seen", np.uint32, (2, WORDS)),  # the marks: by their colours, or for line counts by sides
    integers="has_patterns is_plain colour estimate",  # the last two, of the networks' last run
)


def set_up(evaluator: Record, config: GameConfig, weights: patterns.Patterns | None) -> None:
    if weights:
        evaluator["has_patterns"] = True
        unit, evaluator["colour"] = patterns.set_up(evaluator["trunk"], config, weights), _NOBODY
        if "gates" in weights:
            mixer.set_up(evaluator["mixer"], weights, unit)
    else:
        line_counts.set_up(evaluator["counts"], config)


@kernel
def follow_rule(evaluator: Record, board: Record) -> None:
    """After a position is loaded, as the sides may have changed colours."""
    lines, seen = evaluator.counts.lines, evaluator.seen
    if evaluator.has_patterns or lines.exact_sides == board.lines.exact_sides:
        return
    for owner in range(2):
        for word in range(board.words):
            while seen[owner, word]:
                count_mark(lines, owner, word * WIDTH + lowest_bit(int64(seen[owner, word])), -1)
                seen[owner, word] &= seen[owner, word] - 1
    lines.exact_sides = board.lines.exact_sides


@kernel
def evaluate(evaluator: Record, board: Record, side: int) -> int:
    """An estimate for the side to move, which is threatened only if it `knows_threats`."""
    _update(evaluator, board, side)
    if evaluator.has_patterns:
        value = evaluator.estimate
    else:
        value = line_counts.value(evaluator.counts, board, side, evaluator.is_plain)
    return max(-MOST_ESTIMATE, min(value, MOST_ESTIMATE))


@kernel
def add_priors(evaluator: Record, board: Record, side: int, count: int) -> None:
    """Give each of the listed moves its prior as its priority."""
    _update(evaluator, board, side)
    moves, middle = board.moves[board.marks], 0 if knows_gains(evaluator) else 2 * _MOST_PRIOR
    if evaluator.has_patterns:
        for index in range(count):
            evaluator.logits[unsigned(moves[index])] = _UNSEEN_LOGIT
        patterns.write_logits(evaluator.trunk, evaluator.logits)
        mixer.add_logits(evaluator.mixer, evaluator.trunk, evaluator.logits)
        for index in range(count):
            logit = evaluator.logits[unsigned(moves[index])]
            moves[index] += _priority(int64(logit * np.float32(LOGIT)), middle)
    else:
        for index in range(count):
            gain = line_counts.gain(evaluator.counts, side, int64(moves[index]), evaluator.is_plain)
            moves[index] += _priority(gain, middle)


@kernel
def knows_gains(evaluator: Record) -> bool:
    """Whether a move's prior is just what it adds to the estimate."""
    return bool(evaluator.is_plain and not evaluator.has_patterns)


@kernel
def knows_threats(evaluator: Record) -> bool:
    """Whether its estimate means anything for a side that faces a double four."""
    return bool(evaluator.has_patterns)


@kernel
def list_best_gain(evaluator: Record, board: Record, side: int, left_out: int) -> int:
    """Where it `knows_gains`: list the one move that gains most, with its prior. Count it."""
    _update(evaluator, board, side)
    best = np.int32(0)
    for cell in range(unsigned(board.cell_count)):
        gain = line_counts.gain(evaluator.counts, side, int64(cell), 1)
        is_wanted = (board.cells[cell] == 0) & (cell != left_out)
        best = max(best, np.int32((_priority(gain, 0) + cell) * is_wanted))
    board.moves[board.marks, 0] = best
    return int64(best >= PRIORITY)


@kernel
def _priority(prior: int, middle: int) -> int:
    """About a middle, there is room for a bonus either way."""
    return (middle + max(-_MOST_PRIOR, min(prior, _MOST_PRIOR))) * PRIORITY


@kernel
def _colour(board: Record, side: int) -> int:
    """0 for the side that began the game."""
    return int64(board.root_colour ^ side)


@kernel
def _update(evaluator: Record, board: Record, side: int) -> None:
    """Marks come off before others go on, as a cell may have changed hands."""
    swap, colour, changes = _colour(board, 0) * evaluator.has_patterns, _colour(board, side), 0
    for sign in (-1, 1):
        for owner in range(2):
            seen = evaluator.seen[unsigned(owner ^ swap)]
            for word in range(board.words):
                now, before = int64(board.marked[owner, word]), int64(seen[word])
                cells = now & ~before if sign > 0 else before & ~now
                seen[word], changes = before ^ cells, changes | cells
                while cells:
                    cell, cells = word * WIDTH + lowest_bit(cells), cells & cells - 1
                    if evaluator.has_patterns:
                        patterns.toggle(evaluator.trunk, owner ^ swap, cell)
                    else:
                        count_mark(evaluator.counts.lines, owner, cell, sign)
    if evaluator.has_patterns and (changes or colour != evaluator.colour):
        _run_network(evaluator, board, colour)


@kernel
def _run_network(evaluator: Record, board: Record, colour: int) -> None:
    """One with a head looks only near the marks."""
    trunk, count, has_head = evaluator.trunk, 0, evaluator.mixer.blocks > 0
    for word in range(board.words):
        cells = int64(board.near[board.marks, word]) * (board.marks > 0) if has_head else -1
        cells &= (1 << min(board.cell_count - word * WIDTH, WIDTH)) - 1
        cells &= ~int64(board.marked[0, word] | board.marked[1, word])
        while cells:
            trunk.cells[unsigned(count)], count = word * WIDTH + lowest_bit(cells), count + 1
            cells &= cells - 1
    trunk.count = count
    value = patterns.run(trunk, colour)
    if has_head:
        value += mixer.run(evaluator.mixer, trunk)
    evaluator.colour, evaluator.estimate = colour, int64(value * SCALE)
