"""Run a command of Trials and Levels, setting up its environment first if need be.

    python course.py lab         open the class notebooks in JupyterLab
    python course.py doctor      check the install
    python course.py --help      list every command
    python course.py reinstall   set the environment up afresh
    python course.py run CMD...  run any command inside the environment

Needs Python 3.9 or later, and micromamba, mamba or conda on the PATH.
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent
RECIPE = (
    "environment.yml",
    "requirements.txt",
    "pyproject.toml",
    "tools/requirements.txt",
    "tools/pyproject.toml",
)
# Where every library has a wheel, as the system and the processor that Python reports.
SUPPORTED = {("Windows", "AMD64"), ("Darwin", "arm64"), ("Linux", "x86_64"), ("Linux", "aarch64")}
NO_TOOL = """\
Trials and Levels installs its software with micromamba, mamba or conda, and none is on the PATH.
Install one (Miniforge is the easiest: https://conda-forge.org/download/), open a new terminal
(on Windows, the Miniforge Prompt) and run this command again."""
NO_WHEELS = """\
Some of the course's libraries are not built for this computer ({} on {}), so nothing was installed.
Use JupyterHub or Colab instead: the book's set-up page says how. On a Mac with Apple silicon,
this means that your Python is one for Intel: install Miniforge for arm64, and try again."""


def conda_tool() -> str:
    # In a shell that conda has set up, the tool may be a function, and these variables name its file.
    names = ("micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE"))
    for name in filter(None, names):
        if found := shutil.which(name):
            return found
    sys.exit(NO_TOOL)


def environment_folder() -> Path:
    """Beside this file, unless that path has a space, which conda's Quarto cannot bear."""
    name = hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:10]
    home = Path(os.environ.get("TRIALBOOK_HOME", Path.home() / ".trialbook")).resolve()
    for folder in (ROOT / ".environment", home / name):
        if " " not in str(folder):
            return folder
    sys.exit(
        "The environment needs a path without spaces, and both this folder and your home have one.\n"
        "Move this folder, or set TRIALBOOK_HOME to a folder without spaces."
    )


def create(folder: Path, recipe: Path) -> dict[str, str]:
    """Install a recipe's programs from conda-forge alone. Returns what activating them sets.

    `env create` would add the user's channels, and its options differ between the tools' versions.
    """
    tool, prefix = conda_tool(), ["--prefix", str(folder)]
    programs = re.findall(r"(?m)^ *- ([a-z][\w=.-]*)(?:\s+#.*)?$", _dependencies(recipe))
    programs += re.findall(rf"(?m)^ *# On {platform.system()}: ([\w=.-]+)", _dependencies(recipe))
    channel = ["--override-channels", "--channel", "conda-forge"]
    _step([tool, "create", "--yes", "--quiet", *prefix, *channel, *programs], os.environ)
    # The tool's `run` serves this once: some versions hold all output back, and some take seconds to start.
    saved = folder / "variables.json"
    save = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
    _step([tool, "run", *prefix, "python", "-c", save, str(saved)], os.environ)
    found = json.loads(saved.read_text())
    saved.unlink()
    own = {
        name: [part for part in value.split(os.pathsep) if str(folder) in part]
        for name, value in found.items()
    }
    return {name: os.pathsep.join(parts) for name, parts in own.items() if parts}


def activated(own: dict[str, str]) -> dict[str, str]:
    return {**os.environ, **own, "PATH": own["PATH"] + os.pathsep + os.environ.get("PATH", "")}


def install(folder: Path, afresh: bool) -> dict[str, str]:
    """Make the environment, unless a finished one from the same recipe is there. Returns its variables."""
    recipe = b"".join((ROOT / name).read_bytes() for name in RECIPE if (ROOT / name).exists())
    receipt = folder / f"installed-{hashlib.sha256(os.fsencode(ROOT) + recipe).hexdigest()[:16]}.json"
    if afresh or not receipt.is_file():
        if (computer := (platform.system(), platform.machine())) not in SUPPORTED:
            sys.exit(NO_WHEELS.format(*computer))
        conda_tool()  # before anything is removed
        print(f"Installing the course's software in {folder}. This takes a few minutes.", file=sys.stderr)
        for old in folder.glob("installed*"):
            old.unlink()
        if folder.exists():
            shutil.rmtree(folder)
        own = create(folder, ROOT / "environment.yml")
        libraries = " ".join(re.findall(r"- (-[er] \S+)", _dependencies(ROOT / "environment.yml"))).split()
        options = ["--quiet", "--python", str(folder), "--compile-bytecode"]  # now, not at an import in class
        _step(["uv", "pip", "install", *options, *libraries], activated(own))
        if (ROOT / "tools" / "site" / "jspsych.py").exists():  # not in the class kit
            _step(["python", "-m", "tools.site.jspsych"], activated(own))
        receipt.write_text(json.dumps(own))  # last, so an interrupted install has none
    return activated(json.loads(receipt.read_text()))


def main(arguments: list[str]) -> int:
    if arguments in ([], ["run"]):
        sys.exit(__doc__)
    try:
        variables = install(environment_folder(), afresh=arguments == ["reinstall"])
    except KeyboardInterrupt:
        sys.exit("\nThe install was interrupted. Run this again to finish it.")
    if arguments == ["reinstall"]:
        return 0
    # With -P, a folder of the user's that is called `tools` cannot hide ours.
    command = arguments[1:] if arguments[0] == "run" else ["python", "-P", "-m", "trialbook", *arguments]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the command's to answer
    return subprocess.run(_located(command, variables), env=variables).returncode


def _dependencies(recipe: Path) -> str:
    return recipe.read_text(encoding="utf-8").partition("dependencies:")[2]


def _located(command: list[str], variables: Mapping[str, str]) -> list[str]:
    """Windows would look for the program on our PATH, and not on the one that it is given."""
    program = shutil.which(command[0], path=variables.get("PATH"))
    return [program or sys.exit(f"There is no program called '{command[0]}'."), *command[1:]]


def _step(command: list[str], variables: Mapping[str, str]) -> None:
    if subprocess.run(_located(command, variables), cwd=ROOT, env=variables, stdout=sys.stderr).returncode:
        sys.exit("The install failed, for the reason above. Run this again when that is mended.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
