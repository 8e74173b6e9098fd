"""Installation, conda, SLURM and a second Python. Opt-in: `make test-deployment`."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr
import yaml
from helpers import ROOT, call, environment, snakemakes_log

pytestmark = pytest.mark.deployment

TINY_STUDY = "name: mine\nburn_in: {d: 4, eta: 0.1, chains: 1024}\n"
# Choose others than the cluster's defaults, which a job would get anyway.
ACCOUNT = os.environ.get("ULASTUDY_TEST_ACCOUNT")
PARTITION = os.environ.get("ULASTUDY_TEST_PARTITION")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs `{program}` on the PATH")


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


def documented(heading, language):
    """The code blocks of one section of docs/running.md."""
    page = (ROOT / "docs/running.md").read_text()
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def start_as_typed(line, folder):
    """Start a command of the docs in a shell, with this environment activated."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with (folder / "printed.txt").open("w") as printed:
        return subprocess.Popen(
            ["sh", "-c", f"exec env {line}"],
            cwd=folder,
            env=environment() | {"PATH": path},
            stdout=printed,
            stderr=subprocess.STDOUT,
        )


def finish(process, folder):
    """Wait for a command to succeed, and return all that it printed."""
    status = process.wait(timeout=1800)
    printed = (folder / "printed.txt").read_text()
    assert status == 0, printed[-4000:]
    return printed


def datasets_in(folder):
    return {path.name: xr.load_dataset(path) for path in folder.glob("results/mine/*.nc")}


def local_results(folder):
    call("ulastudy", "run", "mine.yaml", cwd=folder)
    return datasets_in(folder)


def write_study_with_every_rule(folder):
    """The smoke study, and a target that is read from a CSV file."""
    study = yaml.safe_load((ROOT / "config/smoke.yaml").read_text()) | {"name": "mine"}
    study["targets"]["posterior"] = {"family": "logistic", "data": "data.csv", "tolerance": 0.03}
    folder.mkdir()
    (folder / "mine.yaml").write_text(yaml.safe_dump(study))
    rows = (f"{x / 10};{int(x % 3 == 0)}\n" for x in range(40))
    (folder / "data.csv").write_text("dose;label\n" + "".join(rows))
    return folder


@needs("conda")
def test_conda_environments_give_the_same_study(tmp_path):
    folder = write_study_with_every_rule(tmp_path / "conda")
    (line,) = documented("Conda", "sh")
    finish(start_as_typed(line, folder), folder)
    found = datasets_in(folder)
    local = local_results(write_study_with_every_rule(tmp_path / "local"))
    assert found.keys() == local.keys()
    assert "posterior" in found["errors.nc"].target
    # Another build of BLAS may round differently.
    xr.testing.assert_allclose(found["errors.nc"], local["errors.nc"], rtol=1e-3)

    # A job falls back on the libraries of the main process, which would hide a missing one.
    (python,) = folder.glob(".snakemake/conda/*/bin/python")
    program = (
        "import importlib, pkgutil, ulastudy\n"
        "for module in pkgutil.walk_packages(ulastudy.__path__, 'ulastudy.'):\n"
        "    importlib.import_module(module.name)"
    )
    alone = environment() | {"PYTHONPATH": str(ROOT / "src")}
    subprocess.check_call([python, "-s", "-c", program], env=alone)


SLURM_COMMANDS = "".join(documented("SLURM", "sh")).splitlines()


def for_this_site(text):
    return text.replace("my_account", ACCOUNT).replace("my_partition", PARTITION)


@pytest.fixture(scope="module")
def slurm_runs(tmp_path_factory):
    """Each documented command, in a folder of its own. They mostly wait, so all start at once."""
    runs, (profile,) = {}, documented("SLURM", "text")
    for line in SLURM_COMMANDS:
        folder = tmp_path_factory.mktemp("slurm")
        (folder / "mine.yaml").write_text(TINY_STUDY)
        (folder / "my_site").mkdir()
        (folder / "my_site/config.yaml").write_text(for_this_site(profile))
        if line.startswith("snakemake"):  # it needs a checkout
            for name in "Snakefile", "workflow", "profiles", "envs":
                (folder / name).symlink_to(ROOT / name)
        runs[line] = start_as_typed(for_this_site(line), folder), folder
    yield runs
    for process, _ in runs.values():
        process.kill()


@pytest.fixture(scope="module")
def tiny_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    (folder / "mine.yaml").write_text(TINY_STUDY)
    return local_results(folder)


def accounting_of(job):
    """SLURM's record of a job, and those of its steps. Sizes are in megabytes."""
    fields = "--format=Account,Partition,ReqMem,MaxRSS"
    table = subprocess.check_output(["sacct", "-j", job, "-P", "--units=M", fields], text=True)
    whole, *steps = csv.DictReader(table.splitlines(), delimiter="|")
    return whole, steps


@pytest.mark.skipif(
    not (ACCOUNT and PARTITION),
    reason="needs SLURM, with ULASTUDY_TEST_ACCOUNT and ULASTUDY_TEST_PARTITION set",
)
@pytest.mark.parametrize("line", SLURM_COMMANDS)
def test_the_documented_slurm_commands_give_the_local_numbers(line, slurm_runs, tiny_results):
    process, folder = slurm_runs[line]
    printed = finish(process, folder) + snakemakes_log(folder)
    assert "No SLURM account given" not in printed  # Snakemake's guess could be the right one
    jobs = re.findall(r"submitted with SLURM jobid (\d+)", printed)
    assert len(jobs) == 5  # the simulation, its analysis, the figure, the claims and the report
    for whole, steps in map(accounting_of, jobs):
        assert whole["Account"] == ACCOUNT
        if "my_site" in line:
            assert whole["Partition"] == PARTITION
        # The batch step holds one Snakemake. The next holds another, and the task.
        used = sum(float(step["MaxRSS"].rstrip("M") or 0) for step in steps)
        assert 0 < used < float(whole["ReqMem"].rstrip("Mnc"))

    found = datasets_in(folder)
    assert found.keys() == tiny_results.keys() == {"burn_in.nc"}
    xr.testing.assert_identical(found["burn_in.nc"], tiny_results["burn_in.nc"])


@needs("python3.13")
def test_the_tests_pass_on_python_3_13(tmp_path):
    subprocess.check_call(["git", "clone", "--quiet", ROOT, tmp_path / "clone"])
    assert subprocess.call(["make", "test", "PYTHON=python3.13"], cwd=tmp_path / "clone") == 0
