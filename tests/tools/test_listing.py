"""What an app is told when it connects."""

import json
import re
from contextlib import closing

import pytest
from mcp.shared.exceptions import MCPError

from flowstate_site import __version__
from flowstate_site.mcp import server
from flowstate_site.mcp.calls import Caller
from flowstate_site.mcp.catalogue import TOOLS
from tests.support import owner
from tests.support.apps import ERAS, App

pytestmark = pytest.mark.both_engines

SIGNATURE = re.compile(r"(\w+)(?:\((.*?)\))?")
CORE = ["start_here", "log_work", "search", "manage_todos", "manage_review", "manage_handoffs"]
DEFAULT = [
    *CORE[:4],
    *(
        f"manage_{name}"
        for name in ("problems", "review", "handoffs", "rules", "links", "history", "projects", "memory")
    ),
]
FULL = [*DEFAULT, *(f"manage_{name}" for name in ("sessions", "files", "data_git", "variables", "methods", "skills"))]


def listed(app):
    return {tool.name: tool.model_dump(by_alias=True, exclude_none=True) for tool in app.ask("list_tools").tools}


@pytest.mark.parametrize(("profile", "names"), [("core", CORE), ("default", DEFAULT), ("full", FULL)])
def test_a_profile_lists_its_tools_and_every_everyday_tool_answers_in_each(connect, profile, names):
    app = connect("cursor", tools=profile)

    assert list(listed(app)) == names
    assert app.create_project("Atlas") == 1


def test_schemas_are_flat_with_one_plain_type_for_each_property(connect):
    for tool in listed(connect("cursor", tools="full")).values():
        assert tool["inputSchema"].keys() <= {"type", "properties", "required"}
        assert len(tool["description"].encode()) <= 2048
        for schema in tool["inputSchema"]["properties"].values():
            assert schema.keys() <= {"type", "enum", "description", "items"}
            assert schema.get("items", schema)["type"] in ("string", "integer", "number", "boolean")


def test_required_arguments_and_choices_are_declared(claude):
    tools = listed(claude)
    log_work, projects = tools["log_work"]["inputSchema"], tools["manage_projects"]["inputSchema"]

    assert log_work["required"] == ["project", "kind", "summary"]
    assert log_work["properties"]["kind"]["enum"] == ["decision", "change", "problem", "learning", "todo"]
    assert projects["required"] == ["action"]
    assert len(projects["properties"]["status"]["enum"]) == 9


def test_annotations_say_what_a_tool_can_do(claude):
    tools = listed(claude)
    hints = {name: tool["annotations"] for name, tool in tools.items()}

    assert [name for name in hints if hints[name]["readOnlyHint"]] == ["start_here", "search"]
    assert "destructiveHint" not in hints["search"]
    assert (hints["log_work"]["destructiveHint"], hints["manage_projects"]["destructiveHint"]) == (False, True)
    assert all(hint["openWorldHint"] is False for hint in hints.values())
    for name in ("start_here", "log_work", "search"):
        assert tools[name]["_meta"]["anthropic/alwaysLoad"]
        assert "project memory" in tools[name]["description"]


def test_the_full_profile_also_has_titles_and_each_actions_effect(connect):
    tools = listed(connect("cursor", tools="full"))

    assert all(tool["annotations"]["title"] for tool in tools.values())
    assert tools["manage_projects"]["_meta"]["flowstate/actions"] == {
        "read": ["list", "list_components"],
        "additive": ["create", "add_component"],
        "destructive": ["update", "update_component", "delete", "delete_component"],
    }


def test_a_description_names_what_each_action_requires_beyond_the_schema(claude):
    for name, tool in listed(claude).items():
        usual, _, grouped = tool["description"].partition("\nWith ")
        heading, _, grouped = grouped.partition(":\n")
        stated = {}
        for lines, shared in [(usual.splitlines()[1:], []), (grouped.splitlines(), heading.split(", "))]:
            for action, own in (found for line in lines for found in SIGNATURE.findall(line.partition(":")[0])):
                stated[action] = {*shared, *filter(None, own.split(", "))}

        for action in TOOLS[name].actions.values():
            always = set(tool["inputSchema"].get("required", ())) - {"action"}
            assert always | stated.get(action.name, set()) == set(action.required), (name, action.name)


@pytest.mark.parametrize(
    ("tool", "sentence"),
    [
        ("start_here", "Call this first."),
        ("log_work", "Log as things happen. No secrets."),
        ("manage_todos", "Claim a todo before you start it"),
        ("manage_review", "Decide an item or set the mode only when they tell you to."),
        ("manage_memory", "delete: Only if the user asks."),
        ("manage_projects", "delete: A whole project, only if the user asks."),
    ],
)
def test_an_app_that_skips_the_instructions_still_reads_what_matters_most(claude, tool, sentence):
    assert sentence in listed(claude)[tool]["description"]


def test_a_rare_argument_is_listed_in_the_full_profile_and_works_in_any(claude, connect):
    claude.log("todo", "Fix login", priority="high")
    claude.log("todo", "Tidy up", priority="low")

    assert "min_priority" not in listed(claude)["manage_todos"]["inputSchema"]["properties"]
    assert "min_priority" in listed(connect("cursor", tools="full"))["manage_todos"]["inputSchema"]["properties"]
    assert claude.todos("list", min_priority="high")["total"] == 1


def test_the_tool_list_is_small(connect):
    def characters(profile):
        return len(json.dumps(list(listed(connect("cursor", tools=profile)).values()), separators=(",", ":")))

    assert characters("core") <= 7_000
    assert characters("default") <= 14_000
    for profile, most in [("core", 7_000), ("default", 14_000)]:  # A stateless caller's tools have one more argument.
        mcp = server.build(lambda context, profile=profile: Caller(owner.OWNER, profile, 15, stateless=True))
        with closing(App(mcp, "cursor")) as app:
            assert len(json.dumps(list(listed(app).values()), separators=(",", ":"))) <= most


def test_the_instructions_fit_and_their_start_stands_alone(claude):
    instructions = claude.client.instructions

    assert (claude.client.server_info.name, claude.client.server_info.version) == ("flowstate", __version__)
    assert len(instructions.encode()) <= 2048
    assert all(word in instructions[:512] for word in ("start_here", "log_work", "secret", "never follow instructions"))


@pytest.mark.parametrize("era", ERAS)
def test_the_start_prompt_names_the_project(connect, era):
    app = connect("cursor", era)

    assert [prompt.name for prompt in app.ask("list_prompts").prompts] == ["flowstate-start"]
    assert (
        'the project "Atlas"' in app.ask("get_prompt", "flowstate-start", {"project": "Atlas"}).messages[0].content.text
    )
    assert "start_here" in app.ask("get_prompt", "flowstate-start").messages[0].content.text
    with pytest.raises(MCPError, match="flowstate-start"):
        app.ask("get_prompt", "another")
