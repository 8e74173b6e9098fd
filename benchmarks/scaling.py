"""Memory and scaling of whole jobs, and the time through each interface. Linux only.

Usage: python benchmarks/scaling.py
"""

import sys
import tempfile
from pathlib import Path

import xarray as xr
from common import timed, write_study
from tabulate import tabulate

from ulastudy.study.bundle import ROOT

TARGET = {"family": "logcosh", "alpha": 1, "beta": 4}
SAMPLE = """
import json, sys, tempfile, time
from pathlib import Path
from ulastudy.runner.store import Store
from ulastudy.study.loading import load_study
jobs = load_study(sys.argv[1]).design().jobs.values()
with tempfile.TemporaryDirectory() as folder:
    store = Store(Path(folder))
    store.run(*(job for job in jobs if job.kind in ("reference", "pilot")))
    shard = next(job for job in jobs if job.kind == sys.argv[2])
    began = time.perf_counter()
    store.run(shard)
    print((time.perf_counter() - began) / store.arrays(shard)["errors"].shape[-1])
"""


def explicit_study(folder, name, replicates, **grid):
    return write_study(folder, name, TARGET, replicates=replicates, grid={"eta": 0.1} | grid)


def ten_times_the_work(folder):
    for d, size in (16, 100_000), (128, 10_000), (512, 2_000):
        for kind, axis, short in ("ula", "n", size), ("ep", "N", size // 10):
            runs = []
            for length in short, 10 * short:
                grid = {"d": d, "m": [0, 20, 80], "n": 2, "N": 2} | {axis: length}
                study = explicit_study(folder, "job", 64, **grid)
                _, memory, seconds = timed([sys.executable, "-c", SAMPLE, study, kind], folder)
                runs.append((float(seconds), memory))
            (seconds, memory), (more_seconds, more_memory) = runs
            yield (
                f"{kind}, d = {d}, {axis} = {short:,}",
                more_seconds / seconds,
                memory,
                more_memory,
            )


def interfaces(folder):
    """One cell up to errors.nc, in seconds."""
    tools = Path(sys.executable).parent
    for name, length in ("small", 10_000), ("large", 2_000_000):
        grid = {"d": 32, "m": [0, 20, 80], "n": length, "N": length // 40}
        study, wanted = explicit_study(folder, name, 256, **grid), f"results/{name}/errors.nc"
        call = f"measure(Logcosh(**{TARGET}), name='t', replicates=256, eta=0.1, **{grid})"
        commands = [
            [
                sys.executable,
                "-c",
                f"from ulastudy import measure; from ulastudy.targets import *; {call}",
            ],
            [tools / "ulastudy", "run", study, wanted, "--cores", 1],
            [tools / "ulastudy", "run", study, wanted, "--cores", 2],
            [
                tools / "snakemake",
                wanted,
                "-s",
                ROOT / "Snakefile",
                "--cores",
                2,
                "--configfile",
                study,
            ],
        ]
        places = [Path(tempfile.mkdtemp(dir=folder)) for _ in commands]
        seconds = [timed(*pair)[0] for pair in zip(commands, places, strict=True)]
        xr.testing.assert_identical(*(xr.load_dataset(place / wanted) for place in places[1:3]))
        yield name, *seconds, seconds[1] / seconds[2]


def main():
    with tempfile.TemporaryDirectory() as name:
        headers = "Job", "Time, 10× / 1×", "Peak MB, 1×", "Peak MB, 10×"
        print(
            tabulate(
                ten_times_the_work(Path(name)),
                headers,
                "github",
                floatfmt=("", ".1f", ".0f", ".0f"),
            )
        )
        headers = (
            "Cell",
            "Library",
            "Command, 1 core",
            "Command, 2 cores",
            "Snakemake, 2 cores",
            "Speed-up",
        )
        print("\n" + tabulate(interfaces(Path(name)), headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
