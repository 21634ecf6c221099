"""Turn what only a browser can show into what paper can.

Here a `data-call` attribute names a function of `book.typ`, which is given the element's contents.
"""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from bs4 import Tag

from tools.editions.page import callout_title, fragment, self_check
from tools.editions.stills import still
from trialbook.commands.project import Refusal

FULL_WIDTH = 740  # a figure of this many pixels fills the line
SCREEN_ONLY = "nav, script, style, button, details.code-fold, #refs[style], .site-only, .notebook-only"


def call(function: str, *arguments: str) -> str:
    """HTML that becomes a call of a Typst function, with some HTML for each argument."""
    return f'<div data-call="{function}">{"".join(f"<div>{each}</div>" for each in arguments)}</div>'


def simplify(main: Tag) -> None:
    for unwanted in main.select(SCREEN_ONLY):
        unwanted.extract()
    for frame in main.select("iframe"):
        title = escape(str(frame.get("title", "A page")))
        frame.replace_with(fragment(call("on-site", f"{title}: see this lesson on the book’s site.")))
    for code in main.select("pre"):
        language = "python" if "python" in code.get_attribute_list("class") else ""
        plain = f'<pre class="{language}"><code>{escape(code.get_text())}</code></pre>'
        code.replace_with(
            fragment(call("printed" if code.find_parent(class_="cell-output") else "listing", plain))
        )
    for image in main.select("img[width]"):
        share = min(float(str(image["width"])) / FULL_WIDTH, 1)
        image.attrs = {"src": image["src"], "alt": str(image.get("alt", "")), "width": f"{share:.0%}"}
    for figure in main.select("figure"):
        caption = "".join(part.extract().decode_contents() for part in figure.select("figcaption"))
        figure.replace_with(fragment(call("plate", figure.decode_contents(), caption)))
    for table in main.select("table.dataframe"):
        for row in table.select("tr"):
            for i, cell in enumerate(row.select("th, td")):
                cell["style"] = f"text-align: {'right' if i else 'left'}"
        table.replace_with(fragment(call("numbers", str(table))))
    for box in main.select(".callout"):
        kind = "tip" if "callout-tip" in box.get_attribute_list("class") else "note"
        body = box.select(".callout-body")[0].decode_contents()
        box.replace_with(fragment(call(kind, callout_title(box), body)))
    for entry in main.select(".csl-entry"):
        entry.replace_with(fragment(call("reference", str(entry))))


def freeze_widgets(main: Tag, choices: Mapping[str, Sequence[Mapping[str, Any]]], folder: Path) -> None:
    """Replace each widget with its stills, whose pictures go in `folder`, beside the Typst file.

    `choices` lists states by the label of a widget's cell. A widget with none is shown as it starts.
    """
    cells = {str(cell["id"]).removeprefix("cell-"): cell for cell in main.select(".cell:has(.tb-widget)")}
    if unknown := choices.keys() - cells.keys():
        raise Refusal(f"there is no widget '{min(unknown)}'. There are: {', '.join(cells)}.")
    folder.mkdir(exist_ok=True)
    for label, cell in cells.items():
        widget, panels = cell.select(".tb-widget")[0], []
        for i, changes in enumerate(choices.get(label, [{}])):
            shown = still(json.loads(widget.select("script")[0].get_text()), changes)
            images = ""
            for j, picture in enumerate(shown.pictures):
                (folder / (name := f"{label}-{i}-{j}.png")).write_bytes(picture)
                images += f'<img src="{folder.name}/{name}" alt="A still of the chart" style="width: 100%">'
            panels += ["<br>".join(map(escape, shown.settings)), images, escape(shown.sentence)]
        widget.replace_with(fragment(call("stills", *panels)))


def lift_answers(main: Tag, lesson: str) -> str:
    """Leave each self-check's question and options in the page, and return the answers, for the back."""
    answers = []
    for i, box in enumerate(main.select(".self-check"), 1):
        check, number = self_check(box), f"{lesson}.{i}"
        options = "".join(f"<li>{option.answer}</li>" for option in check.options)
        reasons = "".join(f"<li>{option.why}</li>" for option in check.options)
        right = next(option.letter for option in check.options if option.right)
        question = f'{check.question}<ol type="A">{options}</ol>'
        box.replace_with(fragment(call(f"self-check.with(&quot;{number}&quot;)", question)))
        answers.append(call(f"answer.with(&quot;{number}&quot;)", right, f'<ol type="A">{reasons}</ol>'))
    return "".join(answers)


def lift_title(main: Tag) -> tuple[str, str]:
    """Take out the page's title. Returns what it is, such as "Lesson 4" or "Appendix B", and its words."""
    title = main.select("h1")[-1].extract()  # the first page has the book's title above its own
    for header in main.select("#title-block-header"):
        header.extract()
    for number in title.select(".chapter-number"):
        return f"Lesson {number.extract().get_text()}", title.get_text().strip()
    *kind, words = re.split(r"(?<=^Appendix \w) — ", " ".join(title.get_text().split()))
    return "".join(kind), words
