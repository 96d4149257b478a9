"""A large project is deleted, cleared and brought back a chunk at a time. Here a handful of rows counts as large."""

import json
from contextlib import contextmanager
from unittest import mock

import pytest
from django.db import DatabaseError, connection, transaction
from django.db.models import Count
from django.test.utils import CaptureQueriesContext

from flowstate_site.lib.refusal import Refusal
from identity.actor import flowstate
from memory import journal
from memory.backups import bundles
from memory.db import backup_files, guard_file
from memory.journal import contents, protection
from memory.models import BulkJob, Change, Project, Record, RowChange, Solution
from memory.work import bulk_jobs, deletes, moves, teammates_guards
from review import intake
from review.management.base import finish_bulk_job
from tests.pages.conftest import me, text_of  # noqa: F401
from tests.safety.test_erase import MARK, erase, holding
from tests.support import bulk, git, owner
from tests.support.imports import command
from tests.support.owner import OWNER
from tests.support.tables import broken_keys, end_injection, inject, journaled, replayed

WORDS = "passwords postgres redis login ship note"
IN_BOREALIS = {"target_project": "Borealis", "target_type": "todo", "target_id": 2}


@pytest.fixture(autouse=True)
def atlas(claude, cursor, monkeypatch):
    """Atlas has rows of most kinds, and Borealis refers to some of them."""
    claude.create_project("Borealis")
    claude.log("change", "Hash passwords", component="Auth")
    claude.links("add", "Borealis", target_project="Atlas", target_component="Auth")
    claude.log("learning", "Salt them", "Borealis", component="Auth")
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", replaces=1)
    claude.log("problem", "Login stalls")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Try")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Fixed", winning_attempt_id=1)
    claude.todos("add", title="Ship")
    claude.todos("handoff", 1, where_i_was="Half way")
    for number in range(5):
        claude.log("learning", f"Note {number}")
    bulk.shrink(monkeypatch.setattr)
    return Project.objects.get(name="Atlas")


def delete(app):
    return app.ok("manage_projects", action="delete", project="Atlas")


def assert_is_as(before):
    assert not BulkJob.objects.exists()
    assert journaled() == before
    assert replayed() == before
    assert not broken_keys()


@pytest.mark.both_engines
def test_the_answer_says_what_will_go_and_that_it_has_not_yet(claude):
    reply = delete(claude)

    expected = {"components": 2, "changes": 1, "decisions": 2, "problems": 1, "todos": 1, "learnings": 5}
    assert reply["deleted"]["with"] == expected | {"attempts": 1, "solutions": 1, "links": 2, "handoffs": 1}
    assert reply["note"].startswith("Deleting project #1, with")
    assert "in the background" in reply["note"]


@pytest.mark.both_engines
def test_it_leaves_what_a_delete_in_one_transaction_leaves(claude, monkeypatch):
    def without_times():
        return {key: row | {"updated_at": None} for key, row in journaled().items()}

    with monkeypatch.context() as patch:
        patch.setattr(contents, "AT_ONCE", 1000)
        delete(claude)
    expected = without_times()
    claude.undo("project 1")

    delete(claude)
    bulk.finish()

    assert without_times() == expected
    assert claude.find(WORDS) == []


@pytest.mark.both_engines
@pytest.mark.parametrize("chunks", [0, 3, 100], ids=["at once", "half-way", "afterwards"])
def test_the_undo_in_the_answer_brings_all_of_it_back_exactly(claude, cursor, chunks):
    before, found = journaled(), claude.find(WORDS)
    reply = delete(claude)
    bulk.work(chunks)

    undone = eval(reply["undo"], {"manage_history": lambda **arguments: cursor.ok("manage_history", **arguments)})
    bulk.finish()

    assert "in the background" in undone["note"]
    assert_is_as(before)
    assert claude.find(WORDS) == found


def test_no_transaction_touches_more_than_a_chunk(claude, monkeypatch):
    for number in range(40):
        claude.log("learning", f"More {number}")
    monkeypatch.setattr(bulk_jobs, "CHUNK", 8)
    newest, commits = Change.objects.newest_key(), []

    def note_commit(job):
        transaction.on_commit(lambda: commits.append(Change.objects.newest_key()))
        return next_chunk(job)

    next_chunk = bulk_jobs.next_chunk
    monkeypatch.setattr(bulk_jobs, "next_chunk", note_commit)
    delete(claude)
    bulk.finish()
    claude.undo("project 1")
    bulk.finish()

    changes = Change.objects.filter(pk__gt=newest).annotate(size=Count("rows"))
    assert max(change.size for change in changes) <= 16
    # All but the chunk that comes with the undo itself have had a commit of their own.
    assert changes.chunks().exclude(pk__in=commits).count() == 1


def test_long_texts_make_a_chunk_shorter(claude, monkeypatch):
    for number in range(3):
        claude.log("learning", f"Long {number}", details="word " * 1800)
    monkeypatch.setattr(bulk_jobs, "CHUNK", 15)

    delete(claude)
    bulk.finish()

    of_long = Change.objects.chunks().filter(rows__before__summary__startswith="Long")
    assert of_long.distinct().count() == 3


@pytest.mark.both_engines
def test_another_app_writes_between_the_chunks_and_keeps_that(claude, cursor):
    delete(claude)
    bulk.work(2)

    cursor.log("decision", "Cache tiles", "Borealis", component="Auth")
    bulk.finish()

    assert claude.find("tiles") == ["Cache tiles"]
    assert not Project.objects.filter(name="Atlas").exists()


@pytest.mark.both_engines
def test_half_way_no_app_sees_the_project(claude, cursor):
    delete(claude)
    bulk.work(2)

    assert Record.objects.filter(summary="Note 4").exists()
    assert [row["name"] for row in cursor.ok("manage_projects", action="list")["items"]] == ["Borealis"]
    assert cursor.ok("search", query="note")["total"] == 0
    assert cursor.find("") == ["Salt them"]
    assert "Project #1 is being deleted." in cursor.brief()


@pytest.mark.both_engines
def test_half_way_no_other_project_lists_a_link_to_it(claude):
    claude.links("add", "Borealis", url="https://example.com/spec")
    delete(claude)
    bulk.work(2)

    assert [link["id"] for link in claude.links("list", "Borealis")["links"]] == [3]


@pytest.mark.parametrize("row", ["component/1", "learning/6", "link/1"])
def test_half_way_the_page_of_a_row_only_says_so(claude, me, row):  # noqa: F811
    delete(claude)
    bulk.work(1)

    page = text_of(me.get(f"/records/{row}/", follow=True).text)

    assert "Project #1 is being deleted." in page
    assert not any(words in page for words in ("Auth", "Note 4"))


def test_while_it_is_cleared_another_project_goes_on_using_its_component(claude, atlas):
    intake.clear(atlas, actor=OWNER)

    claude.log("learning", "Pepper them", "Borealis", component="Auth")

    assert Record.objects.get(summary="Pepper them").component.project == atlas


def test_half_way_its_folder_leads_to_no_brief(claude, tmp_path):
    folder = str(git.repository(tmp_path / "repo"))
    claude.ok("manage_projects", action="update", project="Atlas", folder=folder)
    delete(claude)

    assert "is being deleted" in claude.call("start_here", folder=folder).text


def test_half_way_no_app_writes_to_it(claude, cursor):
    delete(claude)
    bulk.work(2)

    assert cursor.call("log_work", project="Atlas", kind="todo", summary="Late").code == "project_not_found"


@pytest.mark.both_engines
def test_a_write_that_had_found_the_project_before_is_refused_too(claude, atlas):
    record = Record.objects.get(summary="Note 4")
    delete(claude)

    with pytest.raises(Refusal, match="is being deleted"):
        intake.update(record, {"details": "Late"}, actor=OWNER)


def test_while_it_comes_back_an_app_is_told_to_try_again(claude):
    delete(claude)
    bulk.finish()
    claude.undo("project 1")
    bulk.work(1)

    late = claude.call("log_work", project="Atlas", kind="todo", summary="Late")

    assert (late.code, late["next"]) == ("flowstate_unavailable", "Try again in a minute.")
    assert claude.call("start_here", project="Atlas")["message"] == "Project #1 is being put back."


def test_its_name_is_free_once_it_has_gone_and_then_keeps_it_from_coming_back(claude):
    delete(claude)
    assert claude.call("manage_projects", action="create", name="Atlas").code == "name_taken"
    bulk.finish()
    claude.create_project("Atlas")
    before = journaled()

    assert claude.undo("project 1", "#1").code == "restore_conflict"
    assert_is_as(before)


@pytest.mark.both_engines
@pytest.mark.parametrize("is_undo", [False, True], ids=["delete", "undo"])
def test_a_full_disk_half_way_leaves_it_closed_and_the_next_try_finishes(claude, is_undo):
    delete(claude)
    if is_undo:
        bulk.finish()
        claude.undo("project 1")
    bulk.work(2)
    inject("memory_rowchange")
    with pytest.raises(DatabaseError):
        bulk.finish()
    assert claude.call("search", project="Atlas").is_error

    end_injection()
    bulk.finish()

    assert len(claude.find("note")) == (5 if is_undo else 0)
    assert replayed() == journaled()


def test_a_job_that_keeps_failing_holds_up_no_other(claude, atlas, monkeypatch):
    def fail_for_atlas(job):
        if job.project_id == atlas.pk:
            raise DatabaseError
        return next_chunk(job)

    next_chunk = bulk_jobs.next_chunk
    monkeypatch.setattr(bulk_jobs, "next_chunk", fail_for_atlas)
    delete(claude)
    owner.delete_project("Borealis")
    assert BulkJob.objects.count() == 2

    with pytest.raises(DatabaseError):
        bulk.finish()

    assert [job.project_id for job in BulkJob.objects.all()] == [atlas.pk]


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


def moved_in():
    record = Record.objects.get(kind="decision", number=owner.log("decision", "Mine", "Borealis"))
    with journal.change(flowstate("tidying"), project=record.project) as change:
        moves.move(change, record, Project.objects.get(name="Atlas"))


OWNERS_WORDS = {
    "a record": lambda: owner.log("decision", "Mine"),
    "a pin": lambda: owner.pin("learning 3"),
    "a rule": lambda: owner.add_rule("Never force-push"),
    "a mute": lambda: owner.mute("learning 3"),
    "a record from another project": moved_in,
    "another project's record on its component": lambda: owner.pin("learning 1"),
}


@pytest.mark.parametrize("words", OWNERS_WORDS)
def test_an_apps_delete_waits_if_it_would_touch_the_owners_words(claude, words):
    OWNERS_WORDS[words]()

    assert delete(claude)["delete_requested"]
    assert not BulkJob.objects.exists()


@pytest.mark.both_engines
def test_an_apps_delete_is_taken_back_if_it_meets_the_owners_words_later(claude):
    found = claude.find(WORDS)
    delete(claude)
    bulk.work(2)
    owner.pin("learning 1")

    bulk.finish()

    assert claude.find(WORDS) == found
    assert Record.objects.get(summary="Salt them").component.name == "Auth"


@pytest.fixture
def item(claude):
    owner.set_approvals(True)
    return delete(claude)["delete_requested"]


@pytest.mark.both_engines
def test_approving_the_item_deletes_it(claude, item):
    claude.suggest("learning", "An item that came since changes nothing")

    finish_bulk_job(owner.approve(item, confirm_name="Atlas").receipt.change)

    assert not Project.objects.filter(name="Atlas").exists()


@pytest.mark.parametrize("reference", ["learning 6", "link 1"])
def test_the_item_is_refused_if_anything_that_would_go_was_edited_since(claude, item, reference):
    owner.edit(reference, details="Newer")

    with pytest.raises(Refusal, match=f"{reference.replace(' ', ' #')} was edited"):
        owner.approve(item, confirm_name="Atlas")


def test_the_item_still_holds_if_it_has_itself_made_the_project_a_large_one(claude, atlas, monkeypatch):
    rows, _ = contents.take(contents.own_rows(atlas).values(), 1000)
    monkeypatch.setattr(contents, "AT_ONCE", sum(map(contents.weight, rows)))
    owner.set_approvals(True)
    asked = delete(claude)["delete_requested"]

    assert not owner.approve(asked, confirm_name="Atlas").aftermath.deleted.is_finished


@contextmanager
def counting_loaded(model):
    with mock.patch.object(model, "from_db", side_effect=model.from_db) as loading:
        yield loading


def test_asking_and_approving_load_no_more_records_for_a_larger_project(claude, item, monkeypatch):
    monkeypatch.setattr("review.kinds.deletes.CHILDREN", 2)

    def loaded():
        with counting_loaded(Record) as loading, transaction.atomic():
            atlas = Project.objects.get(name="Atlas")
            asked = intake.delete(atlas, project=atlas, actor=bulk_jobs.actor_behind(Change.objects.first()))
            owner.approve(asked.item.pk, confirm_name="Atlas")
            transaction.set_rollback(True)
        return loading.call_count

    fewer = loaded()
    for number in range(10):
        claude.log("learning", f"More {number}")

    assert 0 < fewer == loaded()


def test_history_has_one_line_for_the_delete_and_one_for_its_undo(claude):
    before = claude.history("who")["total"]
    delete(claude)
    bulk.finish()
    claude.undo("learning 3")  # Any of its rows names the delete.
    bulk.finish()

    listed = claude.history("who")
    assert [row["event"] for row in listed["rows"][: listed["total"] - before]] == ["undo", "deleted"]


def test_the_list_of_projects_tells_of_the_delete_once(claude):
    delete(claude)
    bulk.finish()

    assert claude.call("start_here").text.count("project #1. To undo") == 1


@pytest.mark.parametrize("at_once", [1, 1000], ids=["large", "small"])
def test_after_the_owners_undo_a_call_reads_none_of_its_entries(claude, atlas, monkeypatch, at_once):
    monkeypatch.setattr(contents, "AT_ONCE", at_once)
    deleted = intake.delete_now(atlas, project=atlas, actor=OWNER).receipt.change
    bulk.finish()
    owner.undo(deleted)
    bulk.finish()

    with counting_loaded(RowChange) as loading:
        claude.find("salt")

    assert loading.call_count == 0


def delete_and_undo_as_owner():
    owner.delete_project("Atlas")
    bulk.finish()
    owner.undo(Change.objects.without_chunks().filter(event="deleted", record_type="project").get())
    bulk.finish()


@pytest.mark.both_engines
def test_the_owners_undo_adds_no_query_to_the_check_of_an_apps_delete(atlas):
    def queries():
        records = list(atlas.records.all())
        with CaptureQueriesContext(connection) as captured:
            protection.check_removal(records)
        return len(captured)

    owner.log("todo", "Mine", "Borealis")  # While the owner has never written, there is nothing to look for.
    before = queries()
    delete_and_undo_as_owner()

    assert queries() == before


@pytest.mark.both_engines
def test_after_the_owners_undo_all_that_is_theirs_is_still_protected(claude, atlas):
    owner.edit("learning 3", details="Mine")
    owner.pin("problem 1")
    kept, dropped = (Record.objects.get(kind="decision", number=claude.log("decision", text)) for text in "AB")
    intake.link(atlas, kept, "supersedes", dropped, note="", actor=OWNER)
    delete_and_undo_as_owner()

    theirs = protection.protected_rows([atlas, *atlas.records.all(), *Solution.objects.all()])

    assert {row.reference for row in theirs} == {"learning #3", "problem #1", "solution #1", kept.reference}


def test_no_app_deletes_it_again_by_undoing_the_undo(claude):
    delete(claude)
    bulk.finish()
    claude.undo("project 1")
    bulk.finish()

    assert [claude.undo(name).code for name in ("project 1", "learning 3")] == ["delete_needs_approval"] * 2


def test_no_app_undoes_the_owners_delete(claude):
    owner.delete_project("Atlas")
    bulk.finish()

    assert claude.undo("project 1").code == "user_approved"


def test_a_limited_key_does_not_undo_what_reaches_into_another_project(claude, connect_as, atlas):
    delete(claude)
    bulk.finish()

    assert connect_as(projects=frozenset([atlas.uuid])).undo("project 1").code == "not_allowed_remotely"


@pytest.mark.both_engines
@pytest.mark.long
def test_a_clearing_is_undone_redone_and_undone_again(claude, atlas):
    before = journaled()
    change = intake.clear(atlas, actor=OWNER).receipt.change
    for count in (0, 10, 0):
        bulk.finish()
        assert claude.ok("search", project="Atlas")["total"] == count
        change = owner.undo(change)[0].receipt.change
    bulk.finish()

    assert_is_as(before)
    assert deletes.last_clearing(atlas) is None


def test_a_redo_is_refused_if_it_would_take_later_work(claude, atlas):
    cleared = intake.clear(atlas, actor=OWNER).receipt.change
    bulk.finish()
    claude.log("todo", "In between")
    undone = owner.undo(cleared)[0].receipt.change
    bulk.finish()

    with pytest.raises(Refusal, match="has been worked on since"):
        owner.undo(undone)


@pytest.mark.parametrize("how", ["approved", "brought back"])
def test_a_redo_is_refused_if_it_would_take_a_record_that_came_without_being_logged(claude, atlas, how):
    item = claude.suggest("decision", "Suggested earlier")
    claude.memory("delete", "learning 3")
    cleared = intake.clear(atlas, actor=OWNER).receipt.change
    bulk.finish()
    undone = owner.undo(cleared)[0].receipt.change
    bulk.finish()
    if how == "approved":
        owner.approve(item)
    else:
        claude.undo("learning 3")

    with pytest.raises(Refusal, match="has been worked on since"):
        owner.undo(undone)


def test_a_link_whose_other_end_was_deleted_meanwhile_comes_back_with_that_end(claude):
    claude.log("todo", "Elsewhere", "Borealis")
    claude.links("add", link_type="depends_on", item_type="todo", item_id=1, **IN_BOREALIS)
    before = journaled()
    delete(claude)
    bulk.finish()
    claude.memory("delete", "todo 2", "Borealis")

    claude.undo("project 1")
    bulk.finish()
    claude.undo("todo 2", "Borealis")

    assert_is_as(before)


def test_its_guards_go_with_it_and_come_back_with_it(claude):
    owner.add_rule("Never force-push", commands=["git push --force"])
    guarded = guard_file.path().read_text()
    owner.delete_project("Atlas")
    bulk.finish()
    assert not guard_file.path().exists()

    owner.undo(Change.objects.without_chunks().filter(event="deleted").get())
    bulk.finish()

    assert guard_file.path().read_text() == guarded


def test_a_teammates_guards_hold_while_it_is_cleared(claude, atlas):
    owner.add_rule("Never force-push", commands=["git push --force"])

    intake.clear(atlas, actor=OWNER)

    assert len(teammates_guards.for_key(OWNER).rules) == 1


def test_the_copy_of_an_empty_project_has_nothing_of_the_others(claude, folder):
    claude.create_project("Empty")

    copy = claude.ok("manage_projects", action="delete", project="Empty")["safety_copy"]

    assert [row["fields"]["name"] for row in bundles.rows_of(folder / "backups" / copy)] == ["Empty"]
    assert not BulkJob.objects.exists()
