"""The lowest pydantic that pyproject.toml admits. Opt-in: `make test-deployment`."""

import json
import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT, call

pytestmark = pytest.mark.deployment


def test_the_lowest_pydantic_prints_the_schema_and_checks_a_study(tmp_path, monkeypatch):
    (floor,) = re.findall(r'"pydantic>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path]
    subprocess.check_call([*install, f"pydantic=={floor}"])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT / "src")]))
    imported = call("python", "-c", "import pydantic; print(pydantic.__file__)", cwd=ROOT)
    assert imported.startswith(str(tmp_path))

    committed = (ROOT / "workflow/schemas/study.schema.json").read_text(encoding="utf-8")
    assert json.loads(call("ulastudy", "schema", cwd=tmp_path)) == json.loads(committed)
    assert "covariance" in call("ulastudy", "check", ROOT / "config/smoke.yaml", cwd=tmp_path)
    (tmp_path / "bad.yaml").write_text("name: a\nburn_in: {d: -2}\n")
    assert "burn_in.d" in call("ulastudy", "check", "bad.yaml", cwd=tmp_path, status=1)
