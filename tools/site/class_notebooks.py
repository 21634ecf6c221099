"""Make a lesson's class notebook: the prose from its built page, and the code from its source."""

import re
from pathlib import Path
from urllib.parse import urljoin

from bs4 import BeautifulSoup, PageElement, Tag
from nbformat import NotebookNode, v4

from tools.book.lessons import Lesson
from tools.book.notebooks import getting_started, new_notebook
from tools.book.quarto import pandoc
from trialbook.commands.handout import seal
from trialbook.commands.project import Refusal, site_address

MARK = "TRIALBOOKCELL"
OTHER_DRAWS = (
    "*This lesson samples. Your draws may differ from the book's, even with its seed, so expect the last "
    "digit of a posterior's summary to differ from the text.*"
)


def class_notebook(lesson: Lesson, site: Path) -> NotebookNode:
    page = BeautifulSoup(
        (site / "chapters" / f"{lesson.name}.html").read_text(encoding="utf-8"), "html.parser"
    )
    main = page.select("main")[0]
    _simplify(main, page)
    summaries = iter(_lift_summaries(main))
    formats = ["--from=html+raw_html", "--to=gfm-tex_math_gfm+tex_math_dollars", "--wrap=none"]
    markdown = pandoc(*formats, text=str(main.decode_contents()))
    markdown = re.sub(r"<summary>\s*</summary>", lambda _: next(summaries), markdown)
    opening, *passages = re.split(rf"(?m)^{MARK}$", markdown)
    shown = [cell for cell in lesson.cells if not cell.recording]
    if len(passages) != len(shown):
        raise Refusal(f"{lesson.path.name}: each cell must be shown or recording, and stand outside any box.")
    title, introduction = opening.strip().split("\n", 1)
    notes = [getting_started(), *[OTHER_DRAWS] * ("CHAIN_SEED" in lesson.source)]
    cells = [*_prose("\n\n".join([title, *notes]), "title"), *_prose(introduction, "opening")]
    for cell, passage in zip(shown, passages, strict=True):
        folded = {"jupyter": {"source_hidden": True}} if cell.options.get("code-fold") else {}
        cells += [v4.new_code_cell(cell.code, id=cell.label, metadata=folded), *_prose(passage, cell.label)]
    return seal(new_notebook(cells))


def _lift_summaries(main: Tag) -> list[str]:
    """Take out each summary as one line of HTML, since in Jupyter a paragraph parts it from its arrow."""
    lines = []
    for summary in main.select("summary"):
        for maths in summary.select("math"):
            maths.replace_with(f"${maths.select('annotation')[0].get_text()}$")
        lines.append(" ".join(str(summary).split()))
        summary.clear()
    return lines


def _prose(markdown: str, after: str) -> list[NotebookNode]:
    sections = filter(None, map(str.strip, re.split(r"(?m)^(?=## )", markdown)))
    return [v4.new_markdown_cell(text, id=f"{after}-text-{i}") for i, text in enumerate(sections, 1)]


def _simplify(main: Tag, page: BeautifulSoup) -> None:
    """Reduce a page to the plain HTML that has a Markdown form, with a mark in place of each cell."""

    def tag(name: str, *contents: PageElement | str) -> Tag:
        made = page.new_tag(name)
        made.extend(contents)
        return made

    for unwanted in main.select(
        "nav, script, button, .site-only, .screen-reader-only, .header-section-number"
    ):
        unwanted.extract()
    for cell in main.select("div.cell"):
        captions = [tag("p", tag("em", *caption.contents)) for caption in cell.select("figcaption")]
        cell.replace_with(tag("p", MARK), *captions)
    for callout in main.select(".callout"):
        title = tag("strong", callout.select(".callout-title-container")[0].get_text().strip())
        body = callout.select(".callout-body")[0]
        folded = callout.select(".callout-collapse")
        callout.replace_with(
            tag("details", tag("summary", title), body)
            if folded
            else tag("blockquote", tag("p", title), body)
        )
    for number, check in enumerate(main.select(".self-check"), 1):
        check.insert(0, tag("h3", f"Question {number}"))
    for code in main.select("td code"):
        code.string = code.get_text().replace("|", "\\|")  # or it would end a Markdown table's cell
    for references in main.select("#refs"):
        entries = [tag("p", *entry.contents) for entry in references.select(".csl-entry")]
        references.replace_with(tag("h2", "References"), *entries)
    for link in main.select("a"):
        if target := _target(str(link.get("href", ""))):
            link.attrs = {"href": target}
        else:
            link.unwrap()
    for wrapper in main.select("div, span, section, header"):
        wrapper.unwrap()
    for element in main.select(":not(a, math, math *)"):
        element.attrs = {}


def _target(href: str) -> str | None:
    """Where a page's link leads from a notebook: to a sibling notebook, to the web, or nowhere."""
    if href.startswith("http"):
        return href
    if lesson := re.fullmatch(r"(?:\.\./chapters/|\./)?(\d\d-[\w-]+)\.html(#.*)?", href):
        return f"{lesson[1]}.ipynb"
    on_another_page = not href.startswith("#") and "#ref-" not in href
    return urljoin(f"{site_address()}chapters/", href) if site_address() and on_another_page else None
