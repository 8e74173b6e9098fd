"""Ticks that can be read on a logarithmic axis."""

import math

from matplotlib import ticker
from matplotlib.axis import Axis

from ulastudy.common.arrays import Array
from ulastudy.plotting.words import number

_MOST_TICKS = 8  # whose labels fit side by side under a small panel


def log_ticks(axis: Axis, values: Array) -> None:
    """At the grid's own values if they are few, and otherwise dense enough to read."""
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_formatter(ticker.NullFormatter())
    if len(values) and len(_apart(axis, values)) == len(values) and values[-1] < 1e4:
        ticks_at(axis, values)
    elif high < 5 * low:
        axis.set_major_locator(ticker.MaxNLocator(4))
        axis.set_major_formatter(ticker.FormatStrFormatter("%.3g"))
        axis.set_minor_locator(ticker.NullLocator())
    elif high < 200 * low and low > 1e-3 and high < 1e4:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=10))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    elif high < 100 * low:  # there may be only one power of ten
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3), numticks=10))
        axis.set_major_formatter(lambda value, _: number(value))


def ticks_at(axis: Axis, values: Array) -> None:
    """At as many of these rising values as have room, and nowhere else."""
    kept = _apart(axis, values)
    axis.set_ticks(kept, [f"{value:.4g}" for value in kept])
    axis.set_minor_locator(ticker.NullLocator())


def _apart(axis: Axis, values: Array) -> list[float]:
    low, high = sorted(axis.get_view_interval())
    kept = [values[-1]]
    for value in values[-2::-1]:
        if math.log(kept[-1] / value) > math.log(high / low) / _MOST_TICKS:
            kept.append(value)
    return kept[::-1]
