"""Installation, conda, SLURM and a second Python. Opt-in: `make test-deployment`."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
import xarray as xr
from helpers import ROOT, call

pytestmark = pytest.mark.deployment

SMOKE = ROOT / "config/smoke.yaml"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs `{program}` on the PATH")


def smoke_results(folder, *flags):
    call("ulastudy", "run", SMOKE, *flags, cwd=folder)
    return {path.name: xr.load_dataset(path) for path in folder.glob("results/smoke/*.nc")}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return smoke_results(tmp_path_factory.mktemp("local"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_anywhere_and_writes_only_there(source, tmp_path):
    venv, home, work = (tmp_path / name for name in ("venv", "home", "work"))
    subprocess.check_call([sys.executable, "-m", "venv", venv])
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.check_call([venv / "bin/pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT])
        (package,) = tmp_path.glob("*.whl")
    subprocess.check_call(
        [venv / "bin/pip", "install", "-q", "-c", ROOT / "envs/requirements.txt", package]
    )
    home.mkdir()
    work.mkdir()
    installed = set(venv.rglob("*"))
    for arguments in ["init"], ["run", "study.yaml", "--cores", "2"]:
        bare = {"HOME": home, "PATH": os.defpath}
        subprocess.check_call([venv / "bin/ulastudy", *arguments], cwd=work, env=bare)
    assert (xr.load_dataset(work / "results/mine/complexity.nc").status == "ok").all()
    assert list(home.iterdir()) == []
    assert set(venv.rglob("*")) == installed


@needs("conda")
def test_conda_environments_give_the_same_study(local, tmp_path):
    found = smoke_results(tmp_path, "--sdm", "conda")
    assert list(tmp_path.glob(".snakemake/conda/*/bin/python"))
    # Another build of BLAS may round differently.
    xr.testing.assert_allclose(found["errors.nc"], local["errors.nc"], rtol=1e-3)
    assert found.keys() == local.keys()


@needs("sbatch")
def test_a_slurm_cluster_gives_the_local_numbers(local, tmp_path):
    """Site-specific Snakemake flags, such as an account, go in ULASTUDY_SLURM_FLAGS."""
    flags = shlex.split(os.environ.get("ULASTUDY_SLURM_FLAGS", ""))
    found = smoke_results(tmp_path, "--on-slurm", *flags)
    assert "SLURM jobid" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    assert found.keys() == local.keys()
    for name, dataset in local.items():
        xr.testing.assert_identical(found[name], dataset)


@needs("python3.13")
def test_the_tests_pass_on_python_3_13(tmp_path):
    subprocess.check_call(["git", "clone", "--quiet", ROOT, tmp_path / "clone"])
    assert subprocess.call(["make", "test", "PYTHON=python3.13"], cwd=tmp_path / "clone") == 0
