"""Which jobs have failed, as opposed to those that the user stopped."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

from ulastudy.runner.logs import logged_cause

# Ctrl-C reaches the jobs and Snakemake at once, but a job's end may be reported first.
_GRACE_SECONDS = 3
_NO_CAUSE = "It ended without a message, as when the system kills a job that runs out of memory."


class Failure(NamedTuple):
    rule: str
    cause: str
    logs: list[Path]

    @classmethod
    def read(cls, rule: str, logs: list[Path], from_executor: str) -> Self:
        """`logs` are the job's own and any that a cluster keeps, which knows if it killed a job."""
        logs = [log for log in logs if log.exists()]
        cause = next(filter(None, map(logged_cause, logs)), from_executor or _NO_CAUSE)
        return cls(rule, cause, logs)


class Failures:
    """Passes each failure to `show`, once it is clear that no interruption caused it."""

    def __init__(self, show: Callable[[Failure], None]) -> None:
        self._show, self._lock = show, threading.Lock()
        self._waiting: dict[int, Failure] = {}  # by Snakemake's number for the job
        self.jobs: set[int] = set()
        self.interrupted = False

    def add(self, job: int, failure: Failure) -> None:
        with self._lock:
            self._waiting[job] = failure
        timer = threading.Timer(_GRACE_SECONDS, self._settle, [job])
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        for job in list(self._waiting):
            self._settle(job)

    def _settle(self, job: int) -> None:
        with self._lock:
            failure = self._waiting.pop(job, None)
            if failure and not self.interrupted:
                self.jobs.add(job)
                self._show(failure)
