"""Progress of long jobs, as whole lines, since several jobs share one terminal or log."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_INTERVAL = 20  # seconds; shorter jobs say nothing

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
    pace = {"delay": _INTERVAL, "mininterval": _INTERVAL, "miniters": 1, "smoothing": 0}
    with tqdm(
        desc=label, total=gradients, file=_Lines(), bar_format=layout, leave=False, **pace
    ) as bar:
        yield bar.update
