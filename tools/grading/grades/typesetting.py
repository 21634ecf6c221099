"""Markdown and maths as HTML. Any HTML in the text stays text, and nothing is loaded from elsewhere."""

import html
import re
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

BRACKETS = re.compile(r"(?s)\\\((.+?)\\\)|\\\[(.+?)\\\]")


def typeset(text: str) -> Markup:
    dollars = BRACKETS.sub(lambda found: f"${found[1]}$" if found[1] else f"$${found[2]}$$", text)
    return Markup(_MARKDOWN.render(dollars))


def _mathml(latex: str, options: dict[str, Any]) -> str:
    try:
        formula = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the library has a kind of error for each slip
        return f"<code>{html.escape(latex)}</code>"
    # Its own way to text would undo the escaping of what `\text` holds.
    for element in formula.iter():
        element.text = html.unescape(element.text or "")
        element.attrib = {name: value for name, value in element.items() if name not in ("href", "style")}
    return tostring(formula, encoding="unicode")


_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["image", "link", "autolink", "reference"])
)
_MARKDOWN.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True, renderer=_mathml)
