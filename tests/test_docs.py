"""The code in the docs and the examples runs."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

import neuralgas as ng

ROOT = Path(__file__).parents[1]
JOBS = sorted(ROOT.glob("docs/jobs/*.md"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *JOBS]
run_page = runpy.run_path(str(ROOT / "scripts" / "run_page.py"))["run"]
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page, tmp_path / "page")


@pytest.mark.parametrize("page", JOBS, ids=lambda page: page.name)
def test_a_job_takes_a_path_and_at_most_fifteen_lines(page):
    data, job = CODE.findall(page.read_text("utf-8"))
    assert "path = None" in data
    assert len(job.splitlines()) <= 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_and_pictures_of_a_page_exist(page):
    text = CODE.sub("", page.read_text("utf-8"))
    assert all((page.parent / path).exists() for path in re.findall(r"\]\(([^)#]+)", text))


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   ([\w.]+)$", (ROOT / "docs/api/index.rst").read_text(), re.MULTILINE)
    inner = {
        f"{part}.{name}" for part in ("plot", "sequences") for name in getattr(ng, part).__all__
    }
    assert {*listed} == {*ng.__all__} - {"sequences"} | inner


@pytest.mark.parametrize("name", ng.__all__)
def test_docstring_examples_hold(name):
    for example in doctest.DocTestFinder().find(getattr(ng, name), name, globs={}):
        assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(
    ("name", "size", "report"),
    [
        ("clusters", {"n_rows": 2000}, "Spirals: 2 .*blobs: 3 .*outliers: 2 "),
        ("drift", {"n_batches": 18}, r"^\d\d? flagged, of which 2 of 2"),
        ("point_cloud", {"n_points": 3000}, r"edges, 0\.\d+ from"),
        ("mesh", {"n_points": 6000}, r"has 200 vertices and [2-5]\d\d faces"),
        ("table", {}, r"are 0\.[0-6]\d standard"),
        ("demo", {"n_rows": 500}, "Wrote"),
    ],
)
def test_an_example_reports_and_draws(name, size, report, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](**size)
    assert re.search(report, capsys.readouterr().out, re.DOTALL)
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_strings_example_recovers_the_words(capsys):
    words = runpy.run_path(str(ROOT / "examples" / "strings.py"), run_name="__main__")["WORDS"]
    assert set(re.findall(r"^(\w+):", capsys.readouterr().out, re.MULTILINE)) == set(words)
