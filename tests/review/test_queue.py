"""Held writes, and deciding them in the chat."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.models import Project, Record
from memory.text.limits import ANSWER_BYTES
from tests.support import owner
from tests.support.tables import counting_queries, journaled


def test_a_suggestion_is_in_no_brief_or_search_until_it_is_approved(claude, cursor):
    held = claude.ok("log_work", project="Atlas", kind="learning", summary="Clocks drift", suggested=True)

    assert (held["queued_for_review"], held["kind"], held["receipt"]["saved"]) == (1, "learning", ["review_item #1"])
    assert "Clocks" not in cursor.brief()
    assert "Review queue: 1 " in cursor.brief()
    assert cursor.find("clocks") == []
    assert cursor.review("list")["items"] == ["#1 (Atlas, learning): Clocks drift"]

    approved = cursor.review("approve", 1)

    assert (approved["record"], approved["edited"]) == ({"table": "learning", "id": 1}, False)
    assert cursor.record("learning:1")["app"] == "claude-code"
    assert "Clocks drift" in cursor.brief()
    assert "Review queue" not in cursor.brief()


def test_approving_can_edit_and_the_decision_is_logged_with_the_users_words(claude, cursor):
    claude.suggest("todo", "Fix lgoin")

    cursor.review("approve", 1, summary="Fix login", priority="critical", component="Auth", user_request="Save, fixed")

    saved = cursor.record("todo:1")
    assert (saved["summary"], saved["priority"], saved["component"]) == ("Fix login", "critical", "Auth")
    (logged,) = claude.history("list")["approvals"]
    assert (logged["via"], logged["decided_by"], logged["user_request"]) == ("chat", "cursor", "Save, fixed")


def test_what_an_item_said_before_it_was_approved_with_edits_can_still_be_read(claude, cursor):
    item = claude.suggest("todo", "Fix lgoin", details="On Safari")

    cursor.review("approve", item, summary="Fix login", details="On every browser")

    asked = claude.review("list", item)["item"]
    assert (asked["summary"], asked["details"]) == ("Fix lgoin", "On Safari")
    assert claude.record("todo:1")["details"] == "On every browser"


def test_a_rejected_suggestion_leaves_nothing_but_its_item(claude):
    claude.suggest("change", "Moved the port", component="Tunnel")

    assert claude.review("reject", 1, reason="Untrue")["reason"] == "Untrue"

    assert not Record.objects.exists()
    assert claude.ok("manage_projects", action="list_components", project="Atlas")["items"] == []
    assert claude.review("list", status="rejected")["items"] == ["#1 (Atlas, change, rejected): Moved the port"]


def test_a_held_todo_keeps_all_its_arguments(claude):
    parent, blocker = claude.log("todo", "Release"), claude.log("todo", "Audit")
    problem = claude.log("problem", "Flaky build", component="CI")
    claude.review("set_mode", mode="types", kinds=["todo"])

    ties = {"parent_todo_id": parent, "blocked_by": [blocker], "blocked_by_problem": problem, "component_id": 1}
    held = claude.todos("add", title="Tag it", description="Signed", priority="low", due_date="2031-02-03", **ties)
    owner.approve(held["queued_for_review"])

    saved = claude.record("todo:3")
    assert (saved["details"], saved["priority"], saved["due_date"]) == ("Signed", "low", "2031-02-03")
    assert (saved["subtask_of"], saved["blocked_by"], saved["component"]) == (1, ["todo #2", "problem #1"], "CI")


def test_a_held_decision_keeps_what_it_replaces_disputes_and_its_evidence(claude):
    old, fact = claude.log("decision", "Use Postgres"), claude.log("learning", "The port is fixed")
    more = {"conflicts_with": fact, "conflicts_with_type": "learning", "topic": "port", "evidence": ["a.py:3 -- x"]}
    item = claude.suggest("decision", "Use SQLite", replaces=old, source="from_code", **more)
    assert "status" not in claude.record("D1")

    approved = claude.review("approve", item)

    assert claude.record("D1")["replaced_by"] == 2
    assert (claude.record("D2")["source"], claude.record("D2")["evidence"]) == ("from_code", ["a.py:3 -- x"])
    assert "Topic: port" in approved["conflict_cards"][0]["text"]


def test_a_held_write_is_refused_for_whatever_a_direct_one_would_be(claude):
    before = journaled()

    reply = claude.call("log_work", project="Atlas", kind="decision", summary="Use Redis", replaces=9, suggested=True)

    assert (reply.code, journaled()) == ("record_not_found", before)


def test_a_reference_that_died_while_the_item_waited_is_dropped_and_named(claude):
    item = claude.suggest("decision", "Use Redis", replaces=claude.log("decision", "Use Postgres"))
    claude.memory("delete", "decision 1")

    assert "decision #1 was dropped" in claude.review("approve", item)["note"]
    assert claude.record("D2")["summary"] == "Use Redis"


def test_repeats_fold_into_one_item(claude, cursor):
    items = {claude.suggest("learning", "Tests need TZ=UTC"), cursor.suggest("learning", "tests need  TZ=UTC.")}

    assert items == {1}
    assert claude.review("list")["items"] == ["#1 (Atlas, learning, asked 2 times): Tests need TZ=UTC"]


def test_an_app_can_take_back_its_own_request_but_not_anothers(claude, cursor):
    held = claude.ok("log_work", project="Atlas", kind="todo", summary="Oops", suggested=True)

    assert cursor.history("undo", edit_id=held["receipt"]["change"]).code == "not_your_record"
    assert not claude.history("undo", edit_id=held["receipt"]["change"]).is_error
    assert owner.waiting() == []


@pytest.mark.parametrize("quote", ["yes", "yes yes", "Cache the tiles on disk", "the tiles on disk, ok", "disk tiles"])
def test_an_app_cannot_approve_its_own_item_with_one_word_or_the_items_words(connect_as, claude, quote):
    item = connect_as(app="first", sign_in="key").suggest("decision", "Cache the tiles on disk")
    renamed = connect_as(app="second", sign_in="key", window="another")

    assert renamed.review("approve", item, user_request=quote).code == "own_item"
    assert renamed.review("reject", item, user_request=quote).code == "own_item"
    assert owner.waiting() == [item]
    assert not renamed.review("approve", item, user_request="ok, cache the tiles on disk please").is_error


def test_another_app_needs_the_users_words_but_one_is_enough(claude, cursor):
    item = claude.suggest("decision", "Cache the tiles")

    assert cursor.review("approve", item, user_request=" ").code == "user_request_required"
    assert not cursor.review("approve", item, user_request="yes").is_error


def test_an_app_that_repeated_a_request_counts_as_having_made_it(claude, cursor):
    claude.suggest("decision", "Cache the tiles")

    assert (
        cursor.review("approve", cursor.suggest("decision", "Cache the tiles"), user_request="yes").code == "own_item"
    )


@pytest.mark.parametrize(
    ("action", "arguments", "code"),
    [
        ("approve", {}, "item_id_required"),
        ("approve", {"item_id": 9}, "invalid_item_id"),
        ("approve", {"group": "none"}, "invalid_item_id"),
        ("approve", {"item_id": 1, "project": "Borealis"}, "project_mismatch"),
        ("approve", {"item_id": 1, "project": None}, "project_required"),
        ("approve", {"item_id": 1, "move_to": "Borealis"}, "bad_request"),
        ("approve", {"item_id": 1, "summary": "x" * 2001}, "too_long"),
        ("approve", {"item_id": 1, "details": "password=" + "hunter2"}, "secret_detected"),
        ("reject", {"item_id": 1, "reason": ""}, "reason_required"),
        ("set_mode", {}, "bad_mode"),
        ("set_mode", {"mode": "types"}, "kinds_required"),
        ("set_mode", {"mode": "types", "kinds": ["rule"]}, "bad_kinds"),
        ("set_mode", {"mode": "off", "user_request": ""}, "user_request_required"),
    ],
)
def test_bad_input_gets_its_own_code_and_changes_nothing(claude, action, arguments, code):
    claude.create_project("Borealis")
    claude.suggest("todo", "Ship")
    before = {key: row for key, row in journaled().items() if key[0] != "memory.project"}

    assert claude.review(action, **arguments).code == code
    assert {key: row for key, row in journaled().items() if key[0] != "memory.project"} == before


def test_a_second_decision_changes_nothing_and_says_what_the_first_was(claude, cursor):
    claude.review("approve", claude.suggest("todo", "Ship"))
    before = journaled()

    for app, action in [(claude, "approve"), (cursor, "approve"), (cursor, "reject")]:
        late = app.review(action, 1)
        assert late.code == "already_decided"
        assert "approved by claude-code (chat). Saved as todo #1." in late["message"]
    assert journaled() == before


@pytest.mark.both_engines
def test_two_people_deciding_at_once_give_one_outcome(claude):
    item = claude.suggest("todo", "Ship")
    terminals = [owner.Terminal(verb, item) for verb in ("approve", "approve", "reject")]
    assert all(terminal.wait_for_prompt() for terminal in terminals)

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda terminal: terminal.type("y"), terminals))
    ran = [terminal.finish() for terminal in terminals]

    assert sorted(each.status for each in ran) == [0, 1, 1]
    assert sum("was already" in each.screen for each in ran) == 2
    assert Record.objects.count() == (ran[2].status != 0)


def test_no_app_undoes_what_the_user_approved(claude):
    claude.review("approve", claude.suggest("todo", "Ship"))

    assert claude.undo("todo 1").code == "user_approved"


@pytest.mark.long
def test_a_hundred_long_items_are_paged_to_fit_and_cost_no_more_queries(claude):
    def queries():
        with counting_queries() as counted:
            claude.review("list", limit=100)
        return len(counted)

    claude.suggest("learning", "first")
    few = queries()
    for number in range(99):
        claude.suggest("learning", f"{number} " + "部署" * 900)

    seen, after = [], 0
    while True:
        page = claude.review("list", limit=100, after=after)
        assert len(page.text.encode()) <= ANSWER_BYTES
        seen += [int(line[1:].split()[0]) for line in page["items"]]
        if "next_page" not in page.data:
            break
        after = seen[-1]
        assert f"after={after}" in page["next_page"]
    assert seen == list(range(1, 101))
    assert queries() == few


def test_one_item_is_shown_whole_in_pages(claude):
    details = "🙂" * 10_000
    item = claude.suggest("todo", "Ship", details=details, priority="low")

    read = ""
    while "next_page" in (page := claude.review("list", item, offset=len(read))).data:
        assert len(page.text.encode()) <= ANSWER_BYTES
        read += page["item"]["details"]

    assert read + page["item"]["details"] == details
    assert json.loads(page["item"]["payload"])["priority"] == 4


def test_a_whole_group_is_decided_at_once(claude, cursor):
    for name in ("Ship", "Tag", "Announce"):
        claude.suggest("todo", name)
    other = cursor.suggest("todo", "Rest")
    ((group, count),) = cursor.review("list")["groups"].items()

    done = cursor.review("approve", group=group)

    assert (count, done["approved_items"], done["still_waiting"]) == (3, [1, 2, 3], 0)
    assert owner.waiting() == [other]


@pytest.mark.both_engines
def test_a_sign_in_sees_and_decides_only_the_items_of_its_projects(claude, connect_as):
    claude.create_project("Borealis")
    hidden, shown = claude.suggest("todo", "Secret plan", "Borealis"), claude.suggest("todo", "Ship")
    guest = connect_as(projects=frozenset({Project.objects.get(name="Atlas").uuid}))

    assert guest.review("list", project=None)["items"] == [f"#{shown} (Atlas, todo): Ship"]
    assert guest.review("approve", hidden).code == guest.review("list", hidden, None).code == "invalid_item_id"
    assert guest.review("set_mode", project=None, mode="off").code == "not_allowed_remotely"
