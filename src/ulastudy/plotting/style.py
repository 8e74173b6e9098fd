"""The `figures` section of a study file, and the files that a figure has."""

from typing import Annotated

from pydantic import Field

from ulastudy.common.settings import Count, OneOrMore, Positive, Section

FIGURE_SUFFIXES = ".png", ".pdf", ".csv", ".txt"  # two renderings, the plotted data, the caption


class Figures(Section):
    """Style, and the slices shown. Editing these simulates nothing."""

    width: Annotated[float, Field(ge=3, le=20)] = 7.0
    """Inches."""
    font_size: Annotated[float, Field(ge=4, le=24)] = 8.0
    """Points."""
    d: Count | None = None
    """For figures of one cell per target: the nearest dimension is shown."""
    epsilon: Positive | None = None
    """Likewise, the nearest ε."""
    headline: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)] | None = None
    """The targets that the figures `gap` and `complexity` show, if not all of `targets`."""
