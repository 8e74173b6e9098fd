"""What each output held when its step wrote it. Opening a file does not show all damage."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ulastudy.common.digests import file_digest
from ulastudy.common.storage import write_text

_RECORDS = "work/checksums"  # a folder with one file per step


def write_and_checksum(
    folder: Path, step: str, outputs: list[Path], write: Callable[[], None]
) -> None:
    write()
    checksums = {path.relative_to(folder).as_posix(): file_digest(path) for path in outputs}
    write_text(folder / _RECORDS / f"{step}.json", json.dumps(checksums))


def read_checksums(folder: Path) -> dict[str, str]:
    """By the files' paths below `folder`."""
    checksums: dict[str, str] = {}
    for record in (folder / _RECORDS).glob("[!.]*.json"):
        with suppress(ValueError):  # a damaged record says nothing about the files
            checksums |= json.loads(record.read_bytes())
    return checksums
