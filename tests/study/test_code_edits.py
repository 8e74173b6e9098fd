"""Which jobs and steps an edit of the package reruns. Each module of a copy is edited in turn."""

import ast
import pickle
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from helpers import ROOT, study_from

from ulastudy.common import digests
from ulastudy.runner.job import Job
from ulastudy.runner.store import Store
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.study.steps import workspace_of
from ulastudy.targets import FAMILIES, Gaussian

SOURCE = Path(digests.__file__).parents[2]
ONE_CELL = {"targets": "gaussian", "replicates": 30, "d": 2, "epsilon": 0.5}
STUDY = {
    "name": "edits",
    "targets": {
        "gaussian": {"family": "gaussian"},
        "logcosh": {"family": "logcosh", "beta": 2, "sigma": 0.1},
        "huber": {"family": "huber", "slope": 1},
        "logistic": {"family": "logistic", "data": "data.csv", "tolerance": 0.1, "minibatch": 2},
        "python": {
            "family": "python",
            "file": str(ROOT / "config/examples/springs.py"),
            "tolerance": 0.1,
        },
    },
    "covariance": {
        "replicates": 30,
        "grid": {"d": 2, "epsilon": 0.2, "eta": 0.2, "m": 2, "n": 4, "N": 4},
    },
    "ingredients": {"d": 1, "targets": "gaussian"},
    "burn_in": {"d": 4, "eta": 0.1, "chains": 1024},
    "overshoot": {"targets": "gaussian", "d": 1, "epsilon": 1e-3},
    "frontier": ONE_CELL | {"chains": 4},
    "sensitivity": ONE_CELL | {"eta_ratio": 0.5, "offset": 0},
    "tails": {"chains": 40, "grid": {"d": 1, "eta": 0.3, "t": 1, "delta": 0.5}},
}


def module_name(path, root):
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def clear_caches(*modules):
    for module in modules:
        for value in list(vars(module).values()):
            if hasattr(value, "cache_clear"):
                value.cache_clear()


def clear_every_cache():
    """A cached call would hide its module from the profile."""
    clear_caches(*(each for name, each in sys.modules.items() if name.startswith("ulastudy.")))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Every experiment is in it, with its defaults unless STUDY says otherwise."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "data.csv").write_text("x,label\n-2,0\n-1,1\n1,0\n3,1\n")
    return study_from(folder, {each.name(): {} for each in EXPERIMENTS} | STUDY)


@pytest.fixture(scope="module")
def jobs(study):
    return study.design().jobs


def executed_by(job, store):
    """The modules whose functions a job calls, and those that it starts as programs."""
    files, programs = set(), set()

    def note_and_fail(command, **options):
        """Without the compiler, the job runs the functions that it would have had compiled."""
        programs.add(command[command.index("-m") + 1])
        return subprocess.CompletedProcess(command, 1, "", "")

    def note_call(frame, event, argument):
        files.add(frame.f_code.co_filename)

    job = pickle.loads(pickle.dumps(job))  # as in a run, it has to build its target anew
    clear_every_cache()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess, "run", note_and_fail)
        patch.setattr("ulastudy.sampling.kernel.user_cache_path", lambda name: store.folder)
        sys.setprofile(note_call)
        try:
            store.run(job)
        finally:
            sys.setprofile(None)
            clear_every_cache()
    own = [path for path in map(Path, files) if path.is_relative_to(SOURCE / "ulastudy")]
    return programs | {module_name(path, SOURCE) for path in own}


@pytest.fixture(scope="module")
def executed(jobs, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("work"))
    return {key: executed_by(job, store) for key, job in jobs.items()}


def with_other_words(source):
    """Another comment, other docstrings, and so every statement on another line."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = "Another docstring."
    return f"# Another comment.\n{ast.unparse(tree)}"


def with_other_code(source):
    """One more statement, in the innermost function if there is any."""
    tree = ast.parse(source)
    blocks = [node for node in ast.walk(tree) if isinstance(node, ast.Module | ast.FunctionDef)]
    blocks[-1].body.append(ast.parse("edited = True"))
    return ast.unparse(tree)


@pytest.fixture(scope="module")
def reruns(study, tmp_path_factory):
    """By edit and module: the jobs whose key changes, and the steps whose fingerprint does."""
    copy = tmp_path_factory.mktemp("source")
    shutil.copytree(SOURCE / "ulastudy", copy / "ulastudy")
    paths = {module_name(path, copy): path for path in copy.rglob("*.py")}

    # Parsing all modules after every edit would take minutes, so a text is parsed only once.
    read = digests._read.__wrapped__
    read_once = cache(lambda module, text: read(module))

    @cache
    def read_if_edited(module):
        return read_once(module, paths[module].read_bytes())

    def names():
        clear_caches(digests)
        workspace = workspace_of(study, copy / "results")
        steps = {(step.name, step.fingerprint) for step in workspace.steps}
        return steps | {(key, key) for key in workspace.jobs}

    found = {with_other_words: {}, with_other_code: {}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digests, "_SOURCE_ROOT", copy)
        patch.setattr(digests, "_read", read_if_edited)
        before = names()
        for module, path in paths.items():
            original = path.read_bytes()
            for edit, changes in found.items():
                path.write_text(edit(original), encoding="utf-8")
                changes[module] = {name for name, _ in before - names()}
            path.write_bytes(original)
    clear_caches(digests)
    return found


def test_the_study_has_every_class_of_job_and_the_profile_sees_their_work(jobs, executed):
    for kind in (each for each in Job.__subclasses__() if each.__module__.startswith("ulastudy.")):
        assert any(isinstance(job, kind) for job in jobs.values()), f"add a {kind} to STUDY"
    seen = set().union(*executed.values())
    for name in "sampling.step", "sampling.compiler", "targets.readers.tables", "targets.python":
        assert f"ulastudy.{name}" in seen


def test_comments_and_docstrings_rerun_nothing(reruns):
    assert {module: names for module, names in reruns[with_other_words].items() if names} == {}


def test_an_edit_of_code_renames_every_job_that_executes_it(reruns, executed):
    stale = [
        (module, key)
        for key, modules in executed.items()
        for module in modules
        if key not in reruns[with_other_code][module]
    ]
    assert stale == []


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_an_edit_of_an_analysis_reruns_it_but_no_job(experiment, reruns, jobs):
    changed = reruns[with_other_code][experiment.module("analysis")]
    assert f"analyse_{experiment.name()}" in changed
    assert changed & jobs.keys() == set()


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_an_edit_of_figures_redraws_only_those(experiment, reruns):
    changed = reruns[with_other_code][experiment.module("figures")]
    assert changed - {"finish"} == {f"figures_{experiment.name()}"}


@pytest.mark.parametrize("family", FAMILIES)
def test_only_its_own_family_renames_the_jobs_of_a_gaussian(family, reruns, jobs):
    gaussian = {key for key in jobs if key.startswith("gaussian_")}
    renamed = gaussian & reruns[with_other_code][family.__module__]
    assert gaussian
    assert renamed == (gaussian if family is Gaussian else set())
