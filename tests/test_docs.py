"""The docs' snippets run, their links resolve, and they name every key."""

import json
import re

import pytest
from helpers import ROOT

from ulastudy.study.loading import load_study, load_targets

PAGES = [
    ROOT / "README.md",
    ROOT / "config/README.md",
    ROOT / "results/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def snippets(language):
    """A page's Python blocks continue each other, like the cells of a notebook."""
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    blocks = {page: pattern.findall(page.read_text()) for page in PAGES}
    if language == "python":
        blocks = {page: ["\n".join(found)] for page, found in blocks.items() if found}
    return [pytest.param(code, id=page.name) for page in PAGES for code in blocks.get(page, [])]


@pytest.mark.parametrize("code", snippets("python"))
def test_python_snippets_print_numbers(code, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert re.search(r"\d\.\d{3}", capsys.readouterr().out)


@pytest.mark.parametrize("code", snippets("yaml"))
def test_yaml_snippets_are_valid_studies(code, tmp_path):
    (tmp_path / "study.yaml").write_text(code)
    load = load_study if re.search(r"^(?!name|seed|targets)\w+:", code, re.M) else load_targets
    study = load(tmp_path / "study.yaml")
    assert study.sections or study.targets


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    links = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_is_documented():
    schema = json.loads((ROOT / "workflow/schemas/study.schema.json").read_text())
    keys = {
        key for model in (schema, *schema["$defs"].values()) for key in model.get("properties", ())
    }
    assert keys - set(re.findall(r"\w+", (ROOT / "config/README.md").read_text())) == set()
