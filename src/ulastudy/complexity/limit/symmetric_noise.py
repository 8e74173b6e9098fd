"""Endless sequences of symmetric standard normal matrices, any part of which can be had again."""

import math
from functools import lru_cache

import numpy as np

from ulastudy.common.arrays import Array

CORNER = 16  # the leading rows and columns that all larger matrices with one seed share
_BLOCK = 2**20  # random numbers made at once


def symmetric_noise(seed: int, d: int, draws: range) -> Array:
    """These consecutive draws of the sequence, with shape (draw, d, d)."""
    per_block = max(1, _BLOCK // max(d, CORNER) ** 2)
    blocks = range(draws.start // per_block, math.ceil(draws.stop / per_block))
    first = draws.start % per_block
    parts = [_block(seed, d, per_block, block) for block in blocks]
    noise = np.concatenate(parts) if len(parts) > 1 else parts[0]
    return noise[first : first + len(draws)]


@lru_cache(maxsize=24)
def _block(seed: int, d: int, count: int, block: int) -> Array:
    noise = np.random.default_rng([seed, d, block]).standard_normal((count, d, d), np.float32)
    noise = np.where(np.tri(d, dtype=bool), noise, noise.mT)
    if d > CORNER:
        draws = range(block * count, (block + 1) * count)
        noise[:, :CORNER, :CORNER] = symmetric_noise(seed, CORNER, draws)
    return noise
