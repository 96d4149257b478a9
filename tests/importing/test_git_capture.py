"""New commits become changes."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models import Capture, CapturedCommit, Record
from memory.work.code_check import Checker
from tests.importing.test_formats import TOKEN
from tests.support import git, older, owner
from tests.support.computer import eventually
from tests.support.imports import command
from tests.support.tables import everything


def commit(folder, *messages, **variables):
    git.git(
        folder, "commit", "--quiet", "--allow-empty", "--all", *(f"--message={each}" for each in messages), **variables
    )


def changes(app):
    return sorted(app.find("", content_types=["change"]))


@pytest.fixture
def repository(claude, tmp_path):
    folder = git.repository(tmp_path / "atlas")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    command("git-capture", "enable", "--project", "Atlas")
    return folder


def test_a_commit_by_hand_appears_once_and_a_lesson_about_a_file_that_it_deleted_is_marked(claude, repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")
    claude.log("learning", "packages/web/app.js holds the cache")
    (repository / "packages" / "web" / "app.js").unlink()
    commit(repository, "Drop the cache", "A body that stays out", GIT_AUTHOR_DATE="2026-01-05T10:00:00Z")

    assert command("git-capture", "run").out == "Atlas: 1 commit captured.\n"
    assert command("git-capture", "run").out == "Atlas: 0 commits captured.\n"

    row = claude.record("change:1")
    assert (row["summary"], row["component"], row["created_at"]) == ("Drop the cache", "Git", "2026-01-05 10:00:00")
    assert not any(private in str(everything()) for private in ("A body", "dev@example.com"))
    assert "Not in this brief" not in claude.brief()
    checker = Checker()
    checker.read_projects()
    checker.check()
    assert "app.js" in claude.record("learning:1")["code"][0]


def test_a_new_capture_takes_the_body_and_the_files(claude, repository):
    (repository / "packages" / "web" / "app.js").write_text("new")
    commit(repository, "Drop the cache", "It served stale tiles.", "Signed-off-by: Dev <dev@example.com>")

    command("git-capture", "run")

    row = claude.record("change:1")
    assert (row["details"], row["files"]) == ("It served stale tiles.", ["packages/web/app.js"])


def test_the_next_chat_sees_a_decision_that_was_changed_only_in_a_commits_body(claude, cursor, repository):
    claude.log("decision", "Keep sessions in Redis")
    commit(repository, "Fix the logout bug", "Sessions now live in Postgres, since Redis lost them on a restart.")
    commit(repository, "Add a legend")

    command("git-capture", "run")

    assert "| Fix the logout bug - Sessions now live in Postgres, since Redis lost them" in cursor.brief()


def test_a_commit_that_was_held_for_review_is_still_a_commit_with_its_files(claude, repository):
    claude.review("set_mode", mode="types", kinds=["change"])
    (repository / "packages" / "web" / "app.js").write_text("new")
    commit(repository, "Add a legend")
    command("git-capture", "run")

    owner.approve(owner.waiting()[0])

    assert Record.objects.commits().get().files == ["packages/web/app.js"]


def test_noise_is_left_out_and_counted(claude, repository):
    commit(repository, "wip")

    assert command("git-capture", "run").out == "Atlas: 0 commits captured, 1 left out as noise.\n"


def test_a_secret_in_a_body_is_cut_out(claude, repository):
    commit(repository, "Add the uploader", f"Tried with {TOKEN} on staging.")

    command("git-capture", "run")

    assert claude.record("change:1")["details"] == "Tried with [secret left out] on staging."


def test_a_secret_in_a_subject_is_cut_out(claude, repository):
    commit(repository, f"Call the API with {TOKEN}")

    command("git-capture", "run")

    assert changes(claude) == ["Call the API with [secret left out]"]


def test_noise_is_counted_once(repository):
    commit(repository, "wip")
    command("git-capture", "run")

    assert command("git-capture", "run").out == "Atlas: 0 commits captured.\n"


@pytest.mark.parametrize(("flag", "files"), [("--bodies", ["web/a.js"]), ("--subjects-only", [])])
@pytest.mark.parametrize("captured", ["all", "worktree"])
def test_a_project_that_is_tied_to_a_subfolder_gets_only_its_commits_and_files(claude, tmp_path, flag, files, captured):
    folder = git.repository(tmp_path / "all")
    (folder / "web").mkdir()
    git.git(folder, "worktree", "add", "--quiet", tmp_path / "worktree")
    command("projects", "bind", "Atlas", folder / "web", "--subfolder")
    command("git-capture", "enable", "--project", "Atlas", "--repo", tmp_path / captured, flag)
    made = [git.Made("Charge by the tile", ("billing/b.py",)), git.Made("Show prices", ("web/a.js", "billing/b.py"))]
    git.add_history(tmp_path / captured, made)

    command("git-capture", "run")

    assert list(Record.objects.values_list("summary", "files")) == [("Show prices", files)]


def test_a_capture_of_subjects_stays_one_when_it_is_switched_off_and_on(claude, repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")

    for action in ("disable", "enable"):
        command("git-capture", action, "--project", "Atlas")

    assert "subjects only" in command("git-capture", "status").out


def test_no_app_widens_a_capture_of_subjects(claude, repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")

    with pytest.raises(Refusal, match="only the user widens that"):
        command("git-capture", "enable", "--project", "Atlas", "--bodies")


@pytest.mark.long
def test_the_owner_widens_a_capture_of_subjects(claude, repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")

    owner.run("git-capture", "enable", "--project", "Atlas", "--bodies")

    assert "bodies and files" in command("git-capture", "status").out


def test_a_capture_in_an_export_of_an_earlier_release_keeps_to_subjects(store):
    command("import", Path(__file__).with_name("export-version-1.jsonl"))

    assert "subjects only" in command("git-capture", "status").out


def test_no_rebase_merge_switch_or_delete_brings_a_commit_a_second_time(claude, repository):
    main = git.git(repository, "branch", "--show-current").strip()
    git.git(repository, "switch", "--quiet", "--create", "side")
    commit(repository, "On the side")
    command("git-capture", "run")
    git.git(repository, "switch", "--quiet", main)
    commit(repository, "On the main line")
    command("git-capture", "run")
    claude.memory("delete", "change 2")
    git.git(repository, "rebase", "--quiet", "--keep-empty", main, "side")
    command("git-capture", "run")
    git.git(repository, "switch", "--quiet", main)
    git.git(repository, "merge", "--quiet", "--no-ff", "--no-edit", "side")
    command("git-capture", "run")

    assert changes(claude) == ["On the side"]


def test_a_capture_of_subjects_keeps_to_the_review_mode_and_leaves_secrets_out(claude, repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")
    claude.review("set_mode", mode="types", kinds=["change"])
    commit(repository, "Add a legend")
    commit(repository, f"Use {TOKEN}")

    said = command("git-capture", "run").out

    assert said == "Atlas: 0 commits captured, 1 waiting for review, 1 left out for holding a secret.\n"
    owner.approve(owner.waiting()[0])
    assert changes(claude) == ["Add a legend"]


@pytest.mark.both_engines
def test_what_is_committed_while_it_is_off_stays_out(claude, repository):
    command("git-capture", "disable", "--project", "Atlas")
    commit(repository, "In private")
    assert " off " in command("git-capture", "status").out
    with pytest.raises(Refusal, match="Git capture is off"):
        command("git-capture", "run")

    command("git-capture", "enable", "--project", "Atlas", "--repo", repository / "packages")
    commit(repository, "In the open")
    command("git-capture", "run")

    assert changes(claude) == ["In the open"]
    assert git.git(repository, "rev-parse", "--short=10", "HEAD").strip() in command("git-capture", "status").out


def test_a_folder_that_is_no_repository_is_refused_and_a_new_one_starts_with_its_first_commit(claude, tmp_path):
    enable = ("git-capture", "enable", "--project", "Atlas", "--repo", tmp_path)
    with pytest.raises(Refusal, match="is not in a git repository"):
        command(*enable)

    git.git(tmp_path, "init", "--quiet")
    command(*enable)
    command("git-capture", "run")
    commit(tmp_path, "The first")
    command("git-capture", "run")

    assert changes(claude) == ["The first"]


@pytest.mark.long
def test_the_service_captures_by_itself(computer, already_migrated):
    folder, app = git.repository(computer.home / "atlas"), computer.app("cursor")
    app.create_project("Atlas", folder=str(folder))
    computer.run("git-capture", "enable", cwd=folder)

    commit(folder, "Add a legend")

    assert eventually(lambda: changes(app), "the commit to be captured") == ["Add a legend"]


@pytest.mark.both_engines
def test_earlier_commits_are_not_captured_after_a_rebase_nor_once_the_history_is_rewritten(claude, repository):
    main = git.git(repository, "branch", "--show-current").strip()
    git.git(repository, "switch", "--quiet", "--create", "side")
    commit(repository, "From before")
    git.git(repository, "switch", "--quiet", main)
    for action in ("disable", "enable"):
        command("git-capture", action, "--project", "Atlas")
    commit(repository, "Since")
    git.git(repository, "rebase", "--quiet", "--keep-empty", main, "side")
    command("git-capture", "run")
    assert changes(claude) == ["Since"]

    Capture.objects.update(baseline=["0123456789" * 4])
    CapturedCommit.objects.update(commit="9876543210" * 4)
    commit(repository, "Later", GIT_AUTHOR_DATE=f"{timezone.now() + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}")
    command("git-capture", "run")

    assert changes(claude) == ["Later", "Since"]


def test_capture_that_was_on_in_an_older_flowstate_goes_on_after_its_last_commit(connect, tmp_path):
    folder = git.repository(tmp_path / "atlas")
    last_commit = git.git(folder, "rev-parse", "HEAD").strip()
    commit(folder, "Drop the cache")
    tables = {
        "projects": [{"id": 1, "name": "Atlas"}],
        "git_capture": [{"project_id": 1, "repo_path": str(folder), "enabled": 1, "last_commit": last_commit}],
    }
    command("import", older.build(tmp_path / "older" / "flowstate.db", tables))

    command("git-capture", "run")

    assert changes(connect("claude-code")) == ["Drop the cache"]
