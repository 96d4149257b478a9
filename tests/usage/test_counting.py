"""Whatever puts a record before a model is counted, and nothing else is."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest
import time_machine
from django.conf import settings

from flowstate_site.client import service_requests
from flowstate_site.client.hooks.messages import Occasion
from flowstate_site.service import hook_recall, jobs, requests
from identity.actor import Actor, IdentifiedBy
from memory.db.job_results import PRUNE
from memory.models import Change, Delivery, Showing
from memory.work import usage_log
from tests.support import environment, owner
from tests.support.briefs import LONG, log_many
from tests.support.clock import later
from tests.support.computer import PATIENCE, eventually, write_lock
from tests.support.hooks import ERROR, FILE, PROMPT, Session
from tests.support.on_disk import files_holding
from tests.support.tables import sql
from tests.usage.conftest import USAGE, delivered, flush, shown


@pytest.mark.both_engines
def test_each_brief_counts_its_records_and_its_size(claude):
    claude.log("decision", "Use WireGuard für alles")

    size = len(claude.brief().encode())
    flush()
    size += len(claude.brief().encode())

    assert shown() == {("decision #1", "brief"): 2}
    assert delivered() == [("brief", 2, size)]


@pytest.mark.parametrize("way", [{}, {"focus": "decision note"}, {"as_of": "2999-01-01"}])
def test_a_brief_counts_only_the_records_that_got_a_line(claude, way):
    log_many("decision", 30, words=LONG)

    with_a_line = re.findall(r"\| Decision (\d+) ", claude.brief(size="quick", **way))

    assert 0 < len(with_a_line) < 30
    assert shown().keys() == {(f"decision #{number}", "brief") for number in with_a_line}


@pytest.mark.parametrize(
    ("occasion", "expected"),
    [({"prompt": PROMPT}, ("decision #1", "prompt")), ({"error": ERROR}, ("problem #1", "error"))],
)
def test_a_hook_counts_under_its_reason(hooks, occasion, expected):
    text = hooks.ask(**occasion)

    assert shown() == {expected: 1}
    assert delivered() == [(expected[1], 1, len(text.encode()))]


def test_a_record_counts_with_the_file_that_brought_it(hooks):
    hooks.reads("README.md", FILE)

    assert shown(file=FILE) == shown() == {("learning #1", "file"): 1}


def test_the_hooks_brief_counts(hooks):
    hooks.brief()

    assert shown() == {("decision #1", "brief"): 1, ("learning #1", "brief"): 1}


def test_a_subagents_rules_count_as_tokens(hooks):
    owner.add_rule("Never force-push")

    text = hooks.ask(starts_subagent=True)

    assert delivered() == [("subagent", 1, len(text))]


def test_silence_does_not_count(hooks):
    hooks.ask(prompt="Thanks")

    assert delivered() == []


def test_an_answer_that_the_hook_no_longer_waits_for_does_not_count(hooks, monkeypatch):
    monkeypatch.setattr(service_requests, "SECONDS", 0)

    assert hooks.ask(prompt=PROMPT, seconds=-1)
    assert hooks.brief()
    assert delivered() == []


def test_a_teammate_counts_under_their_key(claude):
    claude.log("learning", "Listeners leak", files=[FILE])
    teammate = Actor(app="codex", sign_in="laptop", identified_by=IdentifiedBy.APP_KEY)

    hook_recall.recall_for_teammate(teammate, "/code/atlas", Occasion(files=(FILE,)))

    assert shown(app="codex (via laptop)") == {("learning #1", "file"): 1}


def test_an_apps_hooks_and_calls_count_under_one_name(hooks, connect):
    hooks.ask("codex", prompt=PROMPT)
    connect("codex-mcp-client").find("sqlglot")

    assert shown(app="codex") == {("decision #1", "prompt"): 1, ("decision #1", "search"): 1}


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("search", {"query": "D1"}, ("decision #1", "search")),
        ("search", {"query": "why not sqlglot?", "answer": True}, ("decision #1", "search")),
        ("search", {"files": [FILE]}, ("learning #1", "search")),
        ("manage_memory", {"action": "get", "record_type": "learning", "record_id": 1}, ("learning #1", "read")),
        ("manage_problems", {"action": "tree", "problem_id": 1}, ("problem #1", "read")),
        ("log_work", {"kind": "problem", "summary": f"Tests fail again with {ERROR}"}, ("problem #1", "related")),
        ("log_work", {"kind": "decision", "summary": "Parse trigger bodies by hand"}, ("decision #1", "related")),
    ],
)
def test_a_call_counts_the_records_that_it_shows(hooks, claude, tool, arguments, expected):
    claude.ok(tool, project="Atlas", **arguments)

    assert shown() == {expected: 1}


@pytest.mark.parametrize(
    ("tool", "action", "kind"),
    [("manage_todos", "list", "todo"), ("manage_todos", "next", "todo"), ("manage_problems", "list", "problem")],
)
def test_a_list_counts_as_another_read(claude, tool, action, kind):
    claude.log(kind, "The tiles")

    claude.ok(tool, action=action, project="Atlas")

    assert shown() == {(f"{kind} #1", "read"): 1}


@pytest.mark.parametrize(("tool", "arguments"), [("search", {"limit": 50}), ("manage_todos", {"action": "list"})])
def test_rows_that_wait_for_the_next_page_do_not_count(claude, tool, arguments):
    log_many("todo", 50, words=LONG * 3)

    answer = claude.ok(tool, project="Atlas", **arguments)

    assert len(shown()) == answer["count"] < 50


def test_a_search_of_all_projects_counts_each_record_in_its_own(claude):
    claude.create_project("Borealis")
    claude.log("decision", "Cache the tiles")
    claude.log("decision", "Compress the tiles", "Borealis")

    size = len(claude.call("search", query="tiles").text)

    assert shown(project=2) == {("decision #2", "search"): 1}
    assert delivered(project=2) == [("search", 1, round(size / 2))]


def test_a_write_and_a_refusal_do_not_count(claude):
    claude.log("todo", "Draw the map")
    claude.call("search", project="Atlas", as_of="nonsense")

    assert delivered() == []


def test_the_owners_own_looking_does_not_count(hooks, me):
    for path in ("/projects/1/brief/", "/search/?q=sqlglot", "/records/decision/1/", USAGE):
        me.read(path)
    requests.output_of("brief", ["Atlas"], "/", has_terminal=True)

    assert delivered() == []


@pytest.mark.long
def test_a_command_counts_only_away_from_a_terminal(hooks):
    owner.run("search", "sqlglot")
    owner.piped("search", "sqlglot")

    assert shown(app="command line") == {("decision #1", "search"): 1}


def test_so_does_one_that_the_service_answers(hooks):
    printed = requests.output_of("brief", ["Atlas"], "/", has_terminal=False)

    assert delivered(app="command line") == [("brief", 1, len(printed.encode()))]


def test_showing_is_no_change(hooks, claude):
    newest = Change.objects.newest_key()

    claude.brief()
    flush()

    assert Change.objects.newest_key() == newest


@pytest.mark.sqlite
@pytest.mark.long
def test_what_was_read_while_the_database_was_locked_is_counted_afterwards(hooks, claude, store):
    with write_lock(store):
        assert claude.find("sqlglot")

    assert shown() == {("decision #1", "search"): 1}


@pytest.mark.sqlite
def test_no_prompt_query_or_output_is_kept(hooks, claude):
    hooks.ask(prompt=f"{PROMPT} zqxjv", command="zqxjv", error=f"zqxjv\n{ERROR}")
    claude.find("sqlglot zqxjv")

    assert len(shown()) == 3
    assert not files_holding("zqxjv", settings.DATA_FOLDER)


def test_a_week_begins_on_monday_in_the_owners_time_zone(hooks, settings):
    settings.TIME_ZONE = "Pacific/Auckland"

    with time_machine.travel(datetime(2031, 6, 1, 13, tzinfo=UTC)):  # That is Sunday in London.
        hooks.reads(FILE)
        flush()

    assert Showing.objects.get().week == date(2031, 6, 2)


@pytest.mark.both_engines
def test_old_weeks_are_pruned(hooks):
    hooks.reads(FILE)

    with later(days=settings.ACTIVITY_DAYS + 7):
        hooks.ask(prompt=PROMPT)
        flush()
        jobs.run(PRUNE)

    assert shown().keys() == {("decision #1", "prompt")}
    assert len(delivered()) == 1


@pytest.mark.both_engines
def test_a_log_that_is_over_its_size_loses_its_oldest_rows(hooks, monkeypatch):
    monkeypatch.setattr(usage_log, "MOST_ROWS", {Delivery: 2, Showing: 2})
    for app in "abcd":
        hooks.ask(app, prompt=PROMPT)
    flush()

    jobs.run(PRUNE)

    for model in (Delivery, Showing):
        assert sorted(model.objects.values_list("app", flat=True)) == ["c", "d"]


@pytest.mark.long
@pytest.mark.parametrize("service", ["on", "off"])
def test_the_real_hook_counts_with_and_without_a_service(computer, already_migrated, service):
    computer.configure(service=service, recall_seconds=PATIENCE)
    (folder := computer.home / "atlas").mkdir()
    computer.run("projects", "create", "Atlas", folder)
    computer.run("log", "learning", f"Listeners leak in {FILE}", "--project", "Atlas")

    assert Session(computer, folder).reads(folder / FILE)

    counted = [("claude-code", "file", FILE)]
    eventually(lambda: computer.sql("SELECT app, reason, file FROM memory_showing") == counted, "the count")


COUNTING = """
from flowstate_site.lib.django_setup import set_up_django
set_up_django()
from identity.actor import Actor
from memory.models import Project
from memory.work import usage_log
given = usage_log.Given(Actor(app="codex", identified_by="app_key"), Project.objects.get(), "brief", 10, ["problem #1"])
for _ in range(40):
    usage_log.count([given])
"""


@pytest.mark.both_engines
@pytest.mark.long
def test_processes_that_count_at_once_lose_nothing(hooks):
    options = {"env": owner.home_environment(), "cwd": environment.ROOT}
    processes = [subprocess.Popen([sys.executable, "-c", COUNTING], **options) for _ in range(3)]

    assert [process.wait() for process in processes] == [0, 0, 0]
    assert delivered() == [("brief", 120, 1_200)]
    assert sql("SELECT times FROM memory_showing") == [(120,)]
