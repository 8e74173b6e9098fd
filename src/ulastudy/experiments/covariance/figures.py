"""The figures of the covariance experiment. Each has a file in `drawing/`."""

from ulastudy.experiments.covariance.drawing.complexity import complexity
from ulastudy.experiments.covariance.drawing.error_budget import error_budget
from ulastudy.experiments.covariance.drawing.error_planes import error_planes
from ulastudy.experiments.covariance.drawing.gap import gap
from ulastudy.experiments.covariance.drawing.protocol import protocol

__all__ = ["complexity", "error_budget", "error_planes", "gap", "protocol"]
