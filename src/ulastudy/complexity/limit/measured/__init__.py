"""The limit law's ingredients for any target, measured once for every ε and step size."""

from ulastudy.complexity.limit.measured.ingredients import MeasuredIngredients
from ulastudy.complexity.limit.measured.measurement import measure
from ulastudy.complexity.limit.measured.sizing import DEFAULT_WORK, Expense, forecast

__all__ = ["DEFAULT_WORK", "Expense", "MeasuredIngredients", "forecast", "measure"]
