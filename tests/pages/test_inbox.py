import re

import pytest

from memory.models import Project, Record
from tests.pages.conftest import text_of, value_of
from tests.support import owner


def test_deciding_leads_to_the_next_item_and_can_be_undone(me, claude):
    first, second = claude.suggest("learning", "Clocks drift"), claude.suggest("todo", "Ship")

    page = me.decide(first, summary="Clocks drift", details="", component="", category="gotcha")

    assert "Saved as learning #1." in page
    assert f"/inbox/{second}/decide/" in page
    assert claude.record("learning:1")["category"] == "gotcha"
    me.send(re.search(r'action="(/steps/\w+/undo/)"', page)[1])
    assert (owner.waiting(), Record.objects.count()) == ([first, second], 0)


def test_a_bad_edit_gets_its_message_beside_the_field_and_what_was_typed_is_kept(me, claude):
    item = claude.suggest("learning", "Clocks drift")

    page = me.decide(item, summary="My better words", details="password=" + "hunter2", category="other")

    assert re.search(r'id="id_details_error"><li>This seems to hold a secret', page)
    assert "My better words</textarea>" in page
    assert owner.waiting() == [item]


def test_a_stale_repeated_or_forged_form_decides_nothing_and_says_why(me, claude):
    claude.log("todo", "Ship")
    item = claude.memory("set_source", "todo 1", source="user_stated")["confirm_requested"]
    seen, other = me.hidden(f"/inbox/{item}/", "seen"), claude.suggest("todo", "Rest")
    claude.todos("update", 1, title="Sink")

    assert "have changed since" in me.send(f"/inbox/{item}/decide/", seen=seen, do="approve")
    assert "has changed since it was shown" in me.send(f"/inbox/{other}/decide/", do="reject")
    assert "named no decision" in me.decide(other, do="c")
    assert owner.waiting() == [item, other]

    seen = me.hidden(f"/inbox/{other}/", "seen")
    owner.reject(other)
    late = me.send(f"/inbox/{other}/decide/", seen=seen, do="approve", summary="Typed with care", priority=3)
    assert ("already rejected" in late, "Typed with care" in late) == (True, True)


@pytest.mark.both_engines
@pytest.mark.long
def test_deleting_a_project_shows_its_real_rows_and_needs_its_name(me, claude):
    claude.log("decision", "Years of work")
    owner.set_approvals(True)
    item = claude.ok("manage_projects", action="delete", project="Atlas")["delete_requested"]
    assert "Years of work" in me.read(f"/inbox/{item}/")

    assert re.search(r'id="id_confirm_name_error".*exact name', me.decide(item, confirm_name="atlas"))
    me.decide(item, confirm_name="Atlas")

    assert not Project.objects.filter(name="Atlas").exists()


@pytest.mark.both_engines
def test_a_sessions_summary_shows_its_real_records_whatever_the_app_said_of_them(me, claude, connect):
    codex = connect("codex", tools="full")
    session = codex.ok("manage_sessions", action="start", project="Atlas")["session_id"]
    codex.log("decision", "Drop the backups")
    codex.ok("manage_sessions", action="end", project="Atlas", session_id=session, summary="Only fixed a typo")
    (item,) = owner.waiting()

    opened = text_of(me.read(f"/inbox/{item}/"))

    assert ("Only fixed a typo" in opened, "Drop the backups" in opened) == (True, True)


@pytest.mark.both_engines
def test_a_group_decides_only_the_items_that_its_page_showed(me, claude):
    for name in ("Ship", "Tag"):
        claude.suggest("todo", name, details=f"How to {name}")
    page = me.read("/", group="session-1")
    late = claude.suggest("todo", "Delete the backups")

    done = me.send("/inbox/group/?group=session-1", items=value_of(page, "items"), do="approve")

    assert "How to Tag" in page
    assert "Approved 2 of 2." in done
    assert owner.waiting() == [late]


@pytest.mark.both_engines
def test_a_misfiled_record_can_be_sent_to_another_project(me, claude):
    for name in ("Borealis", "Cirrus"):
        claude.create_project(name)
    claude.log("learning", "Borealis needs Node 22")
    claude.ok("manage_memory", action="cleanup", project="Atlas")

    me.decide(1, move_to=3)

    assert claude.record("learning:1")["project"] == "Cirrus"


@pytest.mark.both_engines
def test_filters_narrow_the_list_and_a_bad_one_is_named(me, claude):
    claude.create_project("Borealis")
    claude.suggest("todo", "Ship")
    claude.suggest("learning", "Clocks drift", "Borealis")

    assert "Ship" not in me.read("/", project=2) + me.read("/", kind="learning")
    page = text_of(me.read("/", kind="nonsense", project=1))
    assert ("kind that cannot be used" in page, "Ship" in page, "Clocks" in page) == (True, True, False)
    assert "Nothing more waits here" in me.read("/", kind="rule")


@pytest.mark.long
def test_a_long_queue_comes_fifty_at_a_time(me, claude):
    for number in range(51):
        claude.suggest("todo", f"Todo {number}")

    assert me.read("/").count('<li id="row-') == 50
    assert "<title>(51) Inbox" in me.read("/")
    assert me.read("/inbox/51/").count('<li id="row-') == 1


def test_a_group_shows_what_its_titles_leave_out_and_skips_an_item_that_no_longer_reads_so(me, claude):
    claude.log("decision", "Never store card numbers")
    replacing = claude.suggest("decision", "Use a bigger font", replaces=1)
    claude.suggest("todo", "Tidy", priority="critical")
    page = me.read("/", group="session-1")
    claude.memory("update", "decision 1", summary="Never store anything")

    done = me.send("/inbox/group/?group=session-1", items=value_of(page, "items"), do="approve")

    assert all(fact in text_of(page) for fact in ("D1 Never store card numbers", "critical"))
    assert ("Approved 1 of 2." in done, owner.waiting()) == (True, [replacing])


def test_an_item_that_loosens_a_safeguard_needs_a_second_confirmation(me, claude):
    owner.set_approvals(True)
    rule = owner.add_rule("Never push")
    items = [
        claude.review("set_mode", mode="off")["setting_requested"],
        claude.rules("remove", rule_id=rule, user_request="Drop it")["queued_for_review"],
    ]

    assert all("Tick this to go ahead" in me.decide(item) for item in items)
    assert all("named no decision" in me.decide(item, do="a") for item in items)
    assert owner.waiting() == items
    for item in items:
        me.decide(item, is_sure="on")
    assert owner.waiting() == []


def test_an_item_that_went_with_its_record_says_so_and_shows_what_was_typed(me, claude):
    claude.log("todo", "Ship")
    item = claude.memory("set_source", "todo 1", source="user_stated")["confirm_requested"]
    claude.memory("delete", "todo 1")

    page = me.send(f"/inbox/{item}/decide/", do="approve", summary="Typed with care")

    assert ("it went with todo #1" in page, "Typed with care" in page) == (True, True)


def test_each_side_of_a_disagreement_names_its_model_and_machine_wherever_it_is_shown(me, claude, cursor, connect):
    claude.log("decision", "Ship weekly", model="m-1")
    cursor.log("decision", "Deliver daily", model="m-2", conflicts_with=1)

    card = connect("claude-ai", cards=True).on_the_wire("show_conflict_card", project="Atlas")

    for shown in (text_of(me.read("/inbox/1/")), owner.run("review", 1).screen, str(card["structuredContent"])):
        assert re.search("m-1.*desk.*m-2.*laptop", shown, re.S), shown
