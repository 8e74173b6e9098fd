import json

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.common.errors import InputError
from ulastudy.experiments.covariance.settings import CovarianceGrid
from ulastudy.study.loading import load_study
from ulastudy.study.model import Study

GOOD = """name: mine
targets:
  iso: {family: gaussian, alpha: 1, beta: 1}
covariance:
  replicates: 40
  grid:
    d: [2, 8]
    epsilon: [0.4, 0.001]
    eta: [0.1]
    m: [0, 50]
    n: [10000]
    N: [100]
"""


def load(folder, text):
    (folder / "study.yaml").write_bytes(text.encode())
    return load_study(folder / "study.yaml")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.001", "1e-3"),
        ("[10000]", "1e4"),
        ("[10000]", "['1e4', 10000]"),
        ("[0.1]", "0.1"),
        ("[2, 8]", "[8, 2.0]"),
        ("[2, 8]", "{from: 2, to: 8, per_octave: 0.5}"),
        ("[0, 50]", "{from: 0, to: 50, step: 50}"),
        ("gaussian", "Gaussian"),
        ("name", "\ufeffname"),
        ("\n", "  # a comment\r\n"),
    ],
)
def test_other_spellings_give_the_same_study(old, new, tmp_path):
    assert load(tmp_path, GOOD.replace(old, new)).record() == load(tmp_path, GOOD).record()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epsilon", "epsilom", "covariance.grid.epsilom: unknown key; did you mean `epsilon`"),
        ("beta", "betta", "targets.iso.betta: unknown key; did you mean `beta`"),
        ("covariance", "Covariance", "Covariance: unknown key; did you mean `covariance`"),
        ("[100]", "{from: 1, upto: 9}", "covariance.grid.N.upto: unknown key; did you mean `to`"),
        ("gaussian", "gausian", "targets.iso.family: 'gausian' is no family; did you mean"),
        ("family: gaussian, ", "", "targets.iso.family: missing"),
        (
            "  replicates",
            "  d: 2\n  replicates",
            "covariance.d: unknown here; move it under `grid`",
        ),
        ("name: mine\n", "", "name: missing"),
        ("{family", "{<<: {sigma: 0}, beta: 2, family", "line 3: the key `beta` is repeated"),
        ("    m:", "    n: 5\n    m:", "line 12: the key `n` is repeated"),
        ("[2, 8]", "[]", "covariance.grid.d: .*empty"),
        ("[2, 8]", "[2, -8]", "covariance.grid.d: '-8': .* greater than or equal to 1"),
        ("[2, 8]", "[2.5]", "covariance.grid.d: '2.5'"),
        ("[2, 8]", "true", "covariance.grid.d: .*not true or false"),
        ("[0.1]", ".nan", "covariance.grid.eta: '.nan'"),
        ("[0.1]", "'0,1'", "covariance.grid.eta: '0,1'"),
        ("    d: [2, 8]\n", "", "covariance.grid.d: missing; target 'iso' needs it"),
        ("epsilon: [0.4, 0.001]\n    eta: [0.1]", "eta: auto", "covariance.grid.epsilon: missing"),
        ("alpha: 1", "alpha: 3", "targets.iso: beta = 1 is below alpha = 3"),
        (
            "[0.1]",
            "[0.1, 2]",
            "covariance.grid.eta: 2 is certain to diverge on 'iso'; keep eta below 2",
        ),
        ("40", "10", "covariance.replicates: 10 are too few for delta = 0.1; use at least 30"),
        (
            "alpha: 1, beta: 1",
            "precision: q.csv",
            "targets.iso.precision: 'q.csv': there is no file",
        ),
        ("beta: 1", "start: warm", "targets.iso.start: 'warm': use mode, spiked or"),
        ("beta: 1", "start: {offset: [1, 2]}", r"targets.iso.start: 2 offsets for d = \[2, 8\]"),
        ("gaussian", "logcosh, start: {offset: 1e9}", "targets.iso.start: the offset is too far"),
        ("mine", "../mine", "name: '../mine': names become paths"),
        ("mine", "Published", "name: 'Published' is reserved"),
        ("iso", "'a b'", "targets.a b: 'a b': names become paths"),
        ("targets:", "targets:\n  ISO: {family: gaussian}", "only by case"),
        (
            "gaussian, alpha: 1, beta: 1",
            "huber",
            "`covariance` applies to none .*not strongly convex",
        ),
        ("  replicates", "  targets: [isoo]\n  replicates", "did you mean `iso`"),
        (
            "covariance:",
            "tails: {chains: 999, grid: {d: 1}}\ncovariance:",
            "tails.chains: 999 .* least 2000",
        ),
        ("[10000]", "1e15", "n up to 1e\\+15.* raise `limits.work`"),
        ("[2, 8]", "1e6", "covariance.grid.d: d = 1000000 is past the limit of 1024"),
        ("[2, 8]", "{from: 1, to: 1000, step: 0.5}\n    xx: 1", "xx: unknown key"),
        ("[10000]", "{from: 1, to: 1e9, step: 1}", "covariance.grid.n: that is 1e\\+09 values"),
        ("40", "1e8", "raise `limits.memory`"),
        ("  grid:", "\tgrid:", "not valid YAML(?s:.*)line 6"),
        (GOOD, "", "holds no `key: value` pairs"),
        (GOOD, "name: a", "no experiment"),
    ],
)
def test_a_mistake_is_refused_with_its_key_and_mend(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(tmp_path, GOOD.replace(old, new))


def test_a_million_cells_are_refused_without_being_built(tmp_path):
    text = GOOD.replace("[2, 8]", "{from: 1, to: 1000, step: 1}")
    with pytest.raises(InputError, match=r"1,000,000 cells is past the limit .* `limits.cells`"):
        load(
            tmp_path,
            text.replace("[0.1]", "{from: 0.001, to: 1, step: 0.001}").replace(", 0.001]", "]"),
        )


def test_a_limit_can_be_raised(tmp_path):
    study = load(tmp_path, GOOD.replace("[10000]", "1e15") + "limits: {work: 1e20}")
    assert study.covariance.grid.n == (10**15,)


def test_all_problems_come_at_once_and_none_is_an_echo(tmp_path):
    text = (
        GOOD.replace("[2, 8]", "[]").replace("[0.1]", "5").replace("40", "5") + "sede: 1\nname: b\n"
    )
    text = text.replace("targets:", "targets:\n  bad: {family: logcosh, alpha: -1, beta: x}")
    with pytest.raises(InputError) as refusal:
        load(tmp_path, text)
    places = {line.split(":")[0].strip() for line in str(refusal.value).splitlines()[1:]}
    assert places == {
        "line 15",
        "sede",
        "targets.bad.alpha",
        "targets.bad.beta",
        "covariance.grid.d",
        "covariance.grid.eta",
        "covariance.replicates",
    }


scalars = (
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats(-1, 9) | st.text("ab1.", max_size=3)
)
junk = (
    scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from(["d", "to"]), scalars)
)


@given(st.sampled_from(["name", "targets", "iso", "covariance", "grid", "d", "eta", "m"]), junk)
def test_junk_anywhere_is_accepted_or_refused_but_never_a_crash(tmp_path_factory, key, value):
    grid = {"d": 2, "epsilon": 0.3, "eta": 0.1, "m": 3}
    document = {
        "name": "a",
        "targets": {"iso": {"family": "gaussian"}},
        "covariance": {"grid": grid},
    }
    for level in document, document["targets"], document["covariance"], grid:
        if key in level:
            level[key] = value
    try:
        outcome = load(tmp_path_factory.mktemp("junk"), json.dumps(document))
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, Study) or "cannot be run:\n  " in outcome


@given(st.integers(0, 1000), st.integers(1, 10**6), st.integers(1, 16))
def test_a_range_is_increasing_and_holds_both_ends(start, length, density):
    values = CovarianceGrid(m={"from": start, "to": start + length, "per_octave": density}).m
    assert (values[0], values[-1]) == (start, start + length)
    assert list(values) == sorted(set(values))


def test_the_committed_schema_is_the_models():
    committed = json.loads((ROOT / "workflow/schemas/study.schema.json").read_text())
    assert committed == Study.model_json_schema(), "run `ulastudy schema` into that file"
