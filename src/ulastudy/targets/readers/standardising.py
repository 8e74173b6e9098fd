"""Standardising features, without blowing rounding errors up into one."""

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.common.errors import InputError

_DOUBLE_NOISE = 1e-9  # relative; the last of the ten digits that a spreadsheet shows
_SINGLE_NOISE = 1e-6  # relative; several roundings in single precision
_SINGLE_VALUES = 18  # no more single-precision numbers fit into such a range
_SINGLE_FRACTIONS = 2**23  # larger single-precision numbers are whole
_RESIDUE_SIZE = 1e-9  # what is left of x − y, if both are below 10⁶ and equal but for rounding
# Such a residue is a short whole number times a power of two. Each pair is its length in bits and
# a relative tolerance: for the six digits that Excel writes, and for the fifteen that R does.
_RESIDUE_FORMS = ((8, 1e-5), (22, 1e-13))
_NEAR_ZERO = (1e-17, 1e-12)  # where rounding leaves a function that should be zero, as sin(kπ)


def standardised(features: Array, names: list[str], file: str) -> Array:
    """Each column less its mean, divided by its standard deviation (ddof 0)."""
    for name, values in zip(names, features.T, strict=True):
        if _is_constant_to_rounding(np.ascontiguousarray(values)):
            raise InputError(
                f"{file}, column {name!r} is constant, up to rounding, and cannot be standardised; "
                "list it under `ignore`, or if it really varies, subtract the constant and rescale"
            )
    deviations = features.std(axis=0)
    centred: Array = features - features.mean(axis=0)
    centred /= deviations  # in place, since the data may fill much of the memory
    return centred


def _is_constant_to_rounding(values: Array) -> bool:
    spread, size = np.ptp(values), np.abs(values).max()
    if np.all(values == np.round(values)) and size < 2**53:  # whole numbers are exact
        return bool(spread == 0)
    may_be_single = size < _SINGLE_FRACTIONS and len(np.unique(values)) <= _SINGLE_VALUES
    noise = _SINGLE_NOISE if may_be_single else _DOUBLE_NOISE
    return bool(spread <= noise * size) or _is_zero_to_rounding(values, size)


def _is_zero_to_rounding(values: Array, size: float) -> bool:
    """Tells 5.55112e-17 = 2⁻⁵⁴ from a measurement in tiny units, such as 1.6e-19."""
    if _NEAR_ZERO[0] < size < _NEAR_ZERO[1] and values.min() <= 0 <= values.max():
        return True
    return bool(size < _RESIDUE_SIZE) and any(_are_short(values, *form) for form in _RESIDUE_FORMS)


def _are_short(values: Array, bits: int, tolerance: float) -> bool:
    scaled = np.frexp(values)[0] * 2**bits
    return bool(np.allclose(scaled, np.round(scaled), rtol=tolerance, atol=0))
