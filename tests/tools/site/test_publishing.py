"""`publish`, from a made-up instructor's edition to repositories in a scratch folder."""

import shutil
import subprocess

import pytest

from tools.site import publishing
from tools.site.publishing import publish
from trialbook.commands.project import Refusal, write

EXTRAS = {".nojekyll", ".published.json"}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, encoding="utf-8").stdout


def files(repository, branch="gh-pages"):
    return set(git(repository, "ls-tree", "-rz", "--name-only", branch).split("\0")) - {""}


@pytest.fixture
def pages():
    return {"index.html": "one\r\n", "chapters/é 3.html": "three", "class-kit.zip": "kit"}


@pytest.fixture(autouse=True)
def edition(tmp_path, monkeypatch, pages):
    """It has an exam in its history, a remote, and a user whose git ignores zips and changes line ends."""
    root = tmp_path / "edition"
    write(tmp_path / "ignore", "*.zip")
    write(tmp_path / "config", f"[core]\nautocrlf = input\nexcludesFile = {tmp_path.as_posix()}/ignore")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    write(root / "problem-sets" / "final.md", "The answer is 42.")
    git(root, "init", "--initial-branch=main")
    git(root, "add", ".")
    git(root, "commit", "-m", "Write the exam")
    git(tmp_path, "init", "--bare", "private.git")
    git(root, "remote", "add", "origin", str(tmp_path / "private.git"))

    def build():
        shutil.rmtree(root / "_site", ignore_errors=True)
        for name, text in pages.items():
            write(root / "_site" / name, text)

    monkeypatch.setattr(publishing, "ROOT", root)
    monkeypatch.setattr(publishing.website, "build", build)
    monkeypatch.chdir(tmp_path)
    return root


@pytest.fixture
def public(tmp_path):
    git(tmp_path, "init", "--bare", "our site.git")
    return tmp_path / "our site.git"


def someone_adds(public, branch, name):
    work = public.parent / "work"
    git(public.parent, "clone", str(public), "work")
    git(work, "switch", *([branch] if git(public, "branch", "--list", branch) else ["--orphan", branch]))
    if (work / name).parent.is_file():
        (work / name).parent.unlink()
    write(work / name, "their work")
    git(work, "add", "--force", ".")
    git(work, "commit", "-m", "Add by hand")
    git(work, "push", "origin", branch)


def test_it_pushes_the_built_site_as_it_is_and_no_other_object(edition, public, pages):
    write(edition / "_site" / "solutions.html", "put here by mistake")
    before = git(edition, "for-each-ref"), git(edition, "ls-files", "--stage")
    publish("our site.git", "gh-pages")
    assert files(public) == pages.keys() | EXTRAS
    assert git(public, "cat-file", "-s", "gh-pages:index.html") == "5\n"
    everything = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=public)
    assert b"three" in everything and b"answer is" not in everything and b"mistake" not in everything
    assert (git(edition, "for-each-ref"), git(edition, "ls-files", "--stage")) == before


def test_again_it_drops_its_old_pages_and_keeps_others_files_and_the_history(public, pages):
    publish(str(public), "gh-pages")
    someone_adds(public, "gh-pages", "CNAME")
    del pages["chapters/é 3.html"]
    for text in ("two", "three", "three"):
        pages["index.html"] = text
        publish(public.as_uri(), "gh-pages")
    assert files(public) == pages.keys() | EXTRAS | {"CNAME"}
    assert git(public, "show", "gh-pages:index.html") == "three"
    assert git(public, "rev-list", "--count", "gh-pages") == "4\n"


@pytest.mark.parametrize("name", ["index.html", "new.html", "new", "class-kit.zip/notes"])
def test_it_replaces_nothing_that_someone_added_or_edited(public, pages, name):
    publish(str(public), "gh-pages")
    someone_adds(public, "gh-pages", name)
    pages |= {"new.html": "new", "new/page.html": "new"}
    with pytest.raises(Refusal, match=f"someone's changes to {name}"):
        publish(str(public), "gh-pages")
    assert git(public, "show", f"gh-pages:{name}") == "their work"


def test_it_leaves_a_branch_that_is_not_its_own(public):
    someone_adds(public, "main", "thesis.md")
    with pytest.raises(Refusal, match="did not put there"):
        publish(str(public), "main")
    publish(str(public), "gh-pages")
    assert files(public, "main") == {"thesis.md"}


def test_a_push_made_during_the_build_is_not_overwritten(public, pages, monkeypatch):
    publish(str(public), "gh-pages")
    build, pages["index.html"] = publishing.website.build, "two"
    monkeypatch.setattr(publishing.website, "build", lambda: (build(), someone_adds(public, "gh-pages", "a")))
    with pytest.raises(Refusal, match="rejected"):
        publish(str(public), "gh-pages")
    assert "a" in files(public)


@pytest.mark.parametrize(
    "name",
    ["origin", "private.git", "private.git/", "file://{}/private.git", "edition", "edition/.git", "copy"],
)
def test_it_refuses_this_repository_its_remote_and_a_copy(edition, tmp_path, name):
    git(tmp_path, "clone", "edition", "copy")
    with pytest.raises(Refusal, match="may hold the solutions"):
        publish(name.format(tmp_path), "gh-pages")
    assert not (edition / "_site").exists()


def test_it_refuses_the_remote_when_the_book_is_a_folder_of_a_larger_repository(edition, monkeypatch):
    monkeypatch.setattr(publishing, "ROOT", edition / "problem-sets")
    with pytest.raises(Refusal, match="may hold the solutions"):
        publish("private.git", "gh-pages")


def test_a_remotes_addresses_are_one_place():
    forms = ["git@host:Us/Course.git", "https://host/us/course", "ssh://git@host/Us/Course.git/"]
    assert len(set(map(publishing._place, forms))) == 1
    assert publishing._place("https://host/us/course-site") != publishing._place(forms[0])


def test_it_works_from_an_edition_that_was_unzipped(edition, public):
    (edition / ".git").rename(edition.parent / "elsewhere")
    publish(str(public), "gh-pages")
    assert "index.html" in files(public)


@pytest.mark.parametrize(("name", "branch"), [("mistyped", "gh-pages"), ("our site.git", "two words")])
def test_a_wrong_name_is_refused_before_the_build(edition, public, name, branch):
    with pytest.raises(Refusal, match=r"mistyped|two words"):
        publish(name, branch)
    assert not (edition / "_site").exists()
