"""The mean squared distance from the mode, against that of free diffusion."""

import math
from collections.abc import Iterator

from scipy import stats

from ulastudy.common.wording import span
from ulastudy.datasets.claims import Claims, Statement
from ulastudy.datasets.tidy import Datasets, Measured, Row, dataset_from, table_of
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.analysis import Analysis, Named
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.experiments.toy.jobs import Walk
from ulastudy.experiments.toy.settings import Toy
from ulastudy.runner.store import Store
from ulastudy.theory.bound import Bound

_STATEMENTS = [Statement("Diffusion bound", "mean squared distance of X_t", "square")]
_VARIABLES: Meanings = {
    "t": ("number of the iterate", "steps"),
    "square": ("mean squared distance from the mode", "x²"),
}


def datasets(section: Toy, walks: list[Walk], store: Store) -> Named:
    rows = [row for walk in walks for row in _rows(walk, store)]
    yield "toy", dataset_from(rows, ["target", "d", "t"]).assign_attrs(chains=section.chains)


def _rows(walk: Walk, store: Store) -> Iterator[Row]:
    for step, squares in zip(walk.steps, store.arrays(walk)["squares"], strict=True):
        half_width = stats.norm.ppf(0.975) * stats.sem(squares)
        yield {
            "target": walk.subject.name,
            "d": walk.subject.d,
            "t": step,
            "square": Measured.within(squares.mean(), half_width),
            "square_bound": _free_diffusion(walk, step),
        }


def _free_diffusion(walk: Walk, step: int) -> Bound:
    """At η ≤ 2/β a gradient step never leads away from the mode, and the noise adds 2ηd."""
    if not walk.subject.family.exact_gradient:
        return Bound(math.nan, "needs exact gradients")
    return Bound(2 * walk.step_size * walk.subject.d * step)


def _findings(datasets: Datasets) -> Iterator[Finding]:
    table = table_of(datasets["toy"], "square")
    last = table[table["t"] == table["t"].max()]
    for target, rows in last.groupby("target", sort=False):
        text = f"On {target}, the mean squared distance ends at {span(rows['square'])}."
        yield Finding(text, "spreading", Rank.LEADING)


ANALYSIS = Analysis(datasets, _VARIABLES, [Claims("toy", "toy", _STATEMENTS)], _findings)
