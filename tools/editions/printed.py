"""Make the whole book as a PDF: the built pages, in the order of the site's menu, set by Quarto's Typst."""

import posixpath
import re
import shutil
from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urljoin, urlsplit

import yaml
from bs4 import Tag

from tools.book.lessons import lessons
from tools.book.quarto import pandoc, quarto
from tools.editions import outline, page, paper
from trialbook.commands.project import ROOT, Refusal, site_address, write

PDF = "trials-and-levels.pdf"
HERE = Path(__file__).parent


def write_pdf(site: Path) -> None:
    with TemporaryDirectory(prefix="trialbook-") as name:
        folder = Path(name)
        options = ["--from=html", "--to=typst", "--wrap=none", f"--lua-filter={HERE / 'calls.lua'}"]
        body = pandoc(*options, "--fail-if-warnings", text=_whole_book(site, folder))
        write(folder / "book.typ", (HERE / "book.typ").read_text(encoding="utf-8") + body)
        book = yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))["book"]
        inputs = [f"--input={key}={book.get(key, '')}" for key in ("title", "subtitle")]
        _, log = quarto("typst", "compile", "--ignore-system-fonts", *inputs, "book.typ", PDF, cwd=folder)
        if "warning" in log.lower():
            raise Refusal(f"The PDF has faults:\n{log}")
        shutil.copyfile(folder / PDF, site / PDF)


def _whole_book(site: Path, folder: Path) -> str:
    """All the pages as one piece of HTML, whose pictures are put in `folder`."""
    order = list(menu(site))
    mains = {address: page.read(site / address).select("main")[0] for _, address in order}
    outlines = {f"chapters/{lesson.name}.html": outline.read(lesson) for lesson in lessons()}
    _join_links(mains)
    html, answers = [], []
    for part, address in order:
        main = mains[address]
        kind, title = paper.lift_title(main)
        for image in main.select("img"):
            image["src"] = picture = unquote(urljoin(address, str(image["src"])))
            (folder / picture).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(site / picture, folder / picture)
        choices = outlines[address].front_matter.get("stills", {}) if address in outlines else {}
        try:
            paper.freeze_widgets(main, choices, folder / f"{Path(address).stem}_stills")
        except Refusal as fault:
            raise Refusal(f"slides/{Path(address).stem}.md, under `stills`: {fault}") from None
        if found := paper.lift_answers(main, kind.rpartition(" ")[2] or title):
            answers.append(f"<h2>{escape(f'{kind}. {title}' if kind else title)}</h2>{found}")
        paper.simplify(main)
        html += [
            paper.call("chapter", *map(escape, (part, kind, title))),
            _mark(address),
            main.decode_contents(),
        ]
    if answers:
        html += [paper.call("chapter", "", "", "Answers to the self-checks"), *answers]
    return "\n".join(html)


def menu(site: Path) -> Iterator[tuple[str, str]]:
    """Each page's address, after the name of the part that it opens, if it opens one."""
    part = ""
    for item in page.read(site / "index.html").select("#quarto-sidebar .sidebar-item-text"):
        address = posixpath.normpath(str(item.get("href", "")))
        if address.endswith(".html"):
            yield part, address
            part = ""
        else:
            part = item.get_text().strip()


def _join_links(mains: dict[str, Tag]) -> None:
    """Make a link to a page a link within the book. One to a download goes to the site, or else is dropped.

    A link to a place that is missing is left dangling, and Typst refuses it.
    """
    wanted: dict[str, set[str]] = {address: set() for address in mains}
    for address, main in mains.items():
        for link in main.select("a[href]:not(pre a)"):
            target = urlsplit(urljoin(address, str(link["href"])))
            if target.scheme:
                continue
            if target.path in mains:
                wanted[target.path].add(unquote(target.fragment))
                link.attrs = {"href": "#" + _label(target.path, unquote(target.fragment))}
                if link.find_parent(class_="places"):  # so the glossary is the book's index
                    link["data-paged"] = "yes"
            elif site_address():
                link.attrs = {"href": f"{site_address()}{target.geturl()}"}
            else:
                link.unwrap()
    for address, main in mains.items():
        for element in main.select("[id]"):
            if element["id"] in wanted[address]:
                _put_mark(element, _mark(address, str(element["id"])))


def _put_mark(element: Tag, mark: str) -> None:
    # Never inside a heading: the table of contents would repeat it.
    heading = element if element.name in ("h2", "h3", "h4") else element.select_one("h1, h2, h3, h4")
    if heading:
        heading.insert_after(page.fragment(mark))
    else:
        (element.select_one("figcaption") or element).insert(0, page.fragment(mark))


def _mark(address: str, anchor: str = "") -> str:
    return f'<span data-mark="{_label(address, anchor)}"></span>'


def _label(address: str, anchor: str) -> str:
    return re.sub(r"[^\w-]", "-", f"{address}-{anchor}")
