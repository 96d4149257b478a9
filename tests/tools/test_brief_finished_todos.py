"""The brief notes an open todo that a later commit seems to have finished."""

import time

import pytest

from memory.git.recent_work import with_message
from memory.models import Project
from memory.recall.commit_claims import Claims
from memory.work import folders, recent_commits
from tests.support.clock import later
from tests.support.computer import PATIENCE
from tests.support.git import commit_as, git, repository
from tests.support.owner import OWNER_HERE
from tests.support.tables import everything

TODO = "Fix the login redirect loop"
NOTE = "a later commit seems to have finished"


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(recent_commits, "WAIT_SECONDS", PATIENCE)


@pytest.fixture
def atlas(claude, tmp_path):
    folder = repository(tmp_path.resolve() / "atlas")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    claude.log("todo", TODO)
    return folder


def says_it_is_done(message, todo):
    return bool(Claims([with_message("a" * 40, 0, message)]).finishing(4, todo))


@pytest.mark.parametrize(
    ("message", "todo"),
    [
        ("Fix login redirect loop on Safari", TODO),
        ("fix(login): redirect loop (#212)", TODO),
        ("Set SameSite on the cookie\n\nSafari dropped it. This fixes the login redirect loop.", TODO),
        ("Set SameSite on the cookie\n\nCloses todo #4", TODO),
        ("Fix login", "Fix login"),
        ("Added tests for the tile cache", "Write tests for the tile cache"),
        ("Drop the tile cache", "Remove the tile cache"),
    ],
)
def test_these_commits_say_that_the_todo_is_done(message, todo):
    assert says_it_is_done(message, todo)


@pytest.mark.parametrize(
    ("message", "todo"),
    [
        ("Fixes #4", TODO),
        ("Bump the parser (#4)", TODO),
        ("Set SameSite\n\nDoes not fix todo #4", TODO),
        ("Set SameSite\n\nCloses todo #41", TODO),
        ("WIP: fix the login redirect loop", TODO),
        ("Add a test for the login redirect loop", TODO),
        ("Fix the logout redirect loop", TODO),
        ("Add the roadmap\n\n- Fix the login redirect loop", TODO),
        ("Add login", "Fix login"),
        ("Add the tile cache", "Write tests for the tile cache"),
        ("Add the tile cache for offline maps", "Remove the tile cache for offline maps"),
        ("Upgrade the tile parser to 2.1.3", "Upgrade the tile parser to 1.2.3"),
        ("", TODO),
    ],
)
def test_these_commits_do_not(message, todo):
    assert not says_it_is_done(message, todo)


@pytest.mark.both_engines
def test_the_note_has_the_todo_and_the_commit_with_git_capture_off(claude, atlas):
    assert NOTE not in claude.brief()

    name = commit_as(atlas, "Fix login redirect loop on Safari")

    assert f"{NOTE} it: todo #1 (commit {name[:10]})." in claude.brief()


def test_none_of_the_commits_words_are_shown_or_stored(claude, atlas):
    commit_as(atlas, f"{TODO}\n\nThe zanzibar cookie was dropped.")

    brief = claude.brief()

    assert NOTE in brief
    assert "zanzibar" not in brief + str(everything())


def test_a_commit_that_is_older_than_the_todo_is_not_noted(claude, atlas):
    commit_as(atlas, TODO, GIT_AUTHOR_DATE=f"{int(time.time()) - 3600} +0000")

    assert NOTE not in claude.brief()


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(lambda app: app.todos("update", 1, status="done"), id="done"),
        pytest.param(lambda app: app.todos("update", 1, status="in_progress"), id="edited"),
        pytest.param(lambda app: app.todos("handoff", 1, where_i_was="Firefox still loops"), id="handed off"),
    ],
)
def test_the_note_goes_once_someone_has_said_how_the_todo_stands(claude, atlas, answer):
    commit_as(atlas, TODO)

    with later(minutes=1):
        assert NOTE in claude.brief()
        assert not answer(claude).is_error
        assert NOTE not in claude.brief()


def test_the_note_goes_after_two_weeks(claude, atlas):
    commit_as(atlas, TODO)
    assert NOTE in claude.brief()

    with later(days=15):
        assert NOTE not in claude.brief()


@pytest.mark.parametrize("taking_back", [("revert", "--no-edit", "HEAD"), ("reset", "--hard", "HEAD~")])
def test_the_note_goes_with_its_commit(claude, atlas, taking_back):
    commit_as(atlas, TODO)
    assert NOTE in claude.brief()

    git(atlas, *taking_back)

    assert NOTE not in claude.brief()


def test_a_commit_in_the_readers_own_worktree_is_noted(claude, atlas, tmp_path):
    git(atlas, "worktree", "add", "--quiet", tmp_path / "fix")
    commit_as(tmp_path / "fix", TODO)

    assert NOTE in claude.brief(None, folder=str(tmp_path / "fix"))


def test_a_project_in_a_subfolder_hears_only_of_commits_that_touch_it(claude, tmp_path):
    root = repository(tmp_path.resolve() / "all")
    folders.bind(Project.objects.get(), str(root / "packages" / "web"), only_this_part=True, actor=OWNER_HERE)
    claude.log("todo", TODO)

    commit_as(root, TODO)
    assert NOTE not in claude.brief()
    commit_as(root / "packages" / "web", TODO)
    assert NOTE in claude.brief()


def test_git_runs_once_for_a_commit_and_not_in_a_brief_that_follows_the_watcher(claude, atlas, monkeypatch):
    commit_as(atlas, TODO)
    watcher = recent_commits.Watcher()
    watcher.read_projects()
    watcher.check()

    monkeypatch.setenv("PATH", "")

    assert NOTE in claude.brief()


def test_without_git_the_brief_comes_without_the_note(claude, atlas, monkeypatch):
    commit_as(atlas, TODO)
    monkeypatch.setenv("PATH", "")

    brief = claude.brief()

    assert TODO in brief
    assert NOTE not in brief
