"""What the tools add to the `trialbook` command."""

from tools.checks import commands as checks
from tools.grading import commands as grading
from tools.site import commands as site
from trialbook.commands.cli import Add


def add_commands(add: Add) -> None:
    for part in (site, grading, checks):
        part.add_commands(add)
