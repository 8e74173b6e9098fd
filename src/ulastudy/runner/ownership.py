"""Which files in a folder are ours. No other file is ever removed or overwritten."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ulastudy.common.errors import InputError
from ulastudy.common.storage import write_text

_LEDGER = ".ulastudy"  # a folder of lists, one per step; not in work/, which users may delete
_MOST_NAMED = 5


def _lists(folder: Path) -> list[Path]:
    return list((folder / _LEDGER).glob("[!.]*.txt"))


def read_ledger(folder: Path) -> set[str]:
    """The files that runs have written to `folder`, by their paths below it."""
    return {name for path in _lists(folder) for name in path.read_text("utf-8", "replace").split()}


def _record(folder: Path, step: str, names: Iterable[str]) -> Path:
    path = folder / _LEDGER / f"{step}.txt"
    write_text(path, "".join(f"{name}\n" for name in sorted(names)))
    return path


def record_and_write(folder: Path, step: str, names: list[str], write: Callable[[], None]) -> None:
    """The record comes first, so that a crash leaves no file of ours unlisted."""
    _record(folder, step, names)
    write()


def _obstacle(folder: Path, name: str, owned: Collection[str]) -> Path | None:
    path = folder / name
    for parent in path.parents:
        if os.path.lexists(parent) and not parent.is_dir():
            return parent
    if os.path.lexists(path) and (name not in owned or path.is_dir()):
        return path
    return None


def require_room(folder: Path, names: Iterable[str], owned: Collection[str], mend: str) -> None:
    """Refuse if anything but an owned file lies where one of `names` is to be written."""
    obstacles = sorted({str(path) for name in names if (path := _obstacle(folder, name, owned))})
    if obstacles:
        listed = ", ".join(obstacles[:_MOST_NAMED])
        if len(obstacles) > _MOST_NAMED:
            listed += f" and {len(obstacles) - _MOST_NAMED} more"
        raise InputError(
            f"Nothing was changed, so as not to overwrite what ulastudy did not write: {listed}. "
            f"Move that away, or {mend}."
        )


def remove_files(folder: Path, names: Iterable[str]) -> None:
    """A subfolder goes with its last file."""
    for path in (folder / name for name in names):
        if path.is_file():
            path.unlink()
            if path.parent != folder:
                with suppress(OSError):  # it still holds other files
                    path.parent.rmdir()


def retire(folder: Path, owned: set[str], wanted: set[str], logs: set[str], done: Path) -> None:
    """Remove the owned files that are no longer wanted, and forget them.

    The steps' `logs` are ours from now on, since a step opens its log before it can record it.
    """
    remove_files(folder, owned - wanted)
    present = {name for name in owned & wanted if (folder / name).exists()}
    kept = _record(folder, "kept", present | logs)
    for path in set(_lists(folder)) - {kept}:
        path.unlink()
    write_text(done, "")
