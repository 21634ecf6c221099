"""The commands that test and measure the book."""

import subprocess
import sys
from argparse import Namespace

from tools.checks.suite import run_all
from trialbook.commands.cli import Add
from trialbook.commands.project import ROOT


def add_commands(add: Add) -> None:
    add("test", _test, "lint, check types and run every test; other options go to pytest", passes_on=True)
    bench = add("bench", _bench, "measure speed, coverage and agreement with R")
    bench.add_argument("parts", nargs="*", metavar="PART", help="which parts to run; by default, all")
    add("expect", _numbers, "take snapshots of a lesson's frozen numbers").add_argument("lesson")
    add("reseed", _numbers, "check that a lesson's claims hold on five other seeds").add_argument("lesson")
    check_set = add("check-set", _check_set, "format a set's master, and try its right and wrong answers")
    check_set.add_argument("set", metavar="SET")
    check_set.add_argument("--students", type=int, default=2, help="how many ids to try (default: 2)")


def _test(given: Namespace) -> int:
    return run_all(given.others)


def _bench(given: Namespace) -> int:
    return subprocess.run([sys.executable, "-m", "benchmarks", *given.parts], cwd=ROOT).returncode


def _numbers(given: Namespace) -> int:
    from tools.book.lessons import find
    from tools.checks import expected

    faults = (expected.update if given.command == "expect" else expected.reseed)(find(given.lesson))
    print("\n".join(faults) or "Every check holds.")
    return int(bool(faults))


def _check_set(given: Namespace) -> int:
    from tools.checks.set_checks import check_set

    return check_set(given.set, given.students)
