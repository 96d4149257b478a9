"""The commands for a person at a terminal."""

import io
import json
import re

import pytest
from django.core.management import call_command

from flowstate_site.lib.refusal import Refusal
from identity import pauses
from memory.models import Record
from review.models import Item
from tests.support import owner
from tests.support.git import repository


def run(*arguments):
    printed = io.StringIO()
    call_command(*map(str, arguments), stdout=printed)
    return printed.getvalue()


def refusal(*arguments):
    with pytest.raises(Refusal) as raised:
        run(*arguments)
    return str(raised.value)


def test_creating_a_project_that_is_there_says_how_to_tie_the_folder_to_it(claude, tmp_path):
    assert 'run `flowstate projects bind "#1"` in it' in refusal("projects", "create", "atlas", tmp_path)


def test_a_command_writes_under_the_name_that_the_computer_was_given(claude, monkeypatch):
    monkeypatch.setenv("FLOWSTATE_WORKSPACE", "studio")

    run("log", "decision", "Use Postgres", "--project", "Atlas")

    assert Record.objects.get().author.machine == "studio"


def test_in_a_tied_folder_reads_need_no_name_and_a_write_still_does(claude, tmp_path, monkeypatch):
    claude.log("todo", "Fix login")
    monkeypatch.chdir(repository(tmp_path.resolve() / "atlas") / "packages")
    assert "Name one of: Atlas" in refusal("brief")

    assert f"now tied to {tmp_path.resolve() / 'atlas'}." in run("projects", "bind", "atlas")
    assert "Fix login" in run("brief")
    assert "Fix login" in run("todos")
    assert "This folder is Atlas's" in refusal("log", "todo", "Fix logout")
    assert json.loads(run("projects", "--json"))["items"][0]["open_todos"] == 1

    assert "belongs to Atlas" in refusal("projects", "create", "Web", "web")
    run("projects", "create", "Web", "web", "--subfolder")
    run("projects", "unbind", "Atlas", ".")
    assert re.search(r"Web +active +0 +0 +\S+/atlas/packages/web\n", run("projects"))
    assert "none is tied" in refusal("todos")


def test_todos_shows_what_is_open_and_who_holds_it(claude):
    first, urgent, done = (
        claude.log("todo", "Later"),
        claude.log("todo", "Now", priority="urgent"),
        claude.log("todo", "Was"),
    )
    claude.todos("claim", urgent)
    claude.todos("block", first, blocked_by=[urgent])
    claude.todos("update", done, status="done")

    _, *lines = run("todos", "Atlas").splitlines()

    assert len(lines) == 2
    assert re.match(r"2 +urgent .* Now +claimed by claude-code", lines[0])
    assert lines[1].endswith("waits for todo #2")
    assert json.loads(run("todos", "--project", "Atlas", "--all", "--json"))["total"] == 3
    assert "1 of 2" in run("todos", "Atlas", "--limit", "1")


def test_search_lists_shows_one_record_whole_and_prints_no_terminal_control(claude):
    text = "Use \x1b[31mPostgres <img src=x> \u202e"
    claude.log("decision", text, details="One\nTwo\x07" + "x" * 9_000)
    claude.log("learning", "Postgres needs a vacuum")
    claude.create_project("Borealis")

    shown = run("search", "postgres", "use") + run("search", "D1") + run("brief", "Atlas") + run("search", "--json")

    assert re.search(r"decision:1 +Atlas", shown)
    assert "One\nTwo\\x07" + "x" * 9_000 in shown
    assert not set(shown) & set("\x1b\x07\u202e")
    assert [row["summary"] for row in json.loads(run("search", "--kind", "decision", "--json"))["results"]] == [text]
    assert "but in: Atlas" in run("search", "vacuum", "--project", "Borealis")
    assert "Name one of: Atlas" in refusal("search", "x", "--project", "Atlsa")


def test_log_at_a_terminal_is_the_owners_word_and_elsewhere_an_apps(claude):
    owner.run("review", "mode", "everything", typing=["y"])

    typed = owner.run("log", "decision", "--project", "atlas", "Use", "Postgres", "--details", "Many users")
    piped = json.loads(run("log", "todo", "Fix login", "--project", "atlas", "--json"))

    assert typed.screen == "Saved decision #1 in Atlas.\n"
    assert (Record.objects.get().summary, Record.objects.get().is_confirmed) == ("Use Postgres", True)
    assert Item.objects.pending().get().pk == piped["queued_for_review"]
    pauses.switch("command line", paused=True, actor=owner.OWNER)
    assert "paused" in refusal("log", "todo", "Fix logout", "--project", "atlas")


LOG_REDIS = ("log", "decision", "Background jobs move to Redis", "--project", "Atlas")


def test_log_of_a_decision_shows_the_related_ones(claude):
    claude.log("decision", "Use Postgres for the job queue")
    claude.log("decision", "Write the docs in Markdown")

    assert owner.run(*LOG_REDIS).screen.splitlines() == [
        "Saved decision #3 in Atlas.",
        "Related decisions:",
        "  D1  Use Postgres for the job queue",
        "They stay in force. If this overturns one, ask your AI to mark that, or next time add --replaces ID.",
    ]


@pytest.mark.parametrize("mode", ["off", "everything"])
def test_log_as_json_has_the_related_decisions_whether_it_is_saved_or_held(claude, mode):
    claude.log("decision", "Use Postgres for the job queue")
    owner.run("review", "mode", mode, typing=["y"])

    assert json.loads(run(*LOG_REDIS, "--json"))["related"] == [{"id": 1, "summary": "Use Postgres for the job queue"}]


def test_log_does_not_offer_the_decision_that_a_held_one_is_to_replace(claude):
    claude.log("decision", "Use Postgres for the job queue")
    owner.run("review", "mode", "everything", typing=["y"])

    assert run(*LOG_REDIS, "--replaces", "D1") == f"It waits for review as item #{owner.waiting()[0]}.\n"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [([" "], "summary"), (["x" * 2_001], "2,000"), (["x", "--details", "password=Xk9!mQ2#vL8p"], "secret")],
)
def test_log_refuses_what_a_tool_would(claude, words, complaint):
    assert complaint in refusal("log", "todo", *words, "--project", "Atlas")
    assert not Record.objects.exists()


@pytest.mark.long
def test_the_service_answers_them_just_as_they_answer_themselves(computer, already_migrated):
    claude = computer.window()
    claude.create_project("Atlas", folder=str(repo := repository(computer.home / "atlas")))
    claude.log("todo", "Привет → 部署 ✅")

    def answers():
        runs = [
            computer.run(*words, cwd=repo, check=False) for words in (["todos"], ["brief", "\x1bx"], ["search", "-x"])
        ]
        return [(done.returncode, done.stdout, done.stderr) for done in runs]

    served = answers()
    claude.close()
    computer.run("stop")

    assert served == answers()
    assert [status for status, _, _ in served] == [0, 1, 2]
    assert "Привет → 部署 ✅" in served[0][1]
    assert "--settings" not in served[2][2]
