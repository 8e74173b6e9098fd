import re
import runpy
import shutil

import pytest
import xarray as xr
from helpers import ROOT, call

from ulastudy.cli import main
from ulastudy.study.loading import load_study
from ulastudy.theory import paper_a


def test_init_writes_a_valid_study_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["init"])
    main(["check", "study.yaml"])
    assert re.search(
        r"Jobs: +32 .*Gradients: .*Time: .*Memory: .*Disk: ", capsys.readouterr().out, re.S
    )
    with pytest.raises(SystemExit, match="File exists"):
        main(["init"])


def test_plan_prints_both_prescriptions(capsys):
    main(["plan", "--d", "1", "--alpha", "1", "--beta", "1", "--epsilon", "1", "--delta", "0.1"])
    assert re.search(r"2.95557e\+08.*\n.*20899.6 +54732.7", capsys.readouterr().out)
    with pytest.raises(SystemExit, match="needs ε ≤ min"):
        main(["plan", "--d", "1", "--epsilon", "2"])


def test_the_default_study_is_the_default_and_leaks_into_no_other(tmp_path):
    assert "results/default/" in call("ulastudy", "run", "--dry-run", cwd=tmp_path)
    (tmp_path / "own.yml").write_text("name: own\nburn_in:\n")
    printed = call("ulastudy", "run", "--dry-run", "own.yml", "--config", "seed=5", cwd=tmp_path)
    assert "simulate_burn_in" in printed
    assert "simulate_ula" not in printed
    assert '"seed": 5' in (tmp_path / "results/own/work/manifest.json").read_text()


def test_the_recipe_example_follows_the_propositions():
    grid = load_study(ROOT / "config/examples/recipe.yaml").covariance.grid
    single, parallel = (
        recipe(1, 1, 1, 1, 0.1) for recipe in (paper_a.proposition2, paper_a.proposition3)
    )
    assert 1 - 1e-9 < grid.eta[0] / single.step_size <= 1
    for typed, prescribed in (
        (grid.n, single.size),
        (grid.N, parallel.size),
        (grid.m, parallel.burn_in),
    ):
        assert 0 <= typed[-1] - prescribed < 1


@pytest.mark.parametrize(("example", "epsilon"), [("springs", 0.4), ("breast_cancer", 0.6)])
def test_the_examples_yield_a_gap(example, epsilon, tmp_path):
    folder = shutil.copytree(ROOT / "config/examples", tmp_path / "examples")
    if example == "breast_cancer":
        pytest.importorskip("sklearn", reason="needs the `examples` extra")
        runpy.run_path(str(folder / "export_breast_cancer.py"))
        study = folder / "breast_cancer.yaml"  # a tight prior makes the chains mix quickly
        study.write_text(study.read_text().replace("prior_sd: 0.25", "prior_sd: 0.04"))
    small = "--config", f"covariance={{replicates: 60, grid: {{epsilon: {epsilon}}}}}"
    wanted = f"results/{example}/complexity.nc"
    call("ulastudy", "run", folder / f"{example}.yaml", wanted, *small, cwd=tmp_path)
    found = xr.load_dataset(tmp_path / wanted).squeeze()
    assert found.status == "ok"
    assert 0 < found.gap_low < found.gap < found.gap_high
