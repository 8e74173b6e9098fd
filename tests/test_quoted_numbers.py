"""The README and docs/findings.md quote results/published/, and no other result."""

import json
import re

import pytest
from helpers import ROOT
from published_numbers import PUBLISHED, dataset, passages

from ulastudy.study.loading import load_study

PAGES = "README.md", "docs/findings.md"
# Digits that report no measurement.
NOT_RESULTS = [
    r"(?s:```.*?```)|\]\([^)]*\)|`[^`]*`",  # code, and the targets of links
    r"(Propositions?|Theorem|Lemma) \d+(\(\d\)| and \d)?|E3|arXiv:[\d.]+",
    r"Python 3\.\d+( to 3\.\d+)?|x86-64|aarch64|glibc [\d.]+|macOS \d+",
    r"N\(0, I\)|1/ε|1 − δ|m \+ 1|√\(2η\)|log\(48d/\(αε\)\)|β/\(1 \+ ησ²/2\)|η → 0|95% interval",
    r"[Ss]lope(\*\*)? (of )?1\b|[Aa]bove 1\b|paper's 4 and 3|paper's 2 and 1",  # as in the paper
]


def text_of(page):
    return " ".join((ROOT / page).read_text().split())


def test_every_published_passage_is_quoted():
    text = " ".join(map(text_of, PAGES))
    assert [each for each in passages().values() if " ".join(each.split()) not in text] == []


@pytest.mark.parametrize("page", PAGES)
def test_no_other_number_is(page):
    text = text_of(page)
    for passage in sorted(passages().values(), key=len, reverse=True):
        text = re.sub(re.escape(" ".join(passage.split())) + r"(?![.,]?\d)", "", text)
    for pattern in NOT_RESULTS:
        text = re.sub(pattern, "", text)
    assert re.findall(r".{0,30}\d.{0,30}", text) == []


def test_the_published_study_is_the_one_in_its_study_file(tmp_path):
    """With made-up data in the place of the posteriors', which a checkout lacks."""
    text = (ROOT / "config/full.yaml").read_text()
    (tmp_path / "full.yaml").write_text(text)
    (tmp_path / "examples").mkdir()
    for name in re.findall(r"examples/\w+\.csv", text):
        (tmp_path / name).write_text("x,target\n0.5,0\n0.1,1\n0.3,0\n0.9,1\n")
    typed = json.loads(load_study(tmp_path / "full.yaml").record())
    published = json.loads(dataset("complexity").study)
    for target in (*typed["targets"].values(), *published["targets"].values()):
        target.pop("data", None)
    assert published == typed


def test_the_published_folder_stays_small():
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*") if path.is_file()) < 5e6
