"""The project's safety copy, and backups, exports and erasing during the job."""

import json
from unittest import mock

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.backups import bundles
from memory.db import backup_files
from memory.journal import contents
from memory.models import BulkJob
from memory.work import bulk_jobs
from review import intake
from review.management.base import finish_bulk_job
from tests.safety.large_deletes.conftest import IN_BOREALIS, WORDS, assert_is_as, delete
from tests.safety.test_erase import MARK, erase, holding
from tests.support import bulk, owner
from tests.support.imports import command
from tests.support.owner import OWNER
from tests.support.tables import journaled


def test_the_safety_copy_has_it_all_before_the_first_row_goes(claude, folder, monkeypatch):
    before = journaled()
    copy = folder / "backups" / delete(claude)["safety_copy"]
    monkeypatch.setattr(bulk_jobs, "next_chunk", mock.Mock(side_effect=KeyboardInterrupt))

    with pytest.raises(KeyboardInterrupt):
        bulk.finish()

    saved = {(row["model"], row["fields"]["id"]): row["fields"] for row in json.loads(copy.read_bytes())["rows"]}
    stays = [key for key, row in before.items() if key not in saved]
    assert saved.items() <= before.items()
    assert stays == [("memory.project", 2)]


@pytest.mark.both_engines
def test_without_a_safety_copy_it_is_taken_back(claude, folder, atlas):
    before = journaled()
    (folder / "backups").touch()
    try:
        with pytest.raises(Refusal, match="its safety copy could not be made"):
            finish_bulk_job(intake.delete_now(atlas, project=atlas, actor=OWNER).receipt.change)
    finally:
        (folder / "backups").unlink()

    assert_is_as(before)


@pytest.mark.both_engines
@pytest.mark.long
@pytest.mark.parametrize("at_once", [1, 1000], ids=["large", "small"])
def test_restore_brings_the_project_back_from_its_safety_copy(claude, monkeypatch, at_once):
    def of_atlas():
        return {key: row for key, row in journaled().items() if row.get("project_id", key[1]) == 1}

    claude.log("todo", "Elsewhere", "Borealis")
    claude.links("add", link_type="depends_on", item_type="todo", item_id=1, **IN_BOREALIS)
    monkeypatch.setattr(contents, "AT_ONCE", at_once)
    before = of_atlas()
    copy = delete(claude)["safety_copy"]
    bulk.finish()

    command("restore", copy, "--project", "Atlas", "--yes")

    assert of_atlas() == before
    assert claude.find("stalls") == ["Login stalls"]


@pytest.mark.long
@pytest.mark.both_engines
@pytest.mark.parametrize("source", ["safety copy", "backup"])
def test_restore_names_what_other_projects_do_not_get_back(claude, source):
    backup = backup_files.make("manual").path
    copy = delete(claude)["safety_copy"]
    bulk.finish()

    said = command("restore", backup if source == "backup" else copy, "--project", "Atlas", "--yes").out

    assert sorted(line for line in said.splitlines() if line.startswith("Not brought back")) == [
        "Not brought back: link #1 (uses project #2 component #1), since that is part of Borealis.",
        "Not brought back: the component of learning #1, since that is part of Borealis.",
    ]


@pytest.mark.long
def test_restore_brings_cleared_records_back_from_the_safety_copy(claude, atlas):
    found = claude.find(WORDS, project="Atlas")
    copy = intake.clear(atlas, actor=OWNER).safety_copy
    bulk.finish()

    command("restore", copy, "--project", "Atlas", "--yes")

    assert claude.find(WORDS, project="Atlas") == found


@pytest.mark.parametrize(
    ("flags", "why"), [(["--force"], "add --project"), (["--project", "Borealis"], 'no project "Borealis"')]
)
def test_the_copy_of_a_project_replaces_nothing_else(claude, flags, why):
    copy = delete(claude)["safety_copy"]
    bulk.finish()

    with pytest.raises(Refusal, match=why):
        command("restore", copy, *flags, "--yes")


def test_the_copy_of_a_project_is_listed_with_the_backups(claude):
    copy = delete(claude)["safety_copy"]
    bulk.finish()

    assert copy in command("backup", "--list").out


@pytest.mark.parametrize("flags", [["--force"], ["--project", "Atlas"]], ids=" ".join)
def test_the_rows_that_the_first_release_saved_are_not_offered_as_a_copy_and_lead_to_undo(atlas, folder, flags):
    old = folder / "backups" / "20260101-120000-000000-before-delete-project-1.json"
    old.parent.mkdir(exist_ok=True)
    old.write_text(json.dumps({"format": 1, "rows": [bundles.describe(atlas, "deleted")]}))

    assert old.name not in command("backup", "--list").out
    with pytest.raises(Refusal, match="undo brings those back"):
        command("restore", old, *flags, "--yes")


def test_a_damaged_copy_is_not_restored(claude, folder):
    copy = folder / "backups" / delete(claude)["safety_copy"]
    bulk.finish()
    copy.write_bytes(copy.read_bytes().replace(b"Redis", b"Rodis"))

    with pytest.raises(Refusal, match="it is damaged"):
        command("restore", copy, "--project", "Atlas", "--yes")


@pytest.mark.sqlite
def test_a_project_is_not_restored_from_a_backup_that_has_half_of_it(claude):
    delete(claude)
    bulk.work(2)
    backup = backup_files.make("manual").path
    bulk.finish()

    with pytest.raises(Refusal, match="has only part of Atlas"):
        command("restore", backup, "--project", "Atlas", "--yes")


@pytest.mark.sqlite
@pytest.mark.long
def test_a_backup_made_half_way_says_so_when_restored_and_can_be_exported(claude, tmp_path):
    delete(claude)
    bulk.work(2)
    file, export = tmp_path / "restored.sqlite3", tmp_path / "all.jsonl"

    said = command("restore", backup_files.make("manual").path, "--to", file).out
    ran = owner.piped("--db", file, "export", export)

    assert "Project #1 was being deleted when the backup was made" in said
    assert ran.status == 0, ran.screen
    assert "Salt them" in export.read_text()


def test_no_export_has_half_of_it(claude, tmp_path):
    delete(claude)

    with pytest.raises(Refusal, match="is being deleted"):
        command("export", tmp_path / "all.jsonl")


@pytest.mark.long
def test_erasing_the_project_leaves_no_word_in_its_copy_or_in_what_a_killed_writer_left(claude, folder):
    claude.log("learning", f"Avoid {MARK}")
    copy = folder / "backups" / delete(claude)["safety_copy"]
    bulk.finish()
    copy.with_name(f".{copy.name}.0a1b2c3d").write_bytes(copy.read_bytes()[:-200])

    erase("project:1")

    assert holding(folder) == []


@pytest.mark.long
def test_erasing_the_project_removes_its_copy_though_another_project_referred_to_it(claude, folder):
    claude.ok("manage_projects", action="update", project="Atlas", name=MARK)
    copy = folder / "backups" / claude.ok("manage_projects", action="delete", project=MARK)["safety_copy"]
    bulk.finish()

    erase("project:1")

    assert (copy.exists(), holding(folder)) == (False, [])


@pytest.mark.long
def test_a_copy_from_which_a_record_was_erased_still_brings_back_the_rest(claude):
    copy = delete(claude)["safety_copy"]
    bulk.finish()
    erase("learning:2")

    command("restore", copy, "--project", "Atlas", "--yes")

    assert sorted(claude.find("note")) == ["Note 1", "Note 2", "Note 3", "Note 4"]


def test_it_is_not_erased_half_way(claude):
    delete(claude)
    bulk.work(2)

    with pytest.raises(Refusal, match="is being deleted"):
        erase("project:1")


def test_the_copy_of_an_empty_project_has_nothing_of_the_others(claude, folder):
    claude.create_project("Empty")

    copy = claude.ok("manage_projects", action="delete", project="Empty")["safety_copy"]

    assert [row["fields"]["name"] for row in bundles.rows_of(folder / "backups" / copy)] == ["Empty"]
    assert not BulkJob.objects.exists()
