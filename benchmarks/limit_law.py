"""The limit law's time, memory and precision through `measure` and `advise`, on one core.

Each case runs in a new process, so that its peak memory is its own. Imports are not timed.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from common import write_logistic_data
from sklearn.datasets import load_breast_cancer

from ulastudy import advise, measure
from ulastudy.targets import Gaussian, Logcosh, Logistic, Skewed
from ulastudy.targets.base import Offset

POSTERIOR_EPSILONS = [0.02, 0.005, 0.001]


def _cases(folder):
    """Each row's calls, of which the worst counts."""
    one_wide = np.diag([1] + [0.05] * 31).tolist()
    cold, skewed = Gaussian(beta=30, start=Offset(offset=50)), Skewed(alpha=0.5, beta=4)
    tiny, three = partial(_measured, epsilon=1e-6), partial(_measured, epsilon=POSTERIOR_EPSILONS)
    small = Gaussian(), cold, Logcosh(alpha=0.3, beta=3), skewed
    calls = [partial(tiny, target, d=32) for target in small]
    yield "ε = 10⁻⁶, d = 32", [*calls, partial(tiny, Gaussian(covariance=one_wide))]
    large = Gaussian(start="spiked"), cold, skewed
    yield "ε = 10⁻⁶, d = 1024", [partial(tiny, target, d=1024) for target in large]

    write_logistic_data(folder / "small.csv", 100, 9)
    load_breast_cancer(as_frame=True).frame.to_csv(folder / "cancer.csv", index=False)
    cancer = Logistic(data=folder / "cancer.csv", label="target")
    yield "logistic 100 × 10, three ε", [partial(three, Logistic(data=folder / "small.csv"))]
    yield "logistic 569 × 31, three ε", [partial(three, cancer)]
    yield "advice for 569 × 31", [partial(_advised, cancer, epsilon) for epsilon in (0.08, 0.001)]


def _measured(target, **settings):
    """The half-width of the widest interval of a gap, as a share of it."""
    found = measure(target, relative=True, **settings)
    assert (found.status == "ok").all(), found.status
    return ((found.gap_high - found.gap_low) / (2 * found.gap)).max().item()


def _advised(target, epsilon):
    advise(target, epsilon=epsilon, processors=16)
    return 0


def _timed(call):
    start = time.perf_counter()
    width = call()
    seconds = time.perf_counter() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, width


def summary(folder):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for label, calls in _cases(folder):
            found = np.array([pool.submit(_timed, call).result() for call in calls])
            print(label, found.round(3).tolist(), file=sys.stderr)
            seconds, megabytes, width = found.max(axis=0)
            interval = f", gaps within ±{width:.1%}" if width else ""
            yield f"Limit law, {label}", f"{seconds:.3g} s, {megabytes:.0f} MB{interval}", ""
