"""Chats that work and log nothing, played with real hooks and processes."""

import os
import time

import pytest

from tests.support.computer import eventually, kill
from tests.support.git import commit, commit_as, git, repository
from tests.support.hooks import Session

CHANGED = "Sessions now live in the database, and no longer in Redis."
EDITED = "1 file was edited, and not committed, since anything was last logged"


def reminder(session):
    answer = session.send(name="Stop")
    return answer["reason"] if answer else ""


def edit(session, name="web/app.js"):
    with (session.folder / name).open("a") as file:
        file.write("// More.\n")


def quit_the_app(computer, window):
    window.close()


def kill_the_app(computer, window):
    kill(window.process.pid)


def cut_the_power(computer, window):
    kill(computer.status()["pid"])
    kill(window.process.pid)


@pytest.mark.long
@pytest.mark.parametrize("end", [quit_the_app, kill_the_app, cut_the_power])
def test_the_next_chat_knows_what_one_did_that_picked_up_a_handoff_committed_and_logged_nothing(
    computer, already_migrated, tmp_path, end
):
    folder = repository(tmp_path.resolve() / "atlas")
    first = computer.window("claude-code")
    first.create_project("Atlas", folder=str(folder))
    first.todos("handoff", first.log("todo", "Fix the login redirect loop"), where_i_was="Traced it to the cookie")
    first.close()
    assert "Traced it to the cookie" in Session(computer, folder).context("codex")
    second = computer.window("codex-mcp-client")
    second.ok("manage_handoffs", action="pickup", project="Atlas", handoff_id=1)
    assert "HANDOFF" not in Session(computer, folder).context("gemini")
    name = commit_as(folder, f"Set SameSite on the session cookie\n\nThis fixes the login redirect loop. {CHANGED}")

    end(computer, second)

    brief = Session(computer, folder).context()
    assert "Traced it to the cookie" in brief
    assert "by codex-mcp-client, and left unfinished." in brief
    assert f"seems to have finished it: todo #1 (commit {name[:10]})" in brief
    assert CHANGED in brief


@pytest.mark.parametrize("name", ["web/app.js", "web/new file.js"])
def test_an_edit_without_a_commit_gets_a_reminder(session, name):
    session.send()
    edit(session, name)

    assert EDITED in reminder(session)


def test_edits_that_were_there_before_the_chat_get_none(session):
    edit(session)
    session.send()

    assert reminder(session) == ""


def test_a_chat_whose_start_was_not_seen_gets_none_for_edits(session):
    edit(session)

    assert reminder(session) == ""


def test_the_same_edits_get_no_second_reminder_in_any_chat(session):
    beside = session.another()
    session.send()
    beside.send()
    edit(session)
    assert reminder(session)
    after = session.another()
    after.send()

    assert [reminder(chat) for chat in (session, beside, after)] == ["", "", ""]


def test_edits_that_were_logged_get_none_nor_does_tidying_up_just_afterwards(running, project, session):
    session.send()
    edit(session)
    running.claude.log("change", "Added retries", project)
    edit(session, "web/retries.js")

    assert reminder(session) == ""


def test_files_that_nobody_worked_on_get_none(session):
    root = session.folder.parent
    (root / ".git" / "info" / "exclude").write_text("*.log\n")
    session.send()
    for name in ("build.log", ".DS_Store", "from the future.js"):
        edit(session, name)
    os.utime(session.folder / "from the future.js", (time.time() + 3600,) * 2)
    (session.folder / "web" / "app.js").touch()

    assert reminder(session) == ""


def test_looking_for_edits_runs_no_program_that_the_repository_names(session):
    root = session.folder.parent
    edit(session)
    git(root, "commit", "--all", "--message", "Fill the file")
    git(root, "config", "filter.own.clean", "touch ran; cat")
    git(root, "config", "filter.own.required", "true")
    (root / ".git" / "info" / "attributes").write_text("* filter=own\n")
    session.send()
    (session.folder / "web" / "app.js").write_text("// Less.\n")  # With the size unchanged, git has to read it.

    assert EDITED in reminder(session)
    assert not (root / "ran").exists()


@pytest.mark.long
def test_git_capture_does_not_silence_the_reminder(running, project, session):
    running.run("git-capture", "enable", "--project", project)
    session.send()
    commit(session.folder, 2)
    eventually(lambda: len(running.claude.find("", project=project, content_types=["change"])) == 2, "the capture")

    assert "2 commits were made" in reminder(session)


@pytest.mark.long
def test_an_import_does_not_silence_the_reminder(running, project, session, tmp_path):
    (tmp_path / "notes.md").write_text("- Tiles are cached for a day\n")
    session.send()
    commit(session.folder, 2)

    running.run("import", tmp_path / "notes.md", "--project", project)

    assert "2 commits were made" in reminder(session)


@pytest.mark.long
def test_a_record_from_the_command_line_does(running, project, session):
    session.send()
    commit(session.folder, 2)

    running.run("log", "change", "Added retries", "--project", project)

    assert reminder(session) == ""
