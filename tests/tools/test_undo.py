import pytest

from tests.support.tables import journaled


def attempt(app, **more):
    return app.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="A try", **more)


@pytest.mark.both_engines
def test_undo_reverts_the_newest_edit_exactly_and_a_second_undo_redoes_it(claude, cursor):
    claude.todos("add", title="Ship", due_date="2031-01-01")
    before = journaled()
    edit = claude.todos("update", 1, title="Ship it", status="done", clear=["due_date"])["receipt"]["change"]
    after = journaled()

    undone = cursor.undo("todo 1")

    assert journaled() == before
    assert (undone["undone"], undone["tool"]) == (edit, "manage_todos.update")
    assert undone["rows"] == [{"record_type": "todo", "record_id": 1, "now": "restored"}]
    assert cursor.undo("todo 1")["undone"] == undone["undo_edit_id"]
    assert journaled() == after


def test_rows_that_were_changed_again_are_skipped_and_listed_and_the_rest_goes_back(claude, cursor):
    claude.log("problem", "Stalls")
    attempt(claude)
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Fixed", winning_attempt_id=1)
    cursor.ok("manage_problems", action="end_attempt", project="Atlas", attempt_id=1, outcome="partial")

    reply = claude.undo("problem 1")

    assert reply["skipped"] == [{"record_type": "attempt", "record_id": 1, "why": "its outcome changed again"}]
    tree = claude.ok("manage_problems", action="tree", problem_id=1)
    assert (tree["problem"]["status"], tree["solution"], tree["attempts"][0]["outcome"]) == (
        "investigating",
        None,
        "partial",
    )


@pytest.mark.both_engines
def test_an_older_change_is_undone_by_its_receipt_field_by_field(claude, cursor):
    claude.log("todo", "Ship")
    both = claude.todos("update", 1, title="Ship it", priority="low")["receipt"]["change"]
    retitled = cursor.todos("update", 1, title="Ship it now")["receipt"]["change"]
    claude.todos("update", 1, title="Ship it today")

    reply = claude.history("undo", edit_id=both)

    assert reply["skipped"][0]["why"] == "its summary changed again"
    assert [claude.record("todo:1")[key] for key in ("summary", "priority")] == ["Ship it today", "normal"]
    assert claude.history("undo", edit_id=both).code == "nothing_to_undo"
    assert claude.history("undo", edit_id=retitled).code == "changed_since"


def test_an_app_takes_back_its_own_new_record_with_all_that_came_with_it(claude, connect):
    claude.log("decision", "Use Postgres")
    before = journaled()
    claude.log("decision", "Use Redis", replaces=1, component="Queue")
    after = journaled()

    reply = connect("claude-code").undo("decision 2")

    assert {"record_type": "decision", "record_id": 2, "now": "deleted"} in reply["rows"]
    assert journaled() == before
    assert (claude.find("redis"), "Use Postgres" in claude.brief()) == ([], True)
    claude.undo("decision 2")
    assert journaled() == after
    assert claude.log("decision", "Numbers are never reused") == 3


def test_a_records_evidence_goes_with_it_when_it_is_taken_back(claude):
    claude.log("decision", "Time out after 30 s", evidence=["conf.py:12 -- PATIENCE = 30"])
    assert "PATIENCE" in str(journaled())

    claude.undo("decision 1")

    assert "PATIENCE" not in str(journaled())


def test_no_app_takes_back_anothers_record_by_any_route(claude, cursor):
    claude.log("decision", "Use Postgres")
    logged = cursor.ok("log_work", project="Atlas", kind="decision", summary="Use Redis", replaces=1)
    assert claude.undo("decision 2").code == "not_your_record"
    assert claude.undo("decision 1").code == "not_your_record"
    assert claude.history("undo", edit_id=logged["receipt"]["change"]).code == "not_your_record"

    cursor.undo("decision 2")
    assert not claude.undo("decision 2").is_error
    assert claude.undo("decision 2").code == "not_your_record"


def test_whose_record_it_is_follows_the_credential_and_not_the_name(claude, connect_as):
    connect_as(app="cursor", sign_in="work-key").log("todo", "Mine")

    assert connect_as(app="cursor", sign_in="other-key").undo("todo 1").code == "not_your_record"
    assert connect_as(app="work-key").undo("todo 1").code == "not_your_record"
    assert not connect_as(app="renamed", sign_in="work-key").undo("todo 1").is_error


def test_a_record_that_something_refers_to_is_not_taken_back(claude, cursor):
    for title in ("First", "Second"):
        claude.log("todo", title)
    cursor.todos("block", 2, blocked_by=[1])
    before = journaled()

    refused = claude.undo("todo 1")

    assert (refused.code, "link #1 refers to it" in refused["message"]) == ("still_referenced", True)
    assert claude.undo("project 1").code == "still_referenced"
    assert journaled() == before
    cursor.todos("unblock", 2)
    assert not claude.undo("todo 1").is_error


def test_a_component_that_others_now_use_stays_when_its_first_record_is_taken_back(claude, cursor):
    claude.log("change", "Mine", component="Queue")
    cursor.log("change", "Theirs", component="Queue")

    reply = claude.undo("change 1")

    assert (reply.data.get("skipped"), reply["note"]) == (None, "Undone: Created change #1.")
    assert claude.record("change:2")["component"] == "Queue"


def test_blocking_and_unblocking_are_changes_to_the_todo_and_a_claim_keeps_it_from_being_taken_back(claude):
    for title in ("First", "Second", "Third"):
        claude.log("todo", title)
    claude.todos("update", 2, title="Retitled")
    claude.todos("block", 2, blocked_by=[1])
    assert claude.undo("todo 2")["note"] == "Undone: blocked todo #2."
    assert (claude.record("todo:2")["summary"], "blocked_by" in claude.record("todo:2")) == ("Retitled", False)
    assert "is back" in claude.undo("todo 2")["note"]

    claude.todos("unblock", 2)
    claude.undo("todo 2")
    assert claude.record("todo:2")["blocked_by"] == ["todo #1"]

    claude.todos("claim", 3)
    assert "it is claimed by you" in claude.undo("todo 3")["message"]


def test_naming_what_came_with_a_record_does_not_remove_the_record(claude):
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", replaces=1, component="Queue")
    claude.links("add", claude.create_project("Borealis"), target_project="Atlas", target_component="Queue")
    claude.log("change", "Moved it", component="Queue")
    before = journaled()

    assert [claude.undo(reference).code for reference in ("decision 1", "link 1", "component 1")] == ["ambiguous"] * 3
    assert claude.undo("todo 1", "Borealis").code == "project_mismatch"
    assert journaled() == before


def test_a_partial_undo_keeps_a_name_findable(claude):
    first, _ = (claude.ok("manage_projects", action="update", project=1, name=name) for name in ("Boreal", "BOREAL"))

    assert claude.history("undo", project=1, edit_id=first["receipt"]["change"]).code == "changed_since"
    assert claude.log("todo", "Found", "boreal") == 1


@pytest.mark.both_engines
@pytest.mark.parametrize("first", [{"summary": "Maybe deploy on Friday"}, {"details": "Or do"}, None])
def test_a_partial_undo_never_puts_the_users_tag_on_another_apps_words(claude, cursor, first):
    claude.log("decision", "Never deploy on Friday", source="user_stated")
    lapse = (
        cursor.memory("update", "decision 1", **first)
        if first
        else cursor.memory("set_source", "decision 1", source="from_code")
    )
    cursor.memory("update", "decision 1", summary="Always deploy on Friday")

    cursor.history("undo", edit_id=lapse["receipt"]["change"])

    assert "Always deploy on Friday" in claude.brief()
    assert "(user" not in claude.brief()


@pytest.mark.both_engines
def test_anyone_undoes_an_edit_that_made_a_component_on_the_way(claude, cursor):
    claude.log("learning", "Right")
    before = journaled()
    claude.memory("update", "learning 1", summary="Wrong", component="New")

    assert not cursor.undo("learning 1").is_error
    assert journaled() == before


def test_undo_never_closes_a_cycle(claude):
    for title in ("First", "Second"):
        claude.log("todo", title)
    claude.todos("block", 2, blocked_by=[1])
    claude.todos("unblock", 2)
    claude.todos("block", 1, blocked_by=[2])

    refused = claude.undo("link 1")

    assert (refused.code, "cycle" in refused["message"]) == ("restore_conflict", True)


def test_a_rename_is_not_undone_onto_a_name_that_is_taken(claude):
    claude.ok("manage_projects", action="update", project="Atlas", name="Borealis")
    claude.create_project("atlas", description="A newcomer")
    before = journaled()

    assert claude.undo("project 1", "Borealis").code == "restore_conflict"
    assert journaled() == before


@pytest.mark.parametrize(
    ("reference", "arguments", "code"),
    [
        (" ", {}, "record_required"),
        ("todo ", {}, "record_required"),
        ("todo 9", {}, "record_not_found"),
        ("claim 1", {}, "bad_record_type"),
        ("todo 1", {"project": "Borealis"}, "project_mismatch"),
        ("todo 1", {"project": "Draco"}, "project_not_found"),
        ("todo 1", {"project": None}, "project_required"),
        (" ", {"edit_id": "000000000000"}, "nothing_to_undo"),
    ],
)
def test_bad_input_gets_its_own_code_and_changes_nothing(claude, reference, arguments, code):
    claude.create_project("Borealis")
    claude.log("todo", "Ship")
    before = journaled()

    assert claude.history("undo", reference, **arguments).code == code
    assert journaled() == before
