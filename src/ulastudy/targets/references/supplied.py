"""A covariance that the user supplies. Errors are measured against it, so it is not trusted."""

import numpy as np

from ulastudy.common.arrays import operator_norm
from ulastudy.common.errors import InputError
from ulastudy.targets.base import Reference, Target
from ulastudy.targets.references.sampled import sampled_reference

_ROUGH = 0.02  # tolerance of the quick reference against which it is checked
_TYPED_DIGITS = 1e-3  # relative; it may have been rounded


def supplied_reference(target: Target) -> Reference | None:
    covariance = target.supplied_covariance
    if covariance is None:
        return None
    rough = sampled_reference(target, _ROUGH, np.random.default_rng(0))
    distance = float(operator_norm(covariance - rough.covariance))
    if distance > 3 * rough.error + _TYPED_DIGITS * rough.norm:
        frame = "" if target.original is target else ", once both are preconditioned"
        raise InputError(
            f"`covariance` differs from a sampled one by {distance:.3g} ± {rough.error:.1g} "
            f"in operator norm{frame}; correct it, or remove it to have it computed"
        )
    return Reference(covariance, 0.0, "supplied", rough.curvature)
