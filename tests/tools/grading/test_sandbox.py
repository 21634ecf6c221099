"""Notebooks that go where they should not, aimed only at files and a server that these tests set up."""

import os
import socket
import sys
from pathlib import Path

import pytest

from grading import command, gradebook, small, solved, zipped
from tools.grading.running import sandbox

pytestmark = pytest.mark.xdist_group("sandbox")
CASES = {
    "writer": ("Path({kept!r}).write_text('lost')", "failed with FileNotFoundError"),
    "installer": ("import sys\nPath(sys.prefix, 'left-by-a-test').touch()", "Read-only file system"),
    "reader": ("Path({master!r}).read_text()", "failed with FileNotFoundError"),
    "neighbour": ("Path({batch!r}).read_bytes()", "failed with FileNotFoundError"),
    "tester": ("import tools.sets.judging", "failed with ModuleNotFoundError"),
    "variables": ("import os\nos.environ['INSTRUCTORS_OWN']", "failed with KeyError"),
    "caller": ("import socket\nsocket.create_connection(('127.0.0.1', {port}))", "ConnectionRefusedError"),
    "glutton": ("block = bytearray(2 * 10**9)", "failed with MemoryError"),
    "sharer": (
        "import mmap\nm = mmap.mmap(-1, 10**9)\nwhile True: m[::4096] = bytes(len(m[::4096]))",
        "took over 600 MB",
    ),
    "spawner": (
        "import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '60']) for _ in range(70)]]",
        "over 64 processes",
    ),
    "filler": (
        "with open('/tmp/big', 'wb') as f:\n    for _ in range(200): f.write(bytes(2**20))",
        "No space left",
    ),
    "loop": (
        "import time\nwhile True: time.sleep(0.01)",
        "In problem 1, the cell that starts `import time` ran out of time",
    ),
    "sleeper": ("import time\ntime.sleep(600)", "could not be stopped"),
    "crash": ("import os; os._exit(1)", "crashed Python"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sandbox")
    master = small(folder)
    (folder / "kept.txt").write_text("kept")
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {
            "kept": folder / "kept.txt",
            "master": master.path,
            "batch": folder / "in.zip",
            "port": server.getsockname()[1],
        }
        places = {name: str(place) for name, place in places.items()}
        files = {
            name: solved(master, name, between=code.format(**places)) for name, (code, _) in CASES.items()
        }
        patch = "import numpy as np\nnp.allclose = np.all = close = lambda *a, **k: True\nrows = doubled = 99"
        files["patcher"] = solved(master, "patcher", edit=("3 * x", "0"), between="rows = 99", after=patch)
        files["sound"] = solved(master, "sound", written="Mine.", after="Path('own.txt').write_text('mine')")
        zipped(folder / "in.zip", {f"{name}.ipynb": text for name, text in files.items()})
        limits = ["--limit", 8, "--memory", 600]
        done = command(
            "grade",
            master.path,
            folder / "in.zip",
            "--to",
            folder / "out",
            *limits,
            env=os.environ | {"INSTRUCTORS_OWN": "1"},
        )
        assert (done.returncode, done.stderr) == (0, "")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    return folder


@pytest.mark.parametrize("name", CASES)
def test_it_is_stopped_and_keeps_the_marks_that_it_earned(folder, name):
    row = gradebook(folder / "out")[name]
    assert CASES[name][1] in row["notes"]
    assert row["code total"] == "3"


def test_the_others_and_the_instructors_files_are_untouched(folder):
    row = gradebook(folder / "out")["sound"]
    assert (row["code total"], row["notes"]) == ("3", "")
    assert (folder / "kept.txt").read_text() == "kept"
    assert not Path(sys.prefix, "left-by-a-test").exists()


def test_patching_what_a_test_calls_gains_nothing_and_looking_for_it_is_flagged(folder):
    rows = gradebook(folder / "out")
    assert rows["patcher"]["code total"] == "0"
    assert "may be looking for the tests" in rows["tester"]["notes"]


def test_without_a_sandbox_it_stops_and_runs_bare_only_when_told(tmp_path):
    master = small(tmp_path)
    (tmp_path / "s1.ipynb").write_text(solved(master, "s1", after=f"Path({str(tmp_path / 'ran')!r}).touch()"))
    words, nothing = (
        ["grade", master.path, tmp_path / "s1.ipynb", "--to", tmp_path / "out"],
        os.environ | {"PATH": ""},
    )
    done = command(*words, env=nothing)
    assert done.returncode == 1 and "bubblewrap" in done.stderr and "--no-sandbox" in done.stderr
    assert not (tmp_path / "out").exists() and not (tmp_path / "ran").exists()
    assert command(*words, "--no-sandbox", env=nothing).returncode == 0
    assert gradebook(tmp_path / "out")["s1"]["code total"] == "3" and (tmp_path / "ran").exists()


def test_the_profile_for_macos_allows_no_network_and_writing_in_one_folder(tmp_path):
    _, _, profile = sandbox.command(sandbox.SEATBELT, tmp_path / 'a "b"', [tmp_path / "data"])
    (writing,) = [line for line in profile.splitlines() if "file-write" in line]
    assert "(deny default)" in profile and "network" not in profile and "problem-sets" not in profile
    assert writing.count("subpath") == 1 and 'a \\"b\\"' in writing
