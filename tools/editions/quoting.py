"""Fill in an outline's `{{results}}` and `@` lines, from the lesson's page, records and code."""

import ast
import json
import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from html import escape
from itertools import zip_longest

from bs4 import Tag

from tools.book import freeze
from tools.book.lessons import Lesson
from tools.editions.outline import QUOTE, VALUE
from tools.editions.page import callout_title
from trialbook.commands.project import ROOT, Refusal

CHART_WIDTH = 480  # the slide enlarges it, lettering and all
WIDE_FIGURE = 2.05  # width over height; a wider figure leaves no room for words beside it


class Quoter:
    def __init__(self, lesson: Lesson, main: Tag) -> None:
        self.lesson, self.main = lesson, main
        self.values = {name: value["text"] for name, value in freeze.records(lesson)["values"].items()}
        self.quotes: dict[str, Callable[[str], str]] = {
            "show": self._output,
            "code": self._code,
            "equation": self._equation,
            "table": self._table,
            "goals": self._goals,
            "predict": self._prediction,
            "mistake": self._mistake,
        }

    def filled(self, markdown: str) -> str:
        markdown = VALUE.sub(lambda found: re.sub(r"([^\w\s])", r"\\\1", self._value(found[1])), markdown)
        return QUOTE.sub(lambda found: f"\n{_named(self.quotes, found[1], '@ line')(found[2])}\n", markdown)

    def _value(self, name: str) -> str:
        if not name.startswith("@"):
            return _named(self.values, name, "recorded result")
        cited = {
            f"@{span['data-cites']}": span.get_text() for span in self.main.select("span.citation")[::-1]
        }
        return _named(cited, name, "citation")

    def _output(self, label: str) -> str:
        cells = {str(cell["id"]).removeprefix("cell-"): cell for cell in self.main.select("div.cell[id]")}
        cell = _named({name: c for name, c in cells.items() if c.select(".cell-output")}, label, "output")
        marks = " further" * bool(cell.find_parent(class_="further"))
        if widget := cell.select_one(".tb-widget script"):
            return _exhibit("widget" + marks, _fixed_width(widget.get_text()))
        if image := cell.select_one("img"):
            caption = "".join(part.decode_contents() for part in cell.select("figcaption"))
            caption = re.sub(r"^\s*Figure\s[\d.]+:", "", caption)
            wide = float(str(image["width"])) > WIDE_FIGURE * float(str(image["height"]))
            picture = f'<img src="../chapters/{image["src"]}" alt="{escape(str(image.get("alt", "")))}">'
            kind = "figure" + " narrow" * (not wide) + marks
            return _exhibit(kind, f'{picture}<p class="caption">{caption}</p>')
        if table := cell.select_one("table"):
            return _table(table, "numbers" + marks)
        printed = "\n".join(part.get_text() for part in cell.select(".cell-output pre"))
        return _exhibit("printed" + marks, f"<pre>{escape(printed)}</pre>", printed.splitlines())

    def _code(self, what: str) -> str:
        """A cell's code; or, given some words too, the one statement that has them."""
        label, _, words = what.partition(" ")
        code = _named(
            {cell.label: cell.code for cell in self.lesson.cells if not cell.recording}, label, "cell"
        )
        if words:
            statements = [ast.get_source_segment(code, node) or "" for node in ast.parse(code).body]
            code = _with_words({each: each for each in statements}, words, f"statement of '{label}'")
        return f'::: {{.exhibit .code style="{_size(code.splitlines())}"}}\n````python\n{code}\n````\n:::'

    def _equation(self, words: str) -> str:
        found = {m.select("annotation")[0].get_text(): m for m in self.main.select("math[display=block]")}
        equation = copy(_with_words(found, words, "equation"))
        for last in equation.select("semantics > mrow > :last-child"):
            if last.get_text() in (".", ","):  # the end of a sentence that the slide does not have
                last.extract()
        return _exhibit("equation", str(equation))

    def _table(self, words: str) -> str:
        found = {table.get_text(): table for table in self.main.select("table:not(.dataframe)")}
        return _table(_with_words(found, words, "table"), "prose")

    def _goals(self, _: str) -> str:
        goals = re.sub(r"\s\(\d+ min\)", "", self._box("After this lesson"))
        return _raw(f'<div class="goals"><p>After this class you can</p>{goals}</div>')

    def _prediction(self, words: str) -> str:
        return _raw(f'<div class="predict">{self._box("Predict before you look", words)}</div>')

    def _box(self, title: str, words: str = "") -> str:
        boxes = [box for box in self.main.select(".callout") if callout_title(box).startswith(title)]
        found = {box.get_text(): copy(box.select(".callout-body")[0]) for box in boxes}
        box = _with_words(found, words, f'"{title}" box')
        for reference in box.select("a.quarto-xref"):
            reference.replace_with("the figure")
        return box.decode_contents()

    def _mistake(self, words: str) -> str:
        mistakes = re.findall(r"(?m)^- (.+(?:\n  .+)*)", guide_notes(self.lesson))
        found = _with_words({each: each for each in mistakes}, words, "mistake in appendices/teaching.qmd")
        return f"**Usual mistake.** {found}"


def guide_notes(lesson: Lesson) -> str:
    """The lesson's section of the guide for instructors, as Markdown."""
    guide = (ROOT / "appendices" / "teaching.qmd").read_text(encoding="utf-8")
    return "".join(re.findall(rf"(?ms)^### {lesson.number}\. .*?\n(.*?)(?=^#|^:::|\Z)", guide))


def _named[T](found: Mapping[str, T], name: str, what: str) -> T:
    if name not in found:
        raise Refusal(f"there is no {what} '{name}'. There are: {', '.join(found)}.")
    return found[name]


def _with_words[T](found: Mapping[str, T], words: str, what: str) -> T:
    matches = [each for text, each in found.items() if words in " ".join(text.split())]
    if len(matches) != 1:
        raise Refusal(f"exactly one {what} must hold '{words}', and {len(matches)} do.")
    return matches[0]


def _table(table: Tag, kind: str) -> str:
    rows = [[cell.get_text() for cell in row.select("th, td")] for row in table.select("tr")]
    widest = "".join(max(column, key=len) + "   " for column in zip_longest(*rows, fillvalue=""))
    narrow = len(rows) > 6 and len(widest) < 66
    return _exhibit(kind + " narrow" * narrow, str(table), [widest] * len(rows))


def _fixed_width(definition: str) -> str:
    """A chart that fits its container would be drawn while its slide is hidden, and has no width."""
    widget = json.loads(definition)
    for chart in widget["charts"]:
        chart["width"] = CHART_WIDTH
    data = json.dumps(widget, separators=(",", ":")).replace("<", "\\u003c")
    return f'<div class="tb-widget"><script type="application/json">{data}</script></div>'


def _exhibit(kind: str, html: str, lines: Sequence[str] = ()) -> str:
    return _raw(f'<div class="exhibit {kind}" style="{_size(lines)}">{html}</div>')


def _size(lines: Sequence[str]) -> str:
    return f"--lines: {len(lines)}; --letters: {max(map(len, lines), default=0)}"


def _raw(html: str) -> str:
    return f"````{{=html}}\n{html}\n````"
