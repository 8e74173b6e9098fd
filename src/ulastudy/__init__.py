"""One long Langevin chain against many parallel ones, and the tails of their iterates."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ulastudy.api import measure

__all__ = ["measure"]


def __getattr__(name: str) -> Any:
    """Load xarray only on demand: every simulation job imports this package."""
    if name == "measure":
        from ulastudy.api import measure

        return measure
    raise AttributeError(f"module 'ulastudy' has no attribute {name!r}")
