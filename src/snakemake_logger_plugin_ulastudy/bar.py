"""One progress bar for a whole run, in which each job counts by its forecast."""

import io
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ulastudy.runner.logs import logged_fraction

_TICK = 1  # seconds between two looks at the running jobs
_MOST_CREDIT = 0.95  # of a running job, which has yet to write its result
_MILESTONES = 4  # off a terminal, a line reports each quarter but the last
_LEAST_PAUSE = 10  # seconds between such lines, so that a short run has none
_ON_A_TERMINAL = "{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far, {remaining} left"
_AS_A_LINE = "{percentage:.0f}% done ({desc}) after {elapsed}, about {remaining} left"


class Planned(NamedTuple):
    """A job that has to run."""

    seconds: float  # its forecast
    log: Path


class Tally:
    """How many of the forecast seconds are done. Jobs go by Snakemake's numbers for them."""

    def __init__(self, plan: dict[int, Planned]) -> None:
        self.plan, self.total = plan, sum(job.seconds for job in plan.values())
        self.finished = 0
        self._finished_seconds = 0.0
        self._running: dict[int, float] = {}  # the fraction that each has reported

    def start(self, number: int) -> None:
        if number in self.plan:
            self._running[number] = 0

    def end(self, number: int, succeeded: bool) -> None:
        if self._running.pop(number, None) is not None and succeeded:
            self.finished += 1
            self._finished_seconds += self.plan[number].seconds

    def done(self) -> float:
        """A job that waits in a cluster's queue has no log yet, and so counts for nothing."""
        done = self._finished_seconds
        for number, earlier in self._running.items():
            job = self.plan[number]
            # A pilot counts each of its trials from 0, and the bar must not go back.
            self._running[number] = max(earlier, _MOST_CREDIT * logged_fraction(job.log))
            done += self._running[number] * job.seconds
        return min(done, self.total)  # which rounding could pass


def _size(on_a_terminal: bool) -> dict[str, int]:
    """Some terminals, as in containers, give their size as 0, and tqdm then draws nothing."""
    if on_a_terminal and all(os.get_terminal_size(sys.stderr.fileno())):
        return {"dynamic_ncols": True}
    return {"ncols": 79, "nrows": 24}


class Bar:
    """Redrawn on a terminal. Elsewhere it passes a few whole lines to `say`."""

    def __init__(self, plan: dict[int, Planned], say: Callable[[str], None]) -> None:
        self._tally, self._say = Tally(plan), say
        self._on_a_terminal = sys.stderr.isatty()
        self._milestone, self._last_line = 0, 0.0
        self._bar = tqdm(
            desc=self._count(),
            total=self._tally.total,
            file=sys.stderr if self._on_a_terminal else io.StringIO(),
            bar_format=_ON_A_TERMINAL if self._on_a_terminal else _AS_A_LINE,
            **_size(self._on_a_terminal),
            smoothing=0,  # the time left follows from the pace of the whole run
        )
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._clock = threading.Thread(target=self._keep_ticking, daemon=True)
        self._clock.start()

    def start(self, number: int) -> None:
        with self._lock:
            self._tally.start(number)

    def end(self, number: int, succeeded: bool) -> None:
        with self._lock:
            self._tally.end(number, succeeded)

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        self._catch_up()
        self._bar.close()

    def _count(self) -> str:
        return f"{self._tally.finished} of {len(self._tally.plan)} jobs"

    def _catch_up(self) -> None:
        with self._lock:
            self._bar.n = self._tally.done()
            self._bar.set_description_str(self._count(), refresh=self._on_a_terminal)

    def _keep_ticking(self) -> None:
        while not self._closed.wait(_TICK):
            self._catch_up()
            if not self._on_a_terminal:
                self._report_a_milestone()

    def _report_a_milestone(self) -> None:
        passed = int(_MILESTONES * self._bar.n / self._bar.total)
        elapsed = self._bar.format_dict["elapsed"]
        if self._milestone < passed < _MILESTONES and elapsed >= self._last_line + _LEAST_PAUSE:
            self._milestone, self._last_line = passed, elapsed
            self._say(str(self._bar))
