"""How long a model takes, learnt from its own runs."""

# Long work is cut into runs of about this much processor time.
_SLICE_SECONDS = 0.008

# A model that turns slow is believed at once, and one that turns quick again only by degrees.
_RISE, _FALL = 0.2, 0.02

# One late run after many steady ones is taken for the machine's fault, or the collector's.
_STEADY_RUNS, _LONGEST_HICCUP_SECONDS = 20, 0.05

# In a smaller batch, the cost of starting a run hides that of a board.
_TELLING_BATCH = 16


class Pace:
    """Threads share one without a lock: a lost update only leaves an estimate a run older."""

    def __init__(self, most_boards: int) -> None:
        self._most_boards = most_boards
        self.reset(_SLICE_SECONDS)

    def reset(self, seconds_alone: float) -> None:
        self.seconds_alone = seconds_alone
        self._steady_runs = _STEADY_RUNS
        self._set_seconds_in_a_batch(seconds_alone)

    def record(self, boards: int, seconds: float) -> None:
        each = seconds / boards
        self._steady_runs += 1
        if _SLICE_SECONDS / 4 < each - self.seconds_alone < _LONGEST_HICCUP_SECONDS:
            is_hiccup, self._steady_runs = self._steady_runs > _STEADY_RUNS, 0
            if is_hiccup:
                return
        if each > self.seconds_alone:
            self.seconds_alone += _RISE * (each - self.seconds_alone)
        elif boards == 1:
            self.seconds_alone += _FALL * (each - self.seconds_alone)
        if boards >= _TELLING_BATCH or 2 * boards > self.boards_per_run:
            self._set_seconds_in_a_batch(each)

    def seconds_for(self, boards: int) -> float:
        return max(self.seconds_alone, boards * self.seconds_in_a_batch)

    def _set_seconds_in_a_batch(self, each: float) -> None:
        self.seconds_in_a_batch = each = max(each, 1e-9)
        # Where one board outlasts a slice, a few more may come almost free: try them, and learn.
        boards = int(max(_SLICE_SECONDS, 2 * self.seconds_alone) / each)
        self.boards_per_run = max(2, min(boards, self._most_boards))
