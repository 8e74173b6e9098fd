"""The limit law's ingredients for any target, measured once for every ε and step size."""

from ulastudy.complexity.limit.measured.design import DEFAULT_WORK, Forecast, forecast
from ulastudy.complexity.limit.measured.ingredients import MeasuredIngredients
from ulastudy.complexity.limit.measured.measurement import measure

__all__ = ["DEFAULT_WORK", "Forecast", "MeasuredIngredients", "forecast", "measure"]
