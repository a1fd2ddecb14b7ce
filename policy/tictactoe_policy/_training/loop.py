"""The training loop. In each round the workers play, while the trainer learns from earlier games.

Every task has its own seed, and results are taken in order. So unless the clock cuts in, a run
does not depend on how many workers it has, or on whether it was resumed.
"""

import math
import time
from concurrent.futures import Future, wait
from functools import partial
from itertools import islice
from random import Random

import numpy as np

from tictactoe_game import Position
from tictactoe_policy._examples.examples import Examples
from tictactoe_policy._examples.sampling import Stream, random_stream
from tictactoe_policy._examples.self_play import Match, Played
from tictactoe_policy._progress import Report
from tictactoe_policy._training.run import Run, RunFiles
from tictactoe_policy._training.settings import LoopSettings, Settings, one_cycle
from tictactoe_policy._training.workers import Workers

_USUAL_ROUNDS = 60
_POSITIONS_A_TASK, _STARTS_A_TASK = 256, 64
_SMALLEST_BUFFER, _LARGEST_BUFFER = 100_000, 4_000_000
_AVERAGED_SHARE = 0.25  # of a round's steps
_SECONDS_A_PLOT, _SECONDS_A_CHECK = 60, 1.0

# Shares of a run: for its first games, before there is anything to learn from; for its last test.
_FIRST_GAMES_SHARE, _LAST_TEST_SHARE = 0.2, 0.05


class Loop:
    def __init__(
        self,
        run: Run,
        settings: Settings,
        loop: LoopSettings,
        records: Examples,
        starts: list[Position],
        files: RunFiles | None,
        workers: Workers,
        report: Report,
    ) -> None:
        self._run, self._settings, self._loop, self._records = run, settings, loop, records
        self._starts, self._files, self._workers, self._report = starts, files, workers, report
        self._rounds = settings.epochs or (math.inf if loop.minutes else _USUAL_ROUNDS)
        self._seconds = 60 * (loop.minutes or math.inf)
        self._seconds_to_learn = (1 - _LAST_TEST_SHARE) * self._seconds
        self._started, self._last_plot = time.monotonic() - run.seconds, time.monotonic()

    def play_out(self) -> None:
        """Leave the best network in the run's policy."""
        run = self._run
        self._show()
        if not run.buffer:
            self._keep(self._gather(self._submit(0), _FIRST_GAMES_SHARE * self._seconds))
        while not run.rounds or self._progress() < 1:
            self._round()
        self._last_test()
        assert run.gate.champion
        run.policy.network.load_state_dict(run.gate.champion)
        if self._files:
            self._files.draw(run)
        self._show(is_done=True)

    def _round(self) -> None:
        run = self._run
        games = self._submit(1, run.rounds)
        losses = self._learn()
        played = self._gather(games, self._seconds_to_learn)
        self._keep(played)
        run.rounds, run.loss = run.rounds + 1, sum(losses)
        tested = run.gate.after(played.half_points)
        run.gate = tested.next(run.learner.average(), is_last=self._progress() >= 1)
        self._log(played.examples, losses, tested.challengers_rating, tested.verdict)

    def _last_test(self) -> None:
        """The last network has not played yet. Its games are for the gate alone."""
        run, games = self._run, []
        if run.gate.challenger is None:
            return
        for attempt in range(math.ceil(_LAST_TEST_SHARE * run.rounds)):
            played = self._gather(self._submit(2, attempt), self._seconds)
            games.append(played.examples)
            run.gate = run.gate.after(played.half_points)
            if run.gate.verdict or self._elapsed() >= self._seconds:
                break
        tested, run.gate = run.gate, run.gate.closed()
        verdict = "promoted" if run.gate.champion is tested.challenger else "rejected"
        self._log(Examples.joined(games), (None, None), tested.challengers_rating, verdict)

    def _submit(self, *keys: int) -> list[Future[Played]]:
        run, samples = self._run, self._settings.samples
        challenger = run.learner.contender(run.gate.challenger or run.gate.champion)
        champion = run.learner.contender(run.gate.champion)
        match = Match(
            run.policy.config, challenger, champion, self._loop.nodes, self._settings.seed
        )
        tasks = math.ceil(samples / _POSITIONS_A_TASK)
        random = Random(f"{self._settings.seed} {keys}")
        some_starts = partial(random.sample, self._starts, min(len(self._starts), _STARTS_A_TASK))
        return [
            self._workers.executor.submit(match.play, samples // tasks, some_starts(), *keys, task)
            for task in range(tasks)
        ]

    def _gather(self, tasks: list[Future[Played]], until: float) -> Played:
        """Those that end in time. With nothing yet to learn from, it waits for one."""
        results: list[Played] = []
        for task in tasks:
            self._await(task, until if results or self._run.buffer else math.inf)
            if task.done():
                results.append(task.result())
            else:
                task.cancel()
        half_points = [points for result in results for points in result.half_points]
        return Played(Examples.joined([result.examples for result in results]), half_points)

    def _await(self, task: Future[Played], until: float) -> None:
        self._show()
        while not task.done() and (left := until - self._elapsed()) > 0:
            if wait([task], min(left, _SECONDS_A_CHECK)).not_done or task.cancelled():
                self._workers.check()
                self._show()

    def _keep(self, played: Played) -> None:
        """The buffer holds the later, and so better, half of all the positions."""
        run = self._run
        run.position_count += len(played.examples)
        size = min(max(run.position_count // 2, _SMALLEST_BUFFER), _LARGEST_BUFFER)
        run.buffer = Examples.joined([run.buffer, played.examples]).latest(size)

    def _learn(self) -> tuple[float, float]:
        """Return the mean losses of the policy and the value."""
        run, settings, losses = self._run, self._settings, []
        examples = Examples.joined([self._records, run.buffer])
        random = random_stream(settings.seed, Stream.REPLAY, run.rounds)
        batches = run.learner.batches(examples, self._loop.batch_size, random)
        steps = math.ceil(self._loop.reuse * settings.samples / self._loop.batch_size)
        run.learner.start_average(_AVERAGED_SHARE * steps)
        for step, rows in enumerate(islice(batches, steps)):
            rate = settings.peak_rate(0.01) * one_cycle(min(self._progress(step / steps), 1), 0.04)
            losses.append(run.learner.step(examples, rows, rate))
            self._show()
            if self._elapsed() >= self._seconds_to_learn:
                break
        run.policy.network.require_finite()
        policy_loss, value_loss = np.mean(losses, axis=0).tolist()
        return policy_loss, value_loss

    def _log(
        self,
        games: Examples,
        losses: tuple[float | None, float | None],
        challengers_rating: float,
        verdict: str | None,
    ) -> None:
        run = self._run
        policy_loss, value_loss = (loss and round(loss, 4) for loss in losses)
        line = {
            "round": run.rounds + (policy_loss is None),
            "seconds": round(self._elapsed(), 1),
            "games": games.game_count,
            "positions": len(games),
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "rating": round(run.gate.rating, 1),
            "challenger_rating": round(challengers_rating, 1),
            "verdict": verdict,
        }
        run.log.append(line)
        if self._files:
            self._files.write(run)
            if time.monotonic() > self._last_plot + _SECONDS_A_PLOT:
                self._files.draw(run)
                self._last_plot = time.monotonic()

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _progress(self, of_a_round: float = 0) -> float:
        """From 0 to 1, by whichever limit is the nearer."""
        by_rounds = (self._run.rounds + of_a_round) / self._rounds
        return max(by_rounds, self._elapsed() / self._seconds_to_learn)

    def _show(self, is_done: bool = False) -> None:
        if self._loop.minutes:
            total = math.ceil(self._seconds)
            done = int(max(self._elapsed(), total * self._run.rounds / self._rounds))
            self._report("Training, in seconds", total if is_done else min(done, total - 1), total)
        else:
            total = int(self._rounds)
            self._report("Training", total if is_done else min(self._run.rounds, total - 1), total)
