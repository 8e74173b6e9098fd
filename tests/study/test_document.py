"""Values reach the study as they were typed, by every route."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.common.errors import InputError
from ulastudy.study.document import read_document
from ulastudy.study.loading import load_study, parse_study
from ulastudy.study.tracing import trace_to_files, untraced

STUDY = """name: NAME
targets:
  NAME: {family: gaussian}
ingredients: {targets: [NAME]}
"""
LOOKALIKES = ["1.10", "007", "2026_01", "2026-01-02", "0x1F", "1e3", "0o7", "true", "No", "1.0"]


def written(folder, text, name="study.yaml", encoding="utf-8"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding)
    return folder / name


@given(st.sampled_from(LOOKALIKES) | st.from_regex(r"[0-9][0-9_.exob-]{0,9}", fullmatch=True))
def test_a_name_is_kept_as_typed(tmp_path_factory, name):
    study = load_study(written(tmp_path_factory.mktemp("name"), STUDY.replace("NAME", name)))
    assert (study.name, *study.targets, *study.ingredients.targets) == (name, name, name)


def test_so_is_a_name_on_the_command_line(tmp_path):
    path = written(tmp_path, STUDY)
    study = parse_study(read_document([path], ["name=1.10", "seed=7", "ingredients={d: [3]}"]))
    assert (study.name, study.seed, study.ingredients.d) == ("1.10", 7, (3,))
    assert study.ingredients.targets == ("NAME",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding_is_read(encoding, tmp_path):
    text = f"# Étude de la covariance, déjà vérifiée\n{STUDY}"
    assert load_study(written(tmp_path, text, encoding=encoding)).name == "NAME"


def test_each_path_is_relative_to_the_file_that_gives_it(tmp_path):
    target = "{family: gaussian, covariance: c.csv}"
    first = written(tmp_path, f"name: s\ningredients:\ntargets: {{a: {target}}}", "a/s.yaml")
    second = written(tmp_path, f"targets: {{b: {target}}}", "b/s.yaml")
    matrices = [written(tmp_path, "1", f"{name}/c.csv") for name in "ab"]
    study = parse_study(read_document([first, second]))
    assert [family.covariance for family in study.targets.values()] == matrices


@pytest.mark.parametrize("altered", [{}, {"seed": 5}])
def test_a_part_of_another_workflows_configuration_is_traced_to_its_file(altered, tmp_path):
    text = "name: theirs\nula:\n  name: 1.10\n  seed: 2\n  ingredients:\n"
    text += "  targets: {007: {family: gaussian, covariance: c.csv}}\n"
    path, matrix = (
        written(tmp_path, text, "config/all.yaml"),
        written(tmp_path, "1", "config/c.csv"),
    )
    as_read = yaml.safe_load(text)
    study = parse_study(trace_to_files(as_read["ula"] | altered, as_read, read_document([path])))
    assert (study.name, study.seed) == ("1.10", altered.get("seed", 2))
    assert study.targets["007"].covariance == matrix


@pytest.mark.parametrize("name", ["2026-01-01", "1.10", "007", "null"])
def test_a_target_that_the_snakefile_alters_keeps_its_name_and_folder(name, tmp_path):
    text = f"name: a\ningredients:\ntargets:\n  {name}: {{family: gaussian, covariance: c.csv}}\n"
    path, matrix = written(tmp_path, text, "config/a.yaml"), written(tmp_path, "1", "config/c.csv")
    given = yaml.safe_load(text)
    next(iter(given["targets"].values()))["sigma"] = 2
    given["targets"]["added"] = {"family": "gaussian"}
    study = parse_study(trace_to_files(given, yaml.safe_load(text), read_document([path])))
    assert list(study.targets) == [name, "added"]
    assert (study.targets[name].covariance, study.targets[name].sigma) == (matrix, 2)


def test_a_name_whose_spelling_is_lost_is_refused():
    with pytest.raises(InputError, match="the name 7 is not text; put it in quotes"):
        parse_study(untraced(yaml.safe_load(STUDY.replace("NAME", "007"))))


def test_a_target_may_be_called_null(tmp_path):
    study = load_study(
        written(tmp_path, STUDY.replace("name: NAME", "name: a").replace("NAME", "null"))
    )
    assert list(study.targets) == ["null"]


@pytest.mark.parametrize(
    ("typed", "complaints"),
    [
        ("[1,000]", 1),
        ("[1,500, 2,500]", 2),
        ("[10,100,500]", 0),
        ("[10, 100]", 0),
        ("[1,2, 30]", 0),
    ],
)
def test_thousands_marks_are_not_taken_for_separators(typed, complaints, tmp_path):
    assert len(read_document([written(tmp_path, f"m: {typed}")]).complaints) == complaints
