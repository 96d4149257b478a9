"""Apps and models disagree with schemas in well-known ways."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowstate_site.mcp.catalogue import TOOLS
from memory.models import Conflict, Project
from tests.support.damage import JSON, fewer


@pytest.mark.parametrize("one", [1, "1", " 1 ", 1.0, "#1", "D1", "decision:1", "decision #1"])
def test_a_number_may_arrive_as_text(claude, one):
    claude.log("decision", "Old")

    assert claude.ok("log_work", project="Atlas", kind="decision", summary="New", replaces=one)["replaces"] == 1


@pytest.mark.parametrize("filler", [None, "", "null", ["null"], []])
def test_filler_means_unset(claude, filler):
    unused = dict.fromkeys(["details", "component", "priority", "category", "replaces", "source", "model"], filler)

    reply = claude.ok("log_work", project="Atlas", kind="decision", summary="Plain", evidence=filler, **unused)

    assert not {"details", "component", "source", "model"} & reply["record"].keys()
    assert not {"replaces", "ignored_arguments"} & reply.data.keys()


def test_zero_and_false_in_unused_fields_mean_unset(claude):
    claude.log("decision", "Use Postgres", 1.0, replaces=0, component=0, details=False, priority="none")
    assert not {"component", "details"} & claude.record("D1").keys()
    assert claude.ok("search", query="null")["mode"] == "newest"

    reply = claude.ok("search", query="postgres", project=0, limit="0", since_hours=0, answer="false", offset=0)

    assert (reply["mode"], reply["count"]) == ("keywords", 1)
    assert "ignored_arguments" not in reply.data


@pytest.mark.parametrize(
    "kinds", [["todo"], '["todo"]', "todo", "todo,problem", ["Todo", "null"], ["solution", "todo"]]
)
def test_a_list_may_arrive_as_text(claude, kinds):
    claude.log("decision", "Cache the index")
    claude.log("todo", "Warm the cache")

    assert claude.find("cache", content_types=kinds) == ["Warm the cache"]


@pytest.mark.parametrize(
    ("sent", "stored"), [("123", "123"), (123, "123"), (True, "true"), ('["a"]', '["a"]'), ("null", "null")]
)
def test_text_is_never_read_as_json(claude, sent, stored):
    claude.log("learning", sent)

    assert claude.record("learning:1")["summary"] == stored
    assert claude.find(f'"{stored}"') == [stored]


def test_what_one_report_listed_all_at_once(claude):
    for title in ("One", "Two"):
        claude.log("todo", title, details="Kept")

    claude.ok("manage_todos", action="block", project="Atlas", todo_id="2", blocked_by="[1]", model=None)
    claude.ok("manage_todos", action="update", project="Atlas", todo_id="2", description="", priority="low")

    assert claude.record("todo:2")["blocked_by"] == ["todo #1"]
    for word, is_compact in [("false", False), ("True", True), ("1", True), (0, False)]:
        assert ("details" not in claude.todos("list", compact=word)["items"][0]) == is_compact


@pytest.mark.both_engines
def test_an_empty_string_never_erases_a_field(claude):
    claude.ok("manage_projects", action="update", project="Atlas", description="A VPN")

    claude.ok("manage_projects", action="update", project="Atlas", name="", description="", status="paused")

    assert Project.objects.values_list("name", "description", "status").get() == ("Atlas", "A VPN", "paused")


@pytest.mark.parametrize("alias", [{"project_id": 1}, {"project_name": "atlas"}, {"project": "", "project_id": "1"}])
def test_older_names_for_the_project_argument_work(claude, alias):
    assert claude.ok("log_work", kind="todo", summary="Aliased", **alias)["project_id"] == 1


def test_an_argument_that_was_not_used_is_named_so_that_nothing_is_lost_in_silence(claude):
    reply = claude.ok("log_work", project="Atlas", kind="todo", summary="Fix it", detail="Misspelt")

    assert reply["ignored_arguments"] == ["detail"]


@pytest.mark.parametrize("action", [None, "destroy", 7])
def test_a_wrong_action_lists_the_right_ones(claude, action):
    reply = claude.call("manage_projects", action=action)

    assert reply.code == "bad_action"
    assert "list_components" in reply.text


def test_an_unknown_tool_is_named(claude):
    reply = claude.call("remember")

    assert reply.code == "unknown_tool"
    assert "remember" in reply["message"]


ACTIONS = [(tool.name, action) for tool in TOOLS.values() for action in tool.actions.values()]


def plausible(parameter):
    if parameter.name == "project":
        return st.just("Atlas")
    if parameter.type is date:
        return st.dates().map(str)
    if parameter.choices:
        return st.sampled_from(list(parameter.choices))
    return {Project: st.just("Atlas"), int: st.integers(1, 3), bool: st.booleans()}.get(
        parameter.type, st.text(min_size=1)
    )


@pytest.mark.both_engines
@pytest.mark.long
@pytest.mark.parametrize(("tool", "action"), ACTIONS, ids=[f"{tool}.{action.name}" for tool, action in ACTIONS])
def test_no_input_gives_a_fault(claude, tool, action):
    for kind in ("decision", "todo", "problem"):
        claude.log(kind, f"A {kind} to work on")
    # Mostly good arguments, or nearly every call would stop at the first check.
    good = st.fixed_dictionaries(
        {name: plausible(parameter) for name, parameter in action.parameters.items() if parameter.required},
        optional={
            name: plausible(parameter) for name, parameter in action.parameters.items() if not parameter.required
        },
    )
    wild = st.dictionaries(st.sampled_from([*action.parameters, "model", "window", "project_id"]), JSON, max_size=2)

    @fewer(by=10)
    @given(good, wild)
    def check(good, wild):
        reply = claude.call(tool, action=action.name, **good | wild)
        if action.name == "delete":
            claude.undo("project 1", "#1")
        assert reply.code != "tool_failed", reply.text
        assert len(reply.text.encode()) <= 18_000

    check()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("manage_memory", {"action": "delete", "record_type": "todo", "record_id": "D1"}),
        ("manage_todos", {"action": "add", "title": "Wait", "blocked_by": ["problem #1"]}),
        ("manage_todos", {"action": "claim", "todo_id": "decision:1"}),
        ("manage_todos", {"action": "claim", "todo_id": "attempt #1"}),
    ],
)
def test_the_id_of_another_kind_is_not_taken_for_its_number(claude, tool, arguments):
    for kind in ("decision", "problem", "todo"):
        claude.log(kind, f"A {kind}")

    reply = claude.call(tool, project="Atlas", **arguments)

    assert (reply.code, "takes the id of a todo" in reply.text) == ("bad_request", True)
    assert claude.find("todo") == ["A todo"]


@pytest.mark.both_engines
def test_an_id_says_its_kind_where_that_was_left_open(claude):
    claude.log("decision", "Use tabs")
    claude.log("learning", "Tiles are square")

    claude.log("learning", "Tiles are round", conflicts_with="learning:1", topic="Their shape")

    conflict = Conflict.objects.get()
    assert (conflict.older.summary, conflict.newer.summary) == ("Tiles are square", "Tiles are round")
