"""The folder in which jobs keep their results."""

import zipfile
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ulastudy.common.arrays import Array
from ulastudy.common.storage import replacing
from ulastudy.runner.job import Job


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, job: Job) -> Path:
        return self.folder / job.kind / f"{job.key}.npz"

    def run(self, *jobs: Job) -> None:
        """On one thread, because the order of a threaded sum would change the last bits."""
        # Once it has freed a large block, glibc reuses memory for each step's temporaries instead
        # of mapping them afresh.
        np.empty(2**24, np.uint8)
        for job in jobs:
            with threadpool_limits(1), replacing(self.path(job)) as temporary:
                np.savez(temporary, **job.run(self))

    def arrays(self, job: Job, *names: str) -> dict[str, Array]:
        """The named arrays of a job's result, or all of them."""
        with np.load(self.path(job)) as file:
            return {name: file[name] for name in file if name in names or not names}

    def is_whole(self, job: Job) -> bool:
        try:
            with zipfile.ZipFile(self.path(job)) as archive:
                return archive.testzip() is None
        except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return False

    @cached_property
    def endings(self) -> defaultdict[str, list[str]]:
        """The stored keys, split at their last hyphen: the endings that go with each beginning."""
        found = defaultdict(list)
        for path in sorted(self.folder.glob("*/[!.]*.npz")):
            beginning, _, ending = path.stem.rpartition("-")
            found[beginning].append(ending)
        return found
