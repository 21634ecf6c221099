"""A small book with a glossary of three terms, of which its one lesson defines two."""

import shutil

import pytest
from bs4 import BeautifulSoup

from tools.book.quarto import quarto, warnings_in
from trialbook.commands.project import ROOT, write

pytestmark = pytest.mark.xdist_group("glossary")
FILES = {
    "_quarto.yml": """
project: {type: book, output-dir: _site}
filters: [theme/glossary.lua]
book: {title: Small, chapters: [index.qmd, chapters/21-new.qmd], appendices: [appendices/glossary.qmd]}
""",
    "index.qmd": "# Welcome\n",
    "chapters/21-new.qmd": """# New

A **[speed–accuracy
trade-off]{.term}**, the **[ESS]{.term entry="Effective sample size"}** and **[drift]{.term}**.
""",
    "appendices/glossary.qmd": """# Glossary

::: {.glossary}
Effective sample size (ESS)
: One.

Left out
: Two.

Speed–accuracy trade-off
: Three.
:::
""",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    shutil.copytree(ROOT / "theme", book / "theme")
    for name, text in FILES.items():
        write(book / name, text)
    _, log = quarto("render", cwd=book)
    return BeautifulSoup((book / "_site/appendices/glossary.html").read_bytes(), "html.parser"), log


def test_an_entry_links_to_a_new_lesson_and_to_no_absent_one(built):
    assert [[link["href"] for link in entry.select("a")] for entry in built[0].select("dd")] == [
        ["../chapters/21-new.html#defines-effective-sample-size-21"],
        [],
        ["../chapters/21-new.html#defines-speed-accuracy-trade-off-21"],
    ]


def test_a_term_without_an_entry_is_a_warning_which_stops_the_site(built):
    (warning,) = warnings_in(built[1])
    assert "no entry for the term 'drift'" in warning
