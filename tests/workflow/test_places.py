"""Awkward folders, and jobs that start long after their run did."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest
import xarray as xr
import yaml
from helpers import ROOT, call, environment

STUDY = "name: s\nburn_in: {d: 4, eta: 0.1, chains: 1024}\n"
WANTED = "results/s/burn_in.nc"
MOCK_CLUSTER = (
    *("--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit.sh"),
    *("--jobs", "2", "--seconds-between-status-checks", "1"),
)


def test_python_under_a_path_with_a_space_and_a_file_named_default(tmp_path):
    folder = tmp_path / "it's my checkout"
    venv.create(folder / "venv", symlinks=True)
    (folder / "study.yaml").write_text(STUDY)
    (folder / "default").write_text("- mine\n")
    packages = os.pathsep.join([str(ROOT / "src"), sysconfig.get_path("purelib")])
    program = "from ulastudy.cli import main; main()"
    run = [folder / "venv/bin/python", "-c", program, "run", "study.yaml", WANTED]
    there = {"cwd": folder, "env": environment() | {"PYTHONPATH": packages}}

    (folder / "submit.sh").write_text("touch submitted; exit 1")
    refused = subprocess.run([*run, *MOCK_CLUSTER], capture_output=True, text=True, **there)
    assert refused.returncode == 1
    assert "an environment whose path has no space" in refused.stderr
    assert not (folder / "submitted").exists()

    subprocess.check_call(run, **there)
    assert xr.load_dataset(folder / WANTED).d == 4


def on_a_mock_cluster(folder, before_each_job, *flags, variables=None):
    """Runs each job in a Snakemake of its own, as a cluster does. Returns what each declared."""
    if " " in sys.executable:
        pytest.skip("Snakemake cannot start cluster jobs with a Python whose path has a space")
    (folder / "study.yaml").write_text(STUDY)
    (folder / "submit.sh").write_text(
        f'{before_each_job}\ncat "$1" >> jobs.txt\nsh "$1" >&2\necho 1'
    )
    call(*flags, *MOCK_CLUSTER, cwd=folder, variables=variables)
    lines = (folder / "jobs.txt").read_text().splitlines()
    return [json.loads(line.split("=", 1)[1]) for line in lines if line.startswith("# properties")]


@pytest.mark.parametrize("edit", ["name: other\nburn_in: {d: 8}", "name: [half"])
def test_queued_jobs_keep_the_study_that_their_run_began_with(edit, tmp_path):
    (tmp_path / "edited.yaml").write_text(edit)
    run = "snakemake", WANTED, "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"
    on_a_mock_cluster(tmp_path, "cp edited.yaml study.yaml", *run)
    assert xr.load_dataset(tmp_path / WANTED).d == 4


def test_a_site_profiles_partition_and_the_account_reach_every_job(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text(
        "default-resources: {slurm_partition: short, mem_mb_per_cpu: 100, runtime: 1}"
    )
    run = "ulastudy", "run", "study.yaml", WANTED, "--on-slurm", "--slurm-account", "12-3"
    jobs = on_a_mock_cluster(tmp_path, "", *run, variables={"SNAKEMAKE_PROFILE": "site"})
    assert [job["rule"] for job in jobs] == ["simulate_burn_in", "analyse_burn_in"]
    for resources in (job["resources"] for job in jobs):
        assert (resources["slurm_account"], resources["slurm_partition"]) == ("12-3", "short")
        assert resources["mem_mb_per_cpu"] == resources["mem_mb"] > 750  # used on SLURM
        assert resources["runtime"] >= 5


def test_the_conda_environment_lists_every_dependency_but_snakemake():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    *from_conda, by_pip = yaml.safe_load((ROOT / "envs/ulastudy.yaml").read_text())["dependencies"]
    listed = {re.sub(r"-base| ", "", entry) for entry in from_conda + by_pip["pip"]}
    (missing,) = set(project["dependencies"]) - listed
    assert missing.startswith("snakemake>=")
