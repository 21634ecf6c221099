"""Remove the pages that held the places of left-out lessons, and lead "next" and "previous" past them."""

import shutil
from copy import copy
from pathlib import Path

from bs4 import BeautifulSoup

from tools.book.contents import GAPS
from trialbook.commands.project import write

TURNS = (".nav-page-next a", ".nav-page-previous a", "link[rel=next]", "link[rel=prev]")


def close_gaps(site: Path) -> None:
    gaps = {f"{GAPS}/{path.name}": _read(path) for path in site.glob(f"{GAPS}/*.html")}
    shutil.rmtree(site / GAPS, ignore_errors=True)
    for path in [*site.glob("*.html"), *site.glob("*/*.html")]:
        if f"/{GAPS}/" not in path.read_text(encoding="utf-8"):
            continue
        page = _read(path)
        for turn in TURNS:
            while link := page.select_one(f"{turn}[href*='/{GAPS}/']"):
                up, gap = str(link["href"]).split("/", 1)
                onward = copy(gaps[gap].select(turn)[0])  # a gap always lies between two pages
                onward["href"] = up + str(onward["href"]).removeprefix("..")
                link.replace_with(onward)
        write(path, str(page))


def _read(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
