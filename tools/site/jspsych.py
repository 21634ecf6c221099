"""jsPsych, from its makers' npm package. The launcher runs this as it installs, so `site` works offline."""

import hashlib
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from trialbook.commands.project import Refusal

VERSION = "8.3.0"
SHA256 = "cf45b01d6e821e5ec12aac714dfda0f2db9d5a49517eb90bc556edf0ffab9cd5"
CREDIT = f"/* jsPsych {VERSION}, by Josh de Leeuw and contributors, under the MIT licence. */\n"
KEPT = Path(sys.prefix) / "share" / "trialbook"


def script() -> str:
    """The library for a browser. It is fetched once, and then kept in the environment."""
    kept = KEPT / f"jspsych-{SHA256[:16]}.tgz"
    if not kept.exists():
        _fetch(kept)
    with tarfile.open(kept) as package:
        member = package.extractfile("package/dist/index.browser.min.js")
        assert member
        # The source map is on another host.
        return CREDIT + re.sub(r"//# sourceMappingURL=.*", "", member.read().decode())


def _fetch(kept: Path) -> None:
    npm = shutil.which("npm")
    if not npm:
        raise Refusal("npm is not on the PATH. Run this through `python course.py`, which installs it.")
    KEPT.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=KEPT) as folder:
        command = [npm, "pack", f"jspsych@{VERSION}", "--loglevel=error", "--fetch-retries=0"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise Refusal(f"{done.stderr}The site's tasks need jsPsych, which npm could not fetch.")
        (package,) = Path(folder).glob("*.tgz")
        if hashlib.sha256(package.read_bytes()).hexdigest() != SHA256:
            raise Refusal(f"What npm fetched is not jsPsych {VERSION}: its checksum differs.")
        package.replace(kept)


if __name__ == "__main__":
    try:
        script()
    except Refusal as fault:
        print(f"{fault}\nNothing but the site needs it, and `site` will try again.")
