"""The hook refuses what a guard forbids, in each app's words and in the folders where the rule holds."""

import json
import shutil
import sys

import pytest

from flowstate_site.lib import home
from tests.support import owner
from tests.support.git import git, repository
from tests.support.guards import hook, refusal
from tests.support.tool_calls import FORCE_PUSH, NO_EDITS, NO_FORCE, RELEASED, claude_code, editing, running

APPS = ["claude-code", "codex", "gemini", "cursor", "vscode", "grok", "windsurf"]


def events(app, folder, command, path):
    """Return the app's event for a command, and its event for an edit."""
    cwd, file = str(folder), str(folder / path)
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
    snake = {"session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse"}
    gemini = {**snake, "hook_event_name": "BeforeTool", "timestamp": "2026-01-01T00:00:00Z"}
    cursor = {"conversation_id": "s", "workspace_roots": [cwd]}
    vscode = {"sessionId": "s", "cwd": cwd, "hookEventName": "PreToolUse"}
    grok = {"sessionId": "s", "cwd": cwd, "workspaceRoot": cwd, "hookEventName": "pre_tool_use"}

    def call(base, tool, **arguments):
        return {**base, "tool_name": tool, "tool_input": arguments}

    return {
        "claude-code": [call(snake, "Bash", command=command), call(snake, "Write", file_path=file)],
        "codex": [call(snake, "Bash", command=command), call(snake, "apply_patch", command=patch)],
        "gemini": [call(gemini, "run_shell_command", command=command), call(gemini, "replace", file_path=path)],
        "cursor": [
            {**cursor, "hook_event_name": "beforeShellExecution", "command": command, "cwd": ""},
            call({**cursor, "hook_event_name": "preToolUse"}, "Write", file_path=file),
        ],
        "vscode": [call(vscode, "run_in_terminal", command=command), call(vscode, "create_file", filePath=file)],
        "grok": [
            {**grok, "toolName": "run_terminal_command", "toolInput": {"command": command}},
            {**grok, "toolName": "search_replace", "toolInput": {"file_path": path}},
        ],
        "windsurf": [
            {"agent_action_name": "pre_run_command", "tool_info": {"command_line": command, "cwd": cwd}},
            {"agent_action_name": "pre_write_code", "tool_info": {"file_path": file}},
        ],
    }[app]


def reason_in(app, done):
    if app == "windsurf":
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr
    assert (done.returncode, done.stderr) == (0, "")
    answer = json.loads(done.stdout)
    if app == "cursor":
        assert answer["permission"] == "deny"
        return answer["agent_message"]
    if app in ("gemini", "grok"):
        assert answer["decision"] == "deny"
        return answer["reason"]
    assert answer["hookSpecificOutput"].items() >= {"hookEventName": "PreToolUse", "permissionDecision": "deny"}.items()
    return answer["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize("app", APPS)
def test_each_app_is_refused_in_its_own_words_and_told_the_rule(guarded, app):
    command, edit = events(app, guarded, "git push origin main --force", RELEASED)

    assert f"R1: {NO_FORCE}" in reason_in(app, hook(command, "--guards", "--app", app))
    assert f"R2: {NO_EDITS}" in reason_in(app, hook(edit, "--guards", "--app", app))


@pytest.mark.parametrize("app", APPS)
def test_no_app_is_given_an_approval_or_any_answer_for_an_allowed_call(guarded, app):
    for event in events(app, guarded, "git push origin main", "shop/migrations/0010_prices.py"):
        done = hook(event, "--guards", "--app", app)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_hook_that_was_written_by_hand_without_the_flag_refuses_too(guarded):
    assert NO_FORCE in reason_in("claude-code", hook(running(guarded)))


def test_reads_are_never_stopped(guarded):
    assert not refusal(claude_code(guarded, "Read", {"file_path": str(guarded / RELEASED)}))
    assert not refusal(running(guarded, f"cat {RELEASED} | grep table > /dev/null"))


def test_a_write_by_the_shell_is_refused(guarded):
    assert NO_EDITS in refusal(running(guarded, "cd shop/migrations && sed -i s/a/b/ 0001_initial.py"))


def test_a_call_that_has_run_is_not_refused_afterwards(guarded):
    assert not refusal(running(guarded, hook_event_name="PostToolUse"))


def test_a_projects_guards_hold_in_no_other_folder(guarded, claude, tmp_path):
    other = repository(tmp_path / "borealis")
    claude.create_project("Borealis", folder=str(other))

    assert [refusal(event) for folder in (other, tmp_path) for event in (running(folder), editing(folder))] == [""] * 4


def test_they_hold_for_a_chat_elsewhere_that_reaches_into_the_project(guarded, tmp_path):
    assert refusal(running(tmp_path, f"git -C '{guarded}' push --force"))
    assert refusal(editing(tmp_path, guarded / RELEASED))


def test_they_hold_for_a_chat_that_began_in_the_project_and_has_changed_folder(guarded, tmp_path):
    assert refusal(running(tmp_path), CLAUDE_PROJECT_DIR=str(guarded))


def test_they_hold_in_a_worktree_and_in_another_clone(guarded, tmp_path):
    git(guarded, "worktree", "add", "--quiet", tmp_path / "worktree")
    git(tmp_path, "clone", "--quiet", guarded, "clone")

    assert all(refusal(editing(tmp_path / name)) for name in ("worktree", "clone"))


def test_they_follow_a_repository_that_was_moved_while_no_service_ran(guarded, tmp_path):
    moved = guarded.rename(tmp_path / "moved")

    assert refusal(running(moved))


def test_an_app_does_not_shed_them_by_tying_the_source_of_a_nested_clone_elsewhere(guarded, claude, tmp_path):
    source = repository(tmp_path / "source")
    git(guarded, "clone", "--quiet", source, "vendor")
    claude.create_project("Lax", folder=str(source))

    assert refusal(running(guarded / "vendor"))


def test_they_end_where_the_owner_has_tied_a_part_to_another_project(guarded, claude):
    claude.create_project("Web")
    assert owner.run("projects", "bind", "Web", guarded / "packages", "--subfolder").status == 0

    assert not refusal(running(guarded / "packages"))


def test_everywheres_guards_hold_in_all_folders(repo, tmp_path):
    owner.add_rule(NO_FORCE, "Everywhere", commands=(FORCE_PUSH,), paths=("migrations/000*",))

    assert all(refusal(event) for folder in (repo, tmp_path) for event in (running(folder), editing(folder)))


def test_a_path_is_not_matched_against_the_folders_above_the_repository(repo, tmp_path):
    owner.add_rule("Never edit what is built", "Everywhere", paths=("build",))
    inside = repository(tmp_path / "build" / "app")

    assert not refusal(editing(tmp_path, inside / "main.py"))
    assert refusal(editing(tmp_path, inside / "build/main.js"))


def test_outside_a_repository_a_path_starts_from_the_chats_folder(repo, tmp_path):
    owner.add_rule("Leave the sources alone", "Everywhere", paths=("src", "./Makefile"))
    (notes := tmp_path / "src/notes").mkdir(parents=True)

    assert not refusal(editing(notes, "todo.txt"))
    assert refusal(editing(notes, "Makefile"))


def test_gemini_is_refused_a_guarded_file_that_it_would_find_by_its_name(guarded):
    (guarded / RELEASED).parent.mkdir(parents=True)
    (guarded / RELEASED).touch()
    _, edit = events("gemini", guarded, "", "0001_initial.py")

    assert NO_EDITS in reason_in("gemini", hook(edit, "--guards", "--app", "gemini"))


def test_a_link_does_not_lead_round_a_guarded_path(guarded, tmp_path):
    (guarded / RELEASED).parent.mkdir(parents=True)
    (tmp_path / "shortcut").symlink_to(guarded / "shop/migrations")

    assert refusal(editing(tmp_path, "shortcut/0001_initial.py"))


def test_a_refusal_needs_no_database_service_or_django(computer, already_migrated, tmp_path):
    computer.add_rules("Everywhere", [NO_FORCE], commands=(FORCE_PUSH,))
    computer.database.unlink()
    listing_imports = [sys.executable, "-X", "importtime", "-m", "flowstate"]

    done = computer.run("hook", command=listing_imports, stdin=json.dumps(running(tmp_path)))

    assert NO_FORCE in done.stdout
    assert "django" not in done.stderr
    assert not computer.status()["running"]


def test_a_call_is_refused_even_if_it_cannot_be_logged(guarded):
    stops = home.data_folder() / "run/stops"
    shutil.rmtree(stops, ignore_errors=True)
    stops.touch()
    try:
        assert refusal(running(guarded))
    finally:
        stops.unlink()


@pytest.mark.parametrize("arguments", [None, 7, "git push --force", [], {"command": 7}, {"command": "\0\ud800 '"}])
def test_a_call_of_an_odd_shape_goes_on(guarded, arguments):
    assert not refusal(claude_code(guarded, "Bash", arguments))
