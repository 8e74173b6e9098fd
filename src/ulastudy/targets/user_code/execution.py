"""Running a user's Python file, and its functions, from its own folder and with its own modules."""

import importlib
import os
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from ulastudy.common.errors import InputError
from ulastudy.targets.user_code.definition import DENSITY_KEYS


def execute(file: Path) -> tuple[dict[str, Any], list[Path]]:
    """The names that the file defines, and the files of the user's modules that it imports.

    Those are the modules beside it, and in any folder that it adds to `sys.path`. The list grows
    when the potential or the gradient imports another.
    """
    importlib.invalidate_caches()
    home = _Home(file.parent)
    try:
        defined = home.around(runpy.run_path)(str(file))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{file.name}, line {lines[-1]}" if lines else file.name
        raise InputError(f"{place} fails: {error!r}") from None
    for name in *DENSITY_KEYS, "gradient":
        if callable(defined.get(name)):
            defined[name] = home.around(defined[name])
    return defined, home.sources


class _Home:
    """The working folder, search path and modules of one file, in force only while its code runs.

    So two targets may each have a `helper.py`, and an edited one is read anew.
    """

    def __init__(self, folder: Path) -> None:
        self.sources: list[Path] = []
        self._folder = str(folder)
        self._outer_path = list(sys.path)
        self._search_path = [str(folder), *sys.path]
        self._modules: dict[str, ModuleType] = {}
        self._to_hide = set(_modules_in({folder}))  # a notebook may have imported them already

    def around(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        # Every step of every chain comes here, so it does without context managers.
        def at_home(argument: Any) -> Any:
            folder = os.getcwd()  # noqa: PTH109 (Path.cwd is several times slower)
            search_path, no_bytecode = sys.path, sys.dont_write_bytecode
            os.chdir(self._folder)
            sys.path = self._search_path
            sys.dont_write_bytecode = True  # bytecode would hide an edit within the same second
            hidden = {name: sys.modules.pop(name) for name in self._to_hide if name in sys.modules}
            sys.modules.update(self._modules)
            counts = len(sys.modules), len(sys.path)
            try:
                return function(argument)
            finally:
                if (len(sys.modules), len(sys.path)) != counts:
                    self._note_imports()
                for name in self._modules:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)
                sys.path, sys.dont_write_bytecode = search_path, no_bytecode
                os.chdir(folder)

        return at_home

    def _note_imports(self) -> None:
        added = {e: Path(self._folder, e).resolve() for e in sys.path if e not in self._outer_path}
        # Python caches an entry such as "../lib" by its text, which another file may use too.
        self._search_path = list(dict.fromkeys(str(added.get(e, e)) for e in sys.path))
        self._modules = _modules_in({Path(self._folder), *filter(_is_users, added.values())})
        self._to_hide.update(self._modules)
        files = [getattr(module, "__file__", None) for module in self._modules.values()]
        self.sources[:] = sorted(Path(file).resolve() for file in files if file)


def _is_users(folder: Path) -> bool:
    """Libraries add folders of their own to `sys.path`, and may not survive a second import."""
    return not {"site-packages", "dist-packages"} & set(folder.parts)


def _modules_in(folders: set[Path]) -> dict[str, ModuleType]:
    """The imported modules and packages that lie in these folders."""
    found = {
        name
        for name, module in sys.modules.copy().items()
        if name != "__main__" and "." not in name and folders & _folders_of(module)
    }
    names = [name for name in sys.modules if name.partition(".")[0] in found]
    return {name: sys.modules[name] for name in names}


def _folders_of(module: ModuleType) -> set[Path]:
    """Where the module's file, or the package's folder, lies."""
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return set()
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
    return {Path(place).parent.resolve() for place in places}
