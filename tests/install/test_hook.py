"""`flowstate hook`, fed what each app sends."""

import json
from uuid import uuid4

import pytest

from tests.support.briefs import own_words, project_in
from tests.support.computer import eventually, write_lock
from tests.support.git import commit, repository
from tests.support.hooks import Session


def test_each_app_gets_the_brief_in_its_own_shape(running, project, session):
    running.claude.log("decision", "Use Postgres → 部署", project)
    brief = session.context()
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}}

    assert project_in(brief) == project
    assert "Use Postgres → 部署" in brief
    assert [session.another().send(app) for app in ("codex", "gemini", "vscode")] == [nested] * 3
    assert session.another().send("cursor", "sessionStart") == {"additional_context": brief}
    assert session.another().send("grok", "session_start") is None


def test_cursor_gets_it_once_though_it_runs_claude_codes_hook_too(session):
    answers = [session.send("cursor", "sessionStart", "--app", app) for app in ("claude-code", "cursor")]

    assert (list(answers[0]), answers[1]) == (["additional_context"], None)


def test_after_compaction_the_rules_the_handoff_and_the_claim_come_again(running, project, session):
    claude = running.claude
    running.add_rules(project, ["Never push to main"])
    claude.todos("claim", claude.log("todo", "Fix login", project), project)
    claude.ok("manage_handoffs", action="leave", project=project, where_i_was="Halfway through the form")

    briefs = [session.context(source=source) for source in ("startup", "compact", "compact")]

    for brief in [*briefs, claude.brief(project), claude.brief(project)]:
        assert all(words in brief for words in ("Never push to main", "Halfway through", "claimed by", "log_work"))


def news_in(brief):
    return [line.partition("): ")[2] for line in brief.splitlines() if line.startswith("Since your last visit")]


def visit(session, app, name="SessionStart"):
    """Start a new chat, wait until its brief is in the log, and return that brief's news."""
    count = "SELECT count(*) FROM identity_activity WHERE tool = 'hook'"
    before = session.computer.sql(count)
    brief = session.another().hears(app, name)
    eventually(lambda: session.computer.sql(count) != before, "the visit to be logged")
    return news_in(brief)


def test_an_app_that_only_gets_the_hooks_brief_hears_once_what_others_did_since(running, project, session):
    running.claude.log("todo", "Before the first visit", project)
    assert visit(session, "codex") == []

    running.claude.log("decision", "Use Postgres", project)

    assert visit(session, "codex") == ["claude-code saved 1 decision."]
    assert visit(session, "codex") == []


def test_an_apps_own_earlier_chat_is_no_news(running, project, session):
    visit(session, "claude-code")
    running.claude.log("decision", "Use Postgres", project)

    assert visit(session, "claude-code") == []


def test_news_that_start_here_has_told_is_not_told_again_by_the_hook(running, project, session):
    codex = running.window("codex-mcp-client")
    visit(session, "codex")
    running.claude.log("decision", "Use Postgres", project)
    codex.brief(project)
    running.claude.log("todo", "Ship", project)

    assert visit(session, "codex") == ["claude-code saved 1 todo."]


def test_cursor_gets_one_brief_though_only_the_first_of_its_two_has_news(running, project, session):
    visit(session, "cursor", "sessionStart")
    running.claude.log("decision", "Use Postgres", project)

    assert news_in(session.hears("cursor", "sessionStart"))
    assert session.send("cursor", "sessionStart", "--app", "claude-code") is None


def test_gemini_gets_it_again_only_when_it_has_really_compacted(session, tmp_path):
    transcript = tmp_path / "chat.jsonl"
    transcript.write_text('{"content": "<state_snapshot>from before it was resumed"}\n')

    def turn(trigger):
        assert session.send("gemini", "PreCompress", trigger=trigger, transcript_path=str(transcript)) is None
        return session.send("gemini", "BeforeAgent", transcript_path=str(transcript))

    session.send("gemini", source="resume", transcript_path=str(transcript))
    assert turn("auto") is None
    assert turn("manual")["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"
    transcript.write_text(transcript.read_text() * 2)
    assert "FlowState brief" in turn("auto")["hookSpecificOutput"]["additionalContext"]
    assert turn("auto") is None


def test_the_brief_keeps_within_the_apps_limits_with_its_rules_whole(running, project, session):
    rules = [f"{number}" + "禁止" * 140 for number in range(7)]
    running.add_rules(project, rules)
    for number in range(8):
        for kind in ("todo", "learning", "change"):
            running.claude.log(kind, f"{number}" + "部署" * 80, project)

    brief = session.context("codex")

    assert len(brief.encode()) < 10_000 < len(running.claude.brief(project).encode())
    assert all(rule in brief for rule in rules)
    assert brief.splitlines()[-3] == "[End of records.]"


@pytest.mark.long
def test_rules_too_long_for_a_hook_are_pointed_to_and_never_cut(computer, already_migrated):
    folder = repository(computer.home / "atlas")
    computer.run("projects", "create", "Atlas", folder)
    for name in ("Atlas", "Everywhere"):
        computer.add_rules(name, [f"{number}" + "禁止" * 140 for number in range(7)])

    brief = Session(computer, folder).context("codex")

    assert ("start_here" in brief, "禁止" in brief) == (True, False)


def test_three_commits_and_no_record_get_one_reminder_and_a_line_in_the_next_brief(running, project, session):
    session.send()
    assert session.send(name="Stop") is None
    commit(session.folder, 3)

    assert session.send(name="Stop", stop_hook_active=True) is None
    reminder = session.send(name="Stop", stop_hook_active=False)
    assert (reminder["decision"], "3 commits" in reminder["reason"]) == ("block", True)
    commit(session.folder, 2)
    assert session.send(name="Stop") is None

    quiet = session.another()
    assert "5 commits were made since anything was last logged" in quiet.context()
    assert quiet.send(name="Stop") is None


def test_no_reminder_when_the_work_was_logged_or_reminders_are_off(running, project, session):
    session.send()
    commit(session.folder, 3)
    stop = json.dumps(session.event("claude-code", "Stop"))
    assert running.run("hook", stdin=stop, FLOWSTATE_REMIND="off").stdout == ""

    running.claude.log("change", "Added retries", project)
    assert session.send(name="Stop") is None


@pytest.mark.parametrize(
    ("app", "name", "not_now", "now", "start"),
    [
        ("gemini", "AfterAgent", {"stop_hook_active": True}, {}, '{"decision": "deny", "reason": "An'),
        ("cursor", "stop", {"loop_count": 1}, {"status": "completed", "loop_count": 0}, '{"followup_message": "An'),
        ("cursor", "stop", {"status": "aborted"}, {}, '{"followup_message": "An'),
        ("grok", "stop", {"reason": "shutdown"}, {"reason": "end_turn"}, '{"decision": "block", "reason": "An'),
    ],
)
def test_the_reminder_has_each_apps_shape_and_comes_only_after_a_turn_of_the_users(
    session, app, name, not_now, now, start
):
    commit(session.folder, 2)

    assert session.send(app, name, **not_now) is None
    assert json.dumps(session.send(app, name, **now)).startswith(
        f"{start} automatic note from FlowState, not from the user"
    )
    assert session.another().send(app, name, **now) is None


@pytest.mark.long
def test_whatever_it_is_fed_it_exits_with_0_and_prints_one_object_or_nothing(running, session, tmp_path):
    def event(**more):
        return json.dumps(session.another().event("claude-code", "SessionStart", **more))

    for text in ("\ufeff\ufeff" + event(), event(session_id=5, source=["x"]) + "\r\n"):
        assert list(json.loads(running.run("hook", stdin=text).stdout)) == ["hookSpecificOutput"]
    silent = ["", "{", "[]", "[" * 100_000, event(cwd=str(tmp_path)), event(cwd=7), event(cwd="/\0\ud83d")]
    for text in [*silent, event(hook_event_name="PreToolUse")]:
        assert running.run("hook", stdin=text).stdout == ""
    for arguments in (["--app"], ["--tools", "many"], ["--db"], ["--home", tmp_path / "none"], ["-p", "../x"]):
        assert running.run("hook", *arguments, stdin=event()).stdout == ""
    assert not (tmp_path / "none").exists()


@pytest.mark.long
def test_it_answers_while_the_database_is_locked_opens_no_session_and_counts_as_a_read(running, project, session):
    with write_lock(running.database):
        assert session.send("gemini")

    read = (
        "SELECT 1 FROM identity_activity a JOIN memory_project p ON p.uuid = a.project WHERE tool = 'hook' AND name = ?"
    )
    eventually(lambda: running.sql(read, project), "the read to be logged")
    assert running.sql("SELECT count(*) FROM memory_session WHERE window = 'hook'") == [(0,)]


def test_with_the_service_up_neither_it_nor_an_everyday_command_loads_django(running, project, session):
    start = json.dumps(session.event("claude-code", "SessionStart"))
    for command in ("hook", "brief", "todos", "search", "projects", "why ."):
        done = running.run(*command.split(), stdin=start, cwd=session.folder, PYTHONPROFILEIMPORTTIME="1")
        assert project in done.stdout or command == "search"
        assert ("flowstate_site" in done.stderr, "django" in done.stderr) == (True, False)


@pytest.mark.long
def test_without_a_service_it_answers_by_itself_and_a_damaged_database_stops_no_app(computer, already_migrated):
    computer.configure(service="off")
    session = Session(computer, repository(computer.home / "atlas"))
    computer.run("projects", "create", "Atlas", session.folder)

    assert project_in(session.context()) == "Atlas"
    assert computer.sql("SELECT tool FROM identity_activity") == [("hook",)]
    assert not computer.status()["running"]

    computer.configure()
    computer.database.write_bytes(b"not a database" * 500)
    done = computer.run("hook", stdin=json.dumps(session.another().event("claude-code", "SessionStart")))
    assert "tell the user now: Cannot open the database" in done.stdout


def test_the_brief_follows_a_repository_that_has_moved(running, project, tmp_path):
    (tmp_path / "archive").mkdir()
    moved = (tmp_path / "my rëpo").rename(tmp_path / "archive" / "renamed")

    assert project_in(Session(running, moved).context()) == project


def test_it_says_nothing_in_a_repository_below_a_tied_plain_folder(running, tmp_path):
    stranger = repository(tmp_path / "code" / "stranger")
    running.claude.create_project(uuid4().hex[:8], folder=str(tmp_path / "code"))

    assert Session(running, tmp_path / "code").send()
    assert Session(running, stranger).send() is None


@pytest.mark.long
def test_where_no_project_is_tied_the_hook_and_the_command_have_everywheres_rules(computer, already_migrated):
    computer.window().create_project("Atlas")
    session = Session(computer, computer.home)
    assert session.send() is None

    computer.add_rules("Everywhere", ["Never commit secrets"])

    assert "- R1 Never commit secrets" in session.another().context()
    assert (
        "- R1 Never commit secrets" in session.send("cursor", "sessionStart", workspace_roots=[])["additional_context"]
    )
    refused = computer.run("brief", cwd=computer.home, check=False)
    assert "- R1 Never commit secrets" in refused.stdout
    assert refused.returncode == 1


def test_the_reminder_names_the_project_only_inside_the_fence(session, project):
    commit(session.folder, 2)

    reminder = session.send(name="Stop")["reason"]

    assert f"\nProject | {project}\n" in reminder
    assert project not in "".join(own_words(reminder))
