import ast
import os
import shutil
import subprocess
import sys

import pytest
import yaml

import course as launcher
from trialbook.commands.project import ROOT

# Stands in for conda, uv and echo. It logs each call, and fails if told to.
TOOL = """
import os, pathlib, shutil, subprocess, sys
name, *words = sys.argv[1:]
with open(os.environ["CALLS"], "a") as log:
    print([name, *words, os.environ.get("QUARTO_SHARE_PATH")], file=log)
if words[0] == "create":
    shutil.copytree(os.environ["PROGRAMS"], pathlib.Path(words[words.index("--prefix") + 1], "bin"))
if words[0] == "run":
    active = {"PATH": os.path.join(words[2], "bin"), "QUARTO_SHARE_PATH": words[2]}
    subprocess.run([sys.executable, *words[4:]], env=os.environ | active, check=True)
sys.exit(int(os.environ.get(name.upper() + "_STATUS", 0)))
"""


@pytest.fixture
def course(tmp_path):
    folder = tmp_path / "my course"
    folder.mkdir()
    for name in ("course.py", "environment.yml", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture
def launch(course, tmp_path):
    def run(*arguments, tool="micromamba", **variables):
        tools, log = tmp_path / f"path-{tool}", tmp_path / "calls"
        log.write_text("")
        (tmp_path / "tool.py").write_text(TOOL)
        for program in (tools / tool, *(tmp_path / "programs" / name for name in ("uv", "python", "echo"))):
            program.parent.mkdir(exist_ok=True)
            start = f'"{sys.executable}" "{tmp_path / "tool.py"}" {program.name}'
            script = program.with_suffix(".bat" if os.name == "nt" else "")
            script.write_text(f"@{start} %*" if os.name == "nt" else f'#!/bin/sh\nexec {start} "$@"')
            script.chmod(0o755)
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_EXE")}
        variables |= {"PATH": str(tools), "CALLS": str(log), "TRIALBOOK_HOME": str(tmp_path / "home")}
        variables["PROGRAMS"] = str(tmp_path / "programs")
        command = [sys.executable, course / "course.py", *arguments]
        done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
        return done, [ast.literal_eval(line) for line in log.read_text().splitlines()]

    return run


def verbs(launched):
    return [call[0] for call in launched[1]]


def test_without_a_conda_tool_it_says_where_to_get_one(launch):
    done, calls = launch("site", tool="unrelated")
    assert done.returncode and not calls and "Miniforge" in done.stderr and "Traceback" not in done.stderr


INSTALL = ["micromamba", "micromamba", "uv"]


def test_it_installs_once_and_again_when_the_pins_change(launch, course):
    assert [verbs(launch("site")), verbs(launch("site"))] == [[*INSTALL, "python"], ["python"]]
    (course / "requirements.txt").write_text("numpy")
    assert [verbs(launch("site")), verbs(launch("reinstall"))] == [[*INSTALL, "python"], INSTALL]


def test_it_installs_what_the_recipe_lists_from_conda_forge_alone(launch):
    _, (create, _, uv) = launch("reinstall")
    *programs, libraries = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    programs += ["bubblewrap=0.11"] * (sys.platform == "linux")
    assert create[create.index("--override-channels") + 1 : -1] == ["--channel", "conda-forge", *programs]
    assert " ".join(uv[:-1]).endswith(" ".join(libraries["pip"]))


def test_the_instructors_edition_fetches_jspsych_with_the_install(launch, course):
    (course / "tools" / "site").mkdir(parents=True)
    shutil.copy(ROOT / "tools" / "site" / "jspsych.py", course / "tools" / "site")
    _, (*_, fetch) = launch("reinstall")
    assert fetch[:3] == ["python", "-m", "tools.site.jspsych"]


def test_an_unfinished_install_is_mended_and_the_network_is_not_blamed(launch):
    done, _ = launch("site", UV_STATUS="1")
    assert done.returncode and "Run this again" in done.stderr and "network" not in done.stderr
    assert verbs(launch("site")) == [*INSTALL, "python"]


def test_arguments_and_status_pass_through_an_active_environment_that_avoids_spaces(launch, tmp_path):
    done, (*_, (*command, activated)) = launch("run", "echo", "two words", tool="conda", ECHO_STATUS="3")
    assert done.returncode == 3 and command == ["echo", "two words"]
    assert activated.startswith(str(tmp_path / "home"))


def test_a_computer_without_wheels_is_told_before_any_download(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match=r"(?s)not built for this computer.*Colab"):
        launcher.install(tmp_path / "new", afresh=False)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("system", "processor"), sorted(launcher.SUPPORTED))
def test_every_pin_has_a_wheel(system, processor, tmp_path):
    maker = {"Windows": "pc-windows-msvc", "Darwin": "apple-darwin", "Linux": "manylinux_2_28"}[system]
    target = f"{processor.replace('AMD64', 'x86_64').replace('arm64', 'aarch64')}-{maker}"
    options = ["--dry-run", f"--target={tmp_path}", "--only-binary=:all:", f"--python-platform={target}"]
    pins = ["-r", "requirements.txt", "-r", "tools/requirements.txt"]
    done = subprocess.run(["uv", "pip", "install", *options, *pins], cwd=ROOT, capture_output=True, text=True)
    if "Failed to fetch" in done.stderr:
        pytest.skip("the package index cannot be reached")
    assert done.returncode == 0, done.stderr


def test_the_launcher_is_python_3_9_and_the_standard_library():
    tree = ast.parse((ROOT / "course.py").read_text(encoding="utf-8"), feature_version=(3, 9))
    imported = {node.names[0].name for node in tree.body if isinstance(node, ast.Import)}
    assert imported <= sys.stdlib_module_names
    assert all((ROOT / name).exists() for name in launcher.RECIPE)
