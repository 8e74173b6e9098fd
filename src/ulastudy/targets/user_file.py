"""Executing a user's Python file as if from its own folder, and noting the files that it uses."""

import os
import runpy
import sys
import traceback
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

from ulastudy.errors import InputError


@cache
def _listeners() -> list[set[str]]:
    """Each set in this list receives the name of every file that the process opens to read."""
    listeners: list[set[str]] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if listeners and event == "open":
            name, _, flags = arguments
            if not isinstance(name, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                listeners[-1].add(os.fsdecode(name))

    sys.addaudithook(hook)
    return listeners


def _is_users(path: Path, folder: Path) -> bool:
    """Below the file's folder, but not part of an environment or cache that lies there."""
    if not (path.is_relative_to(folder) and path.is_file()):
        return False
    parts = path.relative_to(folder).parts
    installed = path.is_relative_to(Path(sys.base_prefix).resolve()) or "site-packages" in parts
    return not installed and not any(part.startswith((".", "__pycache__")) for part in parts)


def execute(file: Path) -> tuple[dict[str, Any], list[Path]]:
    """The names that the file defines, and the files below its folder that it imports or reads."""
    opened, loaded, search_path = set[str](), set(sys.modules), sys.path
    _listeners().append(opened)
    sys.path = [str(file.parent), *search_path]
    try:
        with chdir(file.parent):
            defined = runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise InputError(f"{file.name}{''.join(lines[-1:])} fails: {error!r}") from None
    finally:
        sys.path = search_path
        _listeners().pop()
        for name in sys.modules.keys() - loaded:
            source = getattr(sys.modules[name], "__file__", None)
            if source and _is_users(Path(source).resolve(), file.parent):
                opened.add(source)
                del sys.modules[name]  # so that the next execution sees it, and any edit to it
    used = {(file.parent / name).resolve() for name in opened}
    return defined, sorted(path for path in used if _is_users(path, file.parent))
