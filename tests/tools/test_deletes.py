import json
from itertools import permutations

import pytest

from flowstate_site.service import jobs
from tests.support.clock import later
from tests.support.tables import journaled


@pytest.fixture(autouse=True)
def backups(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    return tmp_path / "backups"


@pytest.fixture
def projects(claude):
    return lambda action, project="Atlas", **more: claude.call(
        "manage_projects", action=action, project=project, **more
    )


@pytest.fixture
def busy_project(claude, cursor, projects):
    projects("add_component", name="Server")
    projects("add_component", name="Auth", parent_component_id=1)
    claude.create_project("Borealis")
    claude.links("add", "Borealis", target_project="Atlas", target_component="Auth")
    claude.log("change", "Hash passwords", component="Auth")
    claude.log("learning", "Salt them", "Borealis", component="Auth")
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", replaces=1)
    claude.log("problem", "Login stalls")
    for parent in (None, 1):
        claude.ok(
            "manage_problems",
            action="add_attempt",
            project="Atlas",
            problem_id=1,
            description="Try",
            parent_attempt_id=parent,
        )
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Fixed", winning_attempt_id=2)
    claude.todos("add", title="Ship", blocked_by=[1], blocked_by_problem=1)
    claude.todos("handoff", 2, where_i_was="Half way")
    assert cursor.todos("claim", 2)["claimed"]


@pytest.mark.parametrize(
    ("reference", "along", "changed"),
    [
        ("problem 1", {"attempts": 2, "solutions": 1, "links": 1}, 0),
        ("attempt 1", {"attempts": 1}, 1),
        ("decision 2", {"links": 1}, 1),
        ("todo 2", {"links": 2}, 1),
        ("change 1", {}, 0),
        ("handoff 1", {}, 0),
        ("link 1", {}, 0),
        ("component 1", {"components": 1, "links": 1}, 2),
        (
            "project 1",
            {"components": 3, "changes": 1, "decisions": 2, "problems": 1, "todos": 1}
            | {"attempts": 2, "solutions": 1, "links": 4, "handoffs": 1},
            1,
        ),
    ],
)
@pytest.mark.long
def test_a_delete_says_what_went_and_undo_brings_all_of_it_back_exactly(
    claude, cursor, projects, busy_project, reference, along, changed
):
    before, found = journaled(), claude.find("passwords postgres redis login ship auth")
    special = {"component 1": ("delete_component", {"component_id": 1}), "project 1": ("delete", {})}

    reply = (
        projects(special[reference][0], **special[reference][1])
        if reference in special
        else claude.memory("delete", reference)
    )

    assert (reply["deleted"]["with"], reply["deleted"]["changed_rows"]) == (along, changed)
    assert len(journaled()) < len(before)
    assert reply["undo"] in reply["note"]
    assert f"by claude-code: {reference.replace(' ', ' #')}. To undo: {reply['undo']}" in cursor.brief(size="quick")

    restored = eval(reply["undo"], {"manage_history": lambda **arguments: cursor.ok("manage_history", **arguments)})
    assert "skipped" not in restored.data
    assert journaled() == before
    assert claude.find("passwords postgres redis login ship auth") == found
    assert "To undo" not in cursor.brief()


def test_what_is_deleted_leaves_the_brief_and_search_and_its_line_lasts_a_week(claude):
    claude.log("decision", "Use Postgres")

    claude.memory("delete", "decision 1")

    assert ("Postgres" in claude.brief(), claude.find("postgres")) == (False, [])
    with later(days=6):
        assert "decision #1. To undo" in claude.brief()
    with later(days=8):
        assert "To undo" not in claude.brief()
        assert not claude.undo("decision 1").is_error


@pytest.mark.both_engines
def test_the_safety_copy_holds_what_was_deleted_and_outlasts_a_week_of_upkeep(claude, projects, backups):
    claude.log("decision", "Use Postgres", details="部署")
    claude.log("todo", "Ship")

    bundle = backups / claude.memory("delete", "decision 1")["safety_copy"]
    whole = backups / projects("delete")["safety_copy"]
    with later(days=7):
        jobs.run_due()

    assert [row["fields"]["details"] for row in json.loads(bundle.read_bytes())["rows"]] == ["部署"]
    assert [row["fields"].get("summary") for row in json.loads(whole.read_bytes())["rows"]] == [None, "Ship"]


def test_no_copy_means_no_delete(claude, projects, backups):
    claude.log("change", "Keep me")
    backups.touch()
    before = journaled()

    replies = [claude.memory("delete", "change 1"), projects("delete_component", component_id=1), projects("delete")]

    assert [reply.code for reply in replies] == ["safety_copy_failed"] * 3
    assert journaled() == before


def test_undoing_the_undo_of_a_delete_is_refused_by_any_of_its_rows(claude, busy_project):
    claude.memory("delete", "decision 2")
    undo = claude.undo("decision 2")["undo_edit_id"]
    before = journaled()

    replies = [
        claude.undo("decision 2"),
        claude.undo("decision 1"),
        claude.undo("link 2"),
        claude.history("undo", edit_id=undo),
    ]

    assert [reply.code for reply in replies] == ["delete_needs_approval"] * 4
    assert journaled() == before


@pytest.mark.both_engines
@pytest.mark.long
def test_a_restore_without_its_parent_is_refused_until_the_parent_is_back(claude, projects, busy_project):
    claude.memory("delete", "attempt 2")
    claude.memory("delete", "problem 1")
    projects("delete")
    before = journaled()

    assert [claude.undo(reference).code for reference in ("attempt 2", "problem 1")] == ["parent_missing"] * 2
    assert journaled() == before
    assert [claude.undo(reference).code for reference in ("project 1", "problem 1", "attempt 2")] == [None] * 3


@pytest.mark.both_engines
@pytest.mark.long
def test_a_restore_that_clashes_with_a_newer_name_is_refused(claude, projects, busy_project):
    projects("delete_component", component_id=1)
    projects("add_component", name="server")
    assert claude.undo("component 1").code == claude.undo("component 2").code == "restore_conflict"

    projects("delete")
    claude.create_project("Atlas", description="A newcomer")
    before = journaled()
    assert claude.undo("project 1").code == "restore_conflict"
    assert journaled() == before

    projects("update", name="Newcomer")
    assert not claude.undo("project 1").is_error


@pytest.mark.both_engines
@pytest.mark.long
def test_a_restore_does_without_what_has_gone_since_and_says_so(claude, cursor, projects, busy_project):
    claude.memory("delete", "todo 2")
    claude.memory("delete", "change 1")
    claude.memory("delete", "problem 1")
    projects("delete_component", component_id=2)
    cursor.close()

    todo, change = claude.undo("todo 2"), claude.undo("change 1")

    assert [skip["why"] for skip in todo["skipped"]] == ["it needs problem #1, which is deleted"]
    assert claude.record("todo:2")["blocked_by"] == ["todo #1"]
    assert change["skipped"][0] == {
        "record_type": "change",
        "record_id": 1,
        "why": "it needs component #2, which is deleted",
    }
    assert "component" not in claude.record("change:1")


@pytest.mark.long
@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    "references",
    [
        ("todo 1", "todo 2", "problem 1"),
        ("decision 2", "decision 1", "handoff 1"),
        ("component 2", "change 1", "component 1"),
    ],
    ids=["blockers", "successor", "component"],
)
def test_deletes_undone_in_any_order_lose_nothing(claude, cursor, projects, busy_project, references, order):
    def without_times():
        return {key: {**row, "updated_at": None} for key, row in journaled().items()}

    cursor.todos("release", 2)
    before = without_times()
    for reference in references:
        record_type, number = reference.split()
        reply = (
            projects("delete_component", component_id=number)
            if record_type == "component"
            else claude.memory("delete", reference, "Borealis" if reference == "todo 1" else "Atlas")
        )
        assert not reply.is_error

    # A component cannot come back before the one that it was inside.
    waiting = [references[n] for n in order]
    for _ in range(2):
        waiting = [name for name in waiting if claude.undo(name, "Borealis" if name == "todo 1" else "Atlas").is_error]

    assert (waiting, without_times()) == ([], before)


def test_a_delete_tells_of_a_claim_and_of_a_decision_that_is_current_again(claude, cursor, busy_project):
    assert "claimed by cursor" in claude.memory("delete", "todo 2")["claim_warning"]
    assert "No longer replaced: decision #1." in claude.memory("delete", "decision 2")["note"]

    missing = cursor.todos("renew", 2)
    assert (missing.code, missing["message"]) == ("record_not_found", "todo #2 was deleted by claude-code.")
    assert 'record_type="todo", record_id=2' in missing["next"]


def test_a_deleted_projects_history_is_still_there_and_its_number_is_not_reused(claude, projects):
    claude.log("todo", "Ship")
    projects("delete")

    assert claude.history("list")["history"][0]["changes"] == {"deleted": True}
    assert claude.history("who", project="#1")["rows"][0]["project"] == "Atlas (deleted)"
    assert claude.call("log_work", project="Atlas", kind="todo", summary="Late").code == "project_not_found"
    assert claude.create_project("Borealis") == 2


@pytest.fixture
def chain(claude):
    """Three decisions, each replacing the one before. Returns a function that lists the current ones."""
    claude.log("decision", "Use SQLite")
    claude.log("decision", "Use MySQL", replaces=1)
    claude.log("decision", "Use Postgres", replaces=2)
    return lambda: [name for name in ("SQLite", "MySQL", "Postgres") if "status" not in standing(claude, name)]


def standing(app, word):
    found = app.ok("search", query=word)["results"]
    return next((row for row in found if word in row["summary"]), {"status": "deleted"})


def test_deleting_the_middle_of_a_chain_leaves_the_oldest_replaced_by_the_newest(claude, chain):
    claude.memory("delete", "decision 2")

    assert chain() == ["Postgres"]
    assert claude.record("D1")["replaced_by"] == 3


@pytest.mark.parametrize("deleting", [(2, 3), (3, 2), (1, 2, 3), (2, 1, 3), (3, 1, 2)], ids=str)
@pytest.mark.parametrize("restoring", [(1, 2, 3), (3, 2, 1), (1, 3, 2), (2, 1, 3)], ids=str)
@pytest.mark.long
def test_only_the_newest_of_a_chain_is_current_however_it_is_deleted_and_restored(claude, chain, deleting, restoring):
    claude.log("decision", "Use Spanner", replaces=3)

    for number in deleting:
        claude.memory("delete", f"decision {number}")
        assert chain() == []
    for number in (each for each in restoring if each in deleting):
        assert not claude.undo(f"decision {number}").is_error
        assert chain() == []

    assert [claude.record(name)["replaced_by"] for name in ("D1", "D2", "D3")] == [2, 3, 4]


@pytest.mark.both_engines
def test_restoring_the_newest_of_a_chain_retires_the_oldest_though_the_middle_is_still_deleted(claude, chain):
    claude.memory("delete", "decision 3")
    claude.memory("delete", "decision 2")
    assert chain() == ["SQLite"]

    claude.undo("decision 3")

    assert chain() == ["Postgres"]
