"""Every page in headless Chromium, with every other host blocked."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tools.book import contents, freeze
from tools.book.lessons import find
from trialbook.commands.project import ROOT

pytestmark = pytest.mark.xdist_group("site")
BOOK = contents.config()["book"]
SOURCES = [ROOT / name for name in contents.files(BOOK["chapters"] + BOOK["appendices"])]
PHONE = 375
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
    page.goto("chapters/04-stroop.html")
    page.wait_for_function(
        "[...document.fonts].some((f) => f.family.includes('STIX') && f.status === 'loaded')"
    )
    top, bottom = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]


def test_the_text_is_set_in_the_bundled_fonts(page):
    page.goto("chapters/04-stroop.html")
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
    landed = page.locator("dt:has(:target) + dd")
    expect(landed).to_contain_text(definition)
    expect(landed).to_be_in_viewport(ratio=1)


def test_search_finds_the_section_of_a_lesson(page):
    page.goto("index.html")
    assert (
        first_hit(page, "tariff").get_attribute("href").startswith("./chapters/02-brightness.html?q=tariff#")
    )


def test_a_term_leads_to_its_place_in_the_lesson_and_back(page):
    page.goto("appendices/glossary.html")
    page.locator("dt:has(#term-wave) + dd a").click()
    expect(page).to_have_url(re.compile("04-stroop"))
    expect(page.locator(":target")).to_have_text("wave")
    expect(page.locator(":target")).to_be_in_viewport()
    page.locator(":target a").click()
    expect(page.locator(":target")).to_have_text("Wave")


def test_a_widget_is_as_it_was_left_after_going_back(page):
    page.goto("chapters/14-inconsistency.html")
    widget = page.locator(".tb-widget")
    widget.get_by_label("excess").check()
    for slider in widget.get_by_role("slider").all():
        slider.press("End")
    confound = freeze.records(find("14"))["values"]["widget_confound"]["text"]
    expect(widget.get_by_role("status")).to_contain_text(f"accuracy is {confound}")
    dots = widget.locator(".mark-symbol path")
    before = dots.evaluate_all("(all) => all.map((dot) => dot.ariaLabel)")
    page.get_by_role("link", name="How to run it").click()
    page.wait_for_url("**/setup.html")
    page.go_back()
    expect(widget.get_by_role("status")).to_contain_text(f"accuracy is {confound}")
    expect(widget.get_by_label("excess")).to_be_checked()
    expect(widget.get_by_role("slider").first).to_have_value("3")
    assert dots.evaluate_all("(all) => all.map((dot) => dot.ariaLabel)") == before


def test_the_first_tab_offers_to_skip_the_menu(page):
    page.goto("chapters/04-stroop.html")
    page.keyboard.press("Tab")
    expect(page.locator(".skip-link:focus")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("main :focus")).to_have_count(1)


def test_a_self_check_s_verdict_cannot_be_read_as_an_answer(page):
    page.goto("chapters/04-stroop.html")
    assert set(page.locator(".self-check .right > p > strong:first-child").all_text_contents()) == {"Right."}
    assert set(page.locator(".self-check .wrong > p > strong:first-child").all_text_contents()) == {"Wrong."}


@pytest.mark.parametrize("width", [320, PHONE])
def test_on_a_phone_the_menu_fits(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto("chapters/04-stroop.html")
    page.locator(".quarto-btn-toggle").click()
    expect(page.locator("#quarto-sidebar")).to_have_class(re.compile(r"\bshow\b"))
    boxes = "(all) => Math.max(...all.map((each) => each.getBoundingClientRect().right))"
    assert page.locator("#quarto-sidebar, #quarto-sidebar a").evaluate_all(boxes) <= width


def test_a_table_says_that_it_scrolls_only_while_it_does(page):
    page.set_viewport_size({"width": PHONE, "height": 700})
    page.goto("chapters/14-inconsistency.html")
    table = page.locator(".scroll-hint + .more-to-see", has_text="across tasks").first.element_handle()
    table.evaluate("(box) => box.scrollTo(box.scrollWidth, 0)")
    page.wait_for_function("(box) => !box.matches('.more-to-see')", arg=table)
    page.set_viewport_size({"width": 1280, "height": 900})
    page.wait_for_function("(box) => !box.matches('.scroll-hint + *')", arg=table)
