"""Put a report's parts on one page that needs no other file."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from importlib.resources import as_file, files

import jinja2
from matplotlib import style

from trialbook.report import parts
from trialbook.report.blocks import Alert, Blocks, Table
from trialbook.report.checks import checks
from trialbook.report.plots import Plot
from trialbook.report.study import Study, Unanswerable

PARTS = [
    ("Data checks", checks, "16-your-experiment"),
    ("The average effect", parts.average, "04-stroop"),
    ("Each person's effect", parts.persons, "11-pooling"),
    ("Where the variance lies", parts.decomposition, "04-stroop"),
    ("Reliability of the effect", parts.reliability, "04-stroop"),
    ("Retest", parts.retest, "04-stroop"),
    ("Trials for the next study", parts.plan, "16-your-experiment"),
    ("Flips in accuracy", parts.flip_indices, "14-inconsistency"),
]
LESSONS = {
    "04-stroop": "Stroop",
    "11-pooling": "Nesting and pooling",
    "14-inconsistency": "Is inconsistency a trait?",
    "16-your-experiment": "Your own experiment",
}
# A user's label is never read as mathematics, and the browser's fonts draw it, whatever its script.
PLAIN_TEXT = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "report"}


def page(study: Study, link: Callable[[str], str | None], mark: str) -> str:
    """`link` gives the address of a lesson, by its name, if it has one."""
    with as_file(files("trialbook.lesson") / "book.mplstyle") as sheet, style.context([sheet, PLAIN_TEXT]):
        sections = [
            {
                "title": title,
                "blocks": list(_rendered(part(study))),
                "lesson": f"lesson {int(lesson[:2])}, {LESSONS[lesson]}",
                "link": link(lesson),
            }
            for title, part, lesson in PARTS
        ]
    template = (files("trialbook.report") / "report.html.jinja").read_text(encoding="utf-8")
    pages = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return pages.from_string(template).render(parts=sections, mark=mark, version=version("trialbook"))


def _rendered(blocks: Blocks) -> Iterator[tuple[str, object]]:
    try:
        for block in blocks:
            match block:
                case Plot():
                    yield "plot", {"svg": _svg(block), "alt": block.alt}
                case Table():
                    yield "table", block
                case Unanswerable():
                    yield "explanation", str(block)
                case list():
                    yield "list", block
                case _:
                    yield "alert" if isinstance(block, Alert) else "text", block
    except Unanswerable as reason:
        yield "explanation", str(reason)


def _svg(plot: Plot) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        plot.figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
