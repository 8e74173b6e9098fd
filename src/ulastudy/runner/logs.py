"""A job's log file: its failure, or its run time for the report."""

import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ulastudy.common.errors import InputError
from ulastudy.common.storage import PathLike


@contextmanager
def logged(path: PathLike) -> Iterator[None]:
    began, log = time.perf_counter(), Path(path)
    try:
        yield
    except (InputError, OSError) as error:
        log.write_text(f"{error}\n", encoding="utf-8")
        raise SystemExit(str(error)) from None
    except Exception:
        log.write_text(traceback.format_exc(), encoding="utf-8")
        raise
    log.write_text(f"Finished in {time.perf_counter() - began:.2f} s\n", encoding="utf-8")


def logged_seconds(path: Path) -> float | None:
    found = (
        re.match(r"Finished in (\S+) s", path.read_text(encoding="utf-8"))
        if path.exists()
        else None
    )
    return float(found[1]) if found else None
