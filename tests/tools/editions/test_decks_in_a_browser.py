"""Every deck in headless Chromium, with every other host blocked."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tools.book.lessons import lessons
from tools.editions import outline

pytestmark = pytest.mark.xdist_group("site")
DECKS = [lesson.name for lesson in lessons() if outline.path(lesson).exists()]
PHONE = 375
# What leaves its box or is too small to read, with every step shown, and a widget's longest sentence.
MISFITS = """() => Reveal.getSlides().flatMap((slide, number) => {
  Reveal.slide(number, 0, 99);
  for (const widget of slide.querySelectorAll(".tb-widget")) {
    const { states } = JSON.parse(widget.querySelector("script").textContent);
    const sentences = states.map((state) => state.sentence);
    widget.querySelector(".tb-sentence").textContent = sentences.sort((a, b) => b.length - a.length)[0];
  }
  const misfit = (element) => {
    const frame = element.parentElement.closest(".aside, .exhibit, .body, section");
    const [a, b] = [element, frame].map((each) => each.getBoundingClientRect());
    return a.width > 0 && (
      Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) > 2
      || (element.matches("pre, p, h1, h2") && element.scrollWidth > element.clientWidth + 1)
      || (element.matches("img") && (a.height < 200 || !element.naturalWidth))
      || parseFloat(getComputedStyle(element).fontSize) < 18
    );
  };
  const found = [...slide.querySelectorAll(":not(svg *, math *)")].find(misfit);
  return found ? [`slide ${number + 1}: ${found.outerHTML.slice(0, 80)}`] : [];
})"""
# Axe looks only at what is shown.
SHOW_ALL = """() => {
  for (const slide of Reveal.getSlides()) Object.assign(slide, { hidden: false, ariaHidden: null });
  for (const each of document.querySelectorAll("html, body, .reveal, .slides, section, .fragment")) {
    each.style.cssText += `position: static; overflow: visible; transform: none; transition: none;
      opacity: 1; visibility: visible !important; ${each.matches("section") ? "display: flex" : ""}`;
  }
}"""


def open_deck(page, name):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"slides/{name}.html")
    expect(page.locator(".reveal.ready")).to_be_attached()
    for sentence in page.locator(".tb-sentence").all():
        expect(sentence).not_to_be_empty()


def go_to(page, selector):
    page.evaluate(
        "(selector) => Reveal.slide(Reveal.getSlides().findIndex((slide) => slide.querySelector(selector)))",
        selector,
    )
    return page.locator("section.present")


def misfits(page):
    page.evaluate("Promise.all([...document.fonts].map((font) => font.load()))")
    return page.evaluate(MISFITS)


@pytest.mark.parametrize("name", DECKS)
def test_a_deck_fits_and_passes_the_sites_checks(page, name):
    open_deck(page, name)
    widget = go_to(page, ".tb-widget").locator(".tb-widget")
    expect(widget.locator(".tb-chart svg").first).to_be_visible()
    for control in widget.locator("input[type=range], input:checked").element_handles():
        before, at_end = widget.inner_html(), control.evaluate("(input) => input.value === input.max")
        control.press("ArrowLeft" if at_end else "ArrowRight")
        assert widget.inner_html() != before  # which also needs the slide not to have turned
    assert misfits(page) == []
    page.set_viewport_size({"width": PHONE, "height": 700})
    page.wait_for_function(
        f"Reveal.getCurrentSlide().getBoundingClientRect().right <= {PHONE + 1}"
        f" && document.documentElement.scrollWidth <= {PHONE}"
    )
    page.evaluate(SHOW_ALL)
    violations = Axe().run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")
    ] == []


def test_an_overfull_slide_is_noticed(page):
    open_deck(page, DECKS[0])
    page.locator(".take-aways ul").evaluate("(list) => list.innerHTML = list.innerHTML.repeat(3)")
    assert len(misfits(page)) == 1


def test_a_vote_keeps_its_answer_until_the_next_step(page):
    open_deck(page, DECKS[0])
    slide = go_to(page, ".option")
    right, wrong = slide.locator(".option.right"), slide.locator(".option:not(.right)").first
    colour = wrong.evaluate("(option) => getComputedStyle(option).backgroundColor")
    expect(right).to_have_css("background-color", colour)
    expect(right.locator(".why")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(right.locator(".why")).to_be_visible()
    expect(right).not_to_have_css("background-color", colour)


@pytest.mark.parametrize(("touch", "key"), [("focus", "PageDown"), ("click", "ArrowRight")])
def test_a_clicker_works_after_a_control_was_used(page, touch, key):
    open_deck(page, DECKS[0])
    getattr(go_to(page, ".tb-widget").locator("input").first, touch)()
    page.wait_for_timeout(100)
    page.keyboard.press(key)
    expect(page.locator("section.present .tb-widget")).to_have_count(0)


def test_the_speakers_view_shows_the_notes(page):
    open_deck(page, DECKS[0])
    go_to(page, ".predict")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    expect(opened.value.locator(".speaker-controls-notes")).to_contain_text("to minute", timeout=30_000)
