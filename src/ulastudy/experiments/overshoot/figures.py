"""The gap at the paper's step size, and the two factors of the overshoot."""

import pandas as pd
from matplotlib.axes import Axes

from ulastudy.experiments.overshoot.findings import PROPOSITIONS
from ulastudy.plotting.canvas import GREY, Canvas, Plate, finish, looks
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries


def overshoot(canvas: Canvas) -> Plate:
    return canvas.nothing("")
