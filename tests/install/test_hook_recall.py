"""The hooks that speak unasked say a thing once, keep nothing of the chat, and never get in the way."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support import file_keyring
from tests.support.computer import PATIENCE, Computer, eventually, has_ended, working_process
from tests.support.environment import posix_only
from tests.support.git import git, repository
from tests.support.hooks import DECISION, ERROR, FILE, GOTCHA, PROMPT, SOLUTION, Session, log_one_for_each_hook

MARKER = "quokkamarker"


def test_a_record_is_told_once_in_a_chat_and_again_in_the_next(chat):
    assert DECISION in chat.prompts(PROMPT)
    assert chat.prompts(PROMPT) == ""
    assert DECISION in chat.another().prompts(PROMPT)


def test_what_the_brief_said_whole_is_not_told_again(running, project, session):
    lesson = "sqlglot cannot parse trigger bodies that declare variables"
    running.claude.log("learning", lesson, project)

    assert lesson in session.hears("claude-code", "SessionStart", source="startup")
    assert lesson not in session.prompts(PROMPT)
    assert lesson in session.another().prompts(PROMPT)


def test_only_the_first_read_of_a_file_brings_records_however_it_is_spelt(running, project, chat):
    assert GOTCHA in chat.reads("web/app.js")
    running.claude.log("learning", "The bundle is cached for a year", project, category="gotcha", files=[FILE])

    assert chat.reads(chat.folder.parent / FILE) == ""


@pytest.mark.parametrize(
    ("name", "more", "is_told_again"),
    [
        ("SessionStart", {"source": "resume"}, False),
        ("SessionStart", {"source": "compact"}, True),
        ("SessionStart", {"source": "clear"}, True),
        ("PreCompact", {"trigger": "auto"}, True),
        ("PreCompact", {"trigger": "auto", "agent_id": "a1"}, False),
    ],
)
def test_a_chat_is_told_again_only_once_it_has_lost_its_context(chat, name, more, is_told_again):
    chat.fails(ERROR)

    chat.send("claude-code", name, **more)

    assert (SOLUTION in chat.fails(ERROR)) == is_told_again


def test_gemini_is_told_again_after_the_prompt_that_follows_a_compaction(chat):
    report = {"llmContent": f"Output: {ERROR}\nExit Code: 1"}
    failure = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}, "tool_response": report}
    chat.hears("gemini", "AfterTool", **failure)

    chat.send("gemini", "PreCompress", trigger="manual")

    assert "FlowState brief" in chat.hears("gemini", "BeforeAgent", prompt="hello")
    assert SOLUTION in chat.hears("gemini", "AfterTool", **failure)


def test_a_subagent_has_a_context_of_its_own(chat):
    assert GOTCHA in chat.reads("web/app.js", agent_id="a1")
    assert chat.reads("web/app.js", agent_id="a1") == ""
    assert GOTCHA in chat.reads("web/app.js")


def test_hooks_that_run_at_once_tell_a_record_once(running, project, session):
    files = [f"packages/part{number}.py" for number in range(6)]
    running.claude.log("learning", GOTCHA, project, category="gotcha", files=files)

    with ThreadPoolExecutor(len(files)) as pool:
        heard = list(pool.map(session.reads, [session.folder.parent / name for name in files]))

    assert "".join(heard).count(GOTCHA) == 1


def count_records(text):
    return len(re.findall(r"^- .*#\d+", text, re.M))


def test_small_talk_does_not_use_up_the_first_task_and_a_task_does(running, project, session):
    first, second = "sqlglot cannot parse trigger bodies", "pgbouncer drops advisory locks"
    for subject in (first, second):
        for place in ("views", "exports", "backups", "reports", "plugins", "replicas"):
            running.claude.log("learning", f"{subject} in {place}", project)

    assert [count_records(session.prompts(prompt)) for prompt in ("hello", first, second)] == [0, 5, 3]


def test_cursor_is_answered_once_though_it_runs_claude_codes_hook_too(running, project, chat):
    def answer(hook, turn):
        return chat.send("cursor", "beforeSubmitPrompt", "--app", hook, prompt=PROMPT, generation_id=turn)

    assert answer("cursor", "one")
    running.claude.log("learning", "sqlglot cannot parse trigger bodies that declare variables", project)

    assert answer("claude-code", "one") is None
    assert answer("claude-code", "two")


@posix_only
@pytest.mark.long
def test_a_hook_whose_service_hangs_gives_up_in_silence_and_counts_nothing_as_told(running, chat):
    event = json.dumps(chat.event("claude-code", "UserPromptSubmit", prompt=PROMPT))
    service = working_process(running.status()["pid"])
    service.suspend()
    try:
        done = running.run("hook", stdin=event, FLOWSTATE_RECALL_SECONDS="0.5")
    finally:
        service.resume()

    assert (done.stdout, done.stderr) == ("", "")
    assert DECISION in chat.prompts(PROMPT)


def logged(computer, project):
    return computer.sql(
        "SELECT tool, records FROM identity_activity a JOIN memory_project p ON p.uuid = a.project "
        "WHERE window = 'hook' AND name = ? ORDER BY a.id",
        project,
    )


@pytest.mark.long
def test_the_activity_log_has_the_records_that_were_given_and_nothing_for_silence(running, project, chat):
    chat.prompts("hello")
    chat.reads("README.md")
    given = [re.search(r"\w+ #\d+", text)[0] for text in (chat.prompts(PROMPT), chat.fails(ERROR))]

    eventually(lambda: len(logged(running, project)) >= 2, "the hooks to be logged")
    assert logged(running, project) == [("hook.prompt", given[0]), ("hook.failure", given[1])]


def files_with_the_marker(computer):
    found = (path for path in computer.home.rglob("*") if path.is_file())
    return [path.name for path in found if MARKER.encode() in path.read_bytes().lower() or MARKER in path.name]


@pytest.fixture
def alone(computer, already_migrated):
    """A chat on a computer of its own, where no service runs."""
    computer.configure(recall_seconds=PATIENCE)
    repo, window = repository(computer.home / "atlas", "git@example.com:atlas.git"), computer.window()
    window.create_project("Atlas", folder=str(repo))
    log_one_for_each_hook(window, "Atlas")
    window.close()
    computer.run("stop")
    return Session(computer, repo)


@pytest.mark.long
def test_prompts_commands_and_outputs_are_stored_nowhere_even_when_the_search_breaks(computer, alone):
    assert DECISION in alone.prompts(f"{PROMPT} {MARKER}")
    assert SOLUTION in alone.fails(f"{MARKER}\n{ERROR}", command=f"make {MARKER}")
    alone.reads(f"{MARKER}.py")
    assert alone.another().hears("cursor", "beforeSubmitPrompt", prompt=f"{PROMPT} {MARKER}")
    computer.sql("ALTER TABLE memory_record RENAME COLUMN summary TO gone")
    event = alone.another().event("claude-code", "UserPromptSubmit", prompt=f"{PROMPT} {MARKER}")
    broken = computer.run("hook", stdin=json.dumps(event))
    computer.run("stop")

    assert "OperationalError" in computer.log()
    assert MARKER not in broken.stdout + broken.stderr
    assert files_with_the_marker(computer) == []


@pytest.mark.long
def test_one_switch_silences_all_four_and_leaves_the_brief(running, project, chat, monkeypatch):
    running.add_rules(project, ["Never push to main"])
    monkeypatch.setitem(running.environment, "FLOWSTATE_RECALL", "off")

    assert [chat.prompts(PROMPT), chat.reads("web/app.js"), chat.fails(ERROR)] == ["", "", ""]
    assert chat.hears("claude-code", "SubagentStart", agent_id="a1") == ""
    assert "FlowState brief" in chat.context()


@pytest.mark.long
def test_a_paused_app_still_gets_its_records(computer, alone):
    computer.run("apps", "pause", "claude-code")

    assert DECISION in alone.prompts(PROMPT)


def test_with_the_service_up_they_load_only_the_standard_library(running, chat):
    event = json.dumps(chat.event("claude-code", "UserPromptSubmit", prompt=PROMPT))

    done = running.run("hook", stdin=event, PYTHONPROFILEIMPORTTIME="1")

    assert DECISION in done.stdout
    assert "django" not in done.stderr


@pytest.mark.long
def test_the_start_of_a_chat_leaves_a_service_ready_for_its_first_prompt(computer, alone):
    alone.send()

    assert computer.status()["running"]


@pytest.mark.long
def test_hooks_that_find_no_service_start_one_between_them(computer, alone):
    with ThreadPoolExecutor(3) as pool:
        heard = list(pool.map(lambda _: alone.another().prompts(PROMPT), range(3)))

    assert all(DECISION in text for text in heard)
    assert computer.status()["running"]


@pytest.mark.long
def test_hooks_keep_the_service_alive_and_it_ends_after_the_last(computer, alone):
    computer.configure(recall_seconds=PATIENCE, service_idle_seconds=3)
    alone.prompts(PROMPT)
    service = working_process(computer.status()["pid"])
    after_idle_limit = time.monotonic() + 5

    eventually(lambda: alone.prompts("hello") == "" and time.monotonic() > after_idle_limit, "the idle limit to pass")

    assert not has_ended(service.pid)
    eventually(lambda: has_ended(service.pid), "the service to end")


@pytest.mark.long
def test_with_the_service_switched_off_a_hook_answers_by_itself(computer, alone):
    computer.configure(recall_seconds=PATIENCE, service="off")

    assert DECISION in alone.prompts(PROMPT)
    assert not computer.status()["running"]


@pytest.mark.long
def test_a_teammates_hooks_get_the_servers_records_once_and_leave_no_text_there(computer, alone, tmp_path):
    computer.add_rules("Atlas", ["Never push to main"])
    key = computer.run("keys", "add", "--name", "laptop").stdout.split()[-1]
    served = computer.serve(FLOWSTATE_LAN_PROXY="on")
    laptop = Computer(tmp_path.resolve() / "laptop")
    laptop.environment |= file_keyring.VARIABLES | {"FLOWSTATE_RECALL_SECONDS": str(PATIENCE)}
    laptop.run("setup", "--server", served.address, "--clients", "none", stdin=key)
    clone = repository(tmp_path / "clone", "https://example.com/atlas")
    git(clone, "worktree", "add", "--quiet", tmp_path / "worktree")
    chat = Session(laptop, clone / "packages")

    assert DECISION in chat.prompts(f"{PROMPT} {MARKER}")
    assert chat.prompts(PROMPT) == ""
    assert chat.reads(repository(tmp_path / "other") / FILE) == ""
    assert GOTCHA in chat.reads(tmp_path / "worktree" / FILE)
    assert SOLUTION in chat.fails(f"{MARKER}\n{ERROR}")
    assert "Never push to main" in chat.hears("claude-code", "SubagentStart", agent_id="a1")
    computer.run("stop")
    assert chat.another().prompts(PROMPT) == ""
    assert files_with_the_marker(computer) + files_with_the_marker(laptop) == []


@pytest.mark.long
def test_a_teams_server_recalls_only_for_a_key_that_may_see_the_project_and_for_a_proper_request(computer, alone):
    computer.run("projects", "create", "Borealis")
    key, limited = (
        computer.run("keys", "add", "--name", *words).stdout.split()[-1]
        for words in (["all"], ["limited", "--project", "Borealis"])
    )
    address = computer.serve(FLOWSTATE_LAN_PROXY="on").address

    def ask(key, **occasion):
        headers = {"Authorization": f"Bearer {key}", "X-FlowState-Checkout": '["example.com/atlas", "", "atlas"]'}
        return httpx2.post(f"{address}/team/recall", json=occasion, headers=headers, timeout=PATIENCE, trust_env=False)

    assert DECISION in ask(key, prompt=PROMPT).json()["text"]
    assert ask(limited, prompt=PROMPT).json()["text"] == ""
    assert ask("wrong", prompt=PROMPT).status_code == 401
    assert ask(key, prompt=[PROMPT]).status_code == 400
