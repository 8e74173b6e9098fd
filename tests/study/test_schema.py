"""The JSON Schema and the model accept the same files and refuse the same values."""

import re

import pytest
import yaml
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import ValidationError
from ruamel.yaml import YAML

from ulastudy.study.model import Study

SCHEMA = Study.model_json_schema()
VALIDATOR = Draft202012Validator(SCHEMA)
# Snakemake reads YAML 1.1, where `1e4` is text; editors read YAML 1.2, where `yes` is.
READERS = {"PyYAML": yaml.safe_load, "ruamel": YAML(typ="safe", pure=True).load}
each_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def shipped_studies():
    for path in sorted(ROOT.glob("config/**/*.yaml")):
        yield pytest.param(path.read_text(encoding="utf-8"), id=path.name)
    for page in [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for code in re.findall(r"^```yaml\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            yield pytest.param(code, id=page.name)


def as_text(value):
    """Every scalar but null, as the study's own reader passes it on."""
    if isinstance(value, dict):
        return {str(key): as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_text(item) for item in value]
    return None if value is None else str(value)


def model_accepts(document):
    try:
        Study.model_validate(as_text(document), context={"folder": ROOT})
    except ValidationError:
        return False
    return True


def target(keys):
    return f"targets: {{t: {{{keys}}}}}"


def grid(keys):
    return f"covariance: {{grid: {{{keys}}}}}"


def named(text):
    return text if text.startswith("name:") else f"name: a\n{text}"


GOOD = [
    *(f"name: {name}" for name in ["2024", "1.10", "007", "1e4", "true", "no", "a-b_c.d"]),
    *(f"{heading}:" for heading in ["decomposition", "burn_in", "frontier", "figures", "limits"]),
    "targets: {2024: {family: huber}}\nfigures: {targets: 2024}",
    "frontier: {targets: [1, a], budgets: {1: 1e10}}",
    "frontier: {targets: t, relative: yes, wishart: Off, replicates: AUTO}",
    "frontier: {replicates: 1e3, delta: 1e-3, budget: 2.5E+11, chains: 1_024}",
    "seed: 0",
    "seed: '0'",
    "concentration: {delta: 5e-2}",
    "tails: {slopes: {from: 0.25, to: 1}, grid: {sigma: 0e0, delta: [1e-5, .5]}}",
    "tails: {slopes: '0.123456789', grid: {}}",
    target("family: Gaussian, spectrum: LINEAR, start: Spiked, noise: Bounded"),
    target("family: gaussian, precision: [[2, -1e-1], [-1e-1, 2]]"),
    target("family: gaussian, covariance: README.md"),
    target("family: ridge, start: {offset: -1e3}, tolerance: 1e-2"),
    target("family: logistic, data: README.md, label: 1, ignore: id, decimal: ','"),
    target("family: python, file: README.md, depends: LICENSE, float32: true"),
    grid("d: 2, epsilon: 1e-1, eta: auto, m: Auto, n: null, N: 1e4"),
    grid("d: [2, 8.0], m: [0, 1.5e3], n: {from: 1e3, to: 1e6, per_octave: 4}"),
    grid("m: {from: 0, to: 50, step: 10}"),
]
BAD = [
    *(f"name: {name}" for name in ["a b", "../a", "-5", "''", "[a]", "", "a" * 65]),
    *(f"{heading}:" for heading in ["covariance", "tails", "targets"]),
    *(grid(f"d: {d}") for d in ["-2", "0", "2.5", "[2, -8]", "[]", "[[2]]", "true", "two", "auto"]),
    *(grid(f"d: {d}") for d in ["-2e0", "0e0", "1e-3", "'2.5'", "{from: 0, to: 8}", "{from: 2}"]),
    *(grid(f"eta: {eta}") for eta in ["0", "-1e-3", "0e0", "[auto]", "automatic", "'0,1'"]),
    grid("m: -1"),
    grid("n: {from: 1, upto: 9}"),
    grid("epsilom: 0.1"),
    "sede: 1",
    "seed: -1",
    "covariance: {d: 2, grid: {}}",
    *(f"frontier: {{delta: {delta}}}" for delta in ["0", "0.6", "1e1", "[0.1]"]),
    "frontier: {replicates: 0}",
    "frontier: {relative: maybe}",
    "frontier: {targets: []}",
    "frontier: {budgets: {t: -1}}",
    "frontier: {chains: [1, 4]}",
    "concentration: {delta: 0.01}",
    "ingredients: {eta_beta: [0.5, 1]}",
    "ingredients: {eta_beta: {from: 0.5, to: 2}}",
    "burn_in: {chains: 1000}",
    "burn_in: {kappa: 11}",
    "tails: {slopes: 11, grid: {}}",
    "tails: {slopes: [1, 2, 3, 4, 5, 6, 7], grid: {}}",
    "figures: {width: 2}",
    "targets: {a b: {family: huber}}",
    target("slope: 1"),
    target("family: gausian"),
    target("family: huber, alpha: 1"),
    target("family: logcosh, alpha: -1"),
    target("family: logcosh, tolerance: 0.2"),
    target("family: logcosh, start: warm"),
    target("family: logcosh, start: {offset: []}"),
    target("family: logistic"),
    target("family: logistic, data: README.md, decimal: ';'"),
    target("family: gaussian, precision: [[a]]"),
]


def test_the_schema_is_a_valid_one():
    Draft202012Validator.check_schema(SCHEMA)


@each_reader
@pytest.mark.parametrize("text", list(shipped_studies()))
def test_every_shipped_study_fits(text, read):
    VALIDATOR.validate(read(text))


@each_reader
@pytest.mark.parametrize("text", GOOD)
def test_both_accept(text, read):
    document = read(named(text))
    VALIDATOR.validate(document)
    assert model_accepts(document)


@each_reader
@pytest.mark.parametrize("text", BAD)
def test_both_refuse(text, read):
    document = read(named(text))
    assert not VALIDATOR.is_valid(document)
    assert not model_accepts(document)


def keys_of_sections():
    for heading, given_as in SCHEMA["properties"].items():
        if "anyOf" in given_as:
            section = SCHEMA["$defs"][given_as["anyOf"][0]["$ref"].removeprefix("#/$defs/")]
            yield from ((heading, key) for key in section["properties"])


numbers = st.integers(-2, 30) | st.sampled_from([-0.5, 1e-5, 0.01, 0.05, 0.5, 0.6, 1.5, 2048])
values = st.none() | numbers | st.lists(numbers, max_size=2) | st.sampled_from(["auto", "yes", "x"])


@pytest.mark.parametrize(("heading", "key"), list(keys_of_sections()))
@settings(derandomize=True, deadline=None, max_examples=40)
@given(value=values)
def test_both_agree_on_any_value_of_any_key(heading, key, value):
    needed = {"grid": {}} if heading in {"covariance", "tails"} else {}
    document = {"name": "a", heading: needed | {key: value}}
    assert VALIDATOR.is_valid(document) == model_accepts(document)


@settings(derandomize=True, deadline=None)
@given(st.text("aZ0_.- /é", max_size=4))
def test_both_agree_on_any_name(name):
    assert VALIDATOR.is_valid({"name": name}) == model_accepts({"name": name})
