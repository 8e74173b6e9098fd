"""`ulastudy run` and `resume`, which hand over to Snakemake."""

import os
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from ulastudy.runner.live_runs import RESUME_COMMAND
from ulastudy.study.bundle import ROOT


def launch(flags: list[str], on_slurm: bool, account: str | None, unlock: bool) -> None:
    """What Snakemake has no flag for reaches workflow/rules/ in the environment."""
    os.environ[RESUME_COMMAND] = _resume_command(flags, on_slurm, account)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--workflow-profile", str(ROOT / "profiles/default")]
    if study := _study_file(flags):
        flags.remove(study)
        # Snakemake's own reader takes only UTF-8, and does not say where a file is broken.
        os.environ["ULASTUDY_STUDY"] = str(Path(study).absolute())
    elif not any(flag.startswith("--configfile") for flag in flags):
        print("No study file was given, so this is the default study.", file=sys.stderr)
    if on_slurm:
        command += ["--profile", str(ROOT / "profiles/slurm")]
        if site := os.environ.get("SNAKEMAKE_PROFILE"):  # any --profile would hide it
            command += ["--profile", site]
    else:
        command += ["--cores", "all"]
    if account:
        os.environ["ULASTUDY_SLURM_ACCOUNT"] = account
    for variable in "XDG_CACHE_HOME", "MPLCONFIGDIR":  # write nowhere else
        os.environ.setdefault(variable, str(Path(".snakemake/cache", variable.lower()).absolute()))
    if unlock:
        _unlock([*command, "--unlock", *flags])
    os.execv(sys.executable, [*command, *flags])


def _study_file(flags: list[str]) -> str | None:
    """The first argument, or else a YAML file that is not the value of a flag."""
    if flags and not flags[0].startswith("-"):
        return flags[0]
    for before, flag in pairwise(flags):
        is_value = before.startswith(("--configfile", "--profile", "--workflow-profile"))
        if flag.lower().endswith((".yaml", ".yml")) and not flag.startswith("-") and not is_value:
            return flag
    return None


def _resume_command(flags: list[str], on_slurm: bool, account: str | None) -> str:
    program = "ulastudy" if shutil.which("ulastudy") else sys.argv[0]  # as under `make study`
    words = [program, "resume", *flags]
    if on_slurm:
        words.append("--on-slurm")
    if account:
        words += ["--slurm-account", account]
    return shlex.join(words)


def _unlock(command: list[str]) -> None:
    """What it prints is of interest only if it fails."""
    resuming = os.environ | {"ULASTUDY_RESUME": "1"}
    done = subprocess.run(command, env=resuming, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout)
        sys.exit(done.returncode)
