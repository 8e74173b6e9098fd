"""Which jobs an edit renames, and so reruns. tests/workflow checks that Snakemake follows."""

import copy
import pickle
import shutil

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, study_from

from ulastudy.common.errors import InputError
from ulastudy.runner.reference_job import ReferenceJob
from ulastudy.sampling.subject import Subject
from ulastudy.study.size import size_report
from ulastudy.study.steps import workspace_of
from ulastudy.targets import Python

STUDY = {
    "name": "a",
    "targets": {
        "iso": {"family": "gaussian"},
        "own": {"family": "gaussian", "covariance": "c.csv"},
    },
    "covariance": {"grid": {"d": [2], "epsilon": [0.4], "n": [100, 1000], "N": [10, 100]}},
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "c.csv").write_text("2,0,0\n0,1,0\n0,0,1\n")
    return tmp_path


def keys(folder, *path, value=None):
    study = level = copy.deepcopy(STUDY)
    for part in path[:-1]:
        level = level[part]
    if path:
        level[path[-1]] = value
    found = study_from(folder, study).design().jobs.values()
    return {(job.kind, job.label.split("_")[0], job.key) for job in found}


EVERY = {(kind, name) for kind in ("reference", "pilot", "ula", "ep") for name in ("iso", "own")}


@pytest.mark.parametrize(
    ("path", "value", "renamed"),
    [
        (["seed"], 2, EVERY),
        (["name"], "b", set()),
        (["figures"], {"width": 4}, set()),
        (["covariance", "replicates"], 50, {job for job in EVERY if job[0] != "reference"}),
        (["covariance", "grid", "n"], [100, 999], {("ula", "iso"), ("ula", "own")}),
        (["covariance", "grid", "N"], [10, 99], {("ep", "iso"), ("ep", "own")}),
        (["covariance", "grid", "d"], [2, 4], set()),
        (["covariance", "grid", "epsilon"], [0.8, 0.4, 0.2], set()),
        (["targets", "iso", "beta"], 2, {job for job in EVERY if job[1] == "iso"}),
        (["targets", "iso", "start"], "spiked", {("pilot", "iso"), ("ula", "iso"), ("ep", "iso")}),
    ],
)
def test_an_edit_retires_exactly_the_jobs_that_depend_on_it(folder, path, value, renamed):
    assert {job[:2] for job in keys(folder) - keys(folder, *path, value=value)} == renamed


def test_data_is_tracked_by_content_not_by_place(folder, tmp_path_factory):
    before, elsewhere = keys(folder), tmp_path_factory.mktemp("moved")
    (elsewhere / "c.csv").write_bytes((folder / "c.csv").read_bytes())
    assert keys(elsewhere) == before
    (folder / "c.csv").write_text("3,0,0\n0,1,0\n0,0,1\n")
    assert {job[:2] for job in before - keys(folder)} == {job for job in EVERY if job[1] == "own"}


def test_a_file_edited_during_a_run_cannot_be_stored_under_the_old_key(folder):
    _, own = study_from(folder, STUDY).design().cells("covariance")
    pickled = pickle.dumps(own.pilot.reference)
    (folder / "c.csv").write_text("3,0,0\n0,1,0\n0,0,1\n")
    with pytest.raises(InputError, match="changed during the run"):
        in_a_job(pickled)


def python_job(file, **settings):
    family = Python(file=file, **settings)
    return ReferenceJob(Subject("own", family, family.example.d, 1))


def in_a_job(pickled):
    return pickle.loads(pickled).subject.target


@pytest.mark.parametrize("linked", [False, True])
def test_data_that_python_does_not_open_is_tracked(linked, tmp_path, tmp_path_factory):
    file = shutil.copy(ROOT / "tests/targets/files/reads_netcdf.py", tmp_path)
    data = tmp_path / "k.nc"
    if linked:
        data = tmp_path_factory.mktemp("outside") / "k.nc"
        (tmp_path / "k.nc").symlink_to(data)

    def subject_with(k):
        xr.Dataset({"k": ("i", k)}).to_netcdf(data, engine="netcdf4")
        job = python_job(file)
        return job.key, pickle.dumps(job)

    key, pickled = subject_with([1.0, 2.0])
    assert subject_with([2.0, 1.0])[0] != key
    with pytest.raises(InputError, match="'own' changed during the run: its gradient"):
        in_a_job(pickled)
    assert subject_with([1.0, 2.0])[0] == key
    assert in_a_job(pickled).beta == 2


REGRESSION = """
import numpy as np
data = dict(np.load("../data.npz"))
rows, constant, centre = data["rows"], data["constant"], data["centre"]
H, b = rows[:, :2].T @ rows[:, :2] / len(rows), rows[:, :2].T @ rows[:, 2] / len(rows)
d, alpha, beta = 2, float(data["alpha"]), float(data["beta"])
if data["covariance"]:
    covariance = data["covariance"] * np.linalg.inv(H)
def potential(x): return np.sum(((x - centre) @ H / 2 - b) * (x - centre), axis=-1) + constant
def gradient(x): return (x - centre) @ H - b
"""
ROWS = np.random.default_rng(0).standard_normal((100_000, 3))
DATA = {"rows": ROWS, "constant": 0, "centre": 0, "alpha": 0.5, "beta": 2, "covariance": 1}


@pytest.fixture
def regression(tmp_path):
    """Writes the data outside the file's folder, and returns the key and the pickled job."""
    (tmp_path / "study").mkdir()
    (tmp_path / "study/own.py").write_text(REGRESSION)

    def with_data(**changes):
        np.savez(tmp_path / "data.npz", **DATA | changes)
        job = python_job(tmp_path / "study/own.py")
        return job.key, pickle.dumps(job)

    return with_data


@pytest.mark.parametrize("setting", [{}, {"constant": 1e13}, {"centre": 1e6}])
def test_a_small_edit_of_one_row_in_many_renames_the_jobs(regression, setting):
    edited = ROWS.copy()
    edited[54_321, 2] += 0.1
    assert regression(**setting)[0] != regression(**setting, rows=edited)[0]


@pytest.mark.parametrize(
    "change", [{"alpha": 0.51}, {"beta": 2.01}, {"covariance": 1.001}, {"covariance": 0}]
)
def test_an_edit_of_what_the_file_claims_renames_the_jobs_and_stops_old_ones(regression, change):
    key, pickled = regression()
    assert regression(**change)[0] != key
    with pytest.raises(InputError, match=f"its {next(iter(change))} is not what it was"):
        in_a_job(pickled)


@pytest.mark.parametrize("setting", [{}, {"constant": 1e13}, {"centre": 1e8}])
def test_another_order_of_summation_keeps_the_key(regression, setting):
    orders = [np.random.default_rng(seed).permutation(ROWS) for seed in range(4)]
    assert len({regression(**setting, rows=rows)[0] for rows in orders}) == 1


def test_a_job_allows_for_the_rounding_of_float32(regression):
    pickled = regression()[1]
    regression(rows=ROWS * (1 + 1e-7))
    assert in_a_job(pickled).d == 2


def test_any_edit_of_a_file_under_depends_renames_the_jobs(tmp_path):
    found = set()
    for text in "one", "two":
        (tmp_path / "notes.txt").write_text(text)
        file = ROOT / "config/examples/springs.py"
        found.add(python_job(file, depends=tmp_path / "notes.txt").key)
    assert len(found) == 2


def test_a_check_executes_the_file_twice_and_a_job_once(tmp_path):
    source = (ROOT / "config/examples/springs.py").read_text()
    (tmp_path / "own.py").write_text(f"{source}\nopen('runs.txt', 'a').write('x')")
    document = {
        "name": "a",
        "targets": {"own": {"family": "python", "file": "own.py"}},
        "covariance": {"grid": {"epsilon": 0.4}},
        "sensitivity": {},
        "tails": {"grid": {"sigma": [0, 1]}},
    }
    study = study_from(tmp_path, document)
    size_report(study)
    jobs = workspace_of(study, tmp_path).jobs.values()
    assert (tmp_path / "runs.txt").read_text() == "xx"

    received = pickle.loads(pickle.dumps(list(jobs)))
    cells = [job.cell for job in received if job.kind in {"pilot", "tails"}]
    assert {cell.subject.target.d for cell in cells} == {3}
    assert (tmp_path / "runs.txt").read_text() == "xxx"
