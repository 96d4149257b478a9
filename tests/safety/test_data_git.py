"""data-git carries the readable copies and nothing else, and only where the owner sends it."""

from pathlib import Path

import pytest

from memory.backups import data_git
from memory.db import backup_files
from tests.support import owner
from tests.support.environment import ON_POSTGRES
from tests.support.git import git
from tests.support.imports import command

ADDRESS = "https://github.com/dev/notes.git"


@pytest.fixture
def remote(hub, claude):
    claude.log("decision", "Use Postgres")
    path = hub.create("dev/notes")
    assert owner.run("data-git", "remote", ADDRESS, typing=["y"]).status == 0
    return path


def sync(*flags):
    return owner.run("data-git", "sync", *flags, typing=["y"]).screen


def pushed(remote):
    return git(remote, "log", "--all", "--format=", "--name-only").split()


def from_elsewhere(remote, tmp_path, name):
    git(tmp_path, "clone", "--quiet", remote, "other")
    (tmp_path / "other" / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "other" / name).write_text("Theirs")
    git(tmp_path / "other", "add", ".")
    git(tmp_path / "other", "commit", "--quiet", "--message", "Theirs")
    git(tmp_path / "other", "push", "--quiet", "origin", "HEAD:main")


@pytest.mark.long
def test_a_sync_pushes_exports_and_attachments_and_nothing_else_that_lies_there(remote, full, tmp_path):
    (tmp_path / "Büild log.txt").write_text("ERROR")
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "Büild log.txt"))
    for stray in ("memory.sqlite3", ".env"):
        (data_git.folder() / stray).write_text("private")
    assert full.ok("manage_data_git", action="status")["pending_changes"] == 3

    sync("-m", "First")

    readme, export, attached = pushed(remote)
    assert (readme, attached.rpartition("/atlas-1/")[2]) == ("README.md", "1-build-log.txt")
    assert "Use Postgres" in git(remote, "show", f"main:{export}")
    assert "Nothing has changed" in sync()
    status = full.ok("manage_data_git", action="status")
    assert (status["pending_changes"], status["last_commit"]["message"], status["remote_url"]) == (0, "First", ADDRESS)
    assert [row["message"] for row in full.ok("manage_data_git", action="history")["items"]] == ["First"]
    full.memory("delete", "attachment 1")
    sync()
    assert git(remote, "ls-tree", "-r", "--name-only", "main").split() == [readme, export]
    assert "history of data-git may hold it" in command("erase", "attachment:1", "--dry-run").out


@pytest.mark.both_engines
def test_another_computers_exports_come_in_after_a_safety_copy(remote, tmp_path):
    from_elsewhere(remote, tmp_path, "export/laptop/atlas-1.md")

    assert "Brought in" in sync()

    assert (data_git.folder() / "export/laptop/atlas-1.md").read_text() == "Theirs"
    assert [copy.reason for copy in backup_files.list_copies()] == ([] if ON_POSTGRES else ["before-data-git"])
    assert len(git(remote, "ls-tree", "-r", "--name-only", "main").split()) == 3


@pytest.mark.long
def test_a_remote_with_a_database_is_not_pulled_and_one_committed_by_hand_is_not_pushed(remote, tmp_path, hub):
    from_elsewhere(remote, tmp_path, "memory.sqlite3")
    assert "The remote has memory.sqlite3" in owner.run("data-git", "clone", ADDRESS, typing=["y"]).screen
    assert not (data_git.folder() / "memory.sqlite3").exists()

    git(remote, "update-ref", "-d", "refs/heads/main")
    (data_git.folder() / "signing-key").write_text("private")
    git(data_git.folder(), "add", "signing-key")
    git(data_git.folder(), "commit", "--quiet", "--message", "Oops")

    assert "The history here has signing-key" in sync()
    assert pushed(remote) == []


@pytest.mark.long
def test_it_is_checked_to_be_private_before_every_push_and_any_other_host_needs_the_owners_word(remote, hub):
    hub.public.add("dev/notes")

    assert "is public" in sync()
    assert pushed(remote) == []
    assert "is public" in owner.run("data-git", "remote", ADDRESS, "--unchecked").screen
    assert "add --unchecked" in owner.run("data-git", "remote", remote).screen
    owner.run("data-git", "remote", remote, "--unchecked", typing=["y"])
    assert "Pushed" in sync()


@pytest.mark.long
def test_no_app_sets_a_remote_or_syncs_and_one_elsewhere_sees_nothing(full, connect_as):
    assert full.ok("manage_data_git", action="init")["initialized"]

    for action, url in (("set_remote", ADDRESS), ("clone", ADDRESS), ("sync", "")):
        assert full.call("manage_data_git", action=action, remote_url=url).code == "user_only"
    for arguments in (["remote", ADDRESS], ["clone", ADDRESS], ["sync"]):
        assert "real terminal" in owner.piped("data-git", *arguments).screen
    assert connect_as(profile="full").call("manage_data_git", action="status").code == "not_allowed_remotely"
    assert (data_git.remote(), data_git.history(1)) == ("", [])


@pytest.mark.long
def test_the_users_git_settings_neither_change_a_file_nor_send_it_elsewhere(remote, full, hub, tmp_path):
    (tmp_path / "attributes").write_text("* text=auto\n")
    (tmp_path / "a.txt").write_bytes(b"a\r\nb\r\n")
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "a.txt"))
    git(Path.home(), "config", "--global", "core.attributesFile", tmp_path / "attributes")
    sync()
    assert git(remote, "cat-file", "-s", f"main:{pushed(remote)[-1]}") == "6\n"

    git(Path.home(), "config", "--global", f"url.{hub.create('dev/open').as_uri()}.pushInsteadOf", ADDRESS)

    assert "to another repository" in sync()


def test_the_status_says_how_to_start_and_then_what_is_not_committed(hub, claude):
    assert "`flowstate data-git init`" in command("data-git").out

    command("data-git", "init")

    assert command("data-git").out.splitlines()[1:] == [
        "Remote: none",
        "Changes to the memory since the last commit: 1",
    ]


def test_the_history_lists_each_sync_by_its_message(remote):
    sync("-m", "Before the rewrite")

    assert "Before the rewrite" in command("data-git", "history").out
