"""The `trialbook` command. A command imports what it needs only when it runs, so that each starts quickly.

Another package adds commands through the entry point `trialbook.commands`, as the instructor's tools do.
"""

import argparse
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from trialbook.commands import report
from trialbook.commands.project import Refusal, prepare_children

type Command = Callable[[argparse.Namespace], int | None]


class Add(Protocol):
    """Adds a command, and returns its parser. With `passes_on`, unknown options go into `others`."""

    def __call__(
        self, name: str, run: Command, help: str, passes_on: bool = False
    ) -> argparse.ArgumentParser: ...


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="trialbook", description="The commands of Trials and Levels.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, run: Command, help: str, passes_on: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=help)
        command.set_defaults(run=run, passes_on=passes_on)
        return command

    add("lab", _lab, "open JupyterLab on your copy of the notebooks; other options go to it", passes_on=True)
    data = add("data", _data, "download every table")
    data.add_argument("--to", type=Path, metavar="DIR", help="also fill a folder to hand round a classroom")
    add("doctor", _doctor, "check the install")
    notebooks = add("notebooks", _notebooks, "write the class notebooks into a folder, keeping edited ones")
    notebooks.add_argument("folder", type=Path, metavar="DIR")
    report.add_arguments(add("report", report.run, "write a report on your own trial files"))
    for extension in entry_points(group="trialbook.commands"):
        extension.load()(add)
    return top


def main() -> None:
    top = parser()
    given, others = top.parse_known_args()
    if others and not given.passes_on:
        top.error(f"unrecognized arguments: {' '.join(others)}")
    given.others = others
    prepare_children()
    try:
        sys.exit(given.run(given))
    except (Refusal, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _lab(given: argparse.Namespace) -> int:
    from trialbook.commands.classroom import lab

    return lab(given.others)


def _data(given: argparse.Namespace) -> None:
    from trialbook.commands.classroom import gather_data

    gather_data(given.to)


def _doctor(given: argparse.Namespace) -> int:
    from trialbook.commands.doctor import doctor

    return doctor()


def _notebooks(given: argparse.Namespace) -> None:
    from trialbook.commands.handout import hand_out

    hand_out(given.folder)
