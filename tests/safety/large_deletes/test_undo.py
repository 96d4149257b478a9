"""Who may undo or redo the job, and what comes back."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flowstate_site.lib.refusal import Refusal
from memory.db import guard_file
from memory.journal import contents, protection
from memory.models import Change, Record, RowChange, Solution
from memory.work import deletes, teammates_guards
from review import intake
from tests.safety.large_deletes.conftest import IN_BOREALIS, assert_is_as, counting_loaded, delete
from tests.support import bulk, owner
from tests.support.owner import OWNER
from tests.support.tables import journaled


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
        records = list(atlas.records.order_by("pk"))  # The first is checked in another way than the rest.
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
