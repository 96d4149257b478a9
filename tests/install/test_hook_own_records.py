"""A chat's hooks do not tell it what it has saved itself."""

import json

import pytest

from tests.support.hooks import DECISION, ERROR, FILE, GOTCHA, PROMPT, SOLUTION


def as_result(text):
    return {"content": [{"type": "text", "text": text}]}


# The event after a call of an MCP tool, and its fields for that tool's name and the text of its answer.
AFTER_A_CALL = {
    "claude-code": (
        "PostToolUse",
        lambda tool, text: {"tool_name": f"mcp__flowstate__{tool}", "tool_response": as_result(text)["content"]},
    ),
    "codex": (
        "PostToolUse",
        lambda tool, text: {"tool_name": f"mcp__flowstate__{tool}", "tool_response": as_result(text)},
    ),
    "gemini": (
        "AfterTool",
        lambda tool, text: {"tool_name": f"mcp_flowstate_{tool}", "tool_response": {"llmContent": [{"text": text}]}},
    ),
    "cursor": (
        "postToolUse",
        lambda tool, text: {"tool_name": f"MCP:{tool}", "tool_output": json.dumps(as_result(text))},
    ),
}


@pytest.fixture
def calls(running, project, session):
    """Call a tool in the session, and run the hook that follows."""

    def call(tool, app="claude-code", agent_id="", **arguments):
        reply = running.claude.ok(tool, project=project, **arguments)
        name, fields = AFTER_A_CALL[app]
        assert session.hears(app, name, agent_id=agent_id, **fields(tool, reply.text)) == ""
        return reply

    return call


@pytest.mark.parametrize(
    ("app", "prompt_event"),
    [
        ("claude-code", "UserPromptSubmit"),
        ("codex", "UserPromptSubmit"),
        ("gemini", "BeforeAgent"),
        ("cursor", "beforeSubmitPrompt"),
    ],
)
def test_a_prompt_brings_a_new_decision_to_every_chat_but_the_one_that_logged_it(calls, session, app, prompt_event):
    calls("log_work", app, kind="decision", summary=DECISION)

    assert session.hears(app, prompt_event, prompt=PROMPT) == ""
    assert DECISION in session.another().hears(app, prompt_event, prompt=PROMPT)


def test_a_file_brings_only_the_gotchas_that_others_logged(running, project, calls, session):
    theirs = "The bundle is cached for a year"
    calls("log_work", kind="learning", summary=GOTCHA, category="gotcha", files=[FILE])
    running.claude.log("learning", theirs, project, category="gotcha", files=[FILE])

    heard = session.reads("web/app.js")

    assert theirs in heard
    assert GOTCHA not in heard


def test_a_chat_is_told_its_own_record_after_a_compaction(calls, session):
    calls("log_work", kind="decision", summary=DECISION)

    session.send("claude-code", "PreCompact", trigger="auto")

    assert DECISION in session.prompts(PROMPT)


def test_a_chat_is_told_what_its_subagent_logged(calls, session):
    calls("log_work", agent_id="a1", kind="decision", summary=DECISION)

    assert DECISION in session.prompts(PROMPT)


def test_a_chat_is_not_told_its_own_solution_to_its_own_problem(calls, session):
    problem = calls("log_work", kind="problem", summary=f"Tests fail with {ERROR}")["record"]["id"]
    calls("manage_problems", action="solve", problem_id=problem, summary=SOLUTION)

    assert session.fails(ERROR) == ""
    assert SOLUTION in session.another().fails(ERROR)


def test_a_chat_is_told_of_its_own_problem_once_another_has_solved_it(running, project, calls, session):
    problem = calls("log_work", kind="problem", summary=f"Tests fail with {ERROR}")["record"]["id"]

    running.claude.ok("manage_problems", action="solve", project=project, problem_id=problem, summary=SOLUTION)

    assert SOLUTION in session.fails(ERROR)


def test_a_decision_stays_the_chats_own_when_it_goes_on_to_say_which_one_it_replaces(running, project, calls, session):
    former = running.claude.log("decision", "Read every statement with a library", project)
    new = calls("log_work", kind="decision", summary=DECISION)["record"]["id"]
    calls("manage_links", action="add", link_type="supersedes", item_id=new, target_id=former)

    assert session.prompts(PROMPT) == ""


def test_a_chat_is_told_of_its_own_decision_once_another_has_disputed_it(running, project, calls, session):
    own = calls("log_work", kind="decision", summary=DECISION)["record"]["id"]

    running.claude.log("decision", "Parse with a real grammar", project, conflicts_with=own)

    assert "(unsettled: may conflict with #" in session.prompts(PROMPT)
