"""Time ulastudy and JAX on the same work and the same core."""

import os
import sys

# Importing BlackJAX already starts JAX's threads, which must share our one core.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import time
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import peers
from common import ULASTUDY, timed, write_logistic_data, write_study
from threadpoolctl import threadpool_limits

from ulastudy.common.arrays import noise_floor, operator_norm
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.moments import block_draws
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Family, Gaussian, Logcosh, Logistic
from ulastudy.targets.references.sampled import reference_covariance

REPEATS = 3  # of each program, of which the quickest counts
COMMAND_SECONDS = 20  # of sampling, in a run of the command


@dataclass
class Case:
    estimator: str
    family: Family
    d: int
    replicates: int
    size: int
    by_command: bool = False  # as well as in the library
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


class Result(NamedTuple):
    """Each peer's time over ours."""

    case: Case
    nanoseconds: float  # that we take for a step of one coordinate
    library: np.ndarray  # BlackJAX, and plain JAX
    command: np.ndarray | None


def logistic_cases(folder):
    features, labels = write_logistic_data(folder / "data.csv", 1000, 24)
    family = Logistic(data=folder / "data.csv", standardise=False)
    rows = (2 * labels - 1)[:, None] * np.column_stack([features, np.ones(1000)])
    return [
        Case("ula", family, 25, 128, 2500, True, rows),
        Case("ep", family, 25, 32, 100, False, rows),
    ]


def product_cases(estimator, *shapes):
    """Each shape is d, replicates, and n or N. The command runs the slower family."""
    for family in Gaussian(alpha=1, beta=4), Logcosh(alpha=1, beta=4):
        for index, shape in enumerate(shapes):
            by_command = isinstance(family, Logcosh) and index in (0, len(shapes) - 1)
            yield Case(estimator, family, *shape, by_command)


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


def command_seconds(case, times_longer, folder):
    """From typing `ulastudy run` to errors.nc, over `times_longer`. The other estimator idles."""
    size = {"n": 2, "N": 2} | {"N" if case.estimator == "ep" else "n": times_longer * case.size}
    grid = {"d": case.d, "eta": case.dynamics.step_size, "m": case.burn_in} | size
    name = f"{case.estimator}_{case.family.family}_{case.d}"
    target = case.family.model_dump(mode="json")
    study = write_study(folder, name, target, replicates=case.replicates, grid=grid)
    run = timed([ULASTUDY, "run", study, f"results/{name}/errors.nc", "--cores", 1], folder)
    print(f"The command took {run.seconds:.1f} s.", file=sys.stderr)
    return run.seconds / times_longer


def measure(case, folder):
    ours, covariances = best_time(case.ours, REPEATS)
    theirs = []
    for noise_per_block in False, True:
        forms = [best_time(form, REPEATS) for form in peers.jax_forms(case, noise_per_block)]
        seconds, their_covariances = min(forms, key=lambda form: form[0])
        check_agreement(covariances, their_covariances)
        theirs.append(seconds)
    command = None
    if case.by_command:
        command = np.divide(theirs, command_seconds(case, round(COMMAND_SECONDS / ours), folder))
    work = case.replicates * case.size * (case.burn_in + 1) * case.d
    result = Result(case, 1e9 * ours / work, np.divide(theirs, ours), command)
    print(f"{case.name}: {result.nanoseconds:.2f} ns", *result[2:], file=sys.stderr)
    return result


def _worst(ratios):
    blackjax, plain = np.min([each for each in ratios if each is not None], axis=0)
    return f"{blackjax:.1f} × BlackJAX, {plain:.1f} × plain JAX"


def share_of_products(result):
    """The time of one chain's bare matrix products, in cache, as a share of all our time."""
    case, ones = result.case, partial(np.ones, dtype=np.float32)
    if case.signed_rows is None:
        points = ones((block_draws(case.d), case.d))
        pairs = [(points.T, points)]
    else:
        points, rows = ones((128, case.d + 1)), len(case.signed_rows)
        padded = case.d + -case.d % 8  # as the target pads its rows
        pairs = [(points, ones((case.d + 1, rows))), (ones((128, rows)), ones((rows, padded)))]
    seconds, _ = best_time(lambda: [left @ right for left, right in pairs], 200)
    return 1e9 * seconds / (len(points) * case.d) / result.nanoseconds


def summary(folder):
    threadpool_limits(1)
    narrow = [(2, 30, 100_000), (3, 3000, 2500), (7, 45, 50_000), (24, 128, 10_000)]
    wide, logistic = "One chain, d = 60 and 128", "Logistic regression, 1000 × 25"
    groups = {
        "One chain, d ≤ 24": product_cases("ula", *narrow),
        wide: product_cases("ula", (60, 36, 15_000), (128, 40, 10_000)),
        "EP-ULA, d ≤ 128": product_cases("ep", (2, 70, 2000), (20, 30, 800), (128, 30, 200)),
        logistic: logistic_cases(folder),
    }
    for label, cases in groups.items():
        results = [measure(case, folder) for case in cases]
        library, command = _worst(r.library for r in results), _worst(r.command for r in results)
        if label in (wide, logistic):
            slowest = min(results, key=lambda result: result.library[0])
            library += f"; {share_of_products(slowest):.0%} in matrix products"
        yield label, library, command
