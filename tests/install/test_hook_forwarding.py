"""The running service answers a hook, and the hook's own process does whenever that service is not the one to ask."""

import json
import shutil

import pytest

from flowstate_site.client.hooks import forwarding
from tests.support.computer import PATIENCE, Computer, eventually, kill
from tests.support.environment import posix_only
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


@pytest.fixture
def held_up(computer, chat):
    """A hook for a prompt, which the service has taken on and cannot finish until the returned file is closed."""
    import fcntl

    chat.prompts("hello")
    (file,) = (computer.folder / "run/hooks").glob("chat-*")
    with file.open() as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        before = file.stat().st_mtime_ns
        hook = computer.start("hook")
        hook.stdin.write(prompting(chat).encode())
        hook.stdin.close()
        eventually(lambda: file.stat().st_mtime_ns > before, "the service to reach the chat's file")
        yield hook, holder


@posix_only
@pytest.mark.long
def test_what_a_hook_that_was_killed_never_printed_is_told_at_the_next_prompt(chat, held_up):
    hook, holder = held_up

    kill(hook.pid)
    holder.close()

    assert DECISION in chat.prompts(PROMPT)


@posix_only
@pytest.mark.long
def test_a_hook_whose_service_dies_under_it_still_answers(computer, held_up):
    hook, holder = held_up

    kill(computer.status()["pid"])
    holder.close()

    assert DECISION in hook.stdout.read().decode()
