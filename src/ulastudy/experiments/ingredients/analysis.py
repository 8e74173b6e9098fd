"""Paper A's lemmas and propositions against laws that are known without sampling."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array, operator_norm, outer
from ulastudy.common.wording import number, percent
from ulastudy.datasets.claims import Claims, Statement, Verdict, claims_table
from ulastudy.datasets.tidy import Datasets, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.findings import Finding
from ulastudy.experiments.ingredients.settings import Ingredients
from ulastudy.runner.store import Store
from ulastudy.sampling.subject import Subject
from ulastudy.targets.skewed import Skewed
from ulastudy.theory import paper_a
from ulastudy.theory.gaussian import GaussianChain
from ulastudy.theory.grid_chain import GridChain, GridLaw, gibbs_law

_RESOLUTION = 1e-5  # of a W₂ distance, in units of 1/√α; smaller ones are rounding
_REACH = 12  # of a grid beyond the start, in units of 1/√α; the mass farther out is below 10⁻³⁰
_SPACING = 0.1  # of its points, in units of 1/√β, the narrowest that a law can be
_SHARP = 0.02  # a bound that is met this closely counts as sharp
_VARIABLES: Meanings = {
    "eta_beta": "step size, as ηβ",
    "offset": "every coordinate of x₀ − x*, in units of 1/√α",
    "step": ("number i of the iterate, or length n of the chain", "steps"),
    "time": "αηi, the time in units of 1/α",
    "joint_constant": ("log-Sobolev constant of the kept iterates' joint law", "x²"),
    "lemma6": ("‖Cov X_i‖", "x²"),
    "lemma7": ("‖Cov(sample mean)‖", "x²"),
    "target_moment": ("E|X − x*|² under π", "x²"),
    "stationary_moment": ("E|X − x*|² under π_η", "x²"),
    "iterate_moment": ("E|X_i − x*|²", "x²"),
    "target_distance": ("W₂(π_η, π)", "x"),
    "iterate_distance": ("W₂(X_i, π_η)", "x"),
    "lemma10a": ("norm of the difference of the second moments of X_i and π_η", "x²"),
    "lemma10b": ("‖Cov X_i − Cov π_η‖", "x²"),
    "counterexample": ("W₂(X₁, π_η) in the counterexample E3", "x"),
    "case": "running number of the arguments tried in Lemmas 5, 11 and 12",
    "lemma5": "log E exp(tY²) for a standard normal Y",
    "lemma11": "depth that Lemma 11 claims for a parabola",
    "lemma11_bound": "true depth of the parabola",
    "lemma12": "tail bound at Lemma 12's threshold",
}


class _Law(NamedTuple):
    """A law with independent coordinates, and its W₂ distance to π_η."""

    mean: Array
    variance: Array
    distance: float
    blur: float = 0.0  # second moment that the distance sees beyond the above, on a grid

    @property
    def second_moment(self) -> float:
        return float(self.variance.sum() + self.mean @ self.mean)


def _both_forms(where: str, quantity: str, name: str) -> Iterator[Statement]:
    yield Statement(f"Proposition 9(2), corrected{where}", quantity, name)
    printed = f"{name}_printed_bound"
    yield Statement(f"Proposition 9(2), as printed{where}", quantity, name, bound=printed)


_STATEMENTS = [
    Statement("Proposition 4", "LSI constant of the kept iterates", "joint_constant"),
    Statement("Lemma 5", "log MGF of a quadratic form", "lemma5"),
    Statement("Lemma 6", "top variance of X_i", "lemma6"),
    Statement("Lemma 7", "‖Cov(sample mean)‖", "lemma7"),
    Statement("Proposition 8(1)", "second moment of π", "target_moment"),
    Statement("Proposition 8(2)", "second moment of π_η", "stationary_moment"),
    Statement("Proposition 8(3)", "second moment of X_i", "iterate_moment"),
    Statement("Proposition 9(1)", "W₂(π_η, π)", "target_distance"),
    *_both_forms("", "W₂(X_i, π_η)", "iterate_distance"),
    *_both_forms(", at E3", "W₂(X₁, π_η)", "counterexample"),
    Statement("Lemma 10(a)", "difference of second-moment matrices", "lemma10a"),
    Statement("Lemma 10(b)", "difference of covariances", "lemma10b"),
    Statement("Lemma 11", "depth claimed for a parabola, against its true depth", "lemma11"),
    Statement("Lemma 12", "tail bound at the threshold", "lemma12"),
]
_CLAIMS = [Claims("A", "ingredients", _STATEMENTS)]


def datasets(section: Ingredients, subjects: list[Subject], store: Store) -> Named:
    rows = (
        {"target": subject.name, "d": subject.d, "eta_beta": eta_beta, "offset": offset} | row
        for subject in subjects
        for eta_beta, offset in product(section.eta_beta, section.offset)
        for row in _rows(subject, eta_beta, offset, list(section.steps))
    )
    measured = dataset_from(rows, ["target", "d", "eta_beta", "offset", "step"])
    yield "ingredients", xr.merge([measured, _counterexample(), dataset_from(_algebra(), ["case"])])


def _gaussian_laws(chain: GaussianChain, steps: list[int]) -> list[_Law]:
    zero = np.zeros(len(chain.precisions))
    exact = _Law(zero, 1 / chain.precisions, chain.wasserstein_to_target)
    stationary = _Law(zero, chain.stationary_variance, 0)
    laws = [exact, stationary]
    for i in steps:
        laws.append(_Law(chain.mean(i), chain.variance(i), chain.wasserstein_to_stationary(i)))
    return laws


def _product_laws(subject: Subject, step_size: float, start: float, steps: list[int]) -> list[_Law]:
    line, d = subject.target.factor, subject.d
    assert line is not None
    reach = start + _REACH / line.alpha**0.5
    chain = GridChain(line.gradient, step_size, reach, _SPACING / line.beta**0.5)
    stationary = chain.stationary()

    def repeated(law: GridLaw) -> _Law:
        mean, variance = np.full(d, law.masses @ law.points), np.full(d, law.variance)
        return _Law(mean, variance, math.sqrt(d) * law.wasserstein(stationary), d * law.blur)

    laws = gibbs_law(line.potential, chain.points), stationary, *chain.iterates(start, steps)
    return [repeated(law) for law in laws]


def _rows(subject: Subject, eta_beta: float, offset: float, steps: list[int]) -> Iterator[Row]:
    target, d = subject.target, subject.d
    step_size = eta_beta / target.beta
    start = offset / math.sqrt(target.alpha)
    setting = paper_a.Setting(target.alpha, target.beta, d, step_size, d * start**2)
    chain = None
    if target.precisions is not None:
        chain = GaussianChain(target.precisions, step_size, np.full(d, start))
        laws = _gaussian_laws(chain, steps)
    else:
        laws = _product_laws(subject, step_size, start, steps)
    exact, stationary, *iterates = laws
    for step, law in zip(steps, iterates, strict=True):
        row = {
            "step": step,
            "time": target.alpha * step_size * step,
            # A law's LSI constant is at least its top variance, and equals it for a Gaussian.
            "lemma6": law.variance.max(),
            "lemma6_bound": paper_a.lemma6(setting, step),
            "target_moment": exact.second_moment,
            "target_moment_bound": paper_a.proposition8_target(setting),
            "stationary_moment": stationary.second_moment,
            "stationary_moment_bound": paper_a.proposition8_stationary(setting),
            "iterate_moment": law.second_moment,
            "iterate_moment_bound": paper_a.proposition8_iterate(setting, step),
            "target_distance": exact.distance,
            "target_distance_bound": paper_a.proposition9_stationary(setting),
        }
        if law.distance > _RESOLUTION / math.sqrt(target.alpha):
            row |= _distance_checks(setting, step, law, stationary)
        if chain:
            row |= {
                "joint_constant": chain.joint_top_eigenvalue(0, step),
                "joint_constant_bound": paper_a.proposition4(setting, 0),
                "lemma7": chain.sample_mean_variance(0, step).max(),
                "lemma7_bound": paper_a.lemma7(setting, 0, step),
            }
        yield row


def _distance_checks(setting: paper_a.Setting, step: int, law: _Law, stationary: _Law) -> Row:
    change = law.variance - stationary.variance
    moments = np.diag(change) + outer(law.mean) - outer(stationary.mean)
    bound = paper_a.lemma10(
        law.second_moment + law.blur, stationary.second_moment + law.blur, law.distance
    )
    return {
        "iterate_distance": law.distance,
        "iterate_distance_bound": paper_a.proposition9_iterate(setting, step),
        "iterate_distance_printed_bound": paper_a.proposition9_iterate_as_printed(setting, step),
        "lemma10a": float(operator_norm(moments)),
        "lemma10a_bound": bound,
        "lemma10b": np.abs(change).max(),
        "lemma10b_bound": 2 * bound,
    }


def _counterexample() -> xr.Dataset:
    """E3: one step from far on the steep side of a skewed target."""
    target = Skewed(alpha=1, beta=4).build(1)
    start = -10.0
    setting = paper_a.Setting(target.alpha, target.beta, 1, step_size=0.001, start_moment=start**2)
    chain = GridChain(target.gradient, setting.step_size, reach=12, spacing=0.02)
    values = {
        "counterexample": chain.iterates(start, [1])[0].wasserstein(chain.stationary()),
        "counterexample_bound": paper_a.proposition9_iterate(setting, 1).value,
        "counterexample_printed_bound": paper_a.proposition9_iterate_as_printed(setting, 1).value,
    }
    return xr.Dataset(values)


def _algebra() -> Iterator[Row]:
    """Lemmas 5, 11 and 12, each on a small table of arguments."""
    for case, (a, b, c) in enumerate(product((0.1, 1.0, 10.0), repeat=3)):
        weight = a / (2 * a + b)
        best = min(c, b / (2 * a))
        threshold = paper_a.lemma12(a, b, c, delta=0.05)
        yield {
            "case": case,
            "lemma5": -math.log1p(-2 * weight) / 2,  # log E exp(tY²) for Y ~ N(0, 1)
            "lemma5_bound": paper_a.lemma5(1, weight, 1, 1),
            "lemma11": -paper_a.lemma11(a, b, c),  # negated, so that both sides are positive
            "lemma11_bound": b * best - a * best**2,
            "lemma12": math.exp(c - min(a * threshold**2, b * threshold)),
            "lemma12_bound": 0.05,
        }


def _findings(datasets: Datasets) -> Iterator[Finding]:
    claims = claims_table(_CLAIMS, datasets)
    sharp = claims["statement"][claims["slack"].between(1 - _SHARP, 1 + _SHARP)]
    sharp = sharp[claims["verdict"] != Verdict.VIOLATED]
    if len(sharp):
        text = f"These bounds are met to within {percent(_SHARP)} in some case, so they are "
        yield Finding(f"{text}sharp: {'; '.join(sharp)}.", "ingredients")
    distance, printed, corrected = (
        number(datasets["ingredients"][f"counterexample{end}"].item(), 4)
        for end in ("", "_printed_bound", "_bound")
    )
    yield Finding(
        "The case E3 tests Proposition 9(2), with one step from far up the steep side of a skewed "
        f"target. The distance W₂ to the settled law is then {distance}. The printed bound is "
        f"{printed}, and our corrected one is {corrected}.",
        "ingredients",
    )


ANALYSIS = Analysis(
    datasets,
    _VARIABLES,
    _CLAIMS,
    _findings,
    title="The steps of Paper A's proof",
    question="The proof chains together smaller bounds, on variances and on the Wasserstein "
    "distance W₂ between two distributions. We compare them with values that are computed "
    "without sampling, so this section has no Monte Carlo error.",
)
