"""Project history, a record's page, the todos tab and who did what."""

import html
import re

import pytest
from django.utils import timezone

from flowstate_site.service import jobs
from tests.pages.conftest import text_of
from tests.support import owner
from tests.support.clock import later

HISTORY = "/projects/1/history/"


def lines(page):
    return [text_of(f"<main>{line}") for line in re.findall(r"<p[^>]*>(<b><bdi>.*?)</p>", page)]


def next_page(page):
    found = re.search(r'rel="next" href="([^"]+)"', page)
    return found and html.unescape(found[1])


@pytest.fixture
def story(claude, cursor):
    claude.log("decision", "Use Postgres for the job queue", model="m-1")
    cursor.log("decision", "Use Redis for the job queue")
    owner.approve(1, keep="b")
    claude.todos("claim", claude.log("todo", "Ship the zeppelin"), minutes=1)
    claude.todos("update", 1, title="Ship the airship")
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Inflating it")
    with later(minutes=2):
        jobs.run_due()
        cursor.close()


def test_the_timeline_has_records_conflicts_decisions_claims_and_sessions_newest_first(me, story):
    page = me.read(HISTORY)

    assert [" ".join(line.split()[:3]) for line in reversed(lines(page))] == [
        *("claude-code created project", "claude-code opened session", "claude-code created decision"),
        *("cursor opened session", "cursor created decision", "FlowState flagged conflict", "you closed conflict"),
        *(
            "claude-code created todo",
            "claude-code claimed todo",
            "claude-code edited todo",
            "claude-code left handoff",
        ),
        *("FlowState freed, as", "cursor closed session", "FlowState queued inbox"),
    ]
    assert all(said in text_of(page) for said in ("its claim ran out", "m-1", "on laptop", "self-reported"))
    assert "Approved through a terminal. Kept decision #2" in text_of(page)
    assert lines(me.read(HISTORY, order="oldest")) == lines(page)[::-1]


@pytest.mark.both_engines
@pytest.mark.long
def test_the_timeline_is_filtered_by_type_app_machine_date_and_words(me, story):
    def count(**query):
        return len(lines(me.read(HISTORY, **query)))

    assert (count(type="claims"), count(type="sessions"), count(type="conflicts")) == (2, 3, 2)
    assert count(app="cursor") == count(machine="laptop") == 3
    assert (count(since="2001-01-01", until="2001-01-02"), count(since=str(timezone.localdate()))) == (0, 14)
    assert (count(q="redis queues"), count(q="airship"), count(q="INFLATING"), count(q="summary")) == (1, 4, 1, 0)
    assert lines(me.read(HISTORY, q="zeppelin")) == ["claude-code edited todo #1 Ship the airship"]


def test_a_deleted_record_keeps_its_words_in_the_timeline_and_is_found_by_them(me, claude, cursor):
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Ship weekly")
    cursor.memory("delete", "decision 1")

    assert lines(me.read(HISTORY, q="postgres")) == [
        "cursor deleted decision #1 Use Postgres",
        "claude-code created decision #1 Use Postgres",
    ]
    assert claude.history("who")["rows"][0]["what"] == "Deleted decision #1: Use Postgres"


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"since": "last <week>"}, "since"),
        ({"since": "2030-01-02", "until": "2030-01-01"}, "until"),
        ({"app": "gone"}, "app"),
        ({"until": "9999-12-31"}, "until"),
    ],
)
@pytest.mark.parametrize("path", [HISTORY, "/who/"])
def test_a_bad_filter_gets_its_message_beside_its_field_and_stays_in_it(me, claude, path, query, field):
    page = me.read(path, **query)

    assert re.findall(r'id="id_(\w+)_error"', page) == [field]
    assert f'value="{html.escape(query[field])}"' in page


@pytest.mark.parametrize("after", ["x", "1_2", f"{10**30}_1_1", f"1_1_{10**30}"])
def test_a_damaged_page_link_gives_the_first_page(me, claude, after):
    assert "is damaged" in me.read(HISTORY, after=after)


@pytest.mark.both_engines
@pytest.mark.parametrize(("path", "query"), [(HISTORY, {}), (HISTORY, {"order": "oldest"}), ("/who/", {})])
@pytest.mark.long
def test_pages_of_fifty_miss_and_repeat_nothing_even_within_one_instant(me, claude, path, query):
    with later(days=1, ticking=False):
        for number in range(60):
            claude.log("todo", f"Todo {number}")
    page = me.read(path, **query)

    first, second = lines(page), lines(me.read(path + next_page(page)))

    assert len(first) == 50
    assert sorted(line for line in first + second if "todo" in line) == sorted(
        f"claude-code created todo #{number + 1} Todo {number}" for number in range(60)
    )


def test_a_records_page_has_each_field_before_and_after_and_what_names_it(me, story):
    todo, loser = me.read("/records/todo/1/"), text_of(me.read("/records/decision/1/"))

    assert "Ship the <del>zeppelin</del><ins>airship</ins>" in todo
    assert [line.split()[1] for line in lines(todo)] == ["freed,", "edited", "claimed", "created"]
    assert all(said in loser for said in ("superseded by decision #2", "Possible conflict approved", "Replaced by#2"))


@pytest.mark.both_engines
def test_the_todos_tab_has_each_todo_with_its_creator_and_status_deleted_ones_too(me, claude, cursor):
    for app, title in [
        (claude, "Open"),
        (cursor, "Done"),
        (claude, "Cancelled"),
        (cursor, "Deleted"),
        (claude, "Back"),
    ]:
        app.log("todo", f"It is {title}")
    claude.todos("update", 2, status="done", description="Reworded by another app")
    claude.todos("update", 3, status="cancelled")
    claude.memory("delete", "todo 4")
    claude.memory("delete", "todo 5")
    claude.undo("todo 5")

    def listed(**query):
        return re.findall(
            r"It is (\w+) #\d([a-z]+?)(?: just now)?normal prioritycreated by (claude|cursor)",
            text_of(me.read("/projects/1/todos/", **query)),
        )

    assert listed() == [
        ("Back", "ready", "claude"),
        ("Deleted", "deleted", "cursor"),
        ("Cancelled", "cancelled", "claude"),
        ("Done", "done", "cursor"),
        ("Open", "ready", "claude"),
    ]
    assert [[row[0] for row in listed(state=state)] for state in ("open", "deleted")] == [["Open", "Back"], ["Deleted"]]


@pytest.mark.both_engines
def test_who_did_what_filters_and_undoes_or_says_why_not(me, claude, cursor):
    claude.log("todo", "Ship", model="m-1")
    first = cursor.todos("update", 1, title="Sink")["receipt"]["change"]
    second = cursor.todos("update", 1, title="Swim")["receipt"]["change"]
    assert lines(me.read("/who/", model="m-1")) == ["claude-code created todo #1 Swim"]
    assert len(lines(me.read("/who/", app="cursor", project=1))) == 2

    assert "changed again" in me.send(f"/undo/{first}/")
    assert "Undone" in me.send(f"/undo/{second}/")

    assert claude.record("todo:1")["summary"] == "Sink"
    assert "already undone" in me.send(f"/undo/{second}/")


@pytest.mark.both_engines
def test_the_word_filter_ignores_case_in_any_alphabet_in_earlier_wordings_too(me, claude):
    claude.log("todo", "Übersetzung prüfen")
    claude.todos("update", 1, title="Check the translation")

    assert any("edited todo #1" in line for line in lines(me.read(HISTORY, q="übersetzung")))
