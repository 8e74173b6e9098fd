"""The limit law's time, memory and precision through `measure` and `advise`, on one core.

Each case runs in a new process, so that its peak memory is its own. Imports are not timed.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from tabulate import tabulate

from ulastudy import advise, measure
from ulastudy.targets import Gaussian, Logcosh, Logistic, Skewed
from ulastudy.targets.base import Offset

POSTERIOR_EPSILONS = [0.02, 0.005, 0.001]


def made_up_posterior(path):
    generator = np.random.default_rng(7)
    features = generator.standard_normal((100, 9))
    labels = features @ generator.standard_normal(9) / 2 + generator.logistic(size=100) > 0
    pd.DataFrame(features).add_prefix("x").assign(label=labels).to_csv(path, index=False)
    return Logistic(data=path)


def cancer_posterior(path):
    load_breast_cancer(as_frame=True).frame.to_csv(path, index=False)
    return Logistic(data=path, label="target")


def cases(folder):
    one_wide = np.diag([1] + [0.05] * 31).tolist()
    cold = Gaussian(beta=30, start=Offset(offset=50))
    tiny = {"epsilon": 1e-6}
    yield "Gaussian, d = 32", Gaussian(), {"d": 32, **tiny}
    yield "Gaussian, one wide direction, d = 32", Gaussian(covariance=one_wide), tiny
    yield "Gaussian, β/α = 30, cold start, d = 32", cold, {"d": 32, **tiny}
    yield "Gaussian, spiked start, d = 1024", Gaussian(start="spiked"), {"d": 1024, **tiny}
    yield "Gaussian, β/α = 30, cold start, d = 1024", cold, {"d": 1024, **tiny}
    yield "logcosh, d = 32", Logcosh(alpha=0.3, beta=3), {"d": 32, **tiny}
    yield "skewed, d = 32", Skewed(alpha=0.5, beta=4), {"d": 32, **tiny}
    yield "skewed, d = 1024", Skewed(alpha=0.5, beta=4), {"d": 1024, **tiny}
    three = {"epsilon": POSTERIOR_EPSILONS}
    yield "Logistic, 100 × 10, three ε", made_up_posterior(folder / "small.csv"), three
    yield "Logistic, 569 × 31, three ε", cancer_posterior(folder / "cancer.csv"), three
    yield "The same at ε = 0.1: no route", cancer_posterior(folder / "cancer.csv"), {"epsilon": 0.1}


def measured(target, **settings):
    found = measure(target, relative=True, **settings)
    width = ((found.gap_high - found.gap_low) / (2 * found.gap)).max(skipna=False).item()
    return f"gaps within ±{width:.1%}" if np.isfinite(width) else found.status.values.flat[0]


def advised(target, **settings):
    return f"{advise(target, **settings).sequential_steps.item():.2g} steps"


def every_case(folder):
    for label, target, settings in cases(folder):
        yield label, partial(measured, target, **settings)
    cancer = cancer_posterior(folder / "cancer.csv")
    for epsilon in 0.2, 0.08, 0.001:
        call = partial(advised, cancer, epsilon=epsilon, processors=16)
        yield f"Advice for 569 × 31 at ε = {epsilon:g}", call


def timed(call):
    start = time.perf_counter()
    outcome = call()
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{seconds:.1f}", f"{megabytes:.0f}", outcome


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        rows = [
            (label, *pool.submit(timed, call).result()) for label, call in every_case(Path(name))
        ]
    print(tabulate(rows, ["Case", "Seconds", "Peak MB", "Outcome"], "github"))
