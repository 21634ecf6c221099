"""Every page in headless Chromium, with every other host blocked."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tools.book import contents
from trialbook.commands.project import ROOT

pytestmark = pytest.mark.xdist_group("site")
BOOK = contents.config()["book"]
SOURCES = [ROOT / name for name in contents.files(BOOK["chapters"] + BOOK["appendices"])]
PHONE = 375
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


def test_search_finds_a_lesson(page):
    page.goto("index.html")
    page.locator("#quarto-search input").press_sequentially("Vigorish")
    expect(page.locator(".search-result-doc", has_text="Brightness").first).to_be_visible()
