"""A write stores what its tool's schema offers, or refuses and names the argument."""

from datetime import date

import pytest

from flowstate_site.mcp import flowstate2
from flowstate_site.mcp.catalogue import TOOLS
from memory.models import Attempt, Record

EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
WRITES = [
    (tool, action) for tool in TOOLS.values() if not tool.page for action in tool.actions.values() if action.writes
]


def content(parameter):
    """A value that no model would send as filler."""
    if parameter.choices:
        value = [
            word for word, meant in parameter.choices.items() if meant not in (parameter.default, "other", "custom")
        ][-1]
    else:
        value = {int: 7, float: 0.5, bool: True, date: "2031-01-02"}.get(parameter.type, "Some words")
    return [value] if parameter.many else value


def needed(action):
    return {"action": action.name} | {name: content(action.parameters[name]) for name in action.required}


def filled_in(tool, *, full=True):
    """As a client with a strict schema sends it: every argument, and the first choice where one must be made."""
    schema = TOOLS[tool].schema(full=full)["properties"]
    return {name: each["enum"][0] if "enum" in each else EMPTY[each["type"]] for name, each in schema.items()}


@pytest.fixture
def app(claude, connect):
    return connect("cursor", tools="full")


def test_every_write_refuses_content_that_only_another_write_of_its_tool_takes(app):
    tried = 0
    for tool, action in WRITES:
        offered = {name: each for same, other in WRITES if same is tool for name, each in other.parameters.items()}
        # A switch that is on by default has only that and false to offer, and both are filler.
        listed = tool.schema(full=True)["properties"]
        offered = {name: each for name, each in offered.items() if name in listed and each.default is not True}
        for name in offered.keys() - action.parameters.keys() - {"project"}:
            refused = app.call(tool.name, **needed(action), **{name: content(offered[name])})
            assert (refused.code, refused.data.get("field")) == ("bad_request", name), (tool.name, action.name, name)
            tried += 1
    assert tried > 200


@pytest.mark.both_engines
@pytest.mark.parametrize("full", [True, False])
def test_no_write_is_refused_for_what_a_strict_client_fills_in(app, full):
    for tool, action in WRITES:
        reply = app.call(tool.name, **filled_in(tool.name, full=full) | needed(action))
        assert "would lose" not in reply.text, (tool.name, action.name)


def test_a_strict_client_logs_a_decision(app):
    wanted = {"project": "Atlas", "kind": "decision", "summary": "Use Postgres"}

    assert app.ok("log_work", **filled_in("log_work") | wanted)["record"]["summary"] == "Use Postgres"


def test_a_strict_client_corrects_a_decision(app):
    app.log("decision", "Use Postgress")
    wanted = {"action": "update", "project": "Atlas", "record_type": "decision", "record_id": 1, "summary": "Use it"}

    assert app.ok("manage_memory", **filled_in("manage_memory") | wanted)["record"]["summary"] == "Use it"


@pytest.mark.both_engines
def test_a_strict_clients_new_attempt_has_no_outcome_yet(app):
    wanted = {
        "action": "add_attempt",
        "project": "Atlas",
        "problem_id": app.log("problem", "Seams"),
        "description": "x",
    }

    app.ok("manage_problems", **filled_in("manage_problems") | wanted)

    assert Attempt.objects.get().outcome == ""


def test_defaults_and_paging_cost_no_write(app):
    todo = app.log("todo", "Fix login")

    assert app.todos("claim", todo, priority="normal", status="pending", sort="due", limit=5)["claimed"]


@pytest.mark.both_engines
@pytest.mark.parametrize(("tool", "action"), [("manage_problems", "add_attempt"), ("attempt", "log")])
def test_an_attempt_is_saved_with_how_it_ended(app, tool, action):
    ending = {"outcome": "failure", "notes": "Still leaks", "confidence": "verified"}

    app.ok(tool, action=action, project="Atlas", problem_id=app.log("problem", "Seams"), description="Round", **ending)

    assert Attempt.objects.values(*ending).get() == ending


@pytest.mark.parametrize(("problem", "code"), [(1, None), (2, "bad_request")])
def test_ending_an_attempt_may_name_its_own_problem(app, problem, code):
    app.log("problem", "Seams")
    app.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Round up")
    ending = {"project": "Atlas", "problem_id": problem, "attempt_id": 1, "outcome": "failure"}

    assert app.call("manage_problems", action="end_attempt", **ending).code == code


@pytest.mark.parametrize(("name", "value"), [("topic", "Storage"), ("due_date", "2031-01-02")])
def test_a_new_record_refuses_what_its_kind_has_no_place_for(app, name, value):
    refused = app.call("log_work", project="Atlas", kind="decision", summary="Use Postgres", **{name: value})

    assert refused["field"] == name
    assert not Record.objects.exists()


def test_a_logged_todo_keeps_its_due_date(app):
    app.log("todo", "Fix login", due_date="2031-01-02")

    assert Record.objects.get().due_date == date(2031, 1, 2)


@pytest.mark.both_engines
@pytest.mark.parametrize(("name", "value"), [("priority", "urgent"), ("category", "gotcha")])
def test_a_grading_that_the_kind_lacks_is_named_and_costs_no_write(app, name, value):
    logged = app.ok("log_work", project="Atlas", kind="decision", summary="Use Postgres", **{name: value})
    edited = app.memory("update", "decision 1", summary="Use MySQL", **{name: value})
    approved = app.review("approve", app.suggest("decision", "Ship on Mondays"), **{name: value})

    assert logged["ignored_arguments"] == approved["ignored_arguments"] == [name]
    assert edited["note"] == f"A decision has no {name}."
    assert sorted(Record.objects.values_list("summary", flat=True)) == ["Ship on Mondays", "Use MySQL"]


def test_an_approval_refuses_a_side_to_keep_if_the_item_is_no_conflict(app):
    assert app.review("approve", app.suggest("decision", "Use Postgres"), keep="b")["field"] == "keep"


def test_an_edit_refuses_a_source_other_than_the_stored_one(app):
    app.log("decision", "Use Postgres", source="from_code")

    assert app.memory("update", "decision 1", summary="Use MySQL", source="from_code")["receipt"]
    assert app.memory("update", "decision 1", summary="Use SQLite", source="user_stated")["field"] == "source"


def test_a_link_to_a_url_refuses_a_second_target(app):
    refused = app.links("add", url="https://example.test/1", target_type="todo", target_id=app.log("todo", "Fix it"))

    assert refused["field"] == "target_id"


def test_every_older_write_refuses_content_that_has_no_place_today(app):
    for name, entry in flowstate2.NAMES.items():
        for action, now in entry.items() if isinstance(entry, dict) else [("", entry)]:
            today = TOOLS[now.tool].actions.get(now.fixed.get("action", ""))
            if today and today.writes:
                refused = app.call(name, action=action, project="Atlas", remark="Some words")
                assert refused["field"] == "remark", (name, action)


def test_an_older_name_refuses_two_texts_for_one_field(app):
    assert app.call("problem", action="log", project="Atlas", title="Seams", summary="Round up")["field"] == "summary"
