"""Nothing that students get holds a solution, a rubric, a hidden test or an exam's question."""

import io
import json
import re
import zipfile
from functools import cache
from html import escape

import pypdfium2 as pdfium
import pytest
from bs4 import BeautifulSoup

from tools.book.kit import WHEEL
from tools.book.lessons import lessons, written
from tools.editions.printed import PDF, write_pdf
from tools.sets import masters
from tools.sets.notebooks import heading, solution_cells, student_notebook
from trialbook.commands.project import ROOT

RUN = 6  # words in a row
MOST = 0.6  # of a secret's runs, in one file, make a leak; a stock phrase does not


def runs(text):
    words = re.findall(r"\w+", text.replace("\\n", " "))
    return set(zip(*(words[i:] for i in range(RUN)), strict=False))


def sets():
    return [masters.read(path) for path in masters.paths()]


def is_exam(master):
    return master.name not in {lesson.name for lesson in written()}


@cache
def secrets():
    """Each secret block's runs of words, less those that questions and the lessons' code show on purpose."""
    parts = [(master, part) for master in sets() for part in (master.opening, *master.problems)]
    public = [cell.code for lesson in written() for cell in lesson.cells]
    public += [part.source(*masters.SHOWN) for master, part in parts if not is_exam(master)]
    public = set().union(*map(runs, public))
    found = {}
    for master, part in parts:
        for block in part.blocks:
            shown = block.role in masters.SHOWN
            own = runs(block.source) - public - (set() if shown else runs(part.source(*masters.SHOWN)))
            if len(own) >= 3 and (not shown or (is_exam(master) and part.number)):
                found[master.name, block.role, block.line] = own
    return found


def strings(value):
    if isinstance(value, dict | list):
        return " ".join(map(strings, value.values() if isinstance(value, dict) else value))
    return str(value)


def texts(name, content):
    if name.endswith((".zip", ".whl")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from texts(f"{name}/{member}", archive.read(member))
    elif name.endswith((".json", ".ipynb")):
        yield name, strings(json.loads(content))
    elif name.endswith(".pdf"):
        with pdfium.PdfDocument(content) as book:
            yield name, " ".join(sheet.get_textpage().get_text_bounded() for sheet in book)
    elif name.endswith(".html"):
        yield name, BeautifulSoup(content, "html.parser").get_text()
        yield name, content.decode()  # comments and scripts too
    elif not name.endswith((".png", ".jpg", ".woff", ".woff2")):
        yield name, content.decode(errors="ignore")


def leaks(name, content):
    found = []
    for inner, text in texts(name, content):
        present = runs(text)
        found += [(inner, *key) for key, own in secrets().items() if len(own & present) >= MOST * len(own)]
    return found


def leaks_under(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [leak for path in files for leak in leaks(str(path.relative_to(folder)), path.read_bytes())]


@pytest.mark.xdist_group("site")
def test_the_site_its_search_index_the_kit_and_the_wheel_hold_no_secret(site):
    assert all((site / name).exists() for name in ("search.json", "class-kit.zip", WHEEL, PDF))
    assert leaks_under(site) == []


@pytest.mark.xdist_group("site")
def test_each_sets_questions_are_on_its_page_and_in_its_class_notebook(site):
    for master in (master for master in sets() if master.name in {each.name for each in lessons()}):
        page = BeautifulSoup((site / "chapters" / f"{master.name}.html").read_bytes(), "html.parser")
        titles = [title.get_text().strip() for title in page.select("main h2")]
        assert titles[titles.index("Problems") + 1] == "Reading"
        notebook = (site / "notebooks" / f"{master.name}.ipynb").read_text(encoding="utf-8")
        for problem in master.problems:
            assert page.select(f"#{problem.name}")
            assert f"### {heading(problem).partition('.')[0]}." in notebook
        assert (site / "problems" / f"{master.name}-problems.ipynb").exists()


@pytest.mark.parametrize("folder", ["_freeze", "notebooks"])
def test_the_generated_folders_hold_no_secret(folder):
    assert leaks_under(ROOT / folder) == []


def test_a_students_notebook_holds_nothing_but_its_own_questions():
    for master in sets():
        found = leaks("student.ipynb", json.dumps(student_notebook(master)).encode())
        assert [leak for leak in found if leak[1] != master.name or leak[2] not in masters.SHOWN] == []


def test_the_search_finds_what_is_planted():
    master = masters.find("4")
    kit = io.BytesIO()
    with zipfile.ZipFile(kit, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.ipynb", json.dumps(solution_cells(master)))
        archive.writestr("b.py", repr(master.problems[1].source("answer")))
        archive.writestr("c.html", f"<!-- {master.problems[1].source('test')} -->")
    found = {(file, role) for file, _, role, _ in leaks("kit.zip", kit.getvalue())}
    assert {("kit.zip/a.ipynb", role) for role in ("answer", "worked", "solution", "rubric")} <= found
    assert {("kit.zip/b.py", "answer"), ("kit.zip/c.html", "test")} <= found


def test_the_search_reads_a_pdf(tmp_path):
    rubric = escape(masters.find("4").problems[0].source("rubric", "worked", "solution"))
    menu = '<nav id="quarto-sidebar"><a class="sidebar-item-text" href="index.html">One</a></nav>'
    (tmp_path / "index.html").write_text(f"{menu}<main><h1>One</h1><p>{rubric}</p></main>", encoding="utf-8")
    write_pdf(tmp_path)
    assert leaks(PDF, (tmp_path / PDF).read_bytes())
