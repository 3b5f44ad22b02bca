"""The code in the docs and the examples runs."""

import doctest
import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest

import neuralgas as ng

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)

matplotlib.use("Agg")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(CODE.findall(page.read_text("utf-8"))), {})


@pytest.mark.parametrize("name", ng.__all__)
def test_docstring_examples_hold(name):
    for example in doctest.DocTestFinder().find(getattr(ng, name), name, globs={}):
        assert doctest.DocTestRunner().run(example).failed == 0


def test_the_demo_writes_its_picture(tmp_path, monkeypatch):
    picture = tmp_path / "demo.png"
    monkeypatch.setattr(sys, "argv", ["demo.py", str(picture)])
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_strings_example_recovers_the_words(capsys):
    words = runpy.run_path(str(ROOT / "examples" / "strings.py"), run_name="__main__")["WORDS"]
    assert set(re.findall(r"^(\w+):", capsys.readouterr().out, re.MULTILINE)) == set(words)
