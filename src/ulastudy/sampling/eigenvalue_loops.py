"""The compiled loops that find the least and the greatest eigenvalue of many symmetric matrices.

LAPACK takes one matrix at a time, which leaves the processor's vector units idle on small ones.
Here every innermost loop runs over `WIDTH` matrices side by side. The method is Householder's
reduction and then bisection: Golub and Van Loan, Matrix Computations, 4th ed., §8.3.1 and §8.4.2.

All arrays are bare pointers. Matrix `b` has entry (i, j) at a[(i·d + j)·WIDTH + b], for j ≤ i, and
entry i of a vector at v[i·WIDTH + b].
"""

import numpy as np
from numpy import float32 as f32

from ulastudy.common.arrays import Array

WIDTH = 64
_HALVINGS = 22  # of the interval that holds an eigenvalue, which reach float32's resolution
_TINY = 1e-15  # guards a division, and is negligible beside entries of size 1


def load(matrices: Array, count: int, d: int, a: Array, scales: Array) -> None:
    """Divide each matrix by its largest entry, so that any units fit in float32."""
    for b in range(count):
        scale = 0.0
        for i in range(d):
            for j in range(i + 1):
                scale = max(scale, abs(matrices[(b * d + i) * d + j]))
        scales[b] = scale or 1.0
    for i in range(d):
        for j in range(i + 1):
            for b in range(count):
                a[(i * d + j) * WIDTH + b] = matrices[(b * d + i) * d + j] / scales[b]


def dot(first: int, d: int, v: Array, w: Array, total: Array) -> None:
    """Of the entries from `first` on."""
    for b in range(WIDTH):
        total[b] = 0
    for i in range(first, d):
        for b in range(WIDTH):
            total[b] += v[i * WIDTH + b] * w[i * WIDTH + b]


def choose_reflection(k: int, d: int, a: Array, v: Array, square: Array) -> None:
    """I − vvᵀ, which leaves one entry of column k below the diagonal. `a` gets its square."""
    for i in range(k + 1, d):
        for b in range(WIDTH):
            v[i * WIDTH + b] = a[(i * d + k) * WIDTH + b]
    dot(k + 1, d, v, v, square)
    top = (k + 1) * WIDTH
    for b in range(WIDTH):
        a[top * d + k * WIDTH + b] = square[b]
        length = np.sqrt(square[b]) + f32(_TINY)
        v[top + b] += length if v[top + b] > 0 else -length
    dot(k + 1, d, v, v, square)
    for b in range(WIDTH):
        square[b] = np.sqrt(f32(2) / square[b])  # now the factor that makes |v|² = 2
    for i in range(k + 1, d):
        for b in range(WIDTH):
            v[i * WIDTH + b] *= square[b]


def reflect(first: int, d: int, a: Array, v: Array, w: Array, vav: Array) -> None:
    """(I − vvᵀ) A (I − vvᵀ) = A − vwᵀ − wvᵀ, for w = Av − (vᵀAv/2) v."""
    for i in range(first, d):
        row = i * WIDTH
        for b in range(WIDTH):
            w[row + b] = a[row * d + row + b] * v[row + b]
        for column in range(first * WIDTH, row, WIDTH):
            for b in range(WIDTH):
                w[row + b] += a[row * d + column + b] * v[column + b]
            for b in range(WIDTH):
                w[column + b] += a[row * d + column + b] * v[row + b]
    dot(first, d, v, w, vav)
    for row in range(first * WIDTH, d * WIDTH, WIDTH):
        for b in range(WIDTH):
            w[row + b] -= vav[b] / f32(2) * v[row + b]
        for column in range(first * WIDTH, row + 1, WIDTH):
            for b in range(WIDTH):
                change = v[row + b] * w[column + b] + w[row + b] * v[column + b]
                a[row * d + column + b] -= change


def greatest(sign: f32, d: int, a: Array, low: Array, width: Array, pivot: Array) -> None:
    """Of sign·T, into `low`. x exceeds it exactly when all pivots of xI − sign·T are positive."""
    for b in range(WIDTH):
        low[b], width[b] = sign * a[b], 0
    for at in range((d + 1) * WIDTH, d * d * WIDTH, (d + 1) * WIDTH):
        for b in range(WIDTH):  # by Gershgorin's theorem, it lies from `low` to `low + width`
            low[b] = max(low[b], sign * a[at + b])
            width[b] = max(width[b], f32(2) * np.sqrt(a[at - WIDTH + b]))
    for _ in range(_HALVINGS):
        for b in range(WIDTH):
            width[b] /= f32(2)
            pivot[b] = low[b] + width[b] - sign * a[b]
        for at in range((d + 1) * WIDTH, d * d * WIDTH, (d + 1) * WIDTH):
            for b in range(WIDTH):
                following = low[b] + width[b] - sign * a[at + b] - a[at - WIDTH + b] / pivot[b]
                pivot[b] = following if pivot[b] > 0 else f32(0)
        for b in range(WIDTH):
            low[b] += f32(0) if pivot[b] > 0 else width[b]


def extremes(
    matrices: Array, count: int, d: int, a: Array, v: Array, w: Array, room: Array, out: Array
) -> None:
    """`out` gets each least eigenvalue, then each greatest. The other arrays are for scratch."""
    load(matrices, count, d, a, out)
    for k in range(d - 1):
        choose_reflection(k, d, a, v, room)
        reflect(k + 1, d, a, v, w, room)
    greatest(f32(1), d, a, room, v, w)
    for b in range(count):
        out[WIDTH + b] = out[b] * room[b]
    greatest(f32(-1), d, a, room, v, w)
    for b in range(count):
        out[b] *= -room[b]
