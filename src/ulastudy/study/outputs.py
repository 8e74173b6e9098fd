"""The datasets and figures that each experiment produces."""

from typing import NamedTuple


class Outputs(NamedTuple):
    datasets: tuple[str, ...]
    figures: tuple[str, ...]  # each is the function of that name in figures/<experiment>.py


OUTPUTS = {
    "covariance": Outputs(
        ("errors", "complexity", "fits"), ("gap", "complexity", "error_budget", "error_planes")
    ),
    "burn_in": Outputs(("burn_in",), ("burn_in",)),
    "decomposition": Outputs(("decomposition",), ("decomposition",)),
    "concentration": Outputs(("concentration",), ("concentration",)),
    "ingredients": Outputs(("ingredients",), ("ingredients",)),
    "frontier": Outputs(("frontier",), ("frontier",)),
    "sensitivity": Outputs(("sensitivity",), ("sensitivity",)),
    "tails": Outputs(("tails", "tightness"), ("survival", "radius", "lyapunov", "tightness")),
}
FIGURE_SUFFIXES = ".png", ".pdf", ".csv", ".txt"  # two renderings, the plotted data, the caption
