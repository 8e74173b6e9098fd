"""Burn-in times, costs and gaps, each as draws that carry every source of its error.

Draw 0 is the estimate, and the rest are its resamples.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ulastudy.common.arrays import Array, operator_norm
from ulastudy.complexity.answer import RESAMPLES, spread_out
from ulastudy.complexity.large_d.costs import least_costs
from ulastudy.complexity.large_d.edge import Edges
from ulastudy.complexity.large_d.law import BULK_RESAMPLES, BulkLaw
from ulastudy.complexity.limit.optimum import LAW_ERROR
from ulastudy.sampling.noise import Stream

# From a step size to its law. A measured law is followed by its resamples; an exact one is alone.
Laws = Callable[[float], list[BulkLaw]]

SMALLEST_MEASURED_D = 16  # below it, the bulk of a ridge or a lever is too far from isotropic
_SMALL_STEP = 0.01  # times ε/√d: a step size whose bias is below 1% of ε on every target here

# Standard deviations of what a measured law leaves out, as shares. docs/log-d.md lists the checks.
_RATE_ERROR = 0.007  # of a time or a cost, from carrying it across step sizes
_BIAS_ERROR = 0.015  # of the discretisation bias, likewise
_BULK_ERROR = 0.3  # over d, of a cost: the bulk is not quite Gaussian, and hides a direction


class StartUp(NamedTuple):
    """How parallel chains approach π_η, at one step size."""

    time: Array  # from which the start-up bias stays below ε
    discretisation_bias: Array


class Gap(NamedTuple):
    """Both estimators' least costs, at one step size."""

    step_size: float
    discretisation_bias: float
    single: Array
    parallel: Array
    burn_in_time: Array  # of the parallel chains, at their optimum


def settling(laws: list[BulkLaw], epsilon: float, stream: Stream) -> StartUp:
    """At the laws' step size. An exact time is a whole number of steps."""
    found = np.array([[law.burn_in_time(epsilon), law.discretisation_norm] for law in laws])
    if len(laws) == 1:
        step_size, (time, bias) = laws[0].step_size, found[0]
        whole = step_size * math.ceil(time / step_size)
        return StartUp(np.full(RESAMPLES + 1, whole), np.full(RESAMPLES + 1, bias))
    draws = spread_out(found, stream.child("noise", laws[0].d).generator)
    draws *= _errors([_RATE_ERROR, _BIAS_ERROR], stream.child("method"))
    return StartUp(*np.maximum(draws.T, 0))


def gaps(laws_at: Laws, epsilon: float, delta: float, d: int, stream: Stream) -> tuple[Gap, Gap]:
    """At the largest η of ε/2, ε/4, … whose bias is at most ε/2, and at a negligible η.

    Give one stream to all d. Their noises are then independent, and their method's errors alike.
    """
    edges = Edges.draw(d, _draws(d, delta), stream.child("edges", d).generator)
    small = laws_at(_SMALL_STEP * epsilon / math.sqrt(d))
    # The bias is nearly linear in η, which saves measuring at step sizes that are far too large.
    slope = small[0].discretisation_norm / small[0].step_size
    step_size = epsilon / 2 ** max(1, math.ceil(math.log2(2 * slope)))
    laws = laws_at(step_size)
    while max(law.discretisation_norm for law in laws) > epsilon / 2:
        step_size /= 2
        laws = laws_at(step_size)
    return _gap(laws, edges, epsilon, delta, stream), _gap(small, edges, epsilon, delta, stream)


def _draws(d: int, delta: float) -> int:
    """Enough for about 1% of a cost. The top eigenvalue varies less as d grows."""
    return math.ceil(min(max(2**16 / d, 256), 4096) * max(1, 0.1 / delta))


def _gap(laws: list[BulkLaw], edges: Edges, epsilon: float, delta: float, stream: Stream) -> Gap:
    law, noise = laws[0], stream.child("noise", laws[0].d)
    found = [least_costs(law, edges, epsilon, delta)]
    for resampled in laws[1:] or [law] * BULK_RESAMPLES:
        found.append(least_costs(resampled, edges.resample(noise.generator), epsilon, delta))
    draws = np.exp(spread_out(np.log(found), noise.generator))

    of_law = LAW_ERROR * epsilon / float(operator_norm(law.covariance))
    draws *= _errors([of_law, of_law, 0], stream.child("law"))
    if laws[1:]:
        of_cost = math.hypot(_RATE_ERROR, _BULK_ERROR / law.d)
        draws *= _errors([of_cost] * 3, stream.child("method"))
        # A cost goes with (ε − bias)⁻², so an error in the bias moves both costs alike.
        leverage = 2 * law.discretisation_norm / (epsilon - law.discretisation_norm)
        draws[:, :2] *= _errors([leverage * _BIAS_ERROR], stream.child("bias"))
    return Gap(law.step_size, law.discretisation_norm, *draws.T)


def _errors(deviations: list[float], stream: Stream) -> Array:
    """Independent factors whose logs have these standard deviations, below a row of ones."""
    normals = stream.generator.standard_normal((RESAMPLES, len(deviations)))
    return np.vstack([np.ones(len(deviations)), np.exp(normals * deviations)])
