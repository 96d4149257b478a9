"""The running service answers a hook, and the hook's own process does whenever that service is not the one to ask."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from flowstate_site.client.hooks import forwarding
from flowstate_site.mcp import workers
from tests.support.computer import PATIENCE, Computer, eventually, kill
from tests.support.environment import copy_checkout, posix_only
from tests.support.git import repository
from tests.support.hooks import DECISION, FILE, GOTCHA, PROMPT, Session, log_one_for_each_hook
from tests.support.tool_calls import FORCE_PUSH, NO_FORCE, running


def prompting(chat):
    return json.dumps(chat.event("claude-code", "UserPromptSubmit", prompt=PROMPT))


@pytest.fixture
def chat(computer, already_migrated):
    computer.configure(recall_seconds=PATIENCE)
    repo, window = repository(computer.home / "atlas"), computer.window()
    window.create_project("Atlas", folder=str(repo))
    log_one_for_each_hook(window, "Atlas")
    return Session(computer, repo)


@pytest.mark.long
def test_the_hooks_own_process_loads_none_of_the_work(computer, chat):
    arguments = ("hook", "--app", "claude-code", "--home", computer.folder)

    done = computer.run(*arguments, stdin=prompting(chat), PYTHONPROFILEIMPORTTIME="1")

    assert DECISION in done.stdout
    assert "hooks.forwarding" in done.stderr
    assert [name for name in ("hooks.telling", "pathlib", "typing", "threading") if name in done.stderr] == []


@pytest.mark.long
def test_an_option_that_is_changed_while_the_service_runs_holds_at_once(computer, chat):
    assert chat.another().prompts(PROMPT)

    computer.configure(recall="off")

    assert chat.prompts(PROMPT) == ""


@pytest.mark.long
@pytest.mark.parametrize("named_by", ["flag", "variable", "config.json"])
def test_a_hook_for_another_database_gets_nothing_of_this_services(computer, chat, named_by):
    other = str(computer.home / "other.sqlite3")
    if named_by == "config.json":
        computer.configure(db=other)
    flags = ["--db", other] if named_by == "flag" else []
    variables = {"FLOWSTATE_DB": other} if named_by == "variable" else {}

    assert computer.run("hook", *flags, stdin=prompting(chat), **variables).stdout == ""


@pytest.mark.long
def test_a_copy_of_the_data_folder_gets_nothing_of_the_originals_service(computer, chat, tmp_path):
    copy = Computer(tmp_path / "copy")
    shutil.copytree(computer.folder / "run", copy.folder / "run")

    assert copy.run("hook", stdin=prompting(chat)).stdout == ""


@pytest.mark.long
def test_an_event_too_large_to_forward_is_answered_all_the_same(chat):
    assert GOTCHA in chat.reads(chat.folder / FILE, tool_response="é" * forwarding.MOST_BYTES)


@pytest.mark.long
def test_a_guard_holds_in_a_hook_that_the_service_could_have_answered(computer, chat):
    computer.add_rules("Atlas", [NO_FORCE], commands=(FORCE_PUSH,))

    done = computer.run("hook", "--app", "claude-code", stdin=json.dumps(running(chat.folder)))

    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.long
def test_a_file_that_a_command_names_by_the_apps_variable_brings_its_records(computer, chat):
    call = {"tool_name": "Bash", "tool_input": {"command": f'cat "$CLAUDE_PROJECT_DIR/{FILE}"'}}
    (chat.folder / FILE).touch()
    event = json.dumps(chat.event("claude-code", "PostToolUse", **call))

    assert GOTCHA in computer.run("hook", stdin=event, CLAUDE_PROJECT_DIR=str(chat.folder)).stdout


@pytest.mark.long
def test_a_broken_config_is_mended_by_the_hook_which_says_so(computer, chat):
    computer.run("config", "remind", "on")
    (computer.folder / "config.json").write_text("{oops")

    assert "the last good copy is back" in computer.run("hook", stdin=prompting(chat)).stderr


@pytest.mark.long
@pytest.mark.cold_start
def test_hooks_replace_a_service_whose_code_has_changed(computer, chat, tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    computer.run("stop")
    computer.command = [sys.executable, "-P", "-m", "flowstate_site"]
    computer.environment["PYTHONPATH"] = str(checkout)
    computer.window().close()
    former = computer.status()["pid"]

    os.utime(checkout / "memory/recall/search.py")

    eventually(lambda: chat.another().prompts(PROMPT) and computer.status()["pid"] != former, "a new service")


@contextmanager
def held_up(chat, events):
    """Hooks that the service has taken on, and cannot finish while the block lasts."""
    import fcntl

    chat.prompts("hello")
    (file,) = (chat.computer.folder / "run/hooks").glob("chat-*")
    with file.open() as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        hooks = []
        for event in events:
            before = file.stat().st_mtime_ns
            hooks.append(chat.computer.start("hook", stderr=subprocess.PIPE))
            hooks[-1].stdin.write(event.encode())
            hooks[-1].stdin.close()
            eventually(lambda since=before: file.stat().st_mtime_ns > since, "the service to reach the chat's file")
        yield hooks


@posix_only
@pytest.mark.long
def test_what_a_hook_that_was_killed_never_printed_is_told_at_the_next_prompt(chat):
    with held_up(chat, [prompting(chat)]) as (hook,):
        kill(hook.pid)

    assert DECISION in chat.prompts(PROMPT)


@posix_only
@pytest.mark.long
@pytest.mark.cold_start
def test_a_hook_that_is_interrupted_ends_quietly_and_its_brief_is_not_taken_for_given(chat):
    with held_up(chat, [json.dumps(chat.event("claude-code", "SessionStart"))]) as (hook,):
        hook.send_signal(signal.SIGINT)
        assert (hook.wait(PATIENCE), hook.stderr.read()) == (0, b"")

    assert "FlowState brief" in chat.context()


@posix_only
@pytest.mark.long
def test_a_hook_whose_service_dies_under_it_still_answers(computer, chat):
    with held_up(chat, [prompting(chat)]) as (hook,):
        kill(computer.status()["pid"])

    assert DECISION in hook.stdout.read().decode()


@posix_only
@pytest.mark.long
def test_a_compaction_that_a_dying_service_had_noticed_still_brings_the_brief(computer, chat):
    (transcript := computer.home / "chat.jsonl").write_text('{"text": "<state_snapshot>"}\n')
    event = chat.event("gemini", "BeforeAgent", prompt="Go on", transcript_path=str(transcript))

    with held_up(chat, [json.dumps(event)]) as (hook,):
        kill(computer.status()["pid"])

    assert "FlowState brief" in hook.stdout.read().decode()


@posix_only
@pytest.mark.long
def test_the_hooks_of_one_chat_that_are_stuck_hold_up_no_other_chats(chat):
    with held_up(chat, [prompting(chat)] * workers.HOOKS):
        assert DECISION in chat.another().prompts(PROMPT)
