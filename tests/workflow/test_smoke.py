"""config/smoke.yaml through the real workflow, and what users then do with its results."""

import fnmatch
import hashlib
import json
import re
import shutil

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from helpers import ROOT, analysed, call, every_statement, simulate, snakemakes_log

import ulastudy
from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.plotting.style import FIGURE_SUFFIXES
from ulastudy.report.publish import publish
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.targets import Gaussian

SMOKE = ROOT / "config/smoke.yaml"
LISTED_STEPS = {"d": 2, "eta": [0.1, 0.2], "epsilon": 0.5}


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
    assert rules == set(re.findall(r"\(Rule: (\w+)\)", snakemakes_log(results.parents[1])))
    assert printed.endswith((results / "summary.txt").read_text())


def test_the_screen_is_short_and_so_are_the_lines_of_snakemakes_log(run):
    results, printed = run
    assert len(printed.splitlines()) <= 30
    assert max(map(len, snakemakes_log(results.parents[1]).splitlines())) < 700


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


@pytest.fixture(scope="module")
def files(run):
    """Every NetCDF file of the run, by its path in the results folder."""
    paths = sorted(run[0].rglob("*.nc"))
    return {path.relative_to(run[0]).as_posix(): xr.load_dataset(path) for path in paths}


@pytest.fixture(scope="module")
def with_listed_steps(tmp_path_factory):
    """The covariance experiment's datasets for a list of η, which have further variables."""
    section = {"replicates": 30, "grid": LISTED_STEPS}
    folder, targets = tmp_path_factory.mktemp("listed"), {"a": {"family": "gaussian"}}
    return analysed("covariance", *simulate(folder, targets=targets, covariance=section))


def test_every_variable_and_coordinate_has_a_long_name(files, with_listed_steps):
    measured = ulastudy.measure(Gaussian(), replicates=30, **LISTED_STEPS)
    assert "gap_by_eta" in measured
    nameless = [
        (file, name)
        for file, dataset in (files | with_listed_steps | {"measure": measured}).items()
        for name, variable in dataset.variables.items()
        if not variable.attrs.get("long_name")
    ]
    assert nameless == []


def documented(heading):
    """The rows of the table in docs/outputs.md whose first column has this heading."""
    page = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    table = page[page.index(f"| {heading} |") :].partition("\n\n")[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def documented_files():
    """The start of a file's path, with the variables and dimensions that its row names."""
    found, dimensions = {}, set()
    for file, variables, words in documented("File"):
        if words != "the same":
            dimensions = set(re.findall(r"\w+", words)) - {"and", "or"}
        found[quoted(file)[0]] = quoted(variables), dimensions
    for file in "complexity.nc", "fits.nc":  # which have tables of their own
        found[file][0].extend(name for row in documented(f"In `{file}`") for name in quoted(row[0]))
    return found


def test_the_docs_list_every_file_and_no_other(run, files):
    starts = tuple(documented_files())
    assert [name for name in files if not name.startswith(starts)] == []
    assert [start for start in starts if not (run[0] / start).exists()] == []


def test_the_docs_give_each_files_variables_and_dimensions(files, with_listed_steps):
    for start, (words, dimensions) in documented_files().items():
        endings = [word for word in words if word.startswith("_")]
        patterns = [word for word in words if "*" in word]  # of what a list of η adds
        names = set(words) - {*endings, *patterns}
        for file in (file for file in files if file.startswith(start)):
            dataset = files[file]
            assert names - set(dataset.variables) == set(), file
            assert dimensions - set(dataset.dims) == set(), file
            if dimensions:
                used = {axis for name in names for axis in dataset[name].dims}
                assert used - dimensions == set(), file
            for ending in endings:
                assert any(name + ending in dataset for name in names), (file, ending)
            for pattern in patterns:
                listed = with_listed_steps[file.removesuffix(".nc")]
                assert fnmatch.filter(listed.variables, pattern), (file, pattern)


def test_the_documented_recipe_gets_and_plots_one_cell_from_the_table(run, tmp_path, monkeypatch):
    page = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"^```python3\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    code = code.replace("results/default", str(run[0]))
    monkeypatch.chdir(tmp_path)
    exec(code.replace("d == 8 and epsilon == 0.2", "d == 4 and epsilon == 0.3"), found := {})
    every = xr.load_dataset(run[0] / "cells/logcosh_d4_eps0.3.nc")
    expected = every.error_ep.quantile(0.9, "replicate", method="median_unbiased").to_pandas()
    np.testing.assert_allclose(found["plane"], expected.dropna(how="all"), rtol=1e-5)
    assert (tmp_path / "errors.png").exists()


def test_the_docs_list_every_status_and_no_other():
    starts = tuple(start for row in documented("`status` begins") for start in quoted(row[0]))
    assert [status for status in Status if not status.startswith(starts)] == []
    assert [start for start in starts if not any(each.startswith(start) for each in Status)] == []


def test_the_claims_table_has_every_statement(run):
    claims = pd.read_csv(run[0] / "claims.csv").set_index("statement")
    # These need config/examples/recipe.yaml, and a cell that is simulated where the law holds.
    costly = "Proposition 2", "Proposition 3", "Limit law, gap"
    costly += "Limit law, cost of one chain", "Limit law, cost of parallel chains"
    assert set(claims.index) == {each.statement for each in every_statement()} - set(costly)
    assert claims.query("verdict == 'violated'").index.tolist() == [
        "Proposition 9(2), as printed, at E3"
    ]


def test_the_report_is_self_contained(run):
    page = (run[0] / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="(.{1,10})', page)
    assert sum(source == "data:image" for source in sources) == sum(
        len(o.figures) for o in EXPERIMENTS
    )
    assert all(source.startswith(("data:", "#")) for source in sources)
    assert str(run[0]) not in page


def test_a_published_copy_redraws_the_same_figures_on_its_own(run, tmp_path):
    call("ulastudy", "publish", run[0], "copy", cwd=tmp_path)
    drawn = {path: path.read_bytes() for path in (tmp_path / "copy/figures").iterdir()}
    assert len(drawn) == len(FIGURE_SUFFIXES) * sum(len(own.figures) for own in EXPERIMENTS)
    for path in drawn:
        path.unlink()
    call("ulastudy", "redraw", "copy", cwd=tmp_path)
    assert [path.name for path in drawn if path.read_bytes() != drawn[path]] == []


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def results(run, tmp_path):
    return shutil.copytree(run[0], tmp_path / "results")


def test_publishing_again_replaces_and_retires_only_what_was_published(results, tmp_path):
    copy = tmp_path / "copy"
    (results / "mine.nc").write_text("not a result")
    publish(results, copy)
    record = json.loads((copy / "provenance.json").read_text())
    (copy / "retired.csv").write_text("old")
    record["files"]["retired.csv"] = hashlib.sha256(b"old").hexdigest()
    (copy / "provenance.json").write_text(json.dumps(record | {"doi": "10.1/mine"}))
    (copy / "figures/old").mkdir()
    for name in "a.csv", "b.nc", "figures/mine.png", "figures/old/gap.png":
        (copy / name).write_text("mine")
    before = contents(copy)
    publish(results, copy)
    assert before.keys() - contents(copy).keys() == {copy / "retired.csv"}
    assert list(contents(copy).values()).count(b"mine") == 4
    assert not (copy / "mine.nc").exists()
    assert json.loads((copy / "provenance.json").read_text())["doi"] == "10.1/mine"


def retouch_a_published_figure(results, copy):
    publish(results, copy)
    (copy / "figures/gap.pdf").write_text("retouched")


def mix_in_another_run(results, copy):
    dataset = xr.load_dataset(results / "fits.nc")
    dataset.assign_attrs(study='{"name": "smoke"}').to_netcdf(results / "fits.nc")


def cut_a_table_short(results, copy):
    rows = (results / "complexity.csv").read_bytes().splitlines(keepends=True)
    (results / "complexity.csv").write_bytes(b"".join(rows[:-1]))


def change_a_stored_error(results, copy):
    """Like damage inside a large variable, this does not show when the file is opened."""
    with netCDF4.Dataset(results / "errors.nc", "a") as file:
        file["error_ula"][0, 0, 0, 0, 0] = 7


def holding(name, text):
    return lambda results, copy: (copy / name).write_text(text)


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (holding("claims.csv", "mine"), "holds other files"),
        (holding("provenance.json", '{"author": "me"}'), "is not a publication's"),
        (holding("provenance.json", "[oops"), "is not a publication's"),
        (retouch_a_published_figure, "did not write: .*gap.pdf"),
        (lambda results, copy: (results / "errors.nc").unlink(), "errors.nc is missing"),
        (lambda results, copy: (results / "tails.nc").write_text(""), "tails.nc"),
        (lambda results, copy: (results / "figures/gap.png").write_text(""), "gap.png is empty"),
        (cut_a_table_short, "complexity.csv is damaged"),
        (change_a_stored_error, "errors.nc is damaged"),
        (mix_in_another_run, "fits.nc is from another version"),
        (lambda results, copy: copy.rmdir() or copy.symlink_to(results), "the study's own folder"),
        (lambda results, copy: copy.rmdir() or copy.write_text("mine"), "did not write: .*copy"),
    ],
)
def test_a_refused_publication_changes_nothing(prepare, message, results, tmp_path):
    (tmp_path / "copy").mkdir()
    prepare(results, tmp_path / "copy")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        publish(results, tmp_path / "copy")
    assert contents(tmp_path) == before
