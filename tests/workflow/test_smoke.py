"""config/smoke.yaml through the real workflow, and what users then do with its results."""

import json
import re

import pandas as pd
import pytest
import xarray as xr
from helpers import ROOT, call

from ulastudy.analysis.statements import STATEMENTS
from ulastudy.study.outputs import FIGURE_SUFFIXES, OUTPUTS

SMOKE = ROOT / "config/smoke.yaml"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    flags = "--cores", 2, "--configfile", SMOKE, "--directory", folder
    return folder / "results/smoke", call("snakemake", *flags, cwd=ROOT)


def test_every_rule_runs_and_the_findings_close_the_run(run):
    results, printed = run
    rules = call(
        "snakemake",
        "--list-rules",
        "--configfile",
        SMOKE,
        "--directory",
        results.parents[1],
        cwd=ROOT,
    )
    rules = set(re.findall(r"^(\w+)$", rules, re.MULTILINE)) - {"all"}
    assert len(rules) > 20
    assert rules == set(re.findall(r"\(Rule: (\w+)\)", printed))
    assert (results / "summary.txt").read_text() in printed


def test_files_have_their_public_names_and_record_their_origin(run):
    cell = ("target", "d", "epsilon")
    public = {
        "errors.nc": {
            **{
                f"error_ula{end}": ("target", "d", "eta", "m", "n")
                for end in ("", "_low", "_high", "_mean")
            },
            "error_ep": ("target", "d", "eta", "m", "N"),
        },
        "complexity.nc": dict.fromkeys(
            [
                "cost_ula",
                "cost_ep",
                "gap",
                "gap_low",
                "gap_high",
                "gap_predicted",
                "eta_used",
                "status",
            ],
            cell,
        ),
        "tails.nc": dict.fromkeys(
            ["radius", "radius_bound"], ("target", "d", "eta", "sigma", "t", "delta")
        ),
        "targets/logcosh_d4.nc": {"mode": ("row",), "covariance": ("row", "col"), "alpha": ()},
        "cells/gaussian_d4_eps0.4.nc": {"error_ep": ("m", "N", "replicate")},
    }
    for name, variables in public.items():
        dataset = xr.load_dataset(run[0] / name)
        assert {key: dataset[key].dims for key in variables} == variables
        assert (dataset.format_version, dataset.seed) == (1, "1")
        assert json.loads(dataset.study)["name"] == "smoke"


def test_the_claims_table_has_every_statement(run):
    claims = pd.read_csv(run[0] / "claims.csv").set_index("statement")
    recipes = {"Proposition 2", "Proposition 3"}  # these need config/examples/recipe.yaml
    assert set(claims.index) == {statement.statement for statement in STATEMENTS} - recipes
    assert claims.query("verdict == 'violated'").index.tolist() == [
        "Proposition 9(2), as printed, at E3"
    ]


def test_the_report_is_self_contained(run):
    page = (run[0] / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="(.{1,10})', page)
    assert sum(source == "data:image" for source in sources) == sum(
        len(o.figures) for o in OUTPUTS.values()
    )
    assert all(source.startswith(("data:", "#")) for source in sources)
    assert str(run[0]) not in page


def test_a_published_copy_redraws_the_same_figures_on_its_own(run, tmp_path):
    call("ulastudy", "publish", run[0], "copy", cwd=tmp_path)
    drawn = {path: path.read_bytes() for path in (tmp_path / "copy/figures").iterdir()}
    assert len(drawn) == len(FIGURE_SUFFIXES) * sum(len(own.figures) for own in OUTPUTS.values())
    for path in drawn:
        path.unlink()
    call("ulastudy", "redraw", "copy", cwd=tmp_path)
    assert [path.name for path in drawn if path.read_bytes() != drawn[path]] == []


def test_publishing_never_overwrites_other_files(run, tmp_path):
    (tmp_path / "mine.csv").write_text("keep")
    assert "holds other files" in call("ulastudy", "publish", run[0], ".", cwd=tmp_path, status=1)
    assert (tmp_path / "mine.csv").read_text() == "keep"
