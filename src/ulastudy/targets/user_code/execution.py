"""Executing a user's Python file as if from its own folder, with its own modules read anew."""

import importlib
import runpy
import sys
import traceback
from contextlib import chdir
from pathlib import Path
from types import ModuleType
from typing import Any

from ulastudy.common.errors import InputError


def execute(file: Path) -> tuple[dict[str, Any], list[Path]]:
    """The names that the file defines, and the files of the user's modules that it imports.

    Those are the modules beside it, and in any folder that it adds to `sys.path`.
    """
    search_path, no_bytecode = sys.path, sys.dont_write_bytecode
    sys.path = [str(file.parent), *search_path]
    sys.dont_write_bytecode = True  # bytecode would hide an edit made within the same second
    importlib.invalidate_caches()
    imported_earlier = _forget_modules({file.parent})
    try:
        with chdir(file.parent):
            defined = runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{file.name}, line {lines[-1]}" if lines else file.name
        raise InputError(f"{place} fails: {error!r}") from None
    finally:
        added = {(file.parent / entry).resolve() for entry in sys.path if entry not in search_path}
        imported = _forget_modules({file.parent, *filter(_is_users, added)})
        sys.modules.update(imported_earlier)
        sys.path, sys.dont_write_bytecode = search_path, no_bytecode
    sources = [getattr(module, "__file__", None) for module in imported.values()]
    return defined, sorted(Path(source).resolve() for source in sources if source)


def _is_users(folder: Path) -> bool:
    """Libraries add folders of their own to `sys.path`, and may not survive a second import."""
    return not {"site-packages", "dist-packages"} & set(folder.parts)


def _forget_modules(folders: set[Path]) -> dict[str, ModuleType]:
    """Take the modules and packages that lie in these folders out of `sys.modules`."""
    found = {
        name
        for name, module in sys.modules.copy().items()
        if name != "__main__" and "." not in name and folders & _folders_of(module)
    }
    names = [name for name in sys.modules if name.partition(".")[0] in found]
    return {name: sys.modules.pop(name) for name in names}


def _folders_of(module: ModuleType) -> set[Path]:
    """Where the module's file, or the package's folder, lies."""
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return set()
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
    return {Path(place).parent.resolve() for place in places}
