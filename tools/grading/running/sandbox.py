"""The command that shuts a program in: bubblewrap on Linux, and Seatbelt on macOS."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from trialbook.commands.project import Refusal

DISK_MEGABYTES = 500
KERNEL = Path(__file__).resolve().with_name("kernel.py")
SEATBELT = "/usr/bin/sandbox-exec"
# Not the whole of /usr, under which people keep projects.
LINUX = ["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"]
LINUX += ["/etc/alternatives", "/usr/share/zoneinfo", "/sys/devices/system/cpu"]
MACOS = ["/bin", "/usr/bin", "/usr/lib", "/usr/share", "/System/Library", "/System/Volumes/Preboot/Cryptexes"]
MACOS += ["/private/var/db/timezone", "/dev/urandom", "/dev/random", "/dev/zero"]
PROFILE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* file-map-executable (literal "/") {visible})
(allow file-read* file-write* file-map-executable (literal "/dev/null") {own})
"""
ADVICE = {
    "linux": "`python course.py` installs bubblewrap, as does your system's package of that name. It needs "
    "user namespaces. Ubuntu restricts them: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` "
    "allows them until the next restart.",
    "darwin": f"It needs {SEATBELT}, which comes with macOS. Or grade in a Linux virtual machine.",
    "win32": "Windows has none that it can use. Install Linux with `wsl --install`, and grade there.",
}


def find() -> str:
    """The path of a sandbox that works here."""
    program = shutil.which(SEATBELT if sys.platform == "darwin" else "bwrap")
    fault = "none is installed"
    if program:
        with TemporaryDirectory(prefix="trialbook-") as own:
            trial = [*command(program, Path(own).resolve(), []), sys.executable, "-Pc", "import trialbook"]
            done = subprocess.run(trial, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return program
        fault = done.stderr.strip() or f"{program} failed"
    raise Refusal(
        f"Nothing was graded, since students' code needs a sandbox: {fault}.\n"
        f"{ADVICE.get(sys.platform, '')}\n"
        "On a machine that holds nothing of yours, --no-sandbox runs their code without one."
    )


def environment() -> list[Path]:
    """What every notebook may read: Python and the package. The rest of the repository is out of sight."""
    packages = (files(name) for name in ("trialbook", "trialbook.bundled"))
    return [*map(Path, {sys.prefix, sys.base_prefix, *map(str, packages)}), KERNEL]


def command(program: str, own: Path, inputs: Sequence[Path]) -> list[str]:
    """What goes before a command, so that it writes only in `own`, and else reads `inputs` and Python."""
    visible = [*environment(), *inputs]
    if program == SEATBELT:
        readable = _subpaths([*map(Path, MACOS), *visible])
        return [program, "-p", PROFILE.format(visible=readable, own=_subpaths([own]))]
    words = [program, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    for folder, share in (("/tmp", 5), ("/dev/shm", 5), (own, 1)):
        words += ["--size", str(DISK_MEGABYTES * 2**20 // share), "--tmpfs", str(folder)]
    for path in map(str, [*LINUX, *visible]):
        words += ["--ro-bind-try", path, path]
    for folder in ("/proc", "/dev", "/"):
        words += ["--remount-ro", folder]
    return [*words, "--chdir", str(own)]


def _subpaths(paths: Sequence[Path]) -> str:
    return " ".join(f"(subpath {json.dumps(str(path.resolve()), ensure_ascii=False)})" for path in paths)
