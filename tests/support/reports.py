"""Run the `report` command in the current folder, and read its page."""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from bs4 import BeautifulSoup

from trialbook.commands import report as report_command


def run(*arguments):
    parser = argparse.ArgumentParser()
    report_command.add_arguments(parser)
    report_command.run(parser.parse_args(map(str, arguments)))
    return BeautifulSoup(Path("report.html").read_text(encoding="utf-8"), "html.parser")


def report(trials, *options):
    trials.to_csv("trials.csv", index=False)
    return run("trials.csv", *options)


def titles(page):
    return [heading.text for heading in page("h2")]


def section(page, start):
    return next(heading.parent for heading in page("h2") if heading.text.startswith(start))


def part(page, start):
    return section(page, start).get_text(" ", strip=True).replace("\u00a0", " ")


def run_its_code(page):
    """The names that the page's own code defines, and all that it prints."""
    printed = []
    names = {"print": lambda *tables, sep="": printed.extend(tables)}
    with redirect_stdout(StringIO()):
        exec(page.pre.text, names)
    return names, printed
