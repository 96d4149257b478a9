import pytest

from identity.actor import Actor, IdentifiedBy
from memory import journal
from memory.models import Project, Record
from tests.support.tables import counting_queries, journaled


def ids(rows):
    return [row["id"] for row in rows]


@pytest.fixture
def three(claude):
    return [claude.log("todo", title) for title in ("Design", "Build", "Ship")]


@pytest.mark.both_engines
def test_a_todo_is_added_with_its_parent_blockers_due_date_and_component(claude, three):
    claude.log("problem", "No signing key", component="Release")

    reply = claude.todos(
        "add",
        title="Sign",
        description="With the new key",
        priority="high",
        parent_todo_id=3,
        blocked_by=[1, 2],
        blocked_by_problem=1,
        due_date="2031-02-03T10:00:00Z",
        component_id=1,
    )

    assert (reply["id"], reply["summary"], reply["priority"], reply["component"]) == (4, "Sign", "urgent", "Release")
    assert (reply["due_date"], reply["subtask_of"]) == ("2031-02-03", 3)
    assert reply["blocked_by"] == ["todo #1", "todo #2", "problem #1"]
    assert (reply["blockers"], reply["parent"]) == ([1, 2, 3], 4)
    assert "#4 (due 2031-02-03) (waits for todo #1) | Sign" in claude.brief()


def test_next_is_own_claims_then_priority_then_under_way_then_due_then_oldest(claude):
    for title, more in [
        ("Old", {}),
        ("New", {}),
        ("Due later", {"due_date": "2031-02-02"}),
        ("Due", {"due_date": "2031-01-01"}),
        ("Under way", {}),
        ("Urgent", {"priority": "urgent"}),
        ("Mine", {"priority": "low"}),
        ("Done", {}),
    ]:
        claude.todos("add", title=title, **more)
    claude.todos("update", 5, status="in_progress")
    claude.todos("update", 8, status="done")
    claude.todos("claim", 7)

    reply = claude.todos("next", limit=10)

    assert [row["summary"] for row in reply["next"]] == [
        "Mine",
        "Urgent",
        "Under way",
        "Due",
        "Due later",
        "Old",
        "New",
    ]
    assert (len(claude.todos("next")["next"]), claude.todos("next")["ready_total"]) == (5, 7)


def test_a_todo_waits_for_its_blockers_and_subtasks_until_they_are_closed(claude, three):
    claude.create_project("Borealis")
    elsewhere = claude.log("todo", "Publish the SDK", "Borealis")
    claude.log("problem", "CI is down")
    claude.todos("block", 1, blocked_by=[elsewhere])
    claude.todos("block", 2, blocked_by_problem=1)
    subtask = claude.todos("add", title="Tag", parent_todo_id=3)["id"]

    waiting = claude.todos("next")
    assert (ids(waiting["next"]), waiting["blocked_total"]) == ([subtask], 3)
    assert [row["blocked_by"] for row in waiting["blocked"]] == [["todo #4"], ["problem #1"], ["subtask todo #5"]]

    claude.todos("update", elsewhere, "Borealis", status="cancelled")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Restarted it")
    claude.todos("update", subtask, status="done")
    assert ids(claude.todos("next")["next"]) == [1, 2, 3]


def test_unblock_removes_the_named_blockers_or_all_and_then_a_blocked_status(claude, three):
    claude.todos("block", 3, blocked_by=[1, 2])
    claude.todos("update", 3, status="blocked")

    partly = claude.todos("unblock", 3, blocked_by=[2])
    assert (partly["unblocked_links"], partly["note"]) == ([2], "It still waits for todo #1.")
    assert claude.todos("claim", 3)["note"].startswith("It still waits for todo #1.")
    assert (claude.record("todo:3")["blocked_by"], claude.record("todo:3")["status"]) == (["todo #1"], "blocked")
    assert claude.todos("unblock", 3)["unblocked_links"] == [1]
    assert 3 in ids(claude.todos("next")["next"])


@pytest.mark.both_engines
def test_list_filters_and_sorts_and_includes_closed_todos_last(claude, three):
    claude.todos("update", 1, priority="critical", status="done")
    claude.todos("update", 2, priority="urgent", due_date="2031-05-05")
    claude.todos("update", 3, priority="low", due_date="2031/1/1")

    def listed(**arguments):
        return ids(claude.todos("list", **arguments)["items"])

    assert (listed(), listed(sort="due"), listed(sort="newest")) == ([2, 3, 1], [3, 2, 1], [3, 2, 1])
    assert (listed(status="done"), listed(priority="high"), listed(min_priority="urgent")) == ([1], [2], [2, 1])
    assert claude.todos("list", min_priority="urgent", sort="due", limit=1)["next_page"] == (
        'manage_todos(action="list", project="Atlas", min_priority="urgent", sort="due", limit=1, offset=1)'
    )


@pytest.mark.both_engines
def test_only_clear_empties_a_field(claude):
    claude.todos("add", title="Ship", description="Carefully", due_date="2031-01-01")

    kept = claude.todos("update", 1, title="", description="", due_date="", status="in_progress")
    cleared = claude.todos("update", 1, clear=["description", "due_date"])

    assert (kept["summary"], kept["details"], kept["due_date"]) == ("Ship", "Carefully", "2031-01-01")
    assert not {"details", "due_date"} & cleared.data.keys()


@pytest.mark.parametrize(
    ("action", "arguments", "code"),
    [
        ("block", {"todo_id": 1, "blocked_by": [3]}, "cycle"),
        ("block", {"todo_id": 1, "blocked_by": [5, 2]}, "cycle"),
        ("add", {"title": "Circular", "parent_todo_id": 1, "blocked_by": [3]}, "cycle"),
        ("block", {"todo_id": 1, "blocked_by": [1]}, "self_link"),
        ("block", {"todo_id": 1}, "blocker_required"),
        ("block", {"todo_id": 1, "blocked_by": [99]}, "record_not_found"),
        ("add", {"title": "Own blocker", "blocked_by": [6]}, "record_not_found"),
        ("block", {"todo_id": 4, "blocked_by": [1]}, "todo_closed"),
        ("claim", {"todo_id": 4}, "todo_closed"),
        ("handoff", {"todo_id": 4}, "todo_closed"),
        *((action, {"todo_id": 5}, "project_mismatch") for action in ("update", "claim", "release", "unblock")),
        ("add", {"title": "Orphan", "parent_todo_id": 5}, "project_mismatch"),
        ("update", {"status": "done"}, "todo_id_required"),
        ("update", {"todo_id": 1, "status": "solved"}, "bad_request"),
        *(("update", {"todo_id": 1, "due_date": day}, "bad_request") for day in ("01/02/2031", "2031-02-30", "soon")),
        *(("claim", {"todo_id": 1, "minutes": minutes}, "bad_minutes") for minutes in (0, "0", 121, -5)),
        ("add", {}, "summary_required"),
        ("list", {"sort": "random"}, "bad_sort"),
    ],
)
@pytest.mark.long
def test_bad_input_gets_its_own_code_and_changes_nothing(claude, three, action, arguments, code):
    claude.todos("block", 2, blocked_by=[1])
    claude.links("add", link_type="subtask_of", item_id=2, target_id=3)
    claude.todos("update", claude.log("todo", "Finished"), status="done")
    claude.log("todo", "Elsewhere", claude.create_project("Borealis"))
    before = journaled()

    assert claude.todos(action, **arguments).code == code
    assert journaled() == before


@pytest.mark.long
def test_with_2000_long_todos_every_answer_fits_and_costs_the_same_queries(claude, cursor):
    def queries():
        calls = [("manage_todos", {"action": action}) for action in ("list", "next")]
        calls += [("manage_todos", {"action": "next", "limit": 100}), ("search", {"query": "部署"})]
        counts = []
        for tool, arguments in [*calls, *(("start_here", {"size": size}) for size in ("quick", "standard", "deep"))]:
            with counting_queries() as counted:
                reply = claude.ok(tool, project="Atlas", **arguments)
            assert len(reply.text.encode()) <= 18_000
            assert len(reply.text) <= {"quick": 1500, "standard": 4000}.get(arguments.get("size"), 18_000)
            counts.append(len([statement for statement in counted if not statement.startswith("PRAGMA")]))
        return counts

    def add(numbers, tangled):
        atlas, actor = Project.objects.get(), Actor(app="filler", identified_by=IdentifiedBy.SELF_REPORTED)
        with journal.change(actor, project=atlas) as change:
            for number in numbers:
                words = {"summary": f"{number} " + "部署" * 150, "details": "long details " * 300}
                work = {"kind": "todo", "status": "pending", "priority": 1 + number % 4}
                change.create(Record(project=atlas, number=number, author=change.entry.author, **words, **work))
        for number in tangled:
            assert not claude.todos("block", number, blocked_by=[1]).is_error
            assert not cursor.todos("claim", number - 1).is_error

    add(range(1, 111), [108])
    few = queries()
    add(range(111, 2001), range(1920, 2001, 4))

    assert queries() == few
    page = claude.todos("list")
    assert (page["total"], claude.todos("next")["blocked_total"]) == (2000, 22)
    assert page["next_page"].endswith(f"offset={len(page['items'])})")
    assert "of 2000):" in claude.brief()
