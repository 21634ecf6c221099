"""Build the website."""

import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.book import freeze
from tools.book.kit import write_downloads
from tools.book.lessons import Lesson, lessons
from tools.book.quarto import quarto, scratch_book, warnings_in
from tools.checks import expected, lesson_code, typed_numbers
from tools.editions.printed import write_pdf
from tools.editions.slides import write_decks
from tools.sets import masters
from tools.sets.notebooks import page_section, student_notebook
from tools.site import appendices
from tools.site.class_notebooks import class_notebook
from tools.site.gaps import close_gaps
from tools.site.offline import make_self_contained
from tools.site.search import write_index
from tools.site.tasks import write_tasks
from trialbook.commands.handout import put, worked_in
from trialbook.commands.project import ROOT, Refusal, write
from trialbook.tables.catalog import download
from trialbook.tables.download import DataUnavailable


def build(fresh: bool = False) -> None:
    """Execute the stale lessons, then write `_site/` and `notebooks/`."""
    stale = [lesson for lesson in lessons() if fresh or freeze.is_stale(lesson)]
    for lesson in stale:
        _require_data(lesson)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_execute, stale))
    print("Rendering the pages")
    with scratch_book() as book:
        site = render(book)
        for lesson in lessons():
            _export(lesson, site)
        _replace(ROOT / "_site", site)
    print(f"The site is in {ROOT / '_site'}. To read it with search: python course.py serve")
    for lesson in lessons():
        for fault in expected.faults(freeze.records(lesson), expected.read(lesson)):
            print(f"Check {lesson.name}: {fault}")


def preview(lesson: Lesson) -> Path:
    """Format a lesson's code, execute it, and build its page alone. Returns the page's path."""
    write(lesson.path, lesson_code.formatted(lesson))
    lesson = Lesson(lesson.path)
    for fault in (
        lesson_code.faults(lesson) + lesson_code.unclaimed_widgets(lesson) + typed_numbers.faults(lesson)
    ):
        print(fault)
    _require_data(lesson)
    _execute(lesson)
    with scratch_book([lesson]) as book:
        _replace(ROOT / "_preview" / lesson.name, render(book, [lesson]))
    return ROOT / "_preview" / lesson.name / "chapters" / f"{lesson.name}.html"


def render(book: Path, only: Sequence[Lesson] = ()) -> Path:
    """Render a scratch book from the freeze, with its notebooks and editions. Nothing is executed."""
    for lesson in only or lessons():
        shutil.copytree(freeze.folder(lesson), freeze.folder(lesson, book))
    sets = _problem_sets(only)
    for master in sets:
        write(book / "_problems" / f"{master.name}.md", page_section(master))  # theme/lesson.lua adds it
    if not only:
        appendices.write_all(book)
    _, log = quarto("render", cwd=book)
    # The downloads are added after Quarto has looked for them, and a preview lacks the rest of the book.
    excused = "link target" if only else r"link target.*\.(ipynb|pdf|zip|whl)$"
    if warnings := [line for line in warnings_in(log) if not re.search(excused, line)]:
        raise Refusal("\n".join(["Quarto found faults in the book:", *warnings]))
    site = book / "_site"
    close_gaps(site)
    make_self_contained(site)
    write_index(site)
    _slides(site, only)
    with ThreadPoolExecutor(1) as pool:
        downloads = pool.submit(_add_downloads, site, only, sets)
        if not only:
            write_pdf(site)
        downloads.result()
    return site


def _add_downloads(site: Path, only: Sequence[Lesson], sets: list[masters.Master]) -> None:
    for lesson in only or lessons():
        put(class_notebook(lesson, site), site / "notebooks" / f"{lesson.name}.ipynb")
    for master in sets:
        put(student_notebook(master), site / "problems" / f"{master.name}-problems.ipynb")
    if not only:
        write_tasks(site)
        write_downloads(site)


def _problem_sets(only: Sequence[Lesson]) -> list[masters.Master]:
    """The sets that are named like a lesson, which leaves out the exams."""
    names = {lesson.name for lesson in only or lessons()}
    try:
        return [masters.read(path) for path in masters.paths() if path.stem in names]
    except Refusal as fault:
        if not only:
            raise
        print(f"The preview leaves out the problems. {fault}")
        return []


def _slides(site: Path, only: Sequence[Lesson]) -> None:
    try:
        write_decks(only or lessons(), site)
    except Refusal as fault:
        if not only:
            raise
        print(f"The preview leaves out the slides. {fault}")


def _execute(lesson: Lesson) -> None:
    print(f"Executing {lesson.name}\n", end="", flush=True)  # one write, since two threads print
    freeze.refresh(lesson)


def _require_data(lesson: Lesson) -> None:
    try:
        for table in lesson.tables:
            download(table)
    except DataUnavailable as error:
        raise Refusal(
            f"{lesson.name} must be executed again, and the site takes only real data.\n{error}"
        ) from None


def _export(lesson: Lesson, site: Path) -> None:
    name = Path("notebooks") / f"{lesson.name}.ipynb"
    if (ROOT / name).exists() and worked_in(ROOT / name):
        raise Refusal(f"{name} is generated, but someone has worked in it. Move it away, and run this again.")
    shutil.copyfile(site / name, ROOT / name)


def _replace(folder: Path, built: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(built, folder)
