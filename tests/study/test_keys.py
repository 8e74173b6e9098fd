"""Which jobs an edit renames, and so reruns. tests/workflow checks that Snakemake follows."""

import copy

import pytest

from ulastudy.errors import InputError
from ulastudy.study import jobs
from ulastudy.study.design import Design
from ulastudy.study.loading import parse_study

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
    found = Design(parse_study(study, folder)).jobs.values()
    return {(job.kind, job.label.split("_")[0], job.key) for job in found}


EVERY = {(kind, name) for kind in ("reference", "plan", "ula", "ep") for name in ("iso", "own")}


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
        (["targets", "iso", "start"], "spiked", {("plan", "iso"), ("ula", "iso"), ("ep", "iso")}),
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
    subject = Design(parse_study(STUDY, folder)).subjects("covariance", (2,))[1]
    assert subject.key
    (folder / "c.csv").write_text("3,0,0\n0,1,0\n0,0,1\n")
    with pytest.raises(InputError, match="changed during the run"):
        jobs.Subject.target.func(subject)
