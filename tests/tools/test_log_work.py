import re

import pytest

from memory.models import Change, Component, Project, Record

KINDS = ["decision", "change", "problem", "learning", "todo"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_saved_with_a_receipt_and_the_same_row_shape(claude, cursor, kind):
    reply = claude.ok("log_work", project="Atlas", kind=kind, summary="  The summary ", details="The\ndetails ")

    assert (reply["logged"], reply["project_id"]) == (kind, 1)
    assert list(reply["record"].items())[:4] == [
        ("id", 1),
        ("kind", kind),
        ("summary", "The summary"),
        ("details", "The\ndetails "),
    ]
    assert re.fullmatch("[0-9a-f]{12}", reply["receipt"]["change"])
    assert reply["receipt"]["saved"][0] == f"{kind} #1"
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", reply["record"]["created_at"])
    assert cursor.record(f"{kind}:1") == reply["record"]


def test_numbers_are_counted_per_kind_across_projects(claude):
    claude.create_project("Borealis")
    logged = [("decision", "Atlas"), ("todo", "Atlas"), ("decision", "Borealis"), ("decision", "Atlas")]

    assert [claude.log(kind, f"Note {n}", project) for n, (kind, project) in enumerate(logged)] == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("given", "priority", "severity"),
    [
        (None, "normal", "medium"),
        ("critical", "critical", "critical"),
        ("urgent", "urgent", "high"),
        ("High", "urgent", "high"),
        ("medium", "normal", "medium"),
        ("low", "low", "low"),
    ],
)
def test_a_todo_shows_a_priority_and_a_problem_a_severity(claude, given, priority, severity):
    claude.log("todo", "Do it", priority=given)
    claude.log("problem", "It broke", priority=given)

    assert claude.record("todo:1")["priority"] == priority
    assert claude.record("problem:1")["severity"] == severity


def test_fields_that_a_kind_does_not_have_are_left_out(claude):
    claude.log("decision", "Use Postgres", priority="low", category="gotcha")
    claude.log("learning", "Postgres folds case", priority="low")

    assert not {"priority", "category", "status", "component", "details"} & claude.record("D1").keys()
    assert claude.record("learning:1")["category"] == "other"


@pytest.mark.parametrize("sent", ['["a.py:1 -- f(a, b)"]', "a.py:1 -- f(a, b)"])
def test_evidence_that_arrives_as_text_is_one_item(claude, sent):
    claude.log("decision", "Pass both", evidence=sent)

    assert claude.record("D1")["evidence"] == ["a.py:1 -- f(a, b)"]


def test_a_component_is_created_once_however_it_is_spelt(claude):
    first = claude.ok("log_work", project="Atlas", kind="change", summary="Add retries", component="Wire Protocol")
    claude.log("decision", "Frames are length-prefixed", component="wire-protocol")

    assert first["receipt"]["saved"] == ["change #1", "component #1"]
    assert claude.record("D1")["component"] == "Wire Protocol"
    assert Component.objects.count() == 1


@pytest.mark.parametrize("kind", ["change", "problem"])
def test_changes_and_problems_default_to_the_general_component(claude, kind):
    claude.log(kind, "Something")

    assert claude.record(f"{kind}:1")["component"] == "General"


def test_a_replaced_decision_leaves_the_brief_and_is_labelled_in_search(claude, cursor):
    claude.log("decision", "Use Postgres for the job queue")
    reply = claude.ok("log_work", project="Atlas", kind="decision", summary="Move the job queue to Redis", replaces=1)

    assert (reply["replaces"], reply["receipt"]["saved"]) == (1, ["decision #2", "decision #1", "link #1"])
    assert "#2 (replaces #1) | Move the job queue to Redis" in cursor.brief()
    assert "Postgres" not in cursor.brief()
    newer, older = cursor.ok("search", query="job queue")["results"]
    assert (newer["id"], older["status"], older["replaced_by"]) == (2, "superseded", 2)


def test_one_project_cannot_replace_anothers_decision(claude):
    claude.create_project("Borealis")
    claude.log("decision", "Use Postgres", "Borealis")

    reply = claude.call("log_work", project="Atlas", kind="decision", summary="Use Redis", replaces=1)

    assert reply.code == "project_mismatch"
    assert "Use Postgres" in claude.brief("Borealis")
    assert Record.objects.count() == 1


def test_replacing_a_replaced_decision_names_the_current_one(claude, cursor):
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", replaces=1)

    reply = cursor.call("log_work", project="Atlas", kind="decision", summary="Use SQS", replaces=1)

    assert (reply.code, reply["replaced_by"]) == ("already_replaced", 2)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"summary": None}, "summary_required"),
        ({"summary": " \n "}, "summary_required"),
        ({"summary": "\u200b"}, "summary_required"),
        ({"kind": "idea"}, "bad_kind"),
        ({"kind": None}, "bad_kind"),
        ({"priority": "asap"}, "bad_priority"),
        ({"source": "rumour"}, "bad_source"),
        ({"category": "misc"}, "bad_request"),
        ({"replaces": "the old one"}, "bad_type"),
        ({"replaces": 10**30}, "bad_type"),
        ({"replaces": -1}, "bad_request"),
        ({"replaces": 99}, "record_not_found"),
        ({"replaces": 1, "kind": "todo"}, "bad_request"),
        ({"details": {"why": "because"}}, "bad_type"),
        ({"details": "a\0b"}, "bad_request"),
        ({"component": "--"}, "bad_request"),
        ({"project": None}, "project_required"),
        ({"project": "Borealis"}, "project_not_found"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_leaves_nothing_behind(claude, arguments, code):
    good = {"project": "Atlas", "kind": "decision", "summary": "Use Redis", "component": "Queue"}

    reply = claude.call("log_work", **good | arguments)

    assert reply.code == code
    assert reply["message"].endswith(".")
    assert reply["next"]
    assert [model.objects.count() for model in (Project, Change, Component, Record)] == [1, 1, 0, 0]
    assert claude.log("decision", "The first that is saved") == 1


@pytest.mark.parametrize(
    ("field", "limit"), [("summary", 2000), ("details", 10_000), ("component", 120), ("model", 120)]
)
def test_a_text_is_kept_whole_up_to_its_limit_and_refused_past_it(claude, field, limit):
    arguments = {"project": "Atlas", "kind": "learning", "summary": "Long"}

    refused = claude.call("log_work", **arguments | {field: "é" * (limit + 1)})
    assert (refused.code, refused["field"], refused["limit"]) == ("too_long", field, limit)
    assert not Record.objects.exists()

    claude.ok("log_work", **arguments | {field: "z" * limit})
    assert claude.record("learning:1")[field] == "z" * limit


def test_every_write_records_who_made_it(connect, claude):
    codex = connect("codex", model="from-config", workspace="build-box")

    codex.log("decision", "One")
    codex.log("decision", "Two", model="from-the-call")
    claude.log("decision", "Three")

    who = [
        [claude.record(f"D{n}").get(key) for key in ("app", "model", "machine", "identity_source")] for n in (1, 2, 3)
    ]
    assert who == [
        ["codex", "from-config", "build-box", "self_reported"],
        ["codex", "from-the-call", "build-box", "self_reported"],
        ["claude-code", None, "desk", "self_reported"],
    ]


def test_the_brief_says_where_a_record_came_from(claude):
    claude.log("decision", "Ship on Mondays", source="user_stated")
    claude.log("decision", "Probably wants tabs", source="ai_inferred")
    claude.log("learning", "The port is fixed", source="from_code")

    brief = claude.brief()

    assert "(user, via claude-code) | Ship on Mondays" in brief
    assert "(AI) | Probably wants tabs" in brief
    assert "(code) | The port is fixed" in brief
