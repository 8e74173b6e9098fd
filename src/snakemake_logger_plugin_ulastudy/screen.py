"""The few lines that a run prints around its progress bar."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from snakemake_logger_plugin_ulastudy.failures import Failure

# Off a terminal a run prints at most 30 lines, of which 4 may come before the screen is set up.
_MOST_LINES = 26
_MOST_PER_MESSAGE = 7  # lines
# Once so many lines are printed, more of these go only to the logs. Warnings give way first.
_LINES_FOR_WARNINGS, _LINES_FOR_FAILURES = 7, 15


def _cut(lines: Sequence[str], most: int, rest: str) -> list[str]:
    """The start and the end, which holds a traceback's cause and a summary's verdicts."""
    if len(lines) <= most:
        return list(lines)
    first = (most - 1) // 2
    last = most - 1 - first
    return [*lines[:first], f"… {len(lines) - first - last} more lines {rest} …", *lines[-last:]]


class Screen:
    def __init__(self) -> None:
        self._lines = 0
        self._shown: set[str] = set()  # warnings, and causes of failures

    def say(self, text: str) -> None:
        """Above the bar, if there is one."""
        self._lines += len(text.splitlines())
        with suppress(BrokenPipeError):  # as after `| head`, which must not stop the run
            tqdm.write(text, file=sys.stderr)

    def warn(self, text: str) -> None:
        if self._is_news(text, room=_LINES_FOR_WARNINGS):
            self._say_briefly(text)

    def error(self, text: str) -> None:
        if self._is_news(text, room=_LINES_FOR_FAILURES):
            self._say_briefly(text)

    def failure(self, failure: Failure) -> None:
        if self._is_news(failure.cause, room=_LINES_FOR_FAILURES):
            self._say_briefly(f"A job of the rule {failure.rule} failed: {failure.cause}")
            for log in failure.logs:
                self.say(f"Its log: {log}")

    def _say_briefly(self, text: str) -> None:
        self.say("\n".join(_cut(text.strip().splitlines(), _MOST_PER_MESSAGE, "in the log")))

    def _is_news(self, text: str, room: int) -> bool:
        """Hundreds of jobs could say the same, or nearly the same."""
        repeated = text in self._shown
        self._shown.add(text)
        return not repeated and self._lines < room

    def findings(self, summary: Path) -> None:
        lines = summary.read_text(encoding="utf-8").splitlines()
        room = len(lines) if sys.stderr.isatty() else _MOST_LINES - self._lines
        self.say("\n".join(_cut(lines, room, f"in {summary}")))
