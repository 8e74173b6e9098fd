"""Paper A's bounds on covariance estimation.

Every `delta` is the failure probability as the paper writes it: Theorem 1 and Proposition 15 fail
with probability 4δ, Propositions 13 and 14 with 2δ, and Propositions 2 and 3 with δ.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ulastudy.theory.bound import ONLY_MEASURED, Bound, unmet


@dataclass(frozen=True)
class Setting:
    """ULA with step size η on a potential with αI ⪯ ∇²f ⪯ βI."""

    alpha: float
    beta: float
    d: int
    step_size: float
    start_moment: float = 0.0  # E|X₀ − x*|²
    start_lsi: float = 0.0  # κ₀, the log-Sobolev constant of X₀: 0 for a fixed point
    exact_gradient: bool = True
    curvature_is_promised: bool = True

    @property
    def objection(self) -> str:
        """Why Assumption 1 or η < 1/β fails, if it does."""
        return unmet(
            (self.curvature_is_promised, ONLY_MEASURED),
            (0 < self.alpha <= self.beta, "needs a strongly convex potential"),
            (0 < self.step_size * self.beta < 1, "needs η < 1/β"),
            (self.exact_gradient, "needs exact gradients"),
        )

    @property
    def rate(self) -> float:
        """L = −log(1 − αη), the contraction per step; NaN outside the hypotheses."""
        return math.nan if self.objection else -math.log1p(-self.alpha * self.step_size)

    def bound(self, value: float, *hypotheses: tuple[bool, str]) -> Bound:
        return Bound.unless(self.objection or unmet(*hypotheses), value)

    def burn_in_to_shrink(self, factor: float) -> float:
        """The least m ≥ 0 with factor · (1 − αη)^(m+1) ≤ 1, not rounded."""
        return max(0.0, math.log(factor) / self.rate - 1) if factor > 1 else 0.0


class Prescription(NamedTuple):
    """What Proposition 2 or 3 asks for, not rounded. All NaN if there is a `reason`."""

    step_size: float
    burn_in: float
    size: float  # n, or N
    cost: float  # gradients: m + n, or N(m + 1)
    reason: str = ""


def effective_dimension(d: int, delta: float) -> float:
    """K(δ) = 9d + 4 log(1/δ), which every concentration bound shares."""
    return 9 * d - 4 * math.log(delta)


def theorem1_burn_in(setting: Setting, length: int) -> Bound:
    """Theorem 1's threshold on m, as printed (see E4)."""
    spread = 4 * (setting.start_moment + setting.d / setting.alpha) / length
    factor = max(setting.start_lsi, spread) / setting.step_size
    return setting.bound(setting.burn_in_to_shrink(factor))


def _chain_ratio(setting: Setting, length: int, delta: float) -> float:
    """r = K(δ)/(αηn)."""
    return effective_dimension(setting.d, delta) / (setting.alpha * setting.step_size * length)


def _after_theorem1_burn_in(setting: Setting, burn_in: int, length: int, value: float) -> Bound:
    threshold = theorem1_burn_in(setting, length).value
    return setting.bound(value, (burn_in >= threshold, "needs Theorem 1's burn-in"))


def _after_proposition4_burn_in(setting: Setting, burn_in: int, value: float) -> Bound:
    threshold = setting.burn_in_to_shrink(setting.start_lsi / (2 * setting.step_size))
    return setting.bound(value, (burn_in >= threshold, "needs Proposition 4's burn-in"))


def theorem1(setting: Setting, burn_in: int, length: int, delta: float) -> Bound:
    """Theorem 1 as proved (E1): ‖Σ̂ − EΣ̂‖ ≤ (16/α) max(√(2r), r)."""
    r = _chain_ratio(setting, length, delta)
    value = 16 / setting.alpha * max(math.sqrt(2 * r), r)
    return _after_theorem1_burn_in(setting, burn_in, length, value)


def theorem1_as_printed(setting: Setting, burn_in: int, length: int, delta: float) -> Bound:
    """Theorem 1 as stated, with 8√r where the proof has √(2r)."""
    r = _chain_ratio(setting, length, delta)
    value = 16 / setting.alpha * max(8 * math.sqrt(r), r)
    return _after_theorem1_burn_in(setting, burn_in, length, value)


def proposition13(setting: Setting, burn_in: int, length: int, delta: float) -> Bound:
    """The outer product of the centred sample mean deviates by at most 8r/α."""
    value = 8 * _chain_ratio(setting, length, delta) / setting.alpha
    return _after_proposition4_burn_in(setting, burn_in, value)


def proposition14(setting: Setting, burn_in: int, length: int, delta: float) -> Bound:
    """The centred second moment deviates by at most half of Theorem 1's bound."""
    whole = theorem1(setting, burn_in, length, delta)
    return Bound(whole.value / 2, whole.reason)


def proposition15(setting: Setting, n_chains: int, delta: float) -> Bound:
    """‖Σ̃ − EΣ̃‖ ≤ (16/α) max(√q, q) with q = K(δ)/N, under the hypothesis that E5 adds."""
    q = effective_dimension(setting.d, delta) / n_chains
    return setting.bound(
        16 / setting.alpha * max(math.sqrt(q), q),
        (setting.start_lsi <= 2 / setting.alpha, "needs a start with LSI constant ≤ 2/α (E5)"),
    )


def recipe_step_size(alpha: float, beta: float, d: int, epsilon: float) -> float:
    """The largest step size that Propositions 2 and 3 allow."""
    return alpha**3 * epsilon**2 / (2700 * beta**2 * d**2)


def _recipe_setting(alpha: float, beta: float, d: int, epsilon: float) -> Setting:
    return Setting(alpha, beta, d, recipe_step_size(alpha, beta, d, epsilon))


def _refusal(setting: Setting, epsilon: float) -> Prescription | None:
    small = epsilon <= 1 and epsilon * setting.alpha <= 1
    reason = setting.objection if small else "needs ε ≤ min(1, 1/α)"
    return Prescription(math.nan, math.nan, math.nan, math.nan, reason) if reason else None


def proposition2(alpha: float, beta: float, d: int, epsilon: float, delta: float) -> Prescription:
    """One chain from x*; its cost is equation (5). The burn-in is always 0 (E6)."""
    setting = _recipe_setting(alpha, beta, d, epsilon)
    if refusal := _refusal(setting, epsilon):
        return refusal
    eta = setting.step_size
    length = 4608 * effective_dimension(d, delta / 4) / (eta * alpha**3 * epsilon**2)
    burn_in = setting.burn_in_to_shrink(4 * d / (alpha * eta * length))
    return Prescription(eta, burn_in, length, burn_in + length)


def proposition3(alpha: float, beta: float, d: int, epsilon: float, delta: float) -> Prescription:
    """Parallel chains from x*; their cost is equation (6)."""
    setting = _recipe_setting(alpha, beta, d, epsilon)
    if refusal := _refusal(setting, epsilon):
        return refusal
    steps = 2 * predicted_gap(alpha, d, epsilon) / setting.rate
    n_chains = 2304 * effective_dimension(d, delta / 4) / (alpha * epsilon) ** 2
    return Prescription(setting.step_size, steps - 1, n_chains, steps * n_chains)


def predicted_gap(alpha: float, d: int, epsilon: float) -> float:
    """log(48d/(αε)), the ratio of (6) to (5). A ratio of upper bounds, so not itself a bound."""
    return math.log(48 * d / (alpha * epsilon))


def proposition4(setting: Setting, burn_in: int) -> Bound:
    """The log-Sobolev constant 2/(α²η) of the joint law of the kept iterates."""
    return _after_proposition4_burn_in(setting, burn_in, 2 / (setting.alpha**2 * setting.step_size))


def lemma5(mean: float, weight: float, norm: float, lsi: float) -> Bound:
    """Bound on log E exp(t YᵀAY), from E[YᵀAY], t, ‖A‖ and the LSI constant of Y."""
    u = 2 * norm * lsi * weight
    return Bound(weight * mean / (1 - u)) if u < 1 else Bound(math.nan, "needs 2‖A‖κt < 1")


def _relax(start: float, limit: float, exponent: float) -> float:
    return math.exp(-exponent) * start - math.expm1(-exponent) * limit


def lemma6(setting: Setting, step: int) -> Bound:
    """The log-Sobolev constant of X_i."""
    return setting.bound(_relax(setting.start_lsi, 2 / setting.alpha, 2 * step * setting.rate))


def lemma7(setting: Setting, burn_in: int, length: int) -> Bound:
    """‖Cov(sample mean)‖ ≤ C/n, with Proposition 4's constant C."""
    constant = proposition4(setting, burn_in)
    return Bound(constant.value / length, constant.reason)


def proposition8_target(setting: Setting) -> Bound:
    """Proposition 8(1): the second moment of π about x*."""
    return setting.bound(setting.d / setting.alpha)


def proposition8_stationary(setting: Setting) -> Bound:
    """Proposition 8(2): the second moment of π_η about x*."""
    return setting.bound(2 * setting.d / setting.alpha)


def proposition8_iterate(setting: Setting, step: int) -> Bound:
    """Proposition 8(3): the second moment of X_i about x*."""
    limit = proposition8_stationary(setting).value
    return setting.bound(_relax(setting.start_moment, limit, step * setting.rate))


def proposition9_stationary(setting: Setting) -> Bound:
    """Proposition 9(1): W₂(π_η, π), not squared, as printed (see E7)."""
    alpha, beta, d, eta = setting.alpha, setting.beta, setting.d, setting.step_size
    terms = 2 * d + d**2 * beta**2 * eta / alpha + d**2 * eta**2 / 6
    return setting.bound(2 * beta / alpha * math.sqrt(eta * terms))


def proposition9_iterate(setting: Setting, step: int) -> Bound:
    """W₂(X_i, π_η), not squared: Proposition 9(2) with the cross term restored (E3)."""
    distance = math.sqrt(setting.start_moment) + math.sqrt(2 * setting.d / setting.alpha)
    return setting.bound(math.exp(-step * setting.rate) * distance)


def proposition9_iterate_as_printed(setting: Setting, step: int) -> Bound:
    """Proposition 9(2) as stated, not squared. False for some asymmetric targets (E3)."""
    square = setting.start_moment + 2 * setting.d / setting.alpha
    return setting.bound(math.sqrt(math.exp(-step * setting.rate) * square))


def lemma10(second_moment: float, other_second_moment: float, wasserstein: float) -> float:
    """Lemma 10(a): how far two second-moment matrices differ. Covariances (b): twice this."""
    return (math.sqrt(second_moment) + math.sqrt(other_second_moment)) * wasserstein


def lemma11(a: float, b: float, c: float) -> float:
    """An upper bound on the minimum of aλ² − bλ over [0, c]."""
    return -min(b**2 / (4 * a), b * c / 2)


def lemma12(a: float, b: float, c: float, delta: float) -> float:
    """The least t with exp(c − min(at², bt)) ≤ δ."""
    h = c - math.log(delta)
    return max(h / b, math.sqrt(h / a))


def discretisation_bias(setting: Setting) -> Bound:
    """First term of (4), from Lemma 10(b) and Propositions 8 and 9(1)."""
    moments = proposition8_target(setting).value, proposition8_stationary(setting).value
    return setting.bound(2 * lemma10(*moments, proposition9_stationary(setting).value))


def parallel_start_up_bias(setting: Setting, burn_in: int, n_chains: int) -> Bound:
    """Second term of (4) for EP-ULA: Lemma 10(b) at X_{m+1}, plus ‖Cov X_{m+1}‖/N."""
    step = burn_in + 1
    moments = proposition8_iterate(setting, step).value, proposition8_stationary(setting).value
    transient = 2 * lemma10(*moments, proposition9_iterate(setting, step).value)
    return setting.bound(transient + lemma6(setting, step).value / n_chains)


def single_start_up_bias(setting: Setting, burn_in: int, length: int) -> Bound:
    """Second term of (4) for one chain: Lemma 10(b) summed over the iterates, plus Lemma 7.

    Lemma 7's term is the one that no burn-in removes (E6).
    """
    stationary = proposition8_stationary(setting).value
    largest = max(stationary, proposition8_iterate(setting, burn_in + 1).value)
    weight = math.expm1(-length * setting.rate) / math.expm1(-setting.rate) / length
    average_distance = weight * proposition9_iterate(setting, burn_in + 1).value
    mean_term = lemma7(setting, burn_in, length)
    transient = 2 * lemma10(largest, stationary, average_distance)
    return Bound(transient + mean_term.value, mean_term.reason)
