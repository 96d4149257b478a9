"""Imported work is ready, waiting or over as its source says."""

import json

import pytest

from tests.importing.samples import SAMPLES, lines
from tests.support.imports import links, stored


def issue(name, **more):
    return {"id": name, "title": name, "issue_type": "task", "status": "open", **more}


def task(number, title, status="To Do", more=""):
    return f"---\nid: task-{number}\ntitle: {title}\nstatus: {status}\ncreated_date: '2026-05-05'\n{more}---\n"


def tasks(*listed):
    return json.dumps({"tasks": [{"dependencies": [], **fields} for fields in listed]})


def note(status, line):
    return f"---\npermalink: plan\nstatus: {status}\n---\n- {line}\n"


def offered(claude):
    return claude.ok("manage_todos", action="next", project="Atlas")["ready_total"] > 0


@pytest.mark.parametrize(
    "files",
    [
        {"issues.jsonl": lines(issue("Port"))},
        {"plan.md": note("active", "[task] Port")},
        {"tasks.json": tasks({"id": 1, "title": "Port", "status": "pending"})},
        {"task-1.md": task(1, "Port")},
    ],
)
def test_open_work_is_offered(files, bring, claude):
    bring(files)

    assert offered(claude)


NOT_READY = {
    "deferred": {"issues.jsonl": lines(issue("Port", status="deferred"))},
    "deferred until later": {"issues.jsonl": lines(issue("Port", defer_until="2099-01-01T00:00:00Z"))},
    "a task in a complete note": {"plan.md": note("complete", "[task] Port")},
    "a box in a complete note": {"plan.md": note("complete", "[ ] Port")},
    "in review": {"tasks.json": tasks({"id": 1, "title": "Port", "status": "review"})},
    "left under a task that is done": {
        "tasks.json": tasks({"id": 1, "title": "Ship", "status": "done", "subtasks": [{"id": 1, "title": "Port"}]})
    },
    "archived": {"backlog/archive/tasks/task-1.md": task(1, "Port"), "backlog/config.yml": ""},
    "a draft": {"backlog/drafts/task-1.md": task(1, "Port"), "backlog/config.yml": ""},
    "not to be done": {"task-1.md": task(1, "Port", "Won't Do")},
}


@pytest.mark.parametrize("files", NOT_READY.values(), ids=NOT_READY)
def test_work_that_is_not_ready_comes_in_and_is_not_offered(files, bring, claude):
    bring(files)

    assert stored()[-1]["summary"] == "Port"
    assert not offered(claude)


@pytest.mark.parametrize(
    "files",
    [
        {"issues.jsonl": lines(issue("Port", status="simmering"))},
        {"plan.md": note("simmering", "[task] Port")},
        {"tasks.json": tasks({"id": 1, "title": "Port", "status": "simmering"})},
        {"task-1.md": task(1, "Port", "simmering")},
    ],
)
def test_a_status_that_is_not_known_is_reported_and_kept_and_holds_the_work_up(files, bring):
    said = bring(files)

    assert stored()[0]["status"] == "blocked"
    assert "simmering" in stored()[0]["details"]
    assert 'its status, "simmering", is not one that FlowState knows' in said.err


@pytest.mark.parametrize(
    "files",
    [
        {"issues.jsonl": lines(issue("Use Mongo", issue_type="decision", status="simmering"))},
        {"plan.md": note("rejected", "[decision] Use Mongo")},
        {"plan.md": note("active", "[rejected] Use Mongo")},
    ],
)
def test_a_decision_that_is_not_known_to_stand_is_a_learning_that_says_why(files, bring):
    bring(files)

    (row,) = stored()
    assert row["kind"] == "learning"
    assert "simmering" in row["summary"] or "rejected" in row["summary"].lower()


def test_in_beads_the_issue_with_the_edge_is_the_one_that_is_replaced(bring):
    old = issue(
        "Old", status="closed", dependencies=[{"issue_id": "Old", "depends_on_id": "New", "type": "supersedes"}]
    )

    bring({"issues.jsonl": lines(old, issue("New"))})

    assert [(row["summary"], row["status"]) for row in stored()] == [("Old", "superseded"), ("New", "pending")]


@pytest.mark.parametrize("reason", ["Won't implement: too rare", "Not a bug", "Unable to reproduce"])
def test_an_issue_that_was_closed_without_a_fix_is_not_solved(reason, bring):
    bring({"issues.jsonl": lines(issue("Slow", issue_type="bug", status="closed", close_reason=reason))})

    assert stored()[0]["status"] == "wont_fix"


def test_task_masters_subtasks_name_their_siblings_and_its_tags_keep_apart(bring):
    bring(SAMPLES["task master"][0])

    assert links() == [
        ("Arabic", "subtask_of", "Port the labels"),
        ("Cut façades", "blocks", "Port the labels"),
        ("Latin", "blocks", "Arabic"),
        ("Latin", "subtask_of", "Port the labels"),
    ]


def test_a_task_with_no_other_date_has_that_of_its_last_change(bring):
    bring({"tasks.json": tasks({"id": 1, "title": "Port", "status": "done", "updatedAt": "2026-05-12T12:00:00Z"})})

    assert stored()[0]["day"] == "2026-05-12"


def test_backlogs_links_lead_to_the_living_task_of_a_number_whatever_its_prefix(bring):
    bring(
        {
            "archive/tasks/task-1.md": task(1, "Given up"),
            "tasks/task-1.md": task(1, "Ship").replace("task-1", "MAP-1"),
            "tasks/task-2.md": task(2, "Port", more="parent_task_id: task-001\n"),
        }
    )

    assert len(stored()) == 3
    assert links() == [("Port", "subtask_of", "Ship")]
