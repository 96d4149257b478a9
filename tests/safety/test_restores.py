"""A restore shows what it would take back and asks first. It can also put back one project alone."""

import pytest

from flowstate_site.lib.refusal import Refusal
from memory import journal
from memory.models import Change, Project, Record
from memory.work import moves
from tests.safety.test_backups import back_up
from tests.support import owner
from tests.support.imports import command
from tests.support.tables import broken_keys, journaled, replayed


@pytest.fixture
def backup(claude):
    """Of Atlas and Borealis, each with one decision. Each has had a second since."""
    claude.create_project("Borealis")
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", project="Borealis")
    made = back_up()
    claude.log("decision", "Ship on Fridays")
    claude.log("decision", "Cache tiles", project="Borealis")
    return made


def rows_of(name):
    key = Project.objects.get(name=name).pk
    return {row: fields for row, fields in journaled().items() if fields.get("project_id", row[1]) == key}


@pytest.mark.long
def test_it_shows_each_projects_later_work_rules_and_review_mode_and_a_no_changes_nothing(backup, claude):
    claude.create_project("Cygnus")
    owner.add_rule("Never force-push")
    owner.run("review", "mode", "everything", typing=["y"])
    owner.set_approvals(True, "Borealis")
    before = journaled()

    ran = owner.run("restore", backup.name, "--force", typing=["n"])

    assert (ran.status, journaled()) == (1, before)
    for expected in [
        "Atlas:\n  Hard rule lost: R1 Never force-push\n  Lost: 1 decision.\n    decision #3 Ship on Fridays\n",
        "  Approvals are switched off again.\n  Lost: 1 decision.\n    decision #4 Cache tiles\n",
        "Cygnus:\n  The whole project is lost",
        "The review mode goes from everything back to auto_only.",
    ]:
        assert expected in ran.screen


@pytest.mark.long
def test_what_is_saved_while_it_asks_is_asked_about_too(backup, claude):
    terminal = owner.Terminal("restore", backup.name, "--force")
    assert terminal.wait_for_prompt()
    claude.log("todo", "Paint the shed")
    terminal.type("y")

    assert terminal.wait_for_prompt()
    assert "Paint the shed" in terminal.screen.partition("More has been saved")[2]
    terminal.type("y")
    assert (terminal.finish().status, claude.find("Fridays")) == (0, [])


@pytest.mark.parametrize("flags", [["--force"], ["--project", "Atlas"]])
def test_without_a_terminal_it_needs_yes(backup, flags):
    before = journaled()

    with pytest.raises(Refusal, match="--yes"):
        command("restore", backup, *flags)

    assert journaled() == before


@pytest.mark.sqlite
def test_naming_the_database_as_the_target_asks_as_well(backup, store):
    with pytest.raises(Refusal, match="--yes"):
        command("restore", backup, "--to", store, "--force")


def test_a_delete_that_it_would_take_back_is_asked_about(claude):
    claude.log("decision", "Use Postgres")
    backup = back_up()
    claude.memory("delete", "decision 1")

    assert "back again: 1 decision" in command("restore", backup, "--force", "--yes").out


def test_where_nothing_would_be_lost_it_does_not_ask(claude):
    assert "Restored" in command("restore", back_up(), "--force").out


def test_a_refused_restore_puts_no_attached_file_back(full, folder, tmp_path):
    (tmp_path / "a.txt").write_text("Private")
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "a.txt"))
    backup, (stored,) = back_up(), folder.glob("attachments/*")
    stored.unlink()
    full.log("todo", "Later")

    with pytest.raises(Refusal):
        command("restore", backup, "--force")
    assert not stored.exists()
    command("restore", backup, "--project", "Atlas", "--yes")
    assert stored.read_text() == "Private"


@pytest.mark.both_engines
def test_one_project_comes_back_exactly_and_the_others_stay(claude):
    claude.create_project("Borealis")
    claude.log("decision", "Use Postgres", component="Storage")
    claude.log("learning", "Zoom is costly")
    claude.log("todo", "Paint")
    claude.log("problem", "Tiles flicker")
    owner.add_rule("Never force-push")
    then, backup = rows_of("Atlas"), back_up()
    claude.log("decision", "Use SQLite", replaces=1, component="Files")
    claude.memory("delete", "learning 1")
    claude.todos("update", 1, status="done")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Restart")
    claude.log("decision", "Cache tiles", project="Borealis")
    owner.add_rule("Never deploy on Fridays")
    others = rows_of("Borealis")

    command("restore", backup, "--project", "atlas", "--yes")

    assert (rows_of("Atlas"), rows_of("Borealis")) == (then, others)
    assert (claude.find("Zoom"), claude.find("SQLite")) == (["Zoom is costly"], [])
    assert (replayed(), broken_keys()) == (journaled(), [])
    assert claude.log("decision", "Ship on Fridays") == 4


def test_restoring_one_project_can_be_undone(backup):
    before = journaled()
    command("restore", backup, "--project", "Atlas", "--yes")

    owner.undo(Change.objects.get(tool="restore"))

    assert journaled() == before


def test_a_deleted_project_comes_back_without_a_question(backup, claude):
    owner.delete_project("Atlas")

    command("restore", backup, "--project", "Atlas")

    assert "Use Postgres" in claude.brief()
    assert "Cache tiles" in claude.brief("Borealis")


def test_a_record_that_was_moved_to_another_project_stays_there(backup, claude):
    record = Record.objects.get(number=1)
    with journal.change(owner.OWNER, project=record.project) as change:  # As an approved clean-up does.
        moves.move(change, record, Project.objects.get(name="Borealis"))
    others = rows_of("Borealis")

    command("restore", backup, "--project", "Atlas", "--yes")

    assert rows_of("Borealis") == others


def test_a_project_that_the_backup_lacks_is_refused_with_those_that_it_has(backup, claude):
    claude.create_project("Cygnus")

    with pytest.raises(Refusal, match="It has: Atlas, Borealis"):
        command("restore", backup, "--project", "Cygnus", "--yes")


def test_a_project_is_not_restored_over_another_of_its_name(backup, claude):
    owner.delete_project("Atlas")
    claude.create_project("ATLAS")
    before = journaled()

    with pytest.raises(Refusal, match="Rename that one"):
        command("restore", backup, "--project", "Atlas", "--yes")

    assert journaled() == before
