"""A small book that lists lessons 2, 5 and 6. Lessons 1, 3 and 7 still have their files, and 4 has none."""

import re
import shutil
from itertools import pairwise

import pytest
import yaml
from bs4 import BeautifulSoup

from tools.book import contents
from tools.book.lessons import lessons, written
from tools.book.quarto import quarto
from tools.site.gaps import close_gaps
from trialbook.commands.project import ROOT, write

pytestmark = pytest.mark.xdist_group("leaving out")
CONFIG = """
project: {type: book, output-dir: _site}
filters: [theme/lesson.lua]
book:
  title: Small
  chapters:
    - index.qmd
    - part: First
      chapters:
        # - chapters/01-a.qmd
        - chapters/02-a.qmd
    - part: Emptied
      chapters:
        # - chapters/03-a.qmd
    - part: Last
      chapters:
        - chapters/05-a.qmd
        - chapters/06-a.qmd
"""
TEXT = """# Title {0}

See lesson 3, lesson 6, [the first](01-a.qmd#part), [the fourth](../chapters/04-a.qmd) and @fig-{0}.

::: {{#fig-{0}}}
A figure.

Its caption.
:::
"""


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    shutil.copytree(ROOT / "theme", book / "theme")
    write(book / "_quarto.yml", CONFIG)
    write(book / "index.qmd", "# Welcome {.unnumbered}\n\n[Start](chapters/01-a.qmd)\n")
    for number in (1, 2, 3, 5, 6, 7):
        write(book / "chapters" / f"0{number}-a.qmd", TEXT.format(number))
    assert [len(written(book)), [lesson.number for lesson in lessons(book)]] == [6, [2, 5, 6]]
    config = contents.config(book)
    config["book"]["chapters"] = contents.leave_out(book, config["book"]["chapters"])
    write(book / "_quarto.yml", yaml.safe_dump(config))
    assert ".qmd" not in "".join(line for line in quarto("render", cwd=book)[1].split("\n") if "WARN" in line)
    close_gaps(book / "_site")
    return book


def page(book, name):
    return BeautifulSoup((book / "_site" / f"{name}.html").read_bytes(), "html.parser")


def test_lessons_and_their_figures_keep_their_numbers(book):
    fifth = page(book, "chapters/05-a")
    assert [number.text for number in fifth.select("#quarto-sidebar .chapter-number")] == ["2", "5", "6"]
    assert fifth.select_one("h1.title .chapter-number").text == "5"
    assert "Figure\xa05.1" in fifth.figcaption.text


def test_next_and_previous_pass_over_the_gaps(book):
    names = ["index", "chapters/02-a", "chapters/05-a", "chapters/06-a"]
    for before, after in pairwise(names):
        for turn in (".nav-page-next a", "link[rel=next]"):
            assert page(book, before).select_one(turn)["href"].endswith(f"{after}.html")
        for turn in (".nav-page-previous a", "link[rel=prev]"):
            assert page(book, after).select_one(turn)["href"].endswith(f"{before}.html")
    assert page(book, "index").select_one(".nav-page-next a")["href"] == "./chapters/02-a.html"


def test_a_mention_stays_as_text_and_nothing_else_is_left(book):
    sentence = page(book, "chapters/02-a").main.select("p")[1]
    assert "lesson 3, lesson 6, the first, the fourth" in sentence.text
    assert [link.text for link in sentence.select("a")] == ["lesson 6", "Figure\xa02.1"]
    built = [*book.glob("_site/**/*.html"), book / "_site" / "search.json"]
    assert len(built) == 5
    for path in built:
        assert not re.findall("Not in this course|gaps/|Emptied|0[1347]-a", path.read_text(encoding="utf-8"))
