"""Clean-up suggestions."""

import pytest

from flowstate_site.service import jobs
from memory.models import Project
from memory.work import clutter
from tests.support import owner
from tests.support.clock import later
from tests.support.tables import journaled


def cleanup(app, **more):
    return app.ok("manage_memory", action="cleanup", project="Atlas", **more)


@pytest.fixture
def duplicate(claude):
    for title in ("Write the release notes", "write the release notes now", "Write the migration", "Fix it", "Fix it!"):
        claude.log("todo", title)
    (item,) = cleanup(claude)["item_ids"]
    return item


def test_approving_a_duplicate_cancels_the_newer_after_a_safety_copy(claude, duplicate, settings):
    assert claude.review("list")["items"][0].endswith('todo #2 "write the release notes now"? It repeats todo #1.')
    assert claude.record("todo:2")["status"] == "pending"

    done = claude.review("approve", duplicate)

    assert [claude.record(f"todo:{number}")["status"] for number in (1, 2)] == ["pending", "cancelled"]
    assert "release notes now" in (settings.DATA_FOLDER / "backups" / done["safety_copy"]).read_text()


def test_what_waits_or_was_turned_down_is_not_asked_again(claude, duplicate):
    assert (cleanup(claude)["queued"], cleanup(claude)["already_suggested"]) == (0, 1)

    claude.review("reject", duplicate)

    assert cleanup(claude)["queued"] == 0


def test_nothing_happens_if_either_todo_changed_and_the_answer_names_what(claude, duplicate):
    claude.todos("update", 1, status="cancelled")
    before = journaled()

    refused = claude.review("approve", duplicate)

    assert (refused.code, journaled()) == ("changed_since_request", before)
    assert "the status of todo #1 changed" in refused["message"]


@pytest.mark.both_engines
def test_a_question_about_a_todo_that_is_done_withdraws_itself(claude, duplicate):
    claude.todos("update", 2, status="done")

    jobs.run_due()

    assert owner.waiting() == []


def test_a_todo_untouched_for_120_days_is_stale(claude):
    claude.review("set_mode", mode="off")
    for title in ("Old", "Under way", "Touched"):
        claude.log("todo", title)
    claude.todos("update", 2, status="in_progress")
    with later(days=119):
        assert cleanup(claude)["found"] == 0
        claude.todos("update", 3, priority="low")

    with later(days=121):
        assert cleanup(claude, kinds=["duplicate"])["found"] == 0
        (example,) = cleanup(claude, kinds=["stale"])["examples"]

    assert 'Cancel todo #1 "Old"?' in example


def test_a_pinned_record_is_not_suggested_for_a_move(claude):
    claude.create_project("Borealis")
    owner.pin(f"learning {claude.log('learning', 'Borealis needs Node 22')}")

    assert cleanup(claude)["queued"] == 0


def test_only_a_record_that_names_one_other_project_or_its_part_is_suggested_for_a_move(claude):
    for name in ("Borealis", "Website", "Partner"):
        claude.create_project(name)
    claude.ok("manage_projects", action="add_component", project="Borealis", name="Wire Protocol")
    claude.links("add", target_project="Partner")
    for summary in [
        "Borealis needs Node 22",
        "The wire protocol is big-endian",
        "Atlas is faster than Borealis",
        "Borealis and Website share a logo",
        "The website is slow",
        "Partner wants JSON",
        "Borealisation is no word",
    ]:
        claude.log("learning", summary)

    assert [line.split(": ", 1)[1] for line in cleanup(claude)["examples"]] == [
        'Move learning #1 "Borealis needs Node 22" from Atlas to Borealis? It mentions Borealis.',
        'Move learning #2 "The wire protocol is big-endian" from Atlas to Borealis? It mentions Wire Protocol.',
    ]
    assert claude.find("node", project="Borealis") == []

    claude.review("approve", 1)
    claude.review("approve", 2, move_to="Website")

    assert claude.find("node", project="Borealis") == ["Borealis needs Node 22"]
    assert claude.record("learning:2")["project"] == "Website"
    assert claude.find("node endian", project="Atlas") == []


@pytest.mark.both_engines
def test_a_sign_in_learns_nothing_of_projects_that_it_may_not_see(claude, connect_as):
    claude.create_project("Borealis")
    claude.log("learning", "Borealis needs Node 22")
    guest = connect_as(projects=frozenset({Project.objects.get(name="Atlas").uuid}))

    assert cleanup(guest)["found"] == 0
    assert cleanup(claude)["queued"] == 1
    assert guest.review("list")["items"] == []


@pytest.mark.long
def test_the_command_prints_and_queues_only_when_asked(claude):
    claude.log("todo", "Write the release notes")
    claude.log("todo", "Write the release notes!")

    assert "It repeats todo #1" in owner.piped("cleanup", "--project", "atlas").screen
    assert owner.waiting() == []
    assert "1 queued" in owner.piped("cleanup", "--project", "atlas", "--queue").screen
    assert owner.waiting() == [1]


@pytest.mark.both_engines
def test_another_app_writes_while_clean_up_looks(claude, cursor, monkeypatch):
    for title in ("Write the release notes", "write the release notes now"):
        claude.log("todo", title)
    find = clutter.find

    def find_while_another_writes(*arguments):
        cursor.log("decision", "Use Postgres")
        return find(*arguments)

    monkeypatch.setattr(clutter, "find", find_while_another_writes)

    assert cleanup(claude)["queued"] == 1
    assert claude.find("postgres") == ["Use Postgres"]


def test_what_is_deleted_while_clean_up_looks_is_not_queued(claude, cursor, monkeypatch):
    for title in ("Write the release notes", "write the release notes now"):
        claude.log("todo", title)
    find = clutter.find

    def find_and_lose_it(*arguments):
        yield from find(*arguments)
        cursor.memory("delete", "todo 2")

    monkeypatch.setattr(clutter, "find", find_and_lose_it)

    assert (cleanup(claude)["found"], owner.waiting()) == (0, [])
