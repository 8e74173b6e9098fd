"""The gradient and the batching of a function that is written in JAX."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError
from ulastudy.targets.user_code.function import place_of

# JAX compiles anew for each shape, so every batch is cut into pieces of these sizes. The largest
# hides the cost of a call, yet keeps a model's points × rows of data small.
_PIECE_SIZES = 256, 16, 1

Batched = Callable[[Array], Array]


def differentiated(function: Callable[[Any], Any], name: str, d: int) -> tuple[Batched, Batched]:
    """A function of one point and its gradient, both for NumPy batches of shape (..., d)."""
    try:
        import jax  # optional, and slow to import
    except ImportError:
        raise InputError(
            f"{name}(x) has no `gradient`, and JAX is not there to derive one; define "
            "`gradient`, or run `pip install jax` and write the function with jax.numpy"
        ) from None

    def in_pieces(one_point: Callable[[Any], Any]) -> Batched:
        compiled = jax.jit(jax.vmap(one_point))

        def for_batches(x: Array) -> Array:
            points = x.reshape(-1, d)
            with jax.enable_x64(True):  # only here, so the user's own JAX code is left as it was
                results = [compiled(piece) for piece in _pieces(points)]
            values = np.concatenate([np.asarray(result) for result in results])[: len(points)]
            return values.reshape(x.shape[:-1] + values.shape[1:])

        return for_batches

    gradient = jax.grad(function)
    try:
        with jax.enable_x64(True):
            jax.eval_shape(gradient, np.zeros(d))
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        raise InputError(
            f"{name}(x) has no `gradient`, and JAX fails to derive one{place_of(error)} ({cause}); "
            f"define `gradient`, or use jax.numpy to compute one number from x of shape ({d},)"
        ) from None
    return in_pieces(function), in_pieces(gradient)


def _pieces(points: Array) -> list[Array]:
    """The last piece may be filled up with repeats, by less than half."""
    pieces = []
    while len(points):
        size = next(size for size in _PIECE_SIZES if 2 * len(points) > size)
        piece, points = points[:size], points[size:]
        pieces.append(piece if len(piece) == size else np.resize(piece, (size, piece.shape[1])))
    return pieces
