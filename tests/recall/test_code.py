"""The memory is checked against the code, in real repositories."""

import os

import pytest

from memory.git import repository as git_module
from memory.work.code_check import Checker
from tests.support import owner
from tests.support.computer import eventually
from tests.support.git import commit, git, repository

CHANGE = "Renamed make test to make check"


def add(repo, path, text="one\ntwo\nthree\n"):
    (repo / path).parent.mkdir(parents=True, exist_ok=True)
    (repo / path).write_text(f"{path}\n{text}")
    git(repo, "add", path)
    commit(repo)


@pytest.fixture
def repo(claude, tmp_path):
    folder = repository(tmp_path.resolve() / "my côde")
    git(folder, "branch", "--move", "main")
    add(folder, "src/cache.py")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    return folder


@pytest.fixture
def labels(claude):
    """Those of the newest record, after a round of what the service does in the background."""
    checker = Checker()

    def look():
        checker.read_projects()
        checker.check()
        found = claude.ok("search")["results"][0].get("code", [])
        assert not found or f"\n  Code | {'; '.join(found)}\n" in claude.brief()
        return found

    return look


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"summary": "Clear src/cache.py:12 first."}, "src/cache.py"),
        ({"summary": "Mind the cache", "details": "See `cache.py`, as on Node.js"}, "cache.py"),
        ({"summary": "Mind the cache", "files": [".\\src\\cache.py", "src/planned.py"]}, "src/cache.py"),
    ],
)
def test_a_record_whose_file_is_gone_is_labelled_until_the_file_is_back(claude, repo, labels, record, name):
    claude.log("learning", **record)
    assert labels() == []

    git(repo, "rm", "--quiet", "src/cache.py")
    commit(repo)
    assert labels() == [f"file is gone: {name}"]

    git(repo, "revert", "--no-edit", "HEAD")
    assert labels() == []


@pytest.mark.both_engines
def test_a_rename_is_followed_and_the_record_is_found_by_the_new_name(claude, repo, labels):
    claude.log("learning", "Mind this", files=[str(repo / "src/cache.py")])
    git(repo, "mv", "src/cache.py", "src/store.py")
    commit(repo)
    git(repo, "mv", "src/store.py", "packages/dépôt.txt")

    assert labels() == ["src/cache.py is now packages/dépôt.txt"]
    assert claude.find("packages/dépôt.txt") == ["Mind this"]
    assert claude.record("learning:1")["files"] == ["src/cache.py"]

    commit(repo)
    git(repo, "rm", "--quiet", "packages/dépôt.txt")
    assert labels() == ["file is gone: src/cache.py"]


@pytest.mark.both_engines
def test_a_bare_name_is_not_gone_while_any_file_has_it(claude, repo, labels):
    add(repo, "lib/cache.py", "other")
    claude.log("learning", "Mind cache.py")
    git(repo, "rm", "--quiet", "src/cache.py")

    assert labels() == []


@pytest.mark.parametrize("log_first", [True, False])
@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_note_from_a_branch_is_labelled_until_that_is_merged_in_any_way(claude, repo, labels, how, log_first):
    git(repo, "checkout", "--quiet", "-b", "feat-x")
    if log_first:
        claude.log("change", CHANGE)
        labels()
    add(repo, "Makefile")
    add(repo, "README.md")
    if not log_first:
        claude.log("change", CHANGE)
    git(repo, "checkout", "--quiet", "main")
    add(repo, "elsewhere.txt")
    assert labels() == ["only on branch feat-x"]
    assert claude.record("change:1")["branch"] == "feat-x"

    git(
        repo,
        *{
            "merge": ["merge", "--no-edit", "feat-x"],
            "squash": ["merge", "--squash", "feat-x"],
            "rebase": ["cherry-pick", "..feat-x"],
        }[how],
    )
    commit(repo)
    git(repo, "branch", "--delete", "--force", "feat-x")

    assert labels() == []


def test_an_abandoned_branch_stays_labelled_and_work_on_main_or_after_a_merge_never_is(claude, repo, labels):
    claude.log("change", "On main")
    assert labels() == []
    for branch in ("kept", "dropped"):
        git(repo, "checkout", "--quiet", "-b", branch, "main")
        add(repo, f"{branch}.txt")
        claude.log("change", f"On {branch}")
        git(repo, "checkout", "--quiet", "main")
        labels()
    git(repo, "branch", "--delete", "--force", "dropped")
    git(repo, "merge", "--quiet", "kept")
    labels()
    git(repo, "checkout", "--quiet", "kept")
    add(repo, "more.txt")

    assert labels() == ["only on branch dropped"]
    assert claude.brief().count("only on branch") == 1


@pytest.mark.both_engines
def test_a_branch_that_was_only_rebased_is_not_taken_for_merged_and_develop_counts_as_main(claude, repo, labels):
    git(repo, "checkout", "--quiet", "-b", "feat-y")
    claude.log("change", CHANGE)
    git(repo, "checkout", "--quiet", "-b", "develop")
    add(repo, "other.txt")
    git(repo, "rebase", "--quiet", "develop", "feat-y")
    assert labels() == []
    add(repo, "Makefile")
    assert labels() == ["only on branch feat-y"]

    git(repo, "branch", "--force", "develop", "feat-y")
    assert labels() == []


def test_what_an_unmerged_decision_replaces_stays_in_the_brief_and_a_check_ends_the_label(claude, repo, labels):
    claude.log("decision", "Use Celery for jobs")
    git(repo, "checkout", "--quiet", "-b", "try-rq")
    add(repo, "jobs.py")
    claude.log("decision", "Use RQ for jobs", replaces=1)

    assert labels() == ["only on branch try-rq"]
    assert "still holds on other branches | Use Celery for jobs" in claude.brief()
    claude.memory("mark_checked", "decision 2")
    assert (labels(), "Celery" in claude.brief()) == ([], False)


def test_the_branch_is_that_of_the_writers_own_checkout_and_a_held_write_keeps_it(
    claude, connect, repo, labels, tmp_path
):
    git(repo, "worktree", "add", "--quiet", "-b", "fix", tmp_path / "fix")
    git(tmp_path, "clone", "--quiet", repo, "clone")
    git(tmp_path / "clone", "checkout", "--quiet", "-b", "far")
    add(tmp_path / "clone", "far.txt")
    git(tmp_path / "clone", "pack-refs", "--all")
    started_there, says_so = connect("codex", folder=str(tmp_path / "fix")), connect("cursor")
    says_so.brief(folder=str(tmp_path / "clone"))

    claude.log("todo", "One")
    started_there.log("todo", "Two")
    held = says_so.suggest("todo", "Three", files=["far.txt"])
    owner.approve(held)

    assert [claude.record(f"todo:{number}")["branch"] for number in (1, 2, 3)] == ["main", "fix", "far"]
    assert (labels(), claude.record("todo:3")["files"]) == (["only on branch far"], ["far.txt"])


@pytest.mark.both_engines
@pytest.mark.skipif(os.name != "posix", reason="a shell script stands in for git")
def test_a_git_that_hangs_or_is_missing_holds_up_no_call_and_changes_no_label(
    claude, repo, labels, tmp_path, monkeypatch
):
    claude.log("learning", "Mind src/cache.py")
    git(repo, "rm", "--quiet", "src/cache.py")
    labels()
    git(repo, "reset", "--quiet", "--hard")
    (tmp_path / "git").write_text(f'#!/bin/sh\n: > "{tmp_path}/ran"\nexec /bin/sleep 60')
    (tmp_path / "git").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(git_module, "SECONDS", 0.3)

    claude.memory("update", "learning 1", details="Still")
    claude.brief(focus="src/cache.py")
    claude.log("todo", "And src/cache.py")
    assert not (tmp_path / "ran").exists()
    assert labels() == ["file is gone: src/cache.py"]
    assert (tmp_path / "ran").exists()


def test_too_many_files_are_refused(claude):
    reply = claude.call("log_work", project="Atlas", kind="todo", summary="x", files=[f"{n}.py" for n in range(21)])

    assert (reply.code, reply["field"]) == ("too_long", "files")


@pytest.mark.long
def test_the_service_notices_by_itself_and_writes_nothing_into_the_repository(computer, already_migrated):
    repo = repository(computer.home / "atlas")
    claude = computer.window()
    claude.create_project("Atlas", folder=str(repo))
    git(repo, "checkout", "--quiet", "-b", "feat-x")
    add(repo, "Makefile")
    claude.log("change", CHANGE)
    git(repo, "checkout", "--quiet", "-")
    files = {path: path.stat().st_mtime_ns for path in repo.rglob("*")}

    eventually(lambda: "Code | only on branch feat-x" in claude.brief(), "the label")
    assert {path: path.stat().st_mtime_ns for path in repo.rglob("*")} == files
    git(repo, "merge", "--quiet", "feat-x")
    eventually(lambda: "only on branch" not in claude.brief(), "the label to go")
