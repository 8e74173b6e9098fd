"""A new experiment and a new family need only their own files, and an entry in a list each."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from helpers import ROOT, call, standard_error

import ulastudy
from ulastudy.plotting.style import FIGURE_SUFFIXES
from ulastudy.targets import Gaussian

HERE = ROOT / "tests/experiments"
ENTRIES = {
    "study/catalogue.py": "from ulastudy.experiments.toy.settings import Toy\nEXPERIMENTS += [Toy]",
    "targets/__init__.py": "from ulastudy.targets.sech import Sech\nFAMILIES += [Sech]",
}
STUDY = {
    "name": "extended",
    "targets": {"normal": {"family": "gaussian"}, "heavy": {"family": "sech"}},
    "toy": {"d": 3, "eta_beta": 0.1},
    "tails": {
        "targets": "heavy",
        "chains": 4000,
        "slopes": 1,
        "grid": {"d": 1, "eta": 0.05, "t": 10, "delta": 0.1},
    },
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the project, with both toys added."""
    folder = tmp_path_factory.mktemp("extended")
    for name in "src", "workflow", "profiles", "envs":
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    package = folder / "src/ulastudy"
    shutil.copytree(HERE / "toy", package / "experiments/toy")
    shutil.copy(HERE / "toy_family.py", package / "targets/sech.py")
    for name, entry in ENTRIES.items():
        with (package / name).open("a") as file:
            print(entry, file=file)
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    return folder


def command_in(project, *arguments, status=0):
    variables = {"PYTHONPATH": str(project / "src")}
    return call("ulastudy", *arguments, cwd=project, status=status, variables=variables)


@pytest.fixture(scope="module")
def results(project):
    command_in(project, "run", "study.yaml", "--cores", 1)
    return project / "results/extended"


def test_check_counts_the_new_jobs(project):
    printed = command_in(project, "check", "study.yaml")
    assert "It has: tails, toy." in printed
    assert "(1 tails, 2 walk)" in printed


def test_the_schema_has_the_new_keys(project):
    schema = json.loads(command_in(project, "schema"))
    assert "toy" in schema["properties"]
    assert "Sech" in json.dumps(schema["properties"]["targets"])
    assert "ηβ" in schema["$defs"]["Toy"]["properties"]["eta_beta"]["description"]


def test_the_new_dataset_follows_the_exact_law(results):
    """Each coordinate of the Gaussian chain is an AR(1) process."""
    found = xr.load_dataset(results / "toy.nc").sel(target="normal", d=3)
    eta = STUDY["toy"]["eta_beta"]
    exact = 3 * (1 - (1 - eta) ** (2 * found["t"])) / (1 - eta / 2)
    assert (abs(found["square"] - exact) < 5 * standard_error(found, "square")).all()
    assert found["square"].attrs["long_name"] == "mean squared distance from the mode"


def test_the_new_figure_claim_and_finding_reach_the_report(results):
    for suffix in FIGURE_SUFFIXES:
        assert (results / f"figures/spreading{suffix}").stat().st_size > 0
    claim = pd.read_csv(results / "claims.csv").set_index("statement").loc["Diffusion bound"]
    assert (claim["verdict"], claim["cases"]) == ("tight", 6)  # the first step is free diffusion
    last = xr.load_dataset(results / "toy.nc")["square"].sel(target="heavy", t=100).item()
    finding = f"On heavy, the mean squared distance ends at {last:.3g}."
    assert finding in (results / "summary.txt").read_text()
    page = (results / "report.html").read_text()
    for text in finding, "Diffusion bound", "Dashed lines are 2ηdt":
        assert text in page


def test_a_family_that_states_no_growth_gets_radii_but_no_bounds(results):
    tails = xr.load_dataset(results / "tails.nc").squeeze()
    assert tails["status"] == "ok"
    exact = -math.log(math.tan(math.pi * tails["delta"].item() / 4))  # of π, which π_η is near
    error = standard_error(tails, "radius_stationary")
    assert abs(tails["radius_stationary"] - exact) < 5 * error
    assert np.isfinite(tails["radius"])

    bounds = [name for name in tails if name.endswith("_bound")]
    assert [name for name in bounds if tails[name].notnull().any()] == []
    for name in "radius_bound", "radius_stationary_bound":
        assert "needs linear growth" in tails[name].attrs["not_applicable"]
    verdicts = pd.read_csv(results / "claims.csv").set_index("statement")["verdict"]
    for statement in "Theorem 5.1", "Theorem 6.2":
        assert verdicts[statement].startswith("not applicable: needs linear growth")


def test_covariance_refuses_that_family_with_the_reason(project):
    section = {"targets": "heavy", "grid": {"d": 2, "epsilon": 0.3}}
    (project / "refused.yaml").write_text(json.dumps(STUDY | {"covariance": section}))
    printed = command_in(project, "check", "refused.yaml", status=1)
    assert "covariance.targets: remove 'heavy': it is not strongly convex" in printed


NOTEBOOK = """
import numpy as np
from ulastudy.targets import Family, Reference, Target

class Bowl(Target):
    def __init__(self, d, curvature):
        self.d, self.alpha, self.beta = d, curvature, curvature
    def potential(self, x):
        return self.alpha * np.sum(x**2, axis=-1) / 2
    def gradient(self, x):
        return self.alpha * x
    def known_reference(self):
        return Reference(np.eye(self.d) / self.alpha, 0.0, "exact", self.beta)

class Bowls(Family):
    curvature: float = 1.0
    def build(self, d):
        return Bowl(d, self.curvature)
"""


@pytest.mark.parametrize("module", ["__main__", "a_module_without_a_file"])
def test_a_family_from_a_notebook_gives_the_numbers_of_its_built_in_twin(module):
    notebook = {"__name__": module}
    exec(NOTEBOOK, notebook)
    grid = {"d": 2, "eta": 0.1, "m": [0, 20], "n": [10, 100], "N": [10, 100], "replicates": 40}
    own = ulastudy.measure(notebook["Bowls"](curvature=2), **grid)
    twin = ulastudy.measure(Gaussian(alpha=2), wishart=False, **grid)
    for name in "error_ula", "error_ep":
        assert np.isfinite(own[name]).all()
        xr.testing.assert_allclose(own[name], twin[name], rtol=1e-4)
