"""Files that are either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once it is written and on disk.

    Readers of the old file, such as an open notebook, keep their copy.
    """
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    temporary = final.with_name(f".{os.getpid()}.{final.name}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_if_changed(path: Path, text: str) -> None:
    """Leave an equal file untouched, so that nothing downstream reruns."""
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)


def do_without_file_locks() -> None:
    """HDF5, which lies under NetCDF, fails where the file system has no locks, as on many clusters.

    They protect nothing here, since a file gets its name only when it is whole. HDF5 reads this
    setting once, when it is loaded.
    """
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
