"""A job's log file. It ends in the job's run time, or in the cause of its failure."""

import os
import re
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ulastudy.common.errors import InputError
from ulastudy.common.progress import WATCHED, last_fraction
from ulastudy.common.storage import PathLike

_FAILED = "Failed: "
_END_BYTES = 8000  # that are read of a log, to which a user's target may print any amount


@contextmanager
def logged(path: PathLike) -> Iterator[None]:
    """Under a progress bar, all that the job prints goes to the log too."""
    began, watched = time.perf_counter(), WATCHED in os.environ
    with Path(path).open("w", encoding="utf-8", errors="backslashreplace") as log:
        if watched:
            for stream in sys.stdout, sys.stderr:
                os.dup2(log.fileno(), stream.fileno())

        def end_with(text: str) -> None:
            sys.stdout.flush()
            sys.stderr.flush()
            log.write(f"\n{text}" if log.tell() else text)

        try:
            yield
        except KeyboardInterrupt:
            end_with("Interrupted\n")
            raise
        except (InputError, OSError) as error:
            end_with(f"{_FAILED}{error}\n")
            raise SystemExit(1 if watched else str(error)) from None
        except (Exception, SystemExit) as error:  # a user's target may call sys.exit
            report = traceback.format_exc()
            end_with(f"{report}{_FAILED}{type(error).__name__}: {error}\n")
            raise SystemExit(1 if watched else report) from None
        end_with(f"Finished in {time.perf_counter() - began:.2f} s\n")


def _end_of(path: Path) -> str:
    """Nothing, for a job that has not started."""
    try:
        with path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _END_BYTES))
            return log.read().decode(errors="replace")
    except OSError:
        return ""


def logged_seconds(path: Path) -> float | None:
    found = re.search(r"^Finished in (\S+) s$", _end_of(path), re.MULTILINE)
    return float(found[1]) if found else None


def logged_fraction(path: Path) -> float:
    """How far a running job has come."""
    return last_fraction(_end_of(path))


def logged_cause(path: Path) -> str:
    _, failed, cause = f"\n{_end_of(path)}".rpartition(f"\n{_FAILED}")
    return cause.strip() if failed else ""
