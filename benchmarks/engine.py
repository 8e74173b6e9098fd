"""Time ulastudy, BlackJAX and textbook NumPy on the same work and the same core.

Usage: python benchmarks/engine.py [text that a case's name must contain]
"""

import os
import sys

# Before NumPy and JAX start their thread pools.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import peers
from tabulate import tabulate

from ulastudy.common.arrays import noise_floor, operator_norm
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Family, Gaussian, Logcosh, Logistic
from ulastudy.targets.references.sampled import reference_covariance


@dataclass
class Case:
    estimator: str
    family: Family
    d: int
    replicates: int
    size: int
    signed_rows: np.ndarray | None = None

    @property
    def burn_in(self):
        return 99 if self.estimator == "ep" else 0

    @property
    def name(self):
        scheme = "EP-ULA, N" if self.estimator == "ep" else "Single chain, n"
        return f"{scheme} = {self.size:,}; {self.family.family}, d = {self.d} × {self.replicates}"

    @cached_property
    def dynamics(self):
        target = self.family.build(self.d)
        reference = reference_covariance(target, 0.01, np.random.default_rng(0))
        return Dynamics.of(self.family, target, reference, 0.4 / target.beta)

    def ours(self):
        grid = Grid(self.estimator, [self.burn_in], [self.size])
        found = estimates(self.dynamics, Stream(0), grid, grid.blocks(self.d, self.replicates))
        return np.concatenate([estimate.covariance for _, estimate in found])


def logistic_cases(folder):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((1000, 24))
    labels = features @ rng.normal(0, 0.3, 24) > rng.logistic(size=1000)
    header = ",".join([*(f"x{j}" for j in range(24)), "label"])
    path = Path(folder) / "data.csv"
    np.savetxt(path, np.column_stack([features, labels]), delimiter=",", header=header, comments="")
    family = Logistic(data=path, standardise=False)
    rows = (2 * labels - 1)[:, None] * np.column_stack([features, np.ones(1000)])
    return [
        Case("ula", family, 25, 128, 10_000, rows),
        Case("ep", family, 25, 16, 500, rows),
    ]


def product_cases():
    for family in Gaussian(alpha=1, beta=4), Logcosh(alpha=1, beta=4):
        for estimator, d, replicates, size in [
            ("ep", 2, 64, 1000),
            ("ep", 16, 32, 2000),
            ("ep", 128, 16, 500),
            ("ula", 2, 30, 100_000),
            ("ula", 2, 4096, 10_000),
            ("ula", 5, 33, 100_000),
            ("ula", 24, 128, 20_000),
            ("ula", 64, 32, 20_000),
            ("ula", 128, 64, 10_000),
        ]:
            yield Case(estimator, family, d, replicates, size)


def best_time(run, repeats):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def check_agreement(ours, theirs):
    rng = np.random.default_rng(0)
    distance = operator_norm(ours.mean(axis=0) - theirs.mean(axis=0))
    allowed = 2 * np.hypot(noise_floor(ours, rng), noise_floor(theirs, rng))
    assert distance < allowed, f"the covariances differ by {distance:.3g} > {allowed:.3g}"


def measure(case):
    ours, covariances = best_time(case.ours, 5)
    seconds = [ours]
    for noise_per_block in False, True:
        forms = peers.jax_forms(case, noise_per_block)
        fastest, theirs = best_time(min(forms, key=lambda form: best_time(form, 1)[0]), 2)
        check_agreement(covariances, theirs)
        seconds.append(fastest)
    textbook, theirs = best_time(peers.textbook(case), 1)
    check_agreement(covariances, theirs)
    work = case.replicates * case.size * (case.burn_in + 1) * case.d
    print(case.name, file=sys.stderr)
    return case.name, 1e9 * ours / work, *(other / ours for other in (*seconds[1:], textbook))


def main(wanted=""):
    with tempfile.TemporaryDirectory() as folder:
        cases = [*product_cases(), *logistic_cases(folder)]
        rows = [measure(case) for case in cases if wanted in case.name]
    headers = "Case (d × replicates)", "ulastudy, ns", "BlackJAX", "Plain JAX", "Textbook"
    print("Nanoseconds per coordinate per step, then each peer's time over ours.\n")
    print(tabulate(rows, headers, tablefmt="github", floatfmt=("", ".2f", ".1f", ".1f", ".1f")))


if __name__ == "__main__":
    main(*sys.argv[1:])
