"""The ULA step."""

from typing import Any


def ula_step(position: Any, slope: Any, step_size: Any, noise: Any) -> Any:
    """X − η∇f(X) + √(2η) Z: equations (1) and (3) of Paper A, for slope = ∇f(X).

    It takes single numbers in the compiled kernel, and whole arrays elsewhere. `noise` holds
    √(2η) Z, and an array is overwritten with the result. The two small terms meet first, so that a
    drift below the position's rounding is not lost.
    """
    noise -= step_size * slope
    noise += position
    return noise
