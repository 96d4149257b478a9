"""Which of an app's events bring records. The shapes are those that the apps send."""

import json

import pytest

from memory.guards import disk
from tests.support.briefs import own_words
from tests.support.git import git, repository
from tests.support.hooks import DECISION, ERROR, FILE, GOTCHA, PROMPT, SOLUTION, Session


def test_a_prompt_brings_its_records_in_each_app_that_takes_them(chat):
    events = {"claude-code": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}

    for app, name in (events | {"cursor": "beforeSubmitPrompt"}).items():
        assert DECISION in chat.another().hears(app, name, prompt=PROMPT), app


def test_the_prompt_of_a_run_without_a_terminal_counts_as_typed(chat):
    assert DECISION in chat.prompts(PROMPT, source="sdk")


def test_a_prompt_that_no_person_typed_brings_nothing(chat):
    reminder = f"An automatic note from FlowState, not from the user, and given only once: {PROMPT}"

    assert chat.prompts(PROMPT, source="schedule_wakeup") == ""
    assert chat.prompts(f"<task-notification>\n<result>{PROMPT}</result>\n</task-notification>") == ""
    assert chat.hears("cursor", "beforeSubmitPrompt", prompt=reminder) == ""
    assert chat.hears("codex", "UserPromptSubmit", prompt=PROMPT, agent_id="a1") == ""


def test_the_brief_that_gemini_puts_before_a_prompt_is_no_part_of_it(chat):
    assert chat.hears("gemini", "BeforeAgent", prompt=f"<hook_context>{PROMPT}</hook_context>\n\nhello") == ""


def test_a_file_tool_brings_the_files_records_in_each_app(chat):
    path = str(chat.folder.parent / FILE)
    patch = "*** Begin Patch\r\n*** Update File: web/app.js\r\n@@\r\n-a\r\n+b\r\n*** End Patch"

    for app, name, tool, arguments in [
        ("claude-code", "PostToolUse", "Read", {"file_path": path}),
        ("claude-code", "PreToolUse", "Edit", {"file_path": path}),
        ("codex", "PostToolUse", "apply_patch", {"command": patch}),
        ("gemini", "AfterTool", "replace", {"file_path": "web/app.js"}),
        ("cursor", "postToolUse", "Write", {"file_path": path}),
        ("vscode", "PostToolUse", "multi_replace_string_in_file", {"replacements": [{"filePath": path}]}),
    ]:
        assert GOTCHA in chat.another().hears(app, name, tool_name=tool, tool_input=arguments), tool


def runs(chat, command):
    return chat.another().hears("codex", "PostToolUse", tool_name="Bash", tool_input={"command": command})


def test_a_plain_shell_read_brings_the_files_records(chat):
    for command in [
        "sed -n '1,200p' web/app.js",
        "git status\nnl -ba ./web/app.js | head",
        '(cd web && /bin/cat "app.js") 2>&1',
        "cd packages; tail -n 5 web/app.js",  # The event's folder is where it ended.
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: web/app.js\n*** End Patch\nEOF",
    ]:
        assert GOTCHA in runs(chat, command), command


def test_a_command_that_only_mentions_a_file_brings_nothing(chat):
    for command in ["ls web/app.js", "echo 'cat web/app.js'", "cat >notes <<EOF\ncat web/app.js\nEOF", "cat 'web/"]:
        assert runs(chat, command) == "", command


@pytest.mark.parametrize(
    "name", ["src\\db.py", "./src/db.py", "c:/code/src/db.py", "/c/code/src/db.py", "/c:/code/src/db.py"]
)
def test_each_windows_spelling_names_the_same_file(name):
    assert disk.full_path(name, "/c:/code", "win32") == "C:\\code\\src\\db.py"


def test_a_file_in_a_worktree_is_the_same_file(chat):
    worktree = chat.folder.parent / ".claude/worktrees/fix"
    git(chat.folder, "worktree", "add", "--quiet", worktree)

    assert GOTCHA in chat.reads(worktree / FILE)
    assert GOTCHA in Session(chat.computer, worktree).reads(FILE)


def test_a_file_of_the_same_name_outside_the_project_brings_nothing(running, project, chat, tmp_path):
    untied, other = repository(tmp_path / "untied"), repository(tmp_path / "other")
    running.claude.create_project(f"{project} other", folder=str(other))

    assert chat.reads(untied / FILE) == ""
    assert chat.reads(f"../../other/{FILE}") == ""


def test_an_untied_folder_brings_nothing(running, chat, tmp_path):
    elsewhere = Session(running, repository(tmp_path / "untied"))

    assert [elsewhere.prompts(PROMPT), elsewhere.reads(FILE), elsewhere.fails(ERROR)] == ["", "", ""]


def ending(app, tmp_path, code):
    """The event, with its name, that an app sends when a command has printed the error and ended with this code."""
    command = {"tool_input": {"command": "make test"}, "tool_use_id": "call_1"}
    if app == "claude-code":
        if code == 0:
            return "PostToolUse", {**command, "tool_name": "Bash", "tool_response": {"stdout": ERROR}}
        return "PostToolUseFailure", {**command, "tool_name": "Bash", "error": f"Exit code {code}\n{ERROR}"}
    if app == "gemini":
        status = f"Exit Code: {code}\n" if code else ""
        report = f"<untrusted_context>\nOutput: {ERROR}\n{status}Process Group PGID: 7\n</untrusted_context>"
        return "AfterTool", {**command, "tool_name": "run_shell_command", "tool_response": {"llmContent": report}}
    if app == "cursor":
        result = json.dumps({"exitCode": code, "stderr": ERROR})
        return "postToolUse", {**command, "tool_name": "Shell", "tool_output": result}
    lines = [
        {"call_id": "call_1"},
        {"item": {"id": "call_1", "exit_code": code}},
        {"item": {"id": "x", "exit_code": 9}},
    ]
    transcript = tmp_path / "rollout-1.jsonl"
    transcript.write_text("".join(json.dumps({"payload": line}) + "\n" for line in lines))
    return "PostToolUse", {**command, "tool_name": "Bash", "tool_response": ERROR, "transcript_path": str(transcript)}


@pytest.mark.parametrize("app", ["claude-code", "codex", "gemini", "cursor"])
def test_a_command_brings_the_solution_only_if_it_failed(chat, tmp_path, app):
    def after(code):
        name, event = ending(app, tmp_path, code)
        return chat.hears(app, name, **event)

    assert after(0) == ""
    assert after(130) == ""
    assert SOLUTION in after(2)


def test_a_command_that_the_user_stopped_or_refused_brings_nothing(chat):
    failure = {"tool_name": "Shell", "tool_input": {"command": "make test"}, "error_message": ERROR}

    assert chat.fails(ERROR, command="cat web/app.js; make", is_interrupt=True) == ""
    assert chat.hears("cursor", "postToolUseFailure", **failure, failure_type="permission_denied") == ""
    assert SOLUTION in chat.hears("cursor", "postToolUseFailure", **failure, failure_type="error")


def test_without_codexs_transcript_an_error_counts_unless_a_file_was_printed(chat):
    def after(command):
        return chat.hears(
            "codex", "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=ERROR
        )

    (chat.folder / "old.log").write_text(ERROR)

    assert after("cat old.log") == ""
    assert SOLUTION in after("make test")


@pytest.mark.long
def test_each_subagent_starts_once_with_the_hard_rules_outside_the_fence(running, project, chat):
    assert chat.hears("claude-code", "SubagentStart", agent_id="before") == ""
    running.add_rules(project, ["Never push to main"])

    for app in ("claude-code", "codex", "vscode"):
        rules = chat.hears(app, "SubagentStart", agent_id=app)
        assert any("Never push to main (set by the user)" in line for line in own_words(rules))
        assert DECISION not in rules
        assert chat.hears(app, "SubagentStart", agent_id=app) == ""


def test_an_app_that_would_drop_the_text_or_refuse_the_call_gets_none_and_loses_none(chat):
    read = {"tool_name": "Read", "tool_input": {"file_path": str(chat.folder.parent / FILE)}}

    assert chat.send("vscode", "UserPromptSubmit", "--app", "claude-code", prompt=PROMPT) is None
    assert chat.send("grok", "post_tool_use", "--app", "claude-code", **read) is None
    assert chat.send("cursor", "preToolUse", "--app", "claude-code", **read) is None
    assert GOTCHA in chat.hears("cursor", "postToolUse", **read)


def test_a_huge_prompt_or_output_is_judged_by_its_ends(chat):
    filler = "." * 3_000_000

    assert DECISION in chat.prompts(f"{PROMPT}\n{filler}")
    assert SOLUTION in chat.fails(f"{filler}\n{ERROR}")


@pytest.mark.long
def test_fields_of_the_wrong_kind_bring_nothing_and_no_complaint(chat):
    for odd in [None, 7, ["x"], {"command": 1, "file_path": [], "files": [3]}, "\0\ud83d", "x" * 100_000]:
        assert chat.prompts(odd) == ""
        for app, name, tool in [("codex", "PostToolUse", "Bash"), ("gemini", "AfterTool", "read_file")]:
            inside = {"command": odd, "file_path": odd}
            for arguments in (odd, inside):
                call = {"tool_input": arguments, "tool_response": odd, "transcript_path": odd, "tool_use_id": odd}
                assert chat.hears(app, name, tool_name=tool, **call) == ""
