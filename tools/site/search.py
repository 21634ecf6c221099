"""What the search box looks through: the glossary's definitions, and the prose of each section.

Quarto's own index has all of a page's text, with hidden bibliographies, tables of numbers, TeX and the
answers to self-checks, and has the whole glossary as one entry.
"""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from bs4 import BeautifulSoup, Tag

from trialbook.commands.project import write

CODE = re.compile(r"<(pre|script|annotation)\b.*?</\1>", re.DOTALL)  # most of a page, and slow to parse
NOT_PROSE = """header, nav, summary, table.dataframe, math[display=block], .self-check, .site-only, .places,
    .screen-reader-only, .header-section-number, #refs[style*=none]"""


def write_index(site: Path) -> None:
    index = site / "search.json"
    found = json.loads(index.read_text(encoding="utf-8"))
    titles = {entry["href"].partition("#")[0]: entry["title"] for entry in found}
    entries = [entry for page, title in titles.items() for entry in _entries(site, page, title)]
    write(index, json.dumps([entry for entry in entries if entry["text"]], ensure_ascii=False))


def _entries(site: Path, page: str, title: str) -> Iterator[dict[str, str]]:
    html = CODE.sub("", (site / page).read_text(encoding="utf-8"))
    main = BeautifulSoup(html, "html.parser").select("main")[0]
    for unwanted in main.select(NOT_PROSE):
        unwanted.extract()
    if terms := main.select(".glossary dt"):
        # The search puts first an entry whose title or section is the query, letter for letter.
        for term, definition in zip(terms, main.select(".glossary dd"), strict=True):
            name, _, short = _words(term).replace("–", "-").removesuffix(")").partition(" (")
            href = f"{page}#{term.select('[id]')[0]['id']}"
            yield _entry(href, name, short if short.isupper() else "Definition", definition)
        return
    for section in reversed(main.select("section[id]:has(> :is(h2, h3))")):  # inner ones first
        heading = _words(section.select("h2, h3")[0].extract())
        yield _entry(f"{page}#{section['id']}", title, heading, section.extract())
    yield _entry(page, title, "", main)


def _entry(href: str, title: str, section: str, body: Tag) -> dict[str, str]:
    text = escape(_words(body), quote=False)  # it is shown as HTML
    return {"objectID": href, "href": href, "title": title, "section": section, "text": text}


def _words(element: Tag) -> str:
    return " ".join(element.get_text().split())
