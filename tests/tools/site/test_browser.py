"""Every page in headless Chromium, with every other host blocked."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tools.book import contents
from tools.book.lessons import lessons
from trialbook.commands.project import ROOT

pytestmark = pytest.mark.xdist_group("site")
BOOK = contents.config()["book"]
SOURCES = [ROOT / name for name in contents.files(BOOK["chapters"] + BOOK["appendices"])]
PHONE = 375
LESSON = f"chapters/{lessons()[0].name}.html"  # any one, since an instructor may leave lessons out
KEY_TERMS = {
    "reliability paradox": "The less people differ in an effect",
    "IMV": "The InterModel Vigorish",
    "shrinkage": "from its own mean towards",
    "reliability": "The share of the variance in observed scores",
    "partial pooling": "by a compromise",
    "random slope": "its own effect of a feature",
    "Rasch model": "ability plus the item",
    "posterior": "the prior times the likelihood",
    "ESS": "The number of independent draws",
    "Spearman-Brown": "The reliability of a longer test",
}
SHOWN = """(root) => [...root.querySelectorAll(".tb-chart, .tb-sentence")].map((e) => e.innerHTML).join()"""
OVERHANGING = f"""[...document.querySelectorAll("main img, main .tb-chart svg")]
    .filter((figure) => figure.getBoundingClientRect().right > {PHONE} || figure.naturalWidth === 0).length"""


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_a_page_works_on_a_desktop_and_a_phone(page, source):
    page.goto(source.relative_to(ROOT).with_suffix(".html").as_posix())
    widgets = page.locator(".tb-widget").all()
    assert len(widgets) == source.read_text(encoding="utf-8").count("tb.widget(")
    for widget in widgets:
        expect(widget.locator(".tb-sentence")).not_to_be_empty()
        for control in widget.locator("input[type=range], input:checked").element_handles():
            root, at_end = widget.element_handle(), control.evaluate("(input) => input.value === input.max")
            before = page.evaluate(SHOWN, root)
            control.press("ArrowLeft" if at_end else "ArrowRight")
            page.wait_for_function(f"([root, before]) => ({SHOWN})(root) !== before", arg=[root, before])
    for check in page.locator(".self-check").all():
        for option in check.locator("details").all():
            expect(option.locator("p").first).to_be_hidden()
            option.locator("summary").press("Enter")
            expect(option.locator("p").first).to_be_visible()
    violations = Axe().run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")
    ] == []
    page.set_viewport_size({"width": PHONE, "height": 700})
    page.wait_for_function(
        f"document.documentElement.scrollWidth <= {PHONE} && {OVERHANGING} === 0", timeout=5000
    )


def test_maths_is_set_in_the_bundled_font(page):
    page.goto(next(f"chapters/{each.name}.html" for each in lessons() if "\\frac" in each.prose))
    page.wait_for_function(
        "[...document.fonts].some((f) => f.family.includes('STIX') && f.status === 'loaded')"
    )
    top, bottom = (part.bounding_box() for part in page.locator("mfrac:visible").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]


def test_the_text_is_set_in_the_bundled_fonts(page):
    page.goto(LESSON)
    page.evaluate("document.fonts.ready")
    loaded = page.evaluate("[...document.fonts].filter((f) => f.status === 'loaded').map((f) => f.family)")
    assert {"Literata", "Inter", "JetBrains Mono"} <= {name.strip('"') for name in loaded}


def first_hit(page, query):
    page.locator("#quarto-search input").fill(query)
    expect(page.locator(f".search-result-doc a[href*='q={query.split()[0]}']").first).to_be_visible()
    return page.locator(".search-result-doc a").first


@pytest.mark.parametrize(("query", "definition"), KEY_TERMS.items())
def test_a_key_term_s_first_hit_is_its_definition_and_lands_on_it(page, query, definition):
    page.goto("index.html")
    hit = first_hit(page, query)
    expect(hit).to_contain_text(definition)
    hit.click()
    page.wait_for_url("**/glossary.html#*")
    landed = page.locator("dt:has(:target) + dd")
    expect(landed).to_contain_text(definition)
    expect(landed).to_be_in_viewport(ratio=1)


def test_search_finds_a_section_by_its_prose(page):
    page.goto("index.html")
    assert first_hit(page, "Apple silicon").get_attribute("href").endswith("#on-your-own-computer")


def test_a_term_leads_to_its_place_in_the_lesson_and_back(page):
    page.goto("appendices/glossary.html")
    term = page.locator("dt:has(+ dd .places a)").last.inner_text()
    page.locator("dd:has(.places a)").last.locator(".places a").first.click()
    page.wait_for_url("**/chapters/*")
    expect(page.locator(".defined:target")).to_be_in_viewport()
    page.locator(":target a").click()
    page.wait_for_url("**/glossary.html#*")
    expect(page.locator("dt :target")).to_have_text(term)


@pytest.mark.parametrize("lesson", lessons()[:2], ids=lambda lesson: lesson.name)
def test_a_widget_is_as_it_was_left_after_going_back(page, lesson):
    page.goto(f"chapters/{lesson.name}.html")
    widget = page.locator(".tb-widget").first
    sentence = widget.get_by_role("status")
    expect(sentence).not_to_be_empty()
    default = sentence.inner_text()
    for control in widget.locator("input[type=range], input:checked").element_handles():
        control.press("ArrowRight")
    expect(sentence).not_to_have_text(default)
    state = """(root) => JSON.stringify([...root.querySelectorAll("input, svg path, .tb-sentence")]
        .map((part) => [part.value, part.checked, part.ariaLabel, part.innerText]))"""
    left = widget.evaluate(state)
    page.get_by_role("link", name="How to run it").click()
    page.wait_for_url("**/setup.html")
    page.go_back()
    expect(sentence).not_to_be_empty()
    assert widget.evaluate(state) == left


def test_the_first_tab_offers_to_skip_the_menu(page):
    page.goto(LESSON)
    page.keyboard.press("Tab")
    expect(page.locator(".skip-link:focus")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("main :focus")).to_have_count(1)


def test_a_self_check_s_verdict_cannot_be_read_as_an_answer(page):
    page.goto(LESSON)
    assert set(page.locator(".self-check .right > p > strong:first-child").all_text_contents()) == {"Right."}
    assert set(page.locator(".self-check .wrong > p > strong:first-child").all_text_contents()) == {"Wrong."}


@pytest.mark.parametrize("width", [320, PHONE])
def test_on_a_phone_the_menu_fits(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(LESSON)
    page.locator(".quarto-btn-toggle").click()
    expect(page.locator("#quarto-sidebar")).to_have_class(re.compile(r"\bshow\b"))
    boxes = "(all) => Math.max(...all.map((each) => each.getBoundingClientRect().right))"
    edge = page.locator("#quarto-sidebar").evaluate_all(boxes)
    assert page.locator("#quarto-sidebar .menu-text").evaluate_all(boxes) <= edge <= width


def test_a_table_says_that_it_scrolls_only_while_it_does(page):
    page.set_viewport_size({"width": PHONE, "height": 700})
    page.goto("appendices/reproductions.html")
    table = page.locator(".scroll-hint + .more-to-see", has_text="Verdict").first.element_handle()
    table.evaluate("(box) => box.scrollTo(box.scrollWidth, 0)")
    page.wait_for_function("(box) => !box.matches('.more-to-see')", arg=table)
    page.set_viewport_size({"width": 1280, "height": 900})
    page.wait_for_function("(box) => !box.matches('.scroll-hint + *')", arg=table)
