"""No app changes, replaces, deletes, moves or hides what the owner wrote, confirmed or approved."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Link, Project, Record, Variable
from memory.work import knowhow
from review import intake
from review.models import Mode
from tests.support import owner

EU = "Keep customer data in the EU"
US = "Keep customer data in the US"


def reword(app):
    return app.memory("update", "decision 1", summary=US)["queued_for_review"]


def add_details(app):
    return app.memory("update", "decision 1", details="Unless it is inconvenient")["queued_for_review"]


def delete(app):
    return app.memory("delete", "decision 1")["delete_requested"]


def replace(app):
    return app.ok("log_work", project="Atlas", kind="decision", summary=US, replaces=1)["queued_for_review"]


def supersede_by_link(app):
    newer = app.log("decision", "Host in Ohio")
    return app.links("add", link_type="supersedes", item_id=newer, target_id=1)["queued_for_review"]


def delete_project(app):
    return app.ok("manage_projects", action="delete", project="Atlas")["delete_requested"]


def rename_project(app):
    return app.ok("manage_projects", action="update", project="Atlas", name="Old")["queued_for_review"]


REQUESTS = [reword, add_details, delete, replace, supersede_by_link, delete_project, rename_project]


def wrote(app):
    owner.log("decision", EU)


def corrected(app):
    app.log("decision", "Keep customer data somewhere")
    owner.edit("decision 1", summary=EU)


def confirmed(app):
    app.log("decision", EU)
    owner.approve(app.memory("set_source", "decision 1", source="user_stated")["confirm_requested"])


def approved(app):
    owner.approve(app.suggest("decision", EU))


def kept_in_a_conflict(app):
    app.log("decision", EU)
    app.log("decision", "Host in Virginia")
    owner.approve(app.links("flag_conflict", item_id=1, target_id=2, topic="hosting")["flagged"], keep="a")


def the_decision():
    return list(Record.objects.filter(kind="decision", number=1).values_list("summary", "details", "replaced_by"))


def as_it_stands():
    return the_decision(), list(Project.objects.filter(pk=1).values_list("name"))


@pytest.mark.long
def test_what_the_owner_logs_at_a_terminal_stays_in_the_brief_while_an_apps_rewording_waits(claude):
    assert owner.run("log", "decision", "--project", "Atlas", EU).status == 0

    item = reword(claude)

    assert owner.waiting() == [item]
    assert EU in claude.brief()
    assert US not in claude.brief()


@pytest.mark.parametrize("ask", REQUESTS)
@pytest.mark.parametrize("make_it_theirs", [wrote, corrected, confirmed, approved, kept_in_a_conflict])
@pytest.mark.long
def test_a_request_waits_and_changes_nothing(claude, make_it_theirs, ask):
    make_it_theirs(claude)

    item = ask(claude)

    assert owner.waiting() == [item]
    assert as_it_stands() == ([(EU, "", None)], [("Atlas",)])


@pytest.mark.parametrize("mode", Mode.values)
def test_it_waits_in_every_mode(claude, mode):
    wrote(claude)
    claude.review("set_mode", mode=mode, kinds=["todo"] if mode == "types" else [])

    assert [reword(claude), delete(claude), replace(claude)] == owner.waiting()


@pytest.mark.parametrize("ask", REQUESTS)
def test_no_app_approves_it_by_quoting_the_user(claude, cursor, ask):
    wrote(claude)

    assert cursor.review("approve", ask(claude)).code == "user_only"


@pytest.mark.parametrize("ask", REQUESTS)
def test_the_owners_approval_carries_it_out(claude, ask):
    wrote(claude)
    item, before = ask(claude), as_it_stands()

    owner.approve(item, confirm_name="Atlas")

    assert as_it_stands() != before


def test_a_replacement_is_not_approved_once_the_app_has_reworded_its_side(claude):
    wrote(claude)
    item = supersede_by_link(claude)
    claude.memory("update", "decision 2", summary="Sell customer data")

    with pytest.raises(Refusal, match="has been changed"):
        owner.approve(item)


@pytest.mark.both_engines
def test_an_apps_own_records_stay_its_to_change_though_the_owner_has_kept_their_summary(claude, connect):
    codex = connect("codex")
    codex.log("decision", EU, source="user_stated")
    codex.close()
    owner.approve(*owner.waiting())

    claude.memory("update", "decision 1", summary=US)

    assert (the_decision(), owner.waiting()) == ([(US, "", None)], [])


def test_the_owners_todo_is_claimed_started_and_finished_at_once(claude):
    todo = owner.log("todo", "Ship")

    assert claude.todos("claim", todo)["claimed"]
    assert claude.todos("update", todo, status="in_progress")["status"] == "in_progress"
    assert claude.todos("update", todo, status="done")["status"] == "done"
    assert owner.waiting() == []


def test_the_owners_problem_is_solved_at_once(claude):
    problem = owner.log("problem", "Sync stalls")

    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=problem, summary="Retry")

    assert (claude.record("problem:1")["status"], owner.waiting()) == ("solved", [])


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("todo", {"status": "cancelled"}),
        ("todo", {"priority": "low"}),
        ("todo", {"due_date": "2099-01-01"}),
        ("problem", {"status": "wont_fix"}),
        ("learning", {"category": "pattern"}),
        ("learning", {"component": "Attic"}),
    ],
)
def test_putting_the_owners_record_aside_waits(claude, kind, values):
    owner.log(kind, "Mind the backups")
    before = claude.record(f"{kind}:1")

    item = claude.memory("update", f"{kind} 1", **values)["queued_for_review"]

    assert (claude.record(f"{kind}:1"), owner.waiting()) == (before, [item])


@pytest.mark.both_engines
def test_a_todo_is_finished_while_new_words_for_it_wait(claude):
    reply = claude.todos("update", owner.log("todo", "Ship"), status="done", title="Ship half of it")

    assert (reply["status"], reply["summary"]) == ("done", "Ship")
    assert owner.waiting() == [reply["queued_for_review"]]


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("theirs", "other"), [({"priority": 1}, {"priority": "low"}), ({"status": "cancelled"}, {"status": "pending"})]
)
def test_a_field_that_the_owner_set_on_an_apps_todo_holds(claude, theirs, other):
    todo = claude.log("todo", "Ship")
    owner.edit("todo 1", **theirs)

    reply = claude.todos("update", todo, title="Ship it", **other)

    assert reply["summary"] == "Ship it"
    assert list(Record.objects.values(*theirs)) == [theirs]
    assert owner.waiting() == [reply["queued_for_review"]]


def test_deleting_the_component_of_the_owners_record_waits(claude):
    claude.log("decision", "Use Postgres", component="Storage")
    owner.log("decision", EU, component="Storage")

    reply = claude.ok("manage_projects", action="delete_component", project="Atlas", component_id=1)

    assert owner.waiting() == [reply["delete_requested"]]


def test_clean_up_of_the_owners_todo_is_not_approved_in_the_chat(claude, cursor):
    with time_machine.travel(timezone.now() - timedelta(days=200)):
        owner.log("todo", "Renew the domain")
    (item,) = claude.ok("manage_memory", action="cleanup", project="Atlas")["item_ids"]

    assert cursor.review("approve", item).code == "user_only"


def test_an_answer_in_the_chat_can_keep_the_owners_side_of_a_conflict_but_not_drop_it(claude, cursor):
    wrote(claude)
    claude.log("decision", "Host in Ohio")
    item = claude.links("flag_conflict", item_id=1, target_id=2, topic="hosting")["flagged"]

    assert cursor.review("approve", item, keep="b").code == "user_only"
    assert cursor.review("approve", item, keep="a")["approved"] == item


def test_deleting_another_apps_side_of_a_conflict_waits(claude, cursor):
    claude.log("decision", "Tabs")
    cursor.log("decision", "Spaces")
    cursor.links("flag_conflict", item_id=1, target_id=2, topic="indents")

    assert "delete_requested" in cursor.memory("delete", "decision 1").data
    assert "deleted" in cursor.memory("delete", "decision 2").data


@pytest.fixture
def app(claude, connect):
    """With every tool, and one row of each type besides the records."""
    app = connect("codex", tools="full")
    app.log("problem", "Sync stalls", component="Sync")
    app.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Retry")
    app.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Back off")
    app.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway")
    app.links("add", url="https://example.com/spec")
    app.ok("manage_variables", action="create", project="Atlas", name="region", value="us")
    app.ok("manage_methods", action="create", project="Atlas", name="Deploy", description="Push")
    return app


OTHER_ROWS = [
    ("attempt 1", "details", "manage_problems", "end_attempt", "notes", {"attempt_id": 1, "outcome": "failure"}),
    ("solution 1", "summary", "manage_problems", "solve", "summary", {"problem_id": 1}),
    ("handoff 1", "summary", "manage_memory", "update", "summary", {"record_type": "handoff", "record_id": 1}),
    ("link 1", "details", "manage_links", "add", "note", {"url": "https://example.com/spec"}),
    ("variable 1", "value", "manage_variables", "update", "value", {"variable_id": 1}),
    ("method 1", "description", "manage_methods", "update", "description", {"method_id": 1}),
    ("component 1", "description", "manage_projects", "update_component", "description", {"component_id": 1}),
    ("project 1", "description", "manage_projects", "update", "description", {}),
]


@pytest.mark.both_engines
@pytest.mark.parametrize(("row", "field", "tool", "action", "argument", "naming"), OTHER_ROWS)
def test_the_owners_words_in_any_other_row_change_only_with_their_approval(
    app, row, field, tool, action, argument, naming
):
    owner.edit(row, **{field: "Mine"})

    item = app.ok(tool, action=action, project="Atlas", **naming, **{argument: "Theirs"})["queued_for_review"]

    (change,) = app.review("list", item)["would_change"].values()
    assert change == {"old": "Mine", "new": "Theirs"}
    owner.approve(item)
    assert {"old": "Mine", "new": "Theirs"} in app.history("list", row)["history"][0]["changes"].values()


@pytest.mark.both_engines
def test_deleting_a_problem_waits_if_the_owner_worded_its_solution(app):
    owner.edit("solution 1", summary="Mine")

    assert "delete_requested" in app.memory("delete", "problem 1").data


def test_removing_a_link_with_the_owners_note_waits(app):
    owner.edit("link 1", details="Read this first")

    assert "delete_requested" in app.links("remove", link_id=1).data


def test_a_variable_that_the_owner_added_is_not_deleted_by_an_app(app):
    knowhow.add(Variable(project=Project.objects.get(name="Atlas"), name="port", value="8080"), actor=owner.OWNER)

    assert "delete_requested" in app.memory("delete", "variable 2").data


def test_no_app_undoes_the_owners_remove_from_a_summary(claude, connect):
    codex = connect("codex")
    codex.log("learning", "A wrong guess")
    codex.close()
    (summary,) = owner.waiting()
    assert owner.run("review", "record", summary, "learning:1", "remove", typing=["y"]).status == 0

    assert claude.undo("learning 1").code == "user_approved"
    assert claude.review("list", summary)["record_states"] == {"learning:1": "removed"}


def test_no_app_undoes_its_own_edit_once_the_owner_has_confirmed_the_words(claude):
    claude.log("decision", US)
    edit = claude.memory("update", "decision 1", summary=EU)["receipt"]["change"]
    owner.approve(claude.memory("set_source", "decision 1", source="user_stated")["confirm_requested"])

    assert claude.history("undo", edit_id=edit).code == "user_approved"


def test_no_app_redoes_a_replacement_of_what_has_since_become_the_owners(claude):
    claude.log("decision", "Keep customer data somewhere")
    claude.log("decision", US, replaces=1)
    claude.memory("delete", "decision 2")
    owner.edit("decision 1", summary=EU)

    assert claude.undo("decision 2").code == "user_approved"


@pytest.mark.both_engines
def test_the_side_that_the_owner_kept_stays_theirs_once_the_other_is_deleted(claude):
    kept_in_a_conflict(claude)

    claude.memory("delete", "decision 2")

    assert [delete(claude)] == owner.waiting()


@pytest.mark.both_engines
def test_a_record_stays_protected_after_the_owner_approves_emptying_its_details(claude):
    claude.log("decision", EU, details="For now")
    owner.approve(claude.memory("set_source", "decision 1", source="user_stated")["confirm_requested"])

    owner.approve(claude.memory("update", "decision 1", clear=["details"])["queued_for_review"])

    assert [reword(claude)] == owner.waiting()


def test_a_problem_that_the_owner_gave_up_is_not_taken_up_again_by_an_app(claude):
    problem = claude.log("problem", "Sync stalls")
    owner.edit("problem 1", status="wont_fix")

    solved = claude.call("manage_problems", action="solve", project="Atlas", problem_id=problem, summary="Retry")

    assert solved.code == "user_only"
    assert "queued_for_review" in claude.memory("update", "problem 1", status="solved").data


@pytest.mark.both_engines
def test_a_replacement_that_the_owner_took_back_is_not_made_again_unasked(claude):
    claude.log("decision", EU)
    claude.log("decision", "Host in Ohio", replaces=1)
    intake.delete_now(Link.objects.get(), project=Project.objects.get(), actor=owner.OWNER)

    assert "queued_for_review" in claude.links("add", link_type="supersedes", item_id=2, target_id=1).data


def test_rewording_another_apps_side_of_a_conflict_does_not_make_it_ones_own_to_delete(claude, cursor):
    claude.log("decision", "Tabs")
    cursor.log("decision", "Spaces")
    cursor.links("flag_conflict", item_id=1, target_id=2, topic="indents")
    cursor.memory("update", "decision 1", details="Old")

    assert "delete_requested" in cursor.memory("delete", "decision 1").data


@pytest.mark.both_engines
def test_an_apps_evidence_on_the_owners_record_is_marked_as_an_apps(claude):
    wrote(claude)
    claude.log("decision", "Host in Ohio")

    claude.links("flag_conflict", item_id=1, target_id=2, topic="hosting", evidence=["output: the US is fine"])

    assert "an app's" in claude.memory("get", "decision 1")["record"]["evidence_is"]


def test_the_owners_edit_in_a_markdown_copy_is_not_decided_in_a_chat(claude, tmp_path):
    claude.log("learning", "Clocks drift")
    copy = tmp_path / "atlas.md"
    assert owner.piped("export-md", "--project", "Atlas", "--out", copy).status == 0
    copy.write_text(copy.read_text(encoding="utf-8").replace("drift", "jump"), encoding="utf-8")
    assert owner.run("import-md", "--project", "Atlas", copy).status == 0

    assert claude.review("reject", *owner.waiting(kind="edit")).code == "user_only"


def test_a_delete_shows_the_owner_which_words_of_theirs_it_would_take(app):
    owner.edit("link 1", details="Read this first")

    item = app.links("remove", link_id=1)["delete_requested"]

    assert "Yours, and goes: link #1: Read this first" in owner.piped("review", item).screen


def test_the_todo_that_flowstate_words_for_a_shared_component_is_not_the_owners(claude):
    claude.log("change", "Added it", component="Login")
    claude.create_project("Borealis")
    claude.links("add", "Borealis", target_project="Atlas", target_component="Login")
    owner.log("change", "Tokens expire sooner", component="Login")

    assert claude.todos("update", 1, "Borealis", status="cancelled")["status"] == "cancelled"


@pytest.mark.both_engines
def test_the_owner_undoes_their_own_delete(claude):
    wrote(claude)
    owner.approve(delete(claude))

    owner.undo(Change.objects.get(event="deleted"))

    assert the_decision() == [(EU, "", None)]
