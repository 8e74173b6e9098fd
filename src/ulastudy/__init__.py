"""One long Langevin chain against many parallel ones, and the tails of their iterates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ulastudy.api import advise, estimate, measure, plot, reference, sample

__all__ = ["advise", "estimate", "measure", "plot", "reference", "sample"]


def __getattr__(name: str) -> Any:
    """Load xarray only on demand: every simulation job imports this package."""
    if name == "__version__":
        return import_module("importlib.metadata").version("ulastudy")
    if name in __all__:
        return getattr(import_module("ulastudy.api"), name)
    raise AttributeError(f"module 'ulastudy' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
