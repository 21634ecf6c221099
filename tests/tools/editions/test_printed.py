"""The PDF, read back page by page."""

import json
import re

import pypdfium2 as pdfium
import pytest

from tools.book.lessons import lessons
from tools.editions import outline, page, printed
from tools.editions.stills import still
from trialbook.commands.project import Refusal, write

pytestmark = pytest.mark.xdist_group("site")
EACH = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)
MARGIN = 62  # points. The design's is 71, and punctuation may hang into it
RAW = [
    r"\{python\}|:::|#\||@fig-|\[@|\?@|\{\.\w",  # Quarto's
    r"\\(?:frac|text|beta|tau|sigma)\b|</\w+>|&\w+;|#\w[\w-]*[(\[]",  # TeX's, HTML's and Typst's
    r"\ufffd|\x00",  # a letter that no font has
]


def letters(text):
    return re.sub(r"[^a-z0-9]", "", text.lower())


def body(sheet):
    """A page's text, without its running head and its number."""
    return sheet.get_textpage().get_text_bounded(bottom=MARGIN, top=sheet.get_height() - MARGIN)


def in_the_margins(book):
    found = []
    for number, sheet in enumerate(book, 1):
        (width, height), text = sheet.get_size(), sheet.get_textpage()
        boxes = [text.get_rect(i) for i in range(text.count_rects())]
        pictures = [each.get_bounds() for each in sheet.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
        wide = any(left < MARGIN or right > width - MARGIN for left, _, right, _ in boxes + pictures)
        tall = any(bottom < MARGIN or top > height - MARGIN for _, bottom, _, top in pictures)
        if wide or tall:
            found.append(number)
    return found


@pytest.fixture(scope="module")
def book(site):
    with pdfium.PdfDocument(site / printed.PDF) as opened:
        yield opened


@pytest.fixture(scope="module")
def text(book):
    return "\n".join(map(body, book))


@pytest.fixture(scope="module")
def halves(text):
    """The letters of the book before its answers, and of the answers."""
    front, _, back = text.rpartition("Answers to the self-checks")
    return letters(front), letters(back)


def main_of(site, lesson):
    return page.read(site / "chapters" / f"{lesson.name}.html").main


def widgets_of(main):
    for cell in main.select(".cell:has(.tb-widget)"):
        yield cell["id"].removeprefix("cell-"), json.loads(cell.select_one(".tb-widget script").get_text())


def small_site(folder, html):
    menu = '<nav id="quarto-sidebar"><a class="sidebar-item-text" href="index.html">One</a></nav>'
    write(folder / "index.html", f"{menu}<main><h1>One</h1>{html}</main>")
    return folder


def test_the_site_links_to_it(site):
    assert page.read(site / "index.html").main.select(f'a[href$="{printed.PDF}"]')


def test_it_has_no_raw_markup(text):
    assert re.findall("|".join(RAW), text) == []


def test_nothing_is_cut_off(book):
    assert in_the_margins(book) == []


def test_what_is_too_wide_is_noticed(tmp_path):
    printed.write_pdf(small_site(tmp_path, f"<pre>{'x' * 200}</pre>"))
    with pdfium.PdfDocument(tmp_path / printed.PDF) as wide:
        assert in_the_margins(wide) == [3]


def test_a_missing_reference_stops_the_build(tmp_path):
    with pytest.raises(Refusal, match=r"fig-gone.* does not exist"):
        printed.write_pdf(small_site(tmp_path, '<p>See <a href="#fig-gone">the figure</a>.</p>'))


def test_every_figure_and_still_is_there(site, book):
    mains = [page.read(path).main for path in (site / address for _, address in printed.menu(site))]
    figures = sum(len(main.select("img")) for main in mains)
    for lesson in lessons():
        chosen = outline.read(lesson).front_matter.get("stills", {})
        for label, widget in widgets_of(main_of(site, lesson)):
            figures += len(widget["charts"]) * len(chosen.get(label, [{}]))
    assert sum(len(list(sheet.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))) for sheet in book) == figures


@EACH
def test_a_lessons_words_are_all_there_with_its_answers_at_the_back(site, halves, lesson):
    main, (front, back) = main_of(site, lesson), halves

    def passages(selector):
        """Long stretches of words. Typst writes maths in letters of its own."""
        found = (letters(words) for each in main.select(selector) for words in each.strings)
        return [words for words in found if len(words) > 30]

    for unprinted in main.select("math, .site-only, .notebook-only, .scroll-hint, #refs"):
        unprinted.extract()
    answers = passages(".self-check details p")
    assert answers and [words for words in answers if words not in back] == []
    assert [words for words in answers if words in front] != answers
    prose = set(passages("p, figcaption, .self-check summary")) - set(answers)
    assert prose and [words for words in prose if words not in front] == []


def test_a_still_shows_the_state_that_was_asked_for(site):
    _, widget = next(widgets_of(main_of(site, lessons()[0])))
    states = widget["states"][0], widget["states"][-1]
    first, last = (still(widget, {k: v for k, v in state.items() if k != "sentence"}) for state in states)
    assert (first.sentence, last.sentence) == (states[0]["sentence"], states[1]["sentence"])
    assert first.pictures != last.pictures
    with pytest.raises(Refusal, match="no state with speed: 3"):
        still(widget, {"speed": 3})
