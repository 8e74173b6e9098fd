"""Matplotlib as it is shipped, whatever settings the user keeps for figures of their own."""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path


@contextmanager
def matplotlib_defaults() -> Iterator[None]:
    """Import seaborn and Matplotlib only inside this block. The user's settings return after it."""
    if "matplotlib" not in sys.modules:
        _import_matplotlib()
    import matplotlib

    # Our figures never use the backend, and a change to it would outlast the block.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults):  # type: ignore[arg-type]
        yield


def _import_matplotlib() -> None:
    """A plain import fails on an unknown MPLBACKEND, or on a matplotlibrc that is not UTF-8.

    Matplotlib reads the matplotlibrc of the working folder in preference to all others, so it is
    imported from the folder of its own.
    """
    package = find_spec("matplotlib")
    assert package is not None
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        with chdir(Path(str(package.origin)).with_name("mpl-data")):
            import matplotlib
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend

    # A notebook goes on to draw the user's figures, with those of their settings that are valid.
    with suppress(OSError, ValueError):
        matplotlib.rcParams.update(
            matplotlib.rc_params_from_file(
                matplotlib.matplotlib_fname(), use_default_template=False
            )
        )
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
