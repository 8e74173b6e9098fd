"""The sample moments that the covariance experiment's shards kept, and their expectations."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from ulastudy.common.arrays import Array
from ulastudy.complexity.cell import Arm, paper_setting
from ulastudy.complexity.quantiles import quantile_with_interval
from ulastudy.datasets.tidy import Measured, Row, dataset_from
from ulastudy.datasets.variables import Meanings
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.runner.store import Store
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.eigenvalues import operator_norms
from ulastudy.theory import paper_a
from ulastudy.theory.bound import Bound

NO_MOMENTS = "No cell with d ≤ 64 was simulated to the end."
POINT_VARIABLES: Meanings = {
    "estimator": "ula for one chain, or ep for parallel chains",
    "point": "running number of the grid point, through all cells that share the step size",
    "draws": "iterates n kept by one chain, or number N of parallel chains",
    "fluctuation": ("1 − δ quantile of ‖estimate − E estimate‖", "x²"),
}
ONE_CHAIN, PARALLEL = "estimator == 'ula'", "estimator == 'ep'"  # the cases of a claim
_LEAST_EXCEEDANCES = 3  # replicates expected beyond a quantile; with fewer, there is often none
_PLACE = ["target", "d", "eta", "estimator"]


def dataset_of_points(rows: Iterable[Row]) -> xr.Dataset:
    """Cells with different ε may share an η, so `point` counts on through all of them."""
    numbered = []
    counts: Counter[tuple[object, ...]] = Counter()
    for row in rows:
        place = tuple(row[name] for name in _PLACE)
        numbered.append(row | {"point": counts[place]})
        counts[place] += 1
    return dataset_from(numbered, [*_PLACE, "point"])


def norm_quantile(matrices: Array, delta: float) -> Measured:
    return Measured(*map(float, quantile_with_interval(operator_norms(matrices), 1 - delta)))


def centred(values: Array) -> Array:
    """About the mean over replicates, rescaled for the spread that using it removes."""
    return np.asarray((values - values.mean(axis=0)) * math.sqrt(len(values) / (len(values) - 1)))


@dataclass(frozen=True)
class KeptPoint:
    """Some replicates' sample means and covariances, at one grid point of one estimator."""

    arm: Arm
    dynamics: Dynamics
    burn_in: int
    size: int
    means: Array
    covariances: Array

    @property
    def single(self) -> bool:
        return self.arm.estimator == "ula"

    @property
    def setting(self) -> paper_a.Setting:
        return paper_setting(self.dynamics)

    def resolvable(self, delta: float) -> float:
        """δ, or the least tail probability that so few replicates can estimate."""
        return max(delta, _LEAST_EXCEEDANCES / len(self.means))

    @cached_property
    def expectation(self) -> Array:
        """Of the estimate: exact on a Gaussian, else the mean over replicates."""
        if law := self.dynamics.exact_law:
            expected = law.expected_single if self.single else law.expected_parallel
            return expected(self.burn_in, self.size)
        return np.asarray(self.covariances.mean(axis=0))

    def fluctuation(self, delta: float) -> Measured:
        """The 1 − δ quantile of the last term of (4)."""
        if self.dynamics.exact_law:
            return norm_quantile(self.covariances - self.expectation, delta)
        return norm_quantile(centred(self.covariances), delta)

    def fluctuation_bound(self, delta: float) -> Bound:
        """Theorem 1 or Proposition 15, at a total failure probability of δ."""
        if self.single:
            return paper_a.theorem1(self.setting, self.burn_in, self.size, delta / 4)
        return paper_a.proposition15(self.setting, self.size, delta / 4)

    def row(self) -> Row:
        cell = self.arm.cell
        return {
            "target": cell.subject.name,
            "d": cell.subject.d,
            "eta": self.dynamics.step_size,
            "estimator": self.arm.estimator,
            "epsilon": cell.epsilon or math.nan,  # a cell with an explicit grid has none
            "m": self.burn_in,
            "draws": self.size,
            "replicates": len(self.means),
        }


def kept_points(comparison: Comparison, store: Store, longest_burn_in: bool) -> Iterator[KeptPoint]:
    """At the longest burn-in, or at one that still leaves a bias. Diverged arms are left out."""
    cell, pilot = comparison.cell, comparison.pilot
    if not cell.kept_replicates:
        return
    d = cell.subject.d
    rows, columns = np.triu_indices(d)
    dynamics = cell.dynamics(pilot.reference.result(store), pilot.plan(store).step_size)
    for arm, jobs in comparison.shards.items():
        shards = [store.arrays(job) for job in jobs]
        if not shards[0]["sizes"].size or any(np.isinf(s["errors"]).any() for s in shards):
            continue
        which = -1 if longest_burn_in else 0
        burn_in = int(shards[0]["kept_burn_ins"][which])
        for index, size in enumerate(shards[0]["kept_sizes"].tolist()):
            means, packed = (
                np.concatenate([shard[name][which, index] for shard in shards]).astype(float)
                for name in ("kept_means", "kept_covariances")
            )
            covariances = np.empty((len(packed), d, d))
            covariances[:, rows, columns] = covariances[:, columns, rows] = packed
            yield KeptPoint(arm, dynamics, burn_in, size, means, covariances)
