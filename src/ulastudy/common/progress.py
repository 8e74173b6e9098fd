"""Progress of long jobs, as whole lines, since several jobs share one terminal or log."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

WATCHED = "ULASTUDY_WATCHED"  # set for jobs whose logs the run's own progress bar reads
_INTERVAL, _WATCHED_INTERVAL = 20, 2  # seconds; shorter jobs say nothing

Progress = Callable[[int], object]  # told the number of gradients just evaluated


def no_progress(gradients: int) -> None:
    """The default, which reports nothing."""


class _Lines(io.TextIOBase):
    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
        return len(text)


@contextmanager
def progress_bar(label: str, gradients: float) -> Iterator[Progress]:
    layout = "{desc}: {percentage:.0f}% after {elapsed}, {remaining} left"
    interval = _WATCHED_INTERVAL if WATCHED in os.environ else _INTERVAL
    pace = {"delay": interval, "mininterval": interval, "miniters": 1, "smoothing": 0}
    with tqdm(
        desc=label, total=gradients, file=_Lines(), bar_format=layout, leave=False, **pace
    ) as bar:
        # A total is only a forecast, and past it tqdm would show 0%.
        yield lambda done: bar.update(min(done, gradients - bar.n))


def last_fraction(text: str) -> float:
    """What the last of `progress_bar`'s lines in this text reports as done."""
    percentages = re.findall(r": (\d+)% after ", text)
    return min(1, int(percentages[-1]) / 100) if percentages else 0
