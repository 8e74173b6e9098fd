"""Advice against simulation: how often it reaches ε, and how near it is to the quickest recipe.

The brute-force search knows nothing of the limit law. It runs chains at a ladder of step sizes,
and reads the fewest steps that succeed from a grid of burn-ins and lengths.
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, load_wine
from tabulate import tabulate

import ulastudy
from ulastudy.common.arrays import operator_norm
from ulastudy.common.errors import DivergenceError
from ulastudy.sampling.blocks import Grid, estimates
from ulastudy.sampling.dynamics import Dynamics
from ulastudy.sampling.noise import Stream
from ulastudy.targets import Gaussian, Logistic, Skewed
from ulastudy.targets.references.sampled import reference_covariance

DELTA = 0.1
RUNS, SEARCH_RUNS = 1000, 250
STEP_FACTORS = 0.55, 0.75, 0.95, 1.1, 1.3, 1.7  # of the advised step size
BURN_IN_SHARES = 0, 0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9  # of its steps
SUSPICIOUS = 1.2  # a ratio from which the quickest recipe may be a lucky cancellation


def targets(folder):
    wine = load_wine(as_frame=True).frame.iloc[::3]
    wine = wine[["malic_acid", "ash", "magnesium"]].assign(label=wine["target"] == 0)
    wine.to_csv(folder / "wine.csv", index=False)
    iris = load_iris(as_frame=True).frame.query("target > 0").iloc[::2, [0, 3, 4]]
    iris.assign(target=iris["target"] == 2).to_csv(folder / "iris.csv", index=False)
    return {
        "gaussian": (Gaussian(alpha=1, beta=100), 5),
        "skewed": (Skewed(alpha=0.6, beta=2), 4),
        "wine": (Logistic(data=folder / "wine.csv"), 4),
        "iris": (Logistic(data=folder / "iris.csv", label="target", standardise=False), 3),
    }


class Simulator:
    def __init__(self, family, d):
        self.family, self.target = family, family.target(d)
        self.reference = reference_covariance(self.target, 0.001, np.random.default_rng(99))

    def errors(self, step_size, n_chains, burn_ins, lengths, runs):
        """Relative to ‖Cov‖, with shape (burn-in, length, run)."""
        dynamics = Dynamics.of(self.family, self.target, self.reference, step_size)
        grid = Grid("ula", burn_ins, lengths, n_chains)
        found = np.full((len(burn_ins), len(lengths), runs), np.inf)
        stream, blocks = (
            Stream("benchmark", step_size, runs, len(lengths)),
            grid.blocks(self.target.d, runs),
        )
        try:
            for block, (i, j, _, covariance) in estimates(dynamics, stream, grid, blocks):
                distances = operator_norm(covariance - self.reference.covariance)
                found[i, j, block.start : block.stop] = distances
        except DivergenceError:
            found[...] = np.inf
        return found / self.reference.norm


def fewest_steps(simulator, advice, epsilon, processors, longer):
    """Up to the advised number. With `longer` above 1, chains that much longer must succeed too."""
    steps = int(advice.sequential_steps)
    burn_ins = sorted({int(share * steps) for share in BURN_IN_SHARES})
    shares = np.r_[np.geomspace(0.01, 0.3, 12), np.geomspace(0.3, longer, 24 * longer)]
    lengths = sorted({int(np.ceil(share * steps)) for share in shares} | {1, 2, 3})

    def table(step_size, burn_ins, runs):
        """The steps of each point that succeeds, and infinity at the others."""
        errors = simulator.errors(step_size, processors, burn_ins, lengths, runs)
        succeeds = np.mean(errors <= epsilon, axis=-1) >= 1 - DELTA
        if longer > 1:
            succeeds = np.logical_and.accumulate(succeeds[:, ::-1], axis=1)[:, ::-1]
        return np.where(succeeds, np.add.outer(burn_ins, lengths), np.inf)

    step_sizes = [factor * float(advice.step_size) for factor in STEP_FACTORS]
    best = min(step_sizes, key=lambda step_size: table(step_size, burn_ins, SEARCH_RUNS).min())
    # The winner of a noisy search looks better than it is, so it is measured again.
    return min(steps, table(best, burn_ins, RUNS).min())


def row(name, family, d, epsilon, processors):
    start = time.process_time()
    advice = ulastudy.advise(family, d=d, epsilon=epsilon, processors=processors, delta=DELTA)
    seconds = time.process_time() - start
    simulator, steps = Simulator(family, d), int(advice.sequential_steps)
    recipe = float(advice.step_size), int(advice.n_chains), [int(advice.burn_in)]
    errors = simulator.errors(*recipe, [int(advice.draws)], RUNS)
    any_point = steps / fewest_steps(simulator, advice, epsilon, processors, longer=1)
    lasting = any_point
    if any_point > SUSPICIOUS:
        lasting = steps / fewest_steps(simulator, advice, epsilon, processors, longer=4)
    return {
        "Target": name,
        "ε": epsilon,
        "Processors": processors,
        "Seconds": seconds,
        "Step size": float(advice.step_size),
        "Steps": steps,
        "Success": np.mean(errors <= epsilon),
        "Over the best": lasting,
        "Over a lucky one": any_point,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        every, rows = targets(Path(folder)), []
        for name, epsilon, processors in product(sys.argv[1:] or every, (0.2, 0.05), (1, 16, 1024)):
            rows.append(row(name, *every[name], epsilon, processors))
            print(*rows[-1].values(), file=sys.stderr)
    print(tabulate(pd.DataFrame(rows), "keys", "github", showindex=False, floatfmt=".3g"))
