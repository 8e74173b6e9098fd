"""Standardising features, without blowing rounding errors up into one."""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError

_DOUBLE_NOISE = 1e-13  # relative; Excel keeps 15 digits, and a long sum loses one or two more
_SINGLE_NOISE = 4 * float(np.finfo(np.float32).eps)  # a few roundings in single precision
_RESIDUE_SIZE = 1e-9  # what is left of x − y, if both are below 10⁶ and equal but for rounding
_RESIDUE_BITS = 8  # such a residue is a small whole number times a power of two


def standardised(features: Array, names: list[str], file: str) -> Array:
    """Each column less its mean, divided by its standard deviation (ddof 0)."""
    for name, values in zip(names, features.T, strict=True):
        if _is_constant_to_rounding(np.ascontiguousarray(values)):
            raise InputError(
                f"{file}, column {name!r} is constant, up to rounding, and cannot be standardised; "
                "list it under `ignore`, or subtract the constant if its last digits are real"
            )
    return np.asarray((features - features.mean(axis=0)) / features.std(axis=0))


def _is_constant_to_rounding(values: Array) -> bool:
    spread, size = np.ptp(values), np.abs(values).max()
    if np.all(values == np.round(values)) and size < 2**53:  # whole numbers are exact
        return bool(spread == 0)
    if spread <= _DOUBLE_NOISE * size:
        return True
    if spread <= _SINGLE_NOISE * size:
        return _are_single_precision(np.unique(values))
    return bool(size < _RESIDUE_SIZE) and _are_residues(values)


def _are_single_precision(values: Array) -> bool:
    """Whether each is a float32, written in full or with its shortest digits."""
    single = values.astype(np.float32)
    return bool(np.all((single == values) | (single.astype(str).astype(float) == values)))


def _are_residues(values: Array) -> bool:
    """Tells 5.55e-17 = 2⁻⁵⁴ from a measurement in tiny units, such as 1.6e-19."""
    scaled = np.frexp(values)[0] * 2**_RESIDUE_BITS
    return bool(np.allclose(scaled, np.round(scaled), rtol=_DOUBLE_NOISE, atol=0))
