"""Make a lesson's reveal.js deck: its outline, then its take-aways, then a vote on each self-check."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bs4 import Tag
from jinja2 import Environment, FileSystemLoader

from tools.book.lessons import Lesson
from tools.book.quarto import pandoc, quarto
from tools.editions import page
from tools.editions.outline import Outline, Slide, read
from tools.editions.quoting import Quoter, guide_notes
from trialbook.commands.project import Refusal, write

HERE = Path(__file__).parent
TAKE_AWAY_MINUTES, VOTE_MINUTES = 3, 2
PAUSE = ". . ."


@dataclass(frozen=True)
class Laid:
    """A slide, as HTML."""

    layout: str
    headline: str
    body: str
    notes: str
    minutes: int


def write_decks(lessons: Sequence[Lesson], site: Path) -> None:
    """Write `slides/NN-name.html` for each lesson that has an outline. A Refusal lists each deck's fault."""
    _write_assets(site)
    faults = []
    for lesson in lessons:
        try:
            if (outline := read(lesson)).slides:
                write(site / "slides" / f"{lesson.name}.html", deck(outline, site))
                _link_from_page(f"{lesson.name}.html", site)
        except Refusal as fault:
            faults.append(str(fault))
    if faults:
        raise Refusal("\n".join(["An outline does not match its lesson (see docs/slides.md):", *faults]))


def _link_from_page(name: str, site: Path) -> None:
    html = (site / "chapters" / name).read_text(encoding="utf-8")
    link = rf'\1 <a href="../slides/{name}">Slides</a></p>'
    write(
        site / "chapters" / name, re.sub(r'(?s)(<p class="site-only downloads">.*?)</p>', link, html, count=1)
    )


def _write_assets(site: Path) -> None:
    """Our own script and style, and the copy of reveal.js that comes with Quarto."""
    reveal, folder = _quarto_files() / "formats" / "revealjs" / "reveal", site / "assets" / "slides"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js"):
        shutil.copyfile(reveal / name, folder / Path(name).name)
    for name in ("deck.js", "deck.css"):
        shutil.copyfile(HERE / name, folder / name)


def deck(outline: Outline, site: Path) -> str:
    lesson = outline.lesson
    built = page.read(site / "chapters" / f"{lesson.name}.html")
    main = built.select("main")[0]
    for problems in main.select("#problems"):
        problems.extract()
    for link in main.select("a"):
        if "quarto-xref" not in link.get_attribute_list("class"):
            link.unwrap()  # a stray click must not take the class away from the deck
    quoter = Quoter(lesson, main)
    advice = re.sub(r"(?ms)^\*\*Common mistakes.*", "", guide_notes(lesson))
    markdown = [f"::: advice\n{advice}\n:::", *(_markdown(slide, quoter) for slide in outline.slides)]
    options = ["--from=markdown-auto_identifiers-citations", "--to=html", "--mathml", "--wrap=none"]
    html = pandoc(*options, text="\n\n".join(markdown))
    opening, *parts = page.fragment(html).find_all(recursive=False)
    template = Environment(loader=FileSystemLoader(HERE), autoescape=True).get_template("deck.html.jinja")
    return template.render(
        lesson=lesson,
        styles=[link["href"] for link in built.select('link[rel=stylesheet][href^="../assets/"]')],
        scripts=[script["src"] for script in built.select('script[src$="assets/widgets.js"]')],
        advice=opening.decode_contents(),
        slides=[_lay_out(part, slide.minutes) for part, slide in zip(parts, outline.slides, strict=True)],
        take_aways=[item.decode_contents() for item in main.select("#take-aways > ul > li")],
        votes=[page.self_check(box) for box in main.select(".self-check")],
        take_away_minutes=TAKE_AWAY_MINUTES,
        vote_minutes=VOTE_MINUTES,
    )


def _markdown(slide: Slide, quoter: Quoter) -> str:
    try:
        headline, body, notes = map(quoter.filled, (slide.headline, slide.body, slide.notes))
    except Refusal as fault:
        raise Refusal(f"{slide.place}: {fault}") from None
    steps = re.split(rf"(?m)^{re.escape(PAUSE)} *$", body)
    body = steps[0] + "".join(f"\n::: fragment\n{step}\n:::\n" for step in steps[1:])
    return f"::: slide\n::: headline\n{headline}\n:::\n::: body\n{body}\n:::\n::: spoken\n{notes}\n:::\n:::"


def _lay_out(slide: Tag, minutes: int) -> Laid:
    headline, body, notes = slide.find_all(recursive=False)
    if body.select(".further"):
        notes.append(page.fragment("<p>Going further: a class may skip this.</p>"))
    exhibits = body.select(":scope > .exhibit")
    alone = len(body.find_all(recursive=False)) == 1
    for caption in body.select(".caption"):  # a figure with no words of its own keeps the lesson's
        if alone and headline.get_text().strip().endswith("?"):
            caption["class"] = "caption fragment"  # it holds the answer
        (body if alone else notes).append(caption.extract())
    layout = "stacked" if body.select(".exhibit") else "words"
    if len(exhibits) == 1 and "narrow" in exhibits[0].get_attribute_list("class"):
        layout, html = "beside", f'{exhibits[0].extract()}<div class="aside">{body.decode_contents()}</div>'
    else:
        html = body.decode_contents()
    return Laid(layout, headline.select("p")[0].decode_contents(), html, notes.decode_contents(), minutes)


@cache
def _quarto_files() -> Path:
    _, shared = quarto("--paths", cwd=HERE)[0].splitlines()
    return Path(shared)
