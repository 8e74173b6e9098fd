"""The covariance experiment's figures."""

from ulastudy.figures.error_grids import error_budget, error_planes
from ulastudy.figures.scaling import complexity, gap

__all__ = ["complexity", "error_budget", "error_planes", "gap"]
