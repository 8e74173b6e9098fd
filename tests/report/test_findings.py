"""The words follow the data, also where those contradict the paper."""

import math
import re
from itertools import product

import numpy as np
import pytest
from helpers import ROOT

from ulastudy.datasets.netcdf import read_datasets
from ulastudy.datasets.tidy import Measured, dataset_from
from ulastudy.experiments.covariance import findings
from ulastudy.experiments.covariance.fits import Point, fit_dataset
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.experiments.trends import fitted_range, trends
from ulastudy.report.html import write_report
from ulastudy.report.paper import Paper, Section
from ulastudy.study.catalogue import EXPERIMENTS

FORMAT_1 = ROOT / "tests/fixtures/format1"
NOTES = {"delta": 0.1, "eta_rule": "0.5·ε", "epsilon_unit": "1"}
WOBBLE = np.array([0, -0.01, 0.01])  # of a gap: the estimate, then two resamples


def words(gap, ds=(2, 8), epsilons=(1e-2, 1e-4, 1e-6), route="limit", **changes):
    """Of one target whose gap is this function of d and ε. Its predicted slope in ε is ¼."""
    rows, points = [], []
    for d, epsilon in product(ds, epsilons):
        draws = gap(d, epsilon) + WOBBLE
        row = {"target": "mine", "d": d, "epsilon": epsilon, "status": "ok", "route": route}
        row |= {"step_rule": "proportional", "paper_objection": "", "gap_predicted": 20.0}
        row |= {"gap": Measured.resampled(draws), "gap_limit": draws[0], "parallel_wins_from": 4}
        row |= {"cost_ula": 1e3, "cost_ep": 1e3 * draws[0], "cost_ula_paper": 2e7}
        rows.append(row | {"m_ula": 1, "m_ep": 9} | changes)
        times = math.log(1 / epsilon) / 4, 1
        rule = rows[-1]["step_rule"]
        points.append(Point("mine", rule, d, epsilon, epsilon / 2, np.ones(3), draws, *times))
    fits = fit_dataset([], points) if route == "limit" else fit_dataset(points, [])
    datasets = {
        "complexity": dataset_from(rows, ["target", "d", "epsilon"]).assign_attrs(NOTES),
        "fits": fits.assign_attrs(NOTES),
    }
    sentences = [each.text for each in findings.findings(datasets)]
    return "\n".join([*sentences, *findings.limits(datasets)])


def test_a_gap_that_grows_as_the_paper_says():
    text = words(lambda d, epsilon: math.log(d / epsilon))
    assert "In all 6 cells with a result, one chain needs fewer gradients" in text
    assert "As ε shrinks from 0.01 to 10⁻⁶, the gap grows on mine." in text
    assert "Its slope in log(1/ε) is within 0.05 of the paper's 1" in text
    assert "slope 1.00 (predicted 0.25) in log(1/ε) and 1.00 (predicted 0.00) in log d" in text
    assert "the gap is 5.3 to 15.9 over ε = 0.01 to 10⁻⁶ and d = 2 to 8, with slope" in text
    assert "in log d (by the limit law, η = 0.5·ε)." in text
    assert "prescribes 2·10⁴ times" in text
    assert "No gap was simulated." in text


def test_a_gap_that_does_the_opposite():
    text = words(lambda d, epsilon: 0.9 + 0.1 * math.log(epsilon / 0.01), epsilons=(1e-2, 1e-3))
    assert "In all 4 cells with a result, parallel chains need fewer gradients" in text
    assert "from 0.01 to 0.001, the gap falls on mine. Its slope in log(1/ε) is below the" in text
    assert "As d rises from 2 to 8, the gap hardly changes on mine." in text
    assert "grows" not in text


@pytest.mark.parametrize(
    ("slope", "phrase"),
    [
        (Measured(-0.042, -0.043, -0.041), "hardly changes"),
        (Measured(0.01, -0.3, 0.3), "shows no clear trend"),
        (Measured(0.04, 0.01, 0.3), "grows"),
        (Measured(-0.06, -0.07, -0.05), "falls"),
    ],
)
def test_a_slight_slope_is_told_apart_from_an_uncertain_one(slope, phrase):
    assert trends({"mine": slope}) == f"{phrase} on mine"


def test_no_trend_is_claimed_over_the_union_of_different_ranges():
    assert fitted_range(["2 to 512", "2 to 512"]) == "from 2 to 512"
    assert fitted_range(["2 to 512", "32 to 512"]) == "within each fitted range"


def test_each_winner_is_counted():
    text = words(lambda d, epsilon: {2: 0.5, 4: 1, 8: 2, 16: 3}[d], (2, 4, 8, 16), [0.1])
    assert "than parallel chains in 2, parallel chains need fewer" in text
    assert "than one chain in 1, and the two estimators are too close to call in 1." in text
    assert "Parallel chains clearly win only on mine, at ε = 0.1 and d = 2 (" in text


def test_one_cell_has_an_interval_and_no_trend():
    text = words(lambda d, epsilon: 1.005, [3], [0.4], "simulation", step_rule="capped/2")
    assert "On mine at ε = 0.4 and d = 3, the two estimators are too close to call." in text
    assert "(simulated, η capped for stability and then divided by 2)" in text
    assert not re.search("slope|grows|limit law", text)


def test_no_bound_is_quoted_where_none_applies():
    unbounded = {"gap_predicted": math.nan, "cost_ula_paper": math.nan}
    text = words(lambda d, epsilon: math.log(d / epsilon), **unbounded, paper_objection="why")
    assert "Paper A's bounds do not apply" in text
    assert "do not apply to 6 cells of mine (why)" in text
    assert not re.search("paper's 1|prescribes|ratio", text)


def test_one_chain_may_finish_first_on_any_machine():
    text = words(lambda d, epsilon: 2, parallel_wins_from=math.inf)
    assert "One chain finishes first" in text


@pytest.mark.parametrize("folder", [FORMAT_1, ROOT / "results/published"], ids=["0.1.0", "latest"])
def test_stored_results_are_told_in_whole_sentences_beside_real_figures(folder):
    paper = Paper.of(read_datasets(folder.glob("*.nc")))
    assert len(paper.sections) >= 8
    for section in paper.sections:
        assert section.findings
        assert {each.figure for each in section.findings} <= {*section.figures, ""}
    for text in [each.text for each in paper.findings(Rank.DETAIL)] + paper.limits():
        assert re.fullmatch(r"[A-Z].*\.", text)
        assert not re.search(r"\de[-+]\d|\bnan\b|unknown|\(s\)", text)


def test_the_answer_is_repeated_only_beside_a_figure_without_other_words():
    found = [Finding("A.", "x", Rank.ANSWER), Finding("B.", "x"), Finding("C.", "y", Rank.ANSWER)]
    section = Section("name", "Title", "", ("x", "y", "z"), [*found, Finding("D.")], [], [])
    assert section.passages() == {"x": ["B."], "y": ["C."], "z": [], "": ["D."]}
    assert section.passages(headline="y")["y"] == []


def test_what_a_table_holds_is_told_on_the_terminal_but_not_in_its_section():
    paper = Paper.of(read_datasets(FORMAT_1 / f"{x}.nc" for x in ("errors", "complexity", "fits")))
    assert paper.headline() == "gap"
    assert "with slope" in " ".join(paper.summary())
    assert "with slope" not in " ".join(paper.sections[0].passages("gap")["gap"])


def test_names_and_captions_stay_text(tmp_path):
    frontier = read_datasets([FORMAT_1 / "frontier.nc"])["frontier"]
    frontier.assign_coords(target=["<b>&"]).to_netcdf(tmp_path / "frontier.nc")
    (experiment,) = (each for each in EXPERIMENTS if each.name() == "frontier")
    pictures = [tmp_path / f"{name}.png" for name in experiment.figures]
    for picture in pictures:
        picture.write_bytes(b"")
        picture.with_suffix(".txt").write_text("<i>caption")
    report, summary = tmp_path / "report.html", tmp_path / "summary.txt"
    write_report([tmp_path / "frontier.nc"], pictures, {}, report, summary)
    page = report.read_text()
    assert "&lt;i&gt;caption" in page
    answer = page.partition('id="answer"')[2].partition("</section>")[0]
    assert "On &lt;b&gt;&amp; at" in answer
    assert answer.count("<figure") == page.count("<figure") == 1
    assert summary.read_text().startswith("On <b>& at d = 4")
