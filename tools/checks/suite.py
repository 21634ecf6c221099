"""The `test` command: lint, types, the direction of imports, and tests. The tests lint the lessons' code."""

import subprocess
import sysconfig
from pathlib import Path

from trialbook.commands.project import ROOT


def run_all(pytest_options: list[str]) -> int:
    commands = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["lint-imports", "--no-cache"],
        ["pytest", "--numprocesses=2", "--dist=loadgroup", *pytest_options],
    ]
    scripts = Path(sysconfig.get_path("scripts"))
    failed = [
        name for name, *rest in commands if subprocess.run([scripts / name, *rest], cwd=ROOT).returncode
    ]
    if failed:
        print(f"Failed: {', '.join(failed)}. See above.")
    return int(bool(failed))
