"""What the benchmarks share. They run on Linux only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

ULASTUDY = Path(sys.executable).with_name("ulastudy")


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    output: str


def timed(command, folder):
    began = time.perf_counter()
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(list(map(str, command)), cwd=folder, **quiet) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Timed(time.perf_counter() - began, usage.ru_maxrss / 1e3, output)


def timed_python(code, folder):
    return timed([sys.executable, "-c", code], folder)


def write_study(folder, name, target, **covariance):
    """With one target, called t. JSON is YAML too."""
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"name": name, "targets": {"t": target}, "covariance": covariance}))
    return path


def write_logistic_data(path, rows, columns, seed=0):
    """Made-up features and labels. Returns both."""
    generator = np.random.default_rng(seed)
    features = generator.standard_normal((rows, columns)).round(6)
    weights = generator.normal(0, 1.5 / columns**0.5, columns)
    labels = features @ weights > generator.logistic(size=rows)
    pd.DataFrame(features).add_prefix("x").assign(label=labels).to_csv(path, index=False)
    return features, labels
