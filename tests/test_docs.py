"""The manual's links lead somewhere, and its Python examples run as written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import hsbox as api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]
PYTHON_PAGE = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_listed():
    assert [name for name in api.__all__ if not re.search(rf"\b{name}\b", PYTHON_PAGE) and "Error" not in name] == []


def test_python_examples_draw_their_figures(hsbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HSBOX_HOME", "example")
    for command in re.findall(r"^hsbox (.+)$", PYTHON_PAGE, re.MULTILINE):
        hsbox(*command.split())
    for example in re.findall(r"```python\n(.+?)```", PYTHON_PAGE, re.DOTALL):
        subprocess.run([sys.executable, "-c", example], check=True)
    assert {path.name for path in tmp_path.glob("*.png")} == {"layers.png", "mask.png"}
