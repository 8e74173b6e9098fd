"""Fonts, colours and line styles."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import seaborn as sns

Look = dict[str, Any]  # a line's properties, as Matplotlib takes them

# After Okabe and Ito's and Paul Tol's schemes, without the pale ones. The first six are safe for
# the colour-blind, and the first eight differ in hue. Markers and labels tell the others apart.
_TARGET_COLOURS = ["#0072B2", "#D98E00", "#009E73", "#C84B00", "#332288", "#C4649A"]
_TARGET_COLOURS += ["#6B4C1E", "#8A9A1B", "#2F9BD6", "#117733", "#661100", "#52708A"]
_OTHER_COLOURS = ["black", "#AA2266", "0.55"]  # so that a target's colour means nothing else
_MARKERS = "osD^vP<X>ph"  # one fewer than the colours, so that no pair repeats soon


def theme(font_size: float) -> dict[str, Any]:
    sized = ["font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize"]
    return {
        **sns.axes_style("ticks"),
        **sns.plotting_context("paper"),
        **dict.fromkeys([*sized, "legend.fontsize", "legend.title_fontsize"], font_size),
        "font.family": "STIXGeneral",
        "mathtext.fontset": "stix",
        **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.7),
        **dict.fromkeys(["xtick.minor.width", "ytick.minor.width"], 0.5),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 3),
        **dict.fromkeys(["xtick.minor.size", "ytick.minor.size"], 1.5),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "lines.markersize": 0.4 * font_size,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "savefig.dpi": 160,
    }


def target_looks(names: Sequence[str]) -> dict[str, Look]:
    """A colour and a marker for each of the study's targets."""
    return _looks(names, _TARGET_COLOURS)


def other_looks(names: Sequence[Any]) -> dict[Any, Look]:
    """For up to three things that are not targets, such as the estimators."""
    return _looks(names, _OTHER_COLOURS)


def _looks(names: Sequence[Any], colours: list[str]) -> dict[Any, Look]:
    triples = zip(names, cycle(colours), cycle(_MARKERS), strict=False)
    return {name: {"color": colour, "marker": marker} for name, colour, marker in triples}
