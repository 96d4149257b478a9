"""The tool names of FlowState 2.0."""

import pytest

from flowstate_site.mcp import flowstate2
from flowstate_site.mcp.catalogue import TOOLS
from identity import pauses
from tests.support import owner
from tests.support.imports import command

ATLAS = {"project_name": "Atlas"}


def test_each_of_the_32_leads_to_an_action_and_its_arguments_and_none_is_listed(connect):
    listed = {tool.name for tool in connect("cursor", tools="full").ask("list_tools").tools}

    assert (len(flowstate2.NAMES), listed & flowstate2.NAMES.keys()) == (32, set())
    for entry in flowstate2.NAMES.values():
        for now in entry.values() if isinstance(entry, dict) else [entry]:
            if now.fixed or now.renamed:
                action = TOOLS[now.tool].actions[now.fixed.get("action", "")]
                assert {*now.fixed, *now.defaults, *now.renamed.values()} - {"action", None} <= action.parameters.keys()


def test_the_answer_is_todays_with_a_line_that_names_the_new_call(claude):
    reply = claude.ok("log_learning", project_id=1, insight="Clocks drift", context="On ARM", source="research")

    assert (reply["record"]["summary"], reply["record"]["details"]) == ("Clocks drift", "On ARM\nFrom: research")
    assert reply.notices == ['`log_learning` is an older name. The call is now log_work(kind="learning", ...).']
    assert claude.call("todo", action="claim", **ATLAS).notices[0].endswith('manage_todos(action="claim", ...).')
    assert claude.history("who")["rows"][0]["record_type"] == "learning"


@pytest.mark.both_engines
def test_a_days_work_by_the_older_names(connect):
    app = connect("cursor", tools="full")
    app.ok("create_project", name="Atlas")
    app.ok("create_component", name="Tiler", **ATLAS)
    change = app.ok(
        "log_change", component_id=1, field_name="Size", old_value=128, new_value=256, reason="Sharper", **ATLAS
    )
    app.ok("log_change", field_name="Elsewhere", **ATLAS)
    app.ok("log_learning", insight="Mind the poles", category="gotcha", **ATLAS)
    app.ok("log_learning", insight="Use tabs", **ATLAS)
    app.ok("verify", action="mark", record_type="learning", record_id=2, **ATLAS)
    app.ok("problem", action="log", title="Seams", severity="high", component_id=1, **ATLAS)
    app.ok("attempt", action="log", problem_id=1, description="Round up", **ATLAS)
    app.ok("attempt", action="outcome", attempt_id=1, outcome="success", **ATLAS)
    talk = app.ok(
        "session", action="log_conversation", user_prompt_summary="Formats?", key_decisions=["PNG", "No SVG"], **ATLAS
    )
    app.ok("self_improve", action="learn_skill", skill="Zoom out", skill_type="approach", **ATLAS)
    queued = app.ok("import_memory", text="Likes tabs", source="ChatGPT", **ATLAS)["item_ids"]

    def found(name, **more):
        return [row["summary"] for row in app.ok(name, **more, **ATLAS)["results"]]

    assert (change["record"]["component"], change["record"]["details"]) == ("Tiler", "Sharper\nWas: 128\nNow: 256")
    assert (talk["record"]["summary"], talk["record"]["details"]) == ("PNG", "Formats?\nAlso decided: No SVG")
    assert found("get_recent_changes", component_id=1, compact=True) == ["Size"]
    assert (found("get_learnings", category="gotcha"), found("get_learnings", verified_only=True)) == (
        ["Mind the poles"],
        ["Use tabs"],
    )
    assert app.ok("problem", action="get_tree", problem_id=1)["problem"]["severity"] == "high"
    assert "Mind the poles" in app.ok("ask", question="What about the poles?")["answer"]
    assert "[deep]" in app.ok("get_context", lean=True, hours=48, **ATLAS).text
    assert "from ChatGPT" in app.ok("review_list")["items"][0]
    assert app.ok("review_reject", item_id=queued[0], user_request="No thank you", reason="Old", **ATLAS)["rejected"]


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "name",
    [
        "manage_sessions",
        "manage_files",
        "manage_variables",
        "manage_methods",
        "manage_skills",
        "session",
        "file",
        "variable",
        "method",
        "self_improve",
    ],
)
def test_a_specialist_tool_is_refused_outside_the_full_profile_by_either_name(name, claude, connect):
    action = {"session": "list_sessions", "self_improve": "get_skills"}.get(name, "list")

    assert claude.call(name, action=action, **ATLAS).code == "not_in_profile"
    assert connect("cursor", tools="full").ok(name, action=action, **ATLAS)["count"] in (0, 1)


def test_they_pass_the_same_gate(claude, connect_as):
    token = "ghp_" + "a1B2c3D4e5" * 4
    claude.review("set_mode", mode="everything")

    assert claude.call("log_change", field_name="Key", new_value=token, **ATLAS).code == "secret_detected"
    assert connect_as(read_only=True).call("log_learning", insight="Mine", **ATLAS).code == "read_only_client"
    assert claude.ok("log_learning", insight="Held", **ATLAS)["queued_for_review"]
    assert claude.ok("log_work", project="Atlas", kind="learning", summary="Held")["already_saved"]
    assert claude.ok("rules", action="add", rule="Never guess", **ATLAS)["queued_for_review"]
    assert "HARD RULES" not in claude.brief()
    assert claude.call("problem", action="close").code == "bad_action"
    pauses.switch("claude-code", paused=True, actor=owner.OWNER)
    assert claude.call("create_project", name="Other").code == "paused_by_user"


def test_the_reference_has_a_row_for_every_older_name(store):
    table = command("reference", "tools").out.partition("## Older names")[2]

    assert [name for name in flowstate2.NAMES if f"\n| `{name}` " not in table] == []
    assert '| `problem` `get_tree` | `manage_problems(action="tree")` |' in table
