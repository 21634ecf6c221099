"""An outline holds only a teacher's choices, and takes all else from its lesson."""

import re

import pytest

from tools.book import freeze
from tools.book.lessons import Lesson, lessons
from tools.editions import outline, page, slides
from trialbook.commands.project import Refusal

OUTLINED = [lesson for lesson in lessons() if outline.path(lesson).exists()]
LESSON = lessons()[0]
ON_SITE = pytest.mark.xdist_group("site")


def deck(site, text):
    return page.fragment(slides.deck(outline.parse(LESSON, text), site))


@pytest.mark.parametrize("lesson", OUTLINED, ids=lambda lesson: lesson.name)
def test_no_result_is_typed(lesson):
    assert outline.typed_results(outline.read(lesson)) == []


@pytest.mark.parametrize(
    "text", ["## Up 61.7 (3 min)", "## Up (3 min)\n\nBy 61.7 ms.", "## Up (3 min)\nNotes: By 61.7."]
)
def test_a_typed_result_is_caught_unless_it_is_given(text):
    (fault,) = outline.typed_results(outline.parse(LESSON, text))
    assert "line 1: 61.7 is typed" in fault
    assert outline.typed_results(outline.parse(LESSON, f'---\ngiven: {{a size: "61.7"}}\n---\n{text}')) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## One (3 min)\n\n## No minutes\n", "line 3: a slide starts with"),
        ("Stray words\n\n## One (3 min)\n", "line 1: a slide starts with"),
        ("---\nstills: [\n---\n", "not YAML"),
    ],
)
def test_a_malformed_outline_is_refused(text, message):
    with pytest.raises(Refusal, match=message):
        outline.parse(LESSON, text)


def test_a_lesson_with_no_outline_has_no_deck(tmp_path):
    slides.write_decks([Lesson(tmp_path / "99-new.qmd")], tmp_path)
    assert not (tmp_path / "slides").exists()


@ON_SITE
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{{gone}}", "no recorded result 'gone'"),
        ("{{@gone2020}}", "no citation '@gone2020'"),
        ("@show fig-gone", "no output 'fig-gone'"),
        ("@code gone", "no cell 'gone'"),
        ("@equation gone", "one equation must hold 'gone', and 0 do"),
        ("@table gone", "one table must hold 'gone', and 0 do"),
        ("@mistake gone", "must hold 'gone', and 0 do"),
        ("@shew it", "no @ line 'shew'"),
    ],
)
def test_a_dangling_reference_is_refused_with_its_place(site, line, message):
    with pytest.raises(Refusal, match=f"slides/{LESSON.name}.md, slide at line 3: .*{re.escape(message)}"):
        deck(site, f"## Fine (1 min)\n\n## Faulty (1 min)\n\n{line}\n")


@ON_SITE
def test_a_slide_follows_the_records_and_keeps_their_text_as_text(site, monkeypatch):
    monkeypatch.setattr(freeze, "records", lambda _: {"values": {"best": {"text": "<b>*O'Neal* −1.5"}}})
    slide = deck(site, "## It is {{best}} (4 min)\n\nOne\n\n. . .\n\nTwo\n\nNotes: Ask.").select("section")[1]
    assert slide.h2.get_text() == "It is <b>*O'Neal* −1.5"
    assert slide.select_one(".fragment").get_text().strip() == "Two"
    assert re.match(r"4 min, to minute 4 of \d+\.\s*Ask\.", slide.aside.get_text())


@ON_SITE
@pytest.mark.parametrize("lesson", OUTLINED, ids=lambda lesson: lesson.name)
def test_a_deck_has_what_a_class_needs(site, lesson):
    made, text = (page.read(site / folder / f"{lesson.name}.html") for folder in ("slides", "chapters"))
    assert text.select(f'a[href="../slides/{lesson.name}.html"]')
    assert made.select(".tb-widget") and made.select(".predict") and made.select(".goals")
    for ours, theirs in [
        (".take-aways li", "#take-aways li"),
        (".vote .right .why p", ".self-check .right p"),
    ]:
        assert [e.get_text() for e in made.select(ours)] == [e.get_text() for e in text.select(theirs)] != []
    assert 75 <= sum(int(slide["data-timing"]) for slide in made.select("section")) // 60 <= 90
    for script in made.select("script"):
        script.extract()
    assert "Usual mistake" in made.get_text()
    assert re.findall(r"\{\{|:::|(?m:^@\w+)|\*\*\w+\*\*|\$", made.get_text()) == []
