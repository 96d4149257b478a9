"""The job goes on in short transactions, and its project is closed meanwhile."""

import pytest
from django.db import DatabaseError, transaction
from django.db.models import Count

from flowstate_site.lib.refusal import Refusal
from memory.journal import contents
from memory.models import BulkJob, Change, Project, Record
from memory.work import bulk_jobs
from review import intake
from tests.pages.conftest import me, text_of  # noqa: F401
from tests.safety.large_deletes.conftest import WORDS, assert_is_as, delete
from tests.support import bulk, git, owner
from tests.support.owner import OWNER
from tests.support.tables import end_injection, inject, journaled, replayed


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
