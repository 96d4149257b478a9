"""Undo and Restore in the history, one change at a time and several at once."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Change, Project, Record
from review.pages import bulk_undo
from tests.pages.conftest import text_of, value_of
from tests.support import bulk
from tests.support.briefs import log_many
from tests.support.tables import journaled

TODO = "/records/todo/1/"


def newest():
    return Change.objects.latest("pk").code


def undo_actions(page):
    return re.findall(r' action="(/undo/\w+/)"', page)


def restore(me, path):
    form = re.search(r' action="(/undo/\w+/)"((?!</form>).)*id="restore"', me.read(path), re.S)
    return me.send(form[1], next=path)


def summaries():
    return list(Record.objects.order_by("pk").values_list("summary", flat=True))


def preview(me, **query):
    return me.read("/who/undo/", **query)


def confirm(me, page):
    return me.send("/who/undo/", changes=value_of(page, "changes"), next="/who/")


def session_of(record):
    return Change.objects.filter(record_type=record.kind, record_id=record.number).earliest("pk").session_id


@pytest.mark.parametrize("path", [TODO, "/who/", "/projects/1/history/"])
def test_a_change_shows_before_and_after_and_its_undo_leads_back_to_its_line(me, claude, path):
    claude.log("todo", "Ship the zeppelin")
    claude.todos("update", 1, title="Ship the airship")
    edit, page = newest(), me.read(path)

    answer = me.post(undo_actions(page)[0], {"next": path, "stay": "yes"})

    assert "Ship the <del>zeppelin</del><ins>airship</ins>" in page
    assert summaries() == ["Ship the zeppelin"]
    assert answer.url == f"{path}#change-{edit}"
    assert f'id="change-{edit}"' in me.read(path)


def test_the_last_line_of_a_page_is_still_on_it_after_its_undo(me, claude):
    log_many("learning", 55)
    page = me.read("/who/")
    last = undo_actions(page)[-1]

    after = me.send(last, next="/who/", lines=value_of(page, "lines"))

    assert f'id="change-{last.split("/")[2]}"' in after


def test_a_visitor_is_offered_no_undo(visitor, claude):
    claude.log("todo", "Ship")

    assert undo_actions(visitor.read(TODO) + visitor.read("/who/")) == []


def test_a_change_that_was_undone_and_redone_is_in_effect_and_can_be_undone_again(me, claude):
    claude.log("todo", "Ship")
    created = newest()
    me.send(f"/undo/{created}/")
    page = me.send(f"/undo/{newest()}/", next="/who/")

    assert text_of(page).count("Ship undone") == 1  # That is the undo's own line.
    assert "you redid a change to todo #1" in text_of(page)
    assert f"/undo/{created}/" in undo_actions(page)


@pytest.mark.parametrize("gone_by", ["delete", "undo"])
def test_a_record_that_is_gone_is_restored_on_its_page(me, claude, gone_by):
    claude.log("todo", "Ship")
    me.send(f"{TODO}delete/" if gone_by == "delete" else f"/undo/{newest()}/")

    restore(me, TODO)

    assert summaries() == ["Ship"]


@pytest.mark.long
def test_a_deleted_project_is_found_from_the_list_and_from_its_records_and_restored(me, claude):
    claude.log("todo", "Ship")
    me.send("/projects/1/delete/", name="Atlas")

    assert all('href="/records/project/1/"' in me.read(path) for path in ("/projects/", TODO))
    restore(me, "/records/project/1/")
    assert (Project.objects.filter(name="Atlas").exists(), summaries()) == (True, ["Ship"])


@pytest.mark.both_engines
@pytest.mark.long
def test_a_change_to_many_rows_shows_a_few_and_counts_the_rest(me, claude):
    log_many("learning", 60, words="word " * 60)
    me.send("/projects/1/delete/", name="Atlas")

    line = me.read("/who/").split('<li id="change-')[1]

    assert "In all: 60 learnings" in line
    assert line.count("<dl") <= 3


def test_a_small_edit_to_a_long_text_shows_only_the_words_around_it(me, claude):
    claude.log("todo", "Ship", details="start " * 700 + "never " + "end " * 700)
    claude.todos("update", 1, description="start " * 700 + "always " + "end " * 700)

    page = me.read("/who/")

    assert "<del>never</del><ins>always</ins>" in page
    assert page.count("start ") < 100


@pytest.mark.long
def test_more_undone_lines_cost_no_more_queries(me, claude):
    def queries_after(count):
        for _ in range(count):
            claude.log("todo", f"Todo {newest()}")
            for _ in ("undo", "redo"):
                me.post(f"/undo/{newest()}/")
        me.read("/who/")
        with CaptureQueriesContext(connection) as captured:
            me.read("/who/")
        return len(captured)

    assert queries_after(2) == queries_after(6)


def test_undoing_an_apps_first_change_says_nothing_of_the_component_that_stays(me, claude):
    claude.log("change", "First", component="Queue")
    first = newest()
    claude.log("change", "Second", component="Queue")

    page = me.send(f"/undo/{first}/", next="/who/")

    assert (summaries(), "message error" in page) == (["Second"], False)


def test_an_undo_that_a_claim_refuses_names_the_holder_and_leads_to_the_release(me, claude, cursor):
    claude.log("todo", "Ship")
    created = newest()
    cursor.todos("claim", 1)

    message = me.send(f"/undo/{created}/", next="/who/").partition('class="message error"')[2]

    assert re.search(rf'claimed by cursor.*Release the claim.*href="{TODO}"', message, re.S)


def test_ticked_changes_are_undone_together_and_one_undo_brings_them_back(me, claude):
    codes = [claude.log("learning", summary) and newest() for summary in ("One", "Two", "Three")]

    confirm(me, preview(me, change=[codes[0], codes[2]]))
    assert summaries() == ["Two"]

    me.send("/steps/undo/")
    assert summaries() == ["One", "Two", "Three"]


@pytest.mark.both_engines
def test_undoing_a_session_leaves_others_work_and_what_came_after_the_preview(me, claude, cursor):
    claude.log("todo", "Theirs")
    cursor.log("todo", "Mine")
    cursor.todos("claim", 2)
    cursor.todos("update", 2, status="done")
    cursor.todos("update", 1, title="Spoilt")
    page = preview(me, session=session_of(Record.objects.get(number=2)))
    cursor.log("learning", "Later")

    after = confirm(me, page)

    assert "Undo these 3 changes?" in page
    assert (summaries(), "Undone: 3 of 3 changes." in after) == (["Theirs", "Later"], True)


def test_one_undo_brings_a_whole_session_back(me, claude, cursor):
    cursor.todos("claim", cursor.log("todo", "Mine"))
    cursor.todos("update", 1, status="done")
    before = claude.record("todo:1")
    confirm(me, preview(me, session=session_of(Record.objects.get())))

    page = me.send("/steps/undo/")

    assert (claude.record("todo:1"), "message error" in page) == (before, False)


def test_undoing_a_session_does_not_bring_back_what_the_app_took_back_itself(me, claude, cursor):
    cursor.log("todo", "Mine")
    cursor.log("learning", "A mistake")
    cursor.undo("learning 1")

    confirm(me, preview(me, session=session_of(Record.objects.get())))

    assert summaries() == []


def test_the_sessions_filter_shows_only_its_changes_and_each_line_links_to_it(me, claude, cursor):
    claude.log("todo", "Theirs")
    cursor.log("todo", "Mine")
    session = session_of(Record.objects.get(number=2))

    page = text_of(me.read("/who/", session=session))

    assert ("Mine" in page, "Theirs" in page) == (True, False)
    assert f'href="/who/?session={session}"' in me.read("/who/")


def test_what_could_not_be_undone_is_listed_with_why_and_what_to_do(me, claude, cursor):
    codes = [claude.log("todo", summary) and newest() for summary in ("One", "Two")]
    cursor.todos("update", 1, title="Reworded")

    report = text_of(confirm(me, preview(me, change=codes)))

    assert "Undone: 1 of 2 changes." in report
    assert re.search("todo #1: its summary has changed since.*Undo the later change first", report)


def test_over_the_limit_the_newest_are_undone_and_the_preview_says_so(me, claude, cursor, monkeypatch):
    monkeypatch.setattr(bulk_undo, "MOST_AT_ONCE", 2)
    for summary in ("One", "Two", "Three"):
        cursor.log("learning", summary)
    page = preview(me, session=session_of(Record.objects.first()))

    confirm(me, page)

    assert "At most 2 are undone at once. Afterwards, do the same for the 1 older one." in page
    assert summaries() == ["One"]


def test_a_blockers_line_names_the_blocker(me, claude):
    claude.log("todo", "Ship")
    claude.todos("block", 1, blocked_by=[claude.log("todo", "Pack")])

    assert "Fromtodo #2Link typeblocksTotodo #1" in text_of(me.read("/who/"))


def test_a_links_address_is_shown_as_it_is(me, claude):
    address = "https://example.com/q?sort=created_at"
    claude.links("add", link_type="url", item_type="todo", item_id=claude.log("todo", "Ship"), url=address)

    assert "created at" not in me.read("/who/")
    assert address in me.read("/who/")


@pytest.fixture
def large(claude, monkeypatch):
    for number in range(6):
        claude.log("learning", f"Note {number}")
    bulk.shrink(monkeypatch.setattr)


def test_the_undo_key_brings_back_a_large_project_that_was_deleted_on_its_page(me, claude, large):
    before = journaled()
    assert "is removed in the background" in me.send("/projects/1/delete/", name="Atlas")
    bulk.finish()

    assert "is being put back in the background" in me.send("/steps/undo/")
    bulk.finish()

    assert journaled() == before


def test_a_large_project_that_was_deleted_in_the_admin_is_restored_on_its_page(me, claude, large):
    before = journaled()
    assert "Records: 6" in me.read("/admin/memory/project/1/delete/")
    me.send("/admin/memory/project/1/delete/", post="yes")
    bulk.finish()

    me.send(undo_actions(me.read("/records/project/1/"))[0])
    bulk.finish()

    assert journaled() == before
