"""From the functions as a user gives them to f and ∇f for batches of points."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.targets.user_code.autodiff import differentiated
from ulastudy.targets.user_code.definition import Definition
from ulastudy.targets.user_code.function import UserFunction
from ulastudy.targets.user_code.tiles import InTiles

_BATCH_HINT = "work along the last axis of x, or set `batched = False` to get one point at a time"
_POINT_HINT = "for one point x, the density must give one number, and its gradient d numbers"
# Guesses, relative to a coordinate of a Gaussian's step. They set the number of shards and the
# time estimate.
_BATCH_COST = 8.0
_JAX_COST = 40.0
_CALL_COST = 15_000.0  # of one point, whatever its dimension: ten microseconds

Function = Callable[[Array], Any]


class Form(NamedTuple):
    potential: UserFunction
    gradient: UserFunction
    gradient_cost: float


def form_of(given: Definition) -> Form:
    key, d = given.density_key, given.dimension
    density, slope, slope_key = getattr(given, key), given.gradient, "gradient"
    if given.uses_jax:
        (density, slope), slope_key = differentiated(density, key, d), f"the gradient of {key}"
        hint, cost = "write it with jax.numpy", _JAX_COST
    else:
        if slope is None:
            density, slope, slope_key = _part(density, 0), _part(density, 1), key
        hint, cost = _BATCH_HINT, _BATCH_COST
        if given.takes_batches:
            density, slope = InTiles(density), InTiles(slope)
        else:
            density, slope = _point_by_point(density), _point_by_point(slope)
            hint, cost = _POINT_HINT, _BATCH_COST + _CALL_COST / d
    negated, origin = key != "potential", np.zeros(d)
    potential = UserFunction(key, density, origin, negated, hint)
    return Form(potential, UserFunction(slope_key, slope, origin, negated, hint), cost)


def _part(both: Function, index: int) -> Function:
    def part(x: Array) -> Any:
        pair = both(x)
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("it must return a pair: the log density, then its gradient")
        return pair[index]

    return part


def _point_by_point(function: Function) -> Function:
    def for_batches(x: Array) -> Array:
        # Each result is copied at once, since the function may reuse its array for the next.
        values = np.array([np.array(function(point)) for point in x.reshape(-1, x.shape[-1])])
        return values.reshape(x.shape[:-1] + values.shape[1:])

    return for_batches
