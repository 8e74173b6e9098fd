"""Results that the first release published still open, redraw, and can be published over."""

import json
import shutil

import pandas as pd
import pytest
import xarray as xr
from helpers import ROOT, run_in_process, study_from
from PIL import Image

from ulastudy.common.errors import InputError
from ulastudy.datasets.netcdf import read_dataset
from ulastudy.report.claims import write_claims
from ulastudy.report.publish import publish, redraw
from ulastudy.study.catalogue import EXPERIMENTS
from ulastudy.study.files import dataset_files, figure_files
from ulastudy.study.steps import workspace_of

FORMAT_1 = ROOT / "tests/fixtures/format1"
OWN_FILES = "notes.txt", "mine.nc", "figures/mine.png"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def copy(tmp_path):
    """With files of the user's among the results."""
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    for name in OWN_FILES:
        (folder / name).write_text("mine")
    return folder


def keep_one_experiment(folder):
    """Drawing is slow, and one figure is enough to show what happens to the folder."""
    for path in FORMAT_1.glob("*.nc"):
        if path.name != "frontier.nc":
            (folder / path.name).unlink()


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.nc")), ids=lambda path: path.name)
def test_every_file_opens_whole(path):
    stored, opened = xr.load_dataset(path), read_dataset(path)
    assert stored.attrs["format_version"] == 1
    xr.testing.assert_equal(opened[list(stored)], stored)
    assert json.loads(opened.attrs["study"])["name"] == "smoke"


def test_the_claims_table_is_the_one_that_was_published(tmp_path):
    write_claims(sorted(FORMAT_1.glob("*.nc")), tmp_path / "claims.csv", tmp_path / "claims.md")
    then, now = (
        pd.read_csv(folder / "claims.csv", index_col="statement") for folder in (FORMAT_1, tmp_path)
    )
    # The release's equation numbers stood alone, as "(5)", which spreadsheets read as −5.
    then = then.rename(index=lambda name: f"Equation {name}" if name.startswith("(") else name)
    findings = ["verdict", "slack", "measured", "low", "high", "bound", "cases"]
    pd.testing.assert_frame_equal(now.loc[then.index, findings], then[findings])


def assert_redraws_every_figure(folder):
    before = {name: text for name, text in contents(folder).items() if "figures/" not in name}
    del before["provenance.json"]
    shutil.rmtree(folder / "figures")
    redraw(folder)
    after = contents(folder)
    assert before.items() <= after.items()
    present = [each for each in EXPERIMENTS if dataset_files(each)[0] in before]
    wanted = {name for each in present for name in figure_files(each)}
    assert wanted
    assert {name for name in after if name.startswith("figures/")} == wanted
    assert [name for name in wanted if after[name].startswith(b"Nothing to draw")] == []


def test_a_copy_redraws_every_figure(copy):
    assert_redraws_every_figure(copy)


@pytest.mark.slow
def test_a_copy_of_the_published_study_redraws_every_figure(tmp_path):
    assert_redraws_every_figure(shutil.copytree(ROOT / "results/published", tmp_path / "copy"))


def test_damage_inside_a_large_variable_stops_a_redraw_by_name(tmp_path):
    copy = shutil.copytree(ROOT / "results/published", tmp_path / "copy")
    with (copy / "errors.nc").open("rb+") as file:
        file.seek((copy / "errors.nc").stat().st_size // 4)
        file.write(bytes(4096))
    with pytest.raises(InputError, match=r"errors\.nc is damaged"):
        redraw(copy)


def test_redrawing_replaces_the_old_figures_and_can_be_repeated(copy):
    keep_one_experiment(copy)
    for width in 5, 6:
        record = json.loads((copy / "provenance.json").read_text())
        record["figures"]["width"] = width
        (copy / "provenance.json").write_text(json.dumps(record))
        redraw(copy)
        with Image.open(copy / "figures/frontier.png") as image:
            assert image.width == 160 * width
    assert {(copy / name).read_text() for name in OWN_FILES} == {"mine"}


@pytest.fixture(scope="module")
def new_study(tmp_path_factory):
    section = {"replicates": 30, "d": 1, "epsilon": 0.5, "chains": 4}
    targets = {"a": {"family": "gaussian"}}
    return run_in_process(tmp_path_factory.mktemp("new"), targets=targets, frontier=section)


@pytest.mark.parametrize("redrawn", [False, True])
def test_publishing_over_a_copy_leaves_the_new_study_and_the_users_files(
    redrawn, new_study, copy, tmp_path
):
    if redrawn:
        keep_one_experiment(copy)
        redraw(copy)
    publish(new_study, copy)
    publish(new_study, tmp_path / "empty")
    assert contents(copy) == contents(tmp_path / "empty") | dict.fromkeys(OWN_FILES, b"mine")


def test_an_errors_csv_beside_a_result_that_had_none_is_the_users(copy, new_study, tmp_path):
    (copy / "errors.csv").write_text("mine")
    earlier = shutil.copytree(copy, tmp_path / "smoke")
    publish(new_study, copy)
    assert (copy / "errors.csv").read_text() == "mine"

    (earlier / "provenance.json").unlink()
    section = {"grid": {"d": 1, "epsilon": 0.5}}
    content = {"name": "smoke", "targets": {"a": {"family": "gaussian"}}, "covariance": section}
    with pytest.raises(InputError, match=r"did not write: \S*errors\.csv\. "):
        workspace_of(study_from(tmp_path, content), tmp_path)


def test_a_protocol_figure_beside_a_result_that_had_none_is_the_users(copy, new_study):
    (copy / "figures/protocol.png").write_text("mine")
    publish(new_study, copy)
    assert (copy / "figures/protocol.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("renamed", "published", "adopted"),
    [(False, False, True), (True, False, False), (False, True, False)],
)
def test_a_run_adopts_only_an_earlier_run_of_its_own_name(renamed, published, adopted, tmp_path):
    recorded = json.loads(read_dataset(FORMAT_1 / "tails.nc").attrs["study"])["name"]
    name = "other" if renamed else recorded
    shutil.copytree(FORMAT_1, tmp_path / name)
    if not published:
        (tmp_path / name / "provenance.json").unlink()
    study = study_from(tmp_path, {"name": name, "burn_in": {}})
    if adopted:
        assert workspace_of(study, tmp_path).folder == tmp_path / name
    else:
        with pytest.raises(InputError, match=r"did not write: .*burn_in\.nc"):
            workspace_of(study, tmp_path)
