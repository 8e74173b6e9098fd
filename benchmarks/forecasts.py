"""What `ulastudy check` forecasts, over what the run then takes. Linux only.

Usage: python benchmarks/forecasts.py [text that a study's name must contain]
"""

import re
import sys
import tempfile
from pathlib import Path

from common import ULASTUDY, timed, write_logistic_data, write_study
from humanfriendly import parse_size, parse_timespan
from tabulate import tabulate

POISSON = """
import numpy as np
generator = np.random.default_rng(0)
features = generator.standard_normal(({rows}, 4)) / 2
counts = generator.poisson(np.exp(features.sum(1)))
d = 4
potential = lambda x: np.exp(x @ features.T).sum(-1) - x @ (counts @ features)
gradient = lambda x: (np.exp(x @ features.T) - counts) @ features
"""


def studies(folder):
    write_logistic_data(folder / "data.csv", 300, 9)
    for rows in 200, 20_000:
        (folder / f"rows{rows}.py").write_text(POISSON.format(rows=rows))
    explicit = {"eta": 1e-5, "m": [0, 20], "n": 1000, "N": 50}
    posterior = {"family": "logistic", "data": "data.csv"}
    yield "skewed", {"family": "skewed", "beta": 3}, {"grid": {"d": 12, "epsilon": 0.15}}
    yield "logistic_simulated", posterior, {"grid": {"epsilon": 0.3}}
    yield "logistic_law", posterior, {"grid": {"epsilon": [0.02, 0.004]}}
    yield "python_auto", {"family": "python", "file": "rows200.py"}, {"grid": {"epsilon": 0.4}}
    large = {"family": "python", "file": "rows20000.py"}
    yield "python_20000_rows", large, {"replicates": 100, "grid": explicit}


def row(folder, name, target, section):
    study = write_study(folder, name, target, relative=True, **section)
    printed = timed([ULASTUDY, "check", study], folder).output
    spans = re.findall(r"[\d.]+ [a-z]+", re.search(r"Time: +about (.*) on one core", printed)[1])
    seconds = sum(map(parse_timespan, spans))
    megabytes = parse_size(re.search(r"Memory: +about (.*) for", printed)[1]) / 1e6
    taken, peak, _ = timed([ULASTUDY, "run", study, "--cores", 1], folder)
    return name, taken, seconds / taken, peak, megabytes / peak


def main(wanted=""):
    with tempfile.TemporaryDirectory() as name:
        rows = [row(Path(name), *each) for each in studies(Path(name)) if wanted in each[0]]
    headers = "Study", "Seconds", "Forecast over that", "Peak MB", "Forecast over that"
    print(tabulate(rows, headers, "github", floatfmt=("", ".0f", ".2f", ".0f", ".2f")))


if __name__ == "__main__":
    main(*sys.argv[1:])
