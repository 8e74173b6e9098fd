"""The ULA step."""

from ulastudy.common.arrays import Array
from ulastudy.common.calculus import Gradient


def ula_step(position: Array, gradient: Gradient, step_size: Array, noise: Array) -> Array:
    """X − η∇f(X) + √(2η) Z: equations (1) and (3) of Paper A.

    `noise` holds √(2η) Z and is overwritten with the result. The two small terms meet first, so
    that a drift below the position's rounding is not lost. `step_size` is a 0-d array of the
    position's dtype, which NumPy multiplies faster than a Python float.
    """
    noise -= step_size * gradient(position)
    noise += position
    return noise
