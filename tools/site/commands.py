"""The commands that build, show and publish the site."""

import subprocess
import sys
from argparse import Namespace

from trialbook.commands.cli import Add
from trialbook.commands.project import ROOT, Refusal


def add_commands(add: Add) -> None:
    site = add("site", _site, "build the website into _site/")
    site.add_argument("--fresh", action="store_true", help="execute every lesson, stale or not")
    add("serve", _serve, "serve _site/ on this computer").add_argument("--port", default="8000")
    publish = add("publish", _publish, "build the site, and push it alone to another repository")
    publish.add_argument("repository", help="its address, as for `git clone`")
    publish.add_argument("--branch", default="gh-pages", help="the branch to push to (default: gh-pages)")
    add("preview", _preview, "execute one lesson and build its page alone").add_argument("lesson")


def _site(given: Namespace) -> None:
    from tools.site.website import build

    build(given.fresh)


def _serve(given: Namespace) -> int:
    if not (ROOT / "_site").is_dir():
        raise Refusal("There is no site yet. Run `python course.py site` first.")
    server = [sys.executable, "-m", "http.server", given.port, "--bind=127.0.0.1"]
    return subprocess.run(server, cwd=ROOT / "_site").returncode


def _publish(given: Namespace) -> None:
    from tools.site.publishing import publish

    publish(given.repository, given.branch)


def _preview(given: Namespace) -> None:
    from tools.book.lessons import find
    from tools.site.website import preview

    print(preview(find(given.lesson)))
