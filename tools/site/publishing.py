"""Push the built site, and nothing else, to a branch of another repository.

The commit is made in a scratch repository, so it shares no history with this one, which holds the solutions.
A list of what was published goes with it. Next time only those files are replaced, and no push is forced.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.site import website
from trialbook.commands.project import ROOT, Refusal, site_address

type Files = dict[str, str]  # for each path, git's "mode hash"

LIST = ".published.json"
# If a git hook runs `publish`, these would point every command at this repository's own history and index.
SET_IN_HOOKS = {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}
AUTHOR = ["-c", "user.name=Trials and Levels", "-c", "user.email=site@trials-and-levels.invalid"]


def publish(repository: str, branch: str) -> None:
    if not shutil.which("git"):
        raise Refusal("Publishing needs git on the PATH. Or upload the folder _site to any web host.")
    address = str(Path(repository).resolve()) if Path(repository).exists() else repository
    _require_another(address)
    with TemporaryDirectory(prefix="trialbook-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        _git(scratch, "init")
        _git(scratch, "check-ref-format", "--branch", branch)
        ref = f"refs/heads/{branch}"
        parent = _fetch(scratch, address, ref)
        others = _others_files(scratch, parent, branch) if parent else {}
        website.build()  # afresh, since _site/ may be out of date, or hold files that were put there
        tree = _tree(scratch, ROOT / "_site", others)
        if parent and tree == _git(scratch, "rev-parse", f"{parent}^{{tree}}"):
            print(f"The branch {branch} already has this site.")
            return
        after = ["-p", parent] if parent else []
        commit = _git(scratch, *AUTHOR, "commit-tree", *after, "-m", "Publish the site", tree)
        _git(scratch, "push", "--", address, f"{commit}:{ref}")
    print(f"The site is on the branch {branch}. On GitHub, choose that branch under Settings, Pages.")
    if not site_address():
        print("Then set Homepage in pyproject.toml and publish again, so that notebooks link to the site.")


def _require_another(address: str) -> None:
    """Refuse this repository, its remotes by name or address, and any copy that shares its history."""
    if not any((folder / ".git").exists() for folder in (ROOT, *ROOT.parents)):
        return
    remotes = [line.split("\t") for line in _git(ROOT, "remote", "--verbose").splitlines()]
    own = {_place(url.rpartition(" ")[0]) for _, url in remotes}
    if _place(_git(ROOT, "ls-remote", "--get-url", "--", address)) not in own:
        tips = {line.split()[0] for line in _git(ROOT, "ls-remote", "--", address).splitlines()}
        if tips.isdisjoint(_git(ROOT, "rev-list", "--all").split()):
            return
    raise Refusal(
        f"{address} is this repository, a remote of it or a copy of it, and so may hold the solutions. "
        "Make a new, empty repository for the site."
    )


def _place(url: str) -> str:
    """The same text for one repository's https, ssh and file addresses."""
    path = ROOT / url.removeprefix("file://")
    url = path.resolve().as_posix() if path.exists() else url
    return re.sub(r"^(\w+://)?([^/@]*@)?|/?(\.git)?/*$", "", url).replace(":", "/").lower()


def _fetch(scratch: Path, address: str, ref: str) -> str | None:
    """The branch's last commit, if there is such a branch."""
    if not _git(scratch, "ls-remote", "--", address, ref):
        return None
    _git(scratch, "fetch", "--depth=1", "--no-tags", "--", address, ref)
    return _git(scratch, "rev-parse", "FETCH_HEAD")


def _others_files(scratch: Path, commit: str, branch: str) -> Files:
    """What someone added or changed since the site was last published, such as a CNAME."""
    _git(scratch, "read-tree", commit)
    there = _staged(scratch)
    _git(scratch, "read-tree", "--empty")
    if not there.pop(LIST, None):
        raise Refusal(
            f"The branch {branch} holds work that `publish` did not put there. Name a new one with --branch."
        )
    published = json.loads(_git(scratch, "cat-file", "blob", f"{commit}:{LIST}"))
    return {path: entry for path, entry in there.items() if published.get(path) != entry}


def _tree(scratch: Path, site: Path, others: Files) -> str:
    # The site goes as it is, whatever the user's git ignores or does to line ends.
    _git(scratch, "-c", "core.autocrlf=false", f"--work-tree={site}", "add", "--all", "--force")
    # Without .nojekyll, GitHub would take the pages for a Jekyll site's sources.
    ours = _staged(scratch) | {".nojekyll": _stored(scratch, "")}
    clashes = [
        path
        for path, entry in others.items()
        if ours.get(path) != entry
        and ((site / path).exists() or any(folder.as_posix() in ours for folder in Path(path).parents))
    ]
    if clashes:
        raise Refusal(
            f"Nothing was published, since it would replace someone's changes to {', '.join(clashes)}. "
            "Move or delete those files in that repository, or name a new branch with --branch."
        )
    files = ours | others | {LIST: _stored(scratch, json.dumps(ours, indent=0))}
    index = "".join(f"{entry}\t{path}\0" for path, entry in files.items())
    _git(scratch, "update-index", "-z", "--index-info", text=index)
    return _git(scratch, "write-tree")


def _staged(scratch: Path) -> Files:
    entries = re.findall(r"(\d+ \w+) 0\t([^\0]+)", _git(scratch, "ls-files", "--stage", "-z"))
    return {path: entry for entry, path in entries}


def _stored(scratch: Path, text: str) -> str:
    return "100644 " + _git(scratch, "hash-object", "-w", "--stdin", text=text)


def _git(repository: Path, *arguments: str, text: str = "") -> str:
    variables = {name: value for name, value in os.environ.items() if name not in SET_IN_HOOKS}
    done = subprocess.run(
        ["git", *arguments], cwd=repository, env=variables, input=text, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise Refusal(f"Nothing was published. Git said:\n{done.stderr.strip()}")
    return done.stdout.strip()
