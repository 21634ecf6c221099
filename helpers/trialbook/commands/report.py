"""`trialbook report`: its options, and the care that it takes of the user's files."""

import argparse
import inspect
import io
import re
import sys
from functools import partial
from itertools import chain
from pathlib import Path

from trialbook.commands.project import Refusal, site_address, write
from trialbook.options import OptionError

MARK = '<meta name="generator" content="trialbook report">'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILES", help="files, folders or patterns such as *.csv")
    parser.add_argument("--out", type=Path, default=Path("report.html"), help="default: report.html")

    add = parser.add_argument_group(
        "your columns", "With no person named, the columns that have the book's own names are taken."
    ).add_argument
    add("--id", metavar="COLUMN", help="the person")
    add("--condition", metavar="COLUMN", action="append", help="the kind of trial; repeat for each factor")
    add("--rt", metavar="COLUMN", help="the response time")
    add("--correct", metavar="COLUMN", help="whether the answer was right")
    add("--session", metavar="COLUMN", help="the session, if people came more than once")
    add("--task", metavar="COLUMN", help="the task, if people did more than one")
    add("--group", metavar="COLUMN", help="the group to which a person belongs")
    add("--item", metavar="COLUMN", help="the stimulus, if it is one of a sample such as words or faces")
    add("--order", metavar="COLUMN", action="append", help="the trials' order, if not the rows'; repeatable")
    add("--keep", metavar="COLUMN", action="append", help="another column to keep in the table; repeatable")

    add = parser.add_argument_group("reading").add_argument
    several = partial(add, nargs="+", action="extend", type=lambda text: text.split(","))
    several("--columns", metavar="NAME", help="every column's name, for files with no header")
    add("--from-name", metavar="PATTERN", help='what file names hold, as in "{id}" or "{id}_day{session}"')
    add(
        "--where",
        metavar="TEST",
        action="append",
        help='which rows are trials: phase=test, "phase!=practice", block=2..5 or "trial>10"; repeatable',
    )
    several("--sessions", metavar="LABEL", help="the sessions' labels, from first to last")
    add("--rt-unit", choices=["s", "ms", "us"], help="the unit of the times; default: seconds")
    add("--rt-start", metavar="COLUMN", help="a column to subtract from --rt, where both are clock times")
    add("--correct-value", metavar="VALUE", help="what marks a right answer, if not 1, TRUE, Y or the like")
    add("--correct-key", metavar="COLUMN", help="the right answers, where --correct holds those given")
    add("--encoding", help="of text files, such as cp1252; default: UTF-8")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , where the numbers leave it open")
    add("--sheet", help="the sheet of a workbook; default: all that hold the columns")
    add("--join", action="store_true", help="a person's files are parts of one session")

    add = parser.add_argument_group("analysis").add_argument
    add("--compare", nargs=2, metavar=("BASE", "OTHER"), help="a person's effect is OTHER minus BASE")
    add(
        "--trim", nargs=2, type=float, metavar=("LOW", "HIGH"), help="use only times within these, in seconds"
    )
    add("--exclude", nargs="+", action="extend", metavar="ID", help="people to leave out")


def run(args: argparse.Namespace) -> int | None:
    out = args.out.expanduser()
    _require_replaceable(out)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's labels may be beyond the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")

    from threadpoolctl import threadpool_limits

    from trialbook.reading.trials import read_trials
    from trialbook.report.page import page
    from trialbook.report.script import call
    from trialbook.report.study import prepare

    names = inspect.signature(read_trials).parameters
    options = {name: value for name, value in vars(args).items() if name in names and value}
    options |= {name: list(chain(*options[name])) for name in ("columns", "sessions") if name in options}
    if args.where:
        options["where"] = _filters(args.where)
    try:
        trials = read_trials(**options, origin=True)
        study = prepare(trials, args.compare or (), args.trim or (), args.exclude or ())
    except OptionError as error:
        raise Refusal(error.with_flags()) from error
    except (ValueError, FileNotFoundError) as error:
        raise Refusal(str(error)) from error
    with threadpool_limits(1):  # the matrices are small, and threads only wait for each other
        write(out, page(study, call(options), _link, MARK))
    print(f"Wrote {out}")
    return None


def _require_replaceable(out: Path) -> None:
    """Only an earlier report may be overwritten. No trial file ends in .html, so no input can be."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"--out names the page to write, so it must end in .html. Got '{out}'.")
    if out.exists():
        if out.is_file():
            with out.open("rb") as file:
                if MARK.encode() in file.read(300):
                    return
        raise Refusal(f"'{out}' exists and is not a report, so it was left alone. Give another --out.")


def _filters(given: list[str]) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for text in given:
        if not (found := re.fullmatch(r"([^!<>=]+?)\s*(?:=(?!=)|(?=!=|[<>]))\s*(.*)", text)):
            raise Refusal(f"--where takes COLUMN=VALUE, or !=, <, <=, > or >= in place of =. Got '{text}'.")
        filters.setdefault(found[1], []).append(found[2])
    return filters


def _link(lesson: str) -> str | None:
    site = site_address()
    return f"{site}chapters/{lesson}.html" if site else None
