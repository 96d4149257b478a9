"""An import waits as one question, and is saved and undone as a whole."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Record
from review.imports import batches
from review.models import ImportEntry, Item
from tests.importing.samples import SAMPLES, lines
from tests.importing.test_formats import TOKEN
from tests.support import git, owner
from tests.support.computer import eventually
from tests.support.imports import approve_imports, command, stored
from tests.support.tables import everything, journaled, replayed, sql

NOTES = {"notes.txt": "- Tiles are cached\n- Zoom is capped\n"}


def many(count):
    return "".join(f"- Memory number {number}\n" for number in range(count))


def imported(app, text, **more):
    return app.call("manage_memory", action="import", project="Atlas", text=text, **more)


def test_it_is_in_no_brief_or_search_until_it_is_approved_and_is_never_the_users_word(bring, claude):
    said = bring(NOTES, "--source", "ChatGPT", approve=False)

    assert len(owner.waiting()) == 1
    assert "Import 2 learnings from ChatGPT (notes.txt)" in said.out
    assert (claude.find("tiles"), "Tiles" in claude.brief()) == ([], False)

    ran = owner.run("approve", "--group", Item.objects.get().group, typing=["y"])

    assert "Learning: Zoom is capped" in ran.screen
    row = claude.record("learning:1")
    assert (row["summary"], row["origin"], "source" in row) == ("Tiles are cached", "ChatGPT: notes.txt", False)
    assert replayed() == journaled()


def test_a_dry_run_says_what_would_come_and_changes_nothing(bring):
    before = everything()

    said = bring(SAMPLES["beads"][0], "--dry-run")

    assert "Read as beads. Would queue 1 learning, 1 problem, 2 todos." in said.out
    assert "problem: Labels overlap" in said.out
    assert "Left out as deleted: 1." in said.out
    assert everything() == before


def test_nothing_is_added_twice_whether_it_waits_was_logged_or_was_deleted_since(bring, claude):
    claude.log("learning", "Zoom is capped")
    bring(NOTES, approve=False)

    assert "Already here, or repeated: 2." in bring(NOTES).out
    claude.memory("delete", "learning 2")
    assert "Nothing in it is new" in bring(NOTES).out
    assert [row["summary"] for row in stored()] == ["Zoom is capped"]


@pytest.mark.both_engines
def test_two_imports_of_one_file_that_are_both_approved_save_it_once(bring, claude):
    bring(NOTES, approve=False)
    rejection = owner.reject(owner.waiting()[0]).receipt.change
    bring(NOTES, approve=False)
    owner.undo(rejection)

    assert len(owner.waiting()) == 2
    approve_imports()
    assert len(stored()) == 2


@pytest.mark.both_engines
@pytest.mark.long
def test_it_is_undone_as_a_whole_but_for_what_is_in_use_since(bring, claude):
    before = sql("SELECT count(*) FROM memory_search")
    bring(
        {
            "issues.jsonl": SAMPLES["beads"][0]["issues.jsonl"],
            "memories.json": lines(*(f"Note {n}" for n in range(900))),
        }
    )
    item = Item.objects.get().pk
    claude.memory("update", "learning 7", summary="Corrected since")
    assert (Record.objects.count(), before) == (904, [(0,)])
    assert "--undo" in claude.undo("learning 8")["next"]
    assert owner.piped("import", "--undo", item).status == 1

    ran = owner.run("import", "--undo", item, typing=["y"])

    assert "Records that stay, since they were edited or linked: 1." in ran.screen
    assert [row["summary"] for row in stored()] == ["Corrected since"]
    assert sql("SELECT count(*) FROM memory_search") == [(1,)]
    assert (owner.waiting(), replayed()) == ([], journaled())
    assert "Queued 2 learnings" in bring(NOTES).out


@pytest.mark.both_engines
def test_undoing_the_approval_puts_the_question_back_with_all_as_it_was(bring):
    bring(SAMPLES["decision records"][0] | SAMPLES["beads"][0], approve=False)
    before = journaled()
    approval = owner.approve(owner.waiting()[0]).receipt.change
    first = stored()

    owner.undo(approval)

    assert journaled() == before
    approve_imports()
    assert stored() == first


def test_without_a_project_it_goes_to_the_folders_and_otherwise_asks(claude, tmp_path):
    repository = git.repository(tmp_path / "atlas")
    (repository / "CLAUDE.md").write_text("- Tiles are cached")
    with pytest.raises(Refusal, match=r"No project was named.*Name one of: Atlas"):
        command("import", repository)

    claude.ok("manage_projects", action="update", project="Atlas", folder=str(repository))

    assert "Queued 1 learning" in command("import", repository).out


def test_show_lists_every_record_with_its_controls_escaped(bring):
    bring({"notes.txt": many(30) + "- Clears \x1b[2J the screen"}, approve=False)

    shown = command("import", "--show", owner.waiting()[0]).out.splitlines()

    assert (len(shown), shown[-1]) == (31, r"learning: Clears \x1b[2J the screen")


def test_show_dates_a_record_by_the_local_day(bring, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    bring({"notes.txt": "[2024-05-04 06:00] - Tiles are 512 pixels wide"}, approve=False)

    assert command("import", "--show", owner.waiting()[0]).out.startswith("learning, 2024-05-04: Tiles")


def test_an_app_can_import_text_which_it_cannot_approve_by_itself(claude):
    reply = imported(claude, f"1. Ship on Fridays\n2. Token {TOKEN}\n3. Ship on Fridays", origin="ChatGPT", kind="todo")

    counts = [reply[key] for key in ("found", "queued", "secrets_skipped", "duplicates_skipped", "too_many")]
    assert counts == [3, 2, 1, 1, 0]
    (item,) = reply["item_ids"]
    assert claude.review("approve", item, user_request="Ship on Fridays").code == "own_item"
    assert claude.review("approve", item)["note"] == "Imported 2 records."
    assert (claude.record("todo:1")["app"], claude.record("todo:1")["origin"]) == ("claude-code", "ChatGPT")
    assert imported(claude, "Ship on Fridays", kind="todo")["queued"] == 0


@pytest.mark.parametrize(
    ("text", "code"),
    [("", "text_required"), ("x" * 200_001, "too_large"), ('{"format":"flowstate-export","version":1}', "user_only")],
    ids=["empty", "long", "export"],
)
def test_what_an_app_may_not_import_is_refused(text, code, claude):
    assert imported(claude, text).code == code


@pytest.mark.both_engines
def test_the_entries_of_an_import_that_was_killed_are_dropped_a_day_later(bring):
    bring(NOTES, approve=False)
    ImportEntry.objects.create(batch="0" * 32, project_id=1, key="k", data={})

    assert batches.prune() == 0
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert (batches.prune(), ImportEntry.objects.count()) == (1, 2)


@pytest.mark.long
def test_the_service_finishes_a_large_import_that_was_approved_in_a_chat_while_apps_write(computer, already_migrated):
    app = computer.app("cursor")
    app.create_project("Atlas")
    (item,) = imported(app, many(3_000))["item_ids"]

    assert "the rest follows in the background" in app.review("approve", item)["note"]

    def is_complete():
        app.log("todo", f"Meanwhile {timezone.now()}")
        return app.ok("search", content_types=["learning"])["total"] == 3_000

    eventually(is_complete, "the import to be saved")
    assert app.record("learning:3000")["summary"] == "Memory number 2999"


@pytest.mark.slow
def test_a_large_import_shows_progress_and_commits_in_short_chunks(claude, tmp_path):
    (tmp_path / "notes.txt").write_text(many(20_000))

    queued = owner.run("import-memory", "--project", "Atlas", tmp_path / "notes.txt")
    approved = owner.run("approve", owner.waiting()[0], typing=["y"])

    assert re.search(r"Reading: \d+ rows", queued.screen)
    assert re.search(r"Saving the rest: +\d+%\|", approved.screen)
    assert Record.objects.count() == 20_000
    assert Change.objects.filter(event="imported").count() == 20_000 // batches.CHUNK
