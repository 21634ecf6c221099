import json
import os
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup

from tools.book import freeze
from tools.book.kit import WHEEL
from tools.book.lessons import lessons
from tools.checks import expected
from tools.site.appendices import reproductions
from trialbook.commands.project import ROOT

pytestmark = pytest.mark.xdist_group("site")
EACH = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)


@pytest.fixture(scope="module")
def pages(site):
    found = [path for path in site.rglob("*.html") if "site_libs" not in path.parts]
    return {path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser") for path in found}


@EACH
def test_the_committed_notebook_is_in_step_and_reads_as_a_notebook(site, lesson):
    name = f"notebooks/{lesson.name}.ipynb"
    assert (ROOT / name).read_text(encoding="utf-8") == (site / name).read_text(encoding="utf-8")
    notebook = nbformat.read(site / name, 4)
    nbformat.validate(notebook)
    debris = r"\{python\}|:::|#\||@fig-|\[@|tb\.Results|results\.(?:record|claim)"
    for cell in notebook.cells:
        assert not re.findall(debris + "|<div|<span" * (cell.cell_type == "markdown"), cell.source)
    assert not any(cell.get("outputs") for cell in notebook.cells)


@EACH
def test_the_page_shows_its_records_and_offers_its_notebook(site, pages, lesson):
    page = pages[site / "chapters" / f"{lesson.name}.html"]
    text, values = page.main.get_text(), freeze.records(lesson)["values"]
    assert all(
        values[name]["text"] in text for name in re.findall(r"\{python\} results\.(\w+)", lesson.prose)
    )
    assert "{python}" not in text and "?@" not in text
    assert page.select(f'a[download][href$="{lesson.name}.ipynb"]')
    assert len(page.select(".self-check")) >= 2


def test_no_link_is_broken(pages):
    broken = []
    for path, page in pages.items():
        for element in page.select("a[href], link[href], [src]"):
            link = urlsplit(element.get("href") or element["src"])
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            anchored = not link.fragment or (
                target in pages and pages[target].find(id=unquote(link.fragment))
            )
            if not link.scheme and not (target.exists() and anchored):
                broken.append(f"{path.name}: {link.geturl()}")
    assert broken == []


def test_every_figure_has_alt_text(pages):
    images = [image for page in pages.values() for image in page.select("main img")]
    assert images and [image["src"] for image in images if not image.get("alt")] == []


def test_the_reproductions_page_has_every_outside_value(site, pages):
    page = pages[site / "appendices" / "reproductions.html"].main
    outside = [row for lesson in lessons() for row in expected.read(lesson) if row["origin"] != "snapshot"]
    tables = [table for table in page.select("table") if "Verdict" in table.thead.get_text()]
    verdicts = [cell.get_text() for table in tables for cell in table.select("td:nth-child(2)")]
    assert len(verdicts) == len(outside)
    assert set(verdicts) <= {"Reproduced", "Consistent"}


def test_a_value_outside_its_tolerance_is_called_not_reproduced(monkeypatch):
    first = next(row for lesson in lessons() for row in expected.read(lesson) if row["origin"] != "snapshot")
    monkeypatch.setattr(expected, "agrees", lambda row, _: row != first)
    (line,) = [line for part in reproductions() for line in part.splitlines() if "Not reproduced" in line]
    assert first["label"] in line


def test_each_term_and_the_place_that_defines_it_link_to_each_other(site, pages):
    glossary = pages[site / "appendices" / "glossary.html"]
    there = {
        (term.select_one("[id]")["id"], link["href"].rpartition("/")[2])
        for term in glossary.select(".glossary dt")
        for link in term.find_next("dd").select(".places a")
    }
    back = {
        (mark.a["href"].partition("#")[2], f"{path.name}#{mark['id']}")
        for path, page in pages.items()
        if path.parent.name == "chapters"
        for mark in page.select(".defined")
    }
    assert there == back and len(back) == sum(lesson.source.count("]{.term") for lesson in lessons()) > 0


def test_the_search_index_holds_only_what_a_reader_sees_as_prose(site, pages):
    entries = json.loads((site / "search.json").read_text(encoding="utf-8"))
    text = " ".join(entry["text"] for entry in entries if entry["href"].startswith("chapters/"))
    assert text.count("Predict before you look") >= len(lessons())
    assert not re.findall(r"\\[a-z]{3,}|doi\.org|results\.\w|plt\.", text)
    answers = [answer for page in pages.values() for answer in page.select(".self-check details p")]
    said = [" ".join(answer.get_text().split()[1:]) for answer in answers]
    assert said and [answer for answer in said if len(answer) > 40 and answer in text] == []


@EACH
def test_a_notebook_numbers_its_self_checks_and_warns_of_other_draws(site, lesson):
    cells = nbformat.read(site / "notebooks" / f"{lesson.name}.ipynb", 4).cells
    questions = re.findall(r"(?m)^### Question (\d)$", "\n".join(cell.source for cell in cells))
    assert list(map(int, questions)) == list(range(1, lesson.source.count("{.self-check") + 1))
    assert ("last digit" in cells[0].source) == ("results.sampled(" in lesson.source)


def test_the_wheel_works_away_from_the_checkout(site, tmp_path):
    with ZipFile(site / WHEEL) as wheel:
        wheel.extractall(tmp_path / "installed")

    def python(*arguments):
        variables = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    assert str(tmp_path) in python("-c", "import trialbook.bundled as data; print(data.__file__)").stdout
    python("-m", "trialbook", "notebooks", "my class")
    assert len(list(tmp_path.glob("my class/*.ipynb"))) == len(lessons())
    assert "All is well" in python("-m", "trialbook", "doctor").stdout
    alone = (
        "from trialbook.commands import cli; cli.entry_points = lambda group: []; cli.parser().print_help()"
    )
    commands = re.findall(r"(?m)^    (\S+)", python("-c", alone).stdout)
    assert commands == ["lab", "data", "doctor", "notebooks", "report"]


def test_neither_the_wheel_nor_the_kit_holds_or_installs_the_tools(site):
    for download in (WHEEL, "class-kit.zip"):
        with ZipFile(site / download) as archive:
            assert [name for name in archive.namelist() if "tools/" in name] == []
            for name in archive.namelist():
                if name.endswith(("METADATA", "requirements.txt", "environment.yml")):
                    assert not re.search(r"otter|quarto=|nodejs|\./tools", archive.read(name).decode())


def test_the_kit_has_the_launcher_its_recipe_and_every_notebook(site):
    with ZipFile(site / "class-kit.zip") as kit:
        names = {name.removeprefix("trials-and-levels/") for name in kit.namelist()}
    assert names >= {"course.py", "environment.yml", "requirements.txt", "pyproject.toml", "README.md"}
    assert names >= {f"notebooks/{lesson.name}.ipynb" for lesson in lessons()}
