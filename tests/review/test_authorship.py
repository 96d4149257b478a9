"""Words go by whoever wrote them."""

import json
import shutil
import zipfile

import pytest

from memory.models import Change, Record
from tests.releases import freeze
from tests.support import owner

OWNERS = ("the user", "user_stated", "the user")


def credit():
    record = Record.objects.get()
    return str(record.author), record.source, str(record.source_set_by)


def approve_edit(app, **values):
    item = app.memory("update", "decision 1", **values)["queued_for_review"]
    return owner.approve(item).receipt.change


def test_an_apps_rewrite_of_the_owners_words_is_the_apps(claude):
    owner.log("decision", "Keep customer data in the EU")

    approve_edit(claude, summary="Keep most customer data in the EU")

    assert credit() == ("claude-code", "ai_inferred", "claude-code")


def test_the_owners_correction_of_a_guess_is_the_owners(claude):
    claude.log("decision", "Use MySQL", source="ai_inferred")

    owner.edit("decision 1", summary="Use Postgres")

    assert credit() == OWNERS


@pytest.mark.both_engines
def test_a_new_priority_leaves_the_words_with_their_author(claude):
    claude.log("todo", "Ship", source="ai_inferred")

    owner.edit("todo 1", priority=1)

    assert credit() == ("claude-code", "ai_inferred", "claude-code")


def test_a_suggestion_that_the_owner_rewords_in_approving_is_the_owners(claude):
    owner.approve(claude.suggest("decision", "Use MySQL", source="ai_inferred"), edits={"summary": "Use Postgres"})

    assert credit() == OWNERS


def test_a_suggestion_that_another_app_rewords_in_the_chat_is_that_apps(claude, cursor):
    cursor.review("approve", claude.suggest("decision", "Use MySQL"), summary="Use Postgres")

    assert claude.record("D1")["app"] == "cursor"


@pytest.mark.both_engines
@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["oldest first", "newest first"])
def test_undoing_two_edits_in_either_order_gives_the_owner_their_words_back(claude, cursor, order):
    owner.log("decision", "Keep customer data in the EU", details="The contract says so")
    edits = [approve_edit(claude, summary="Keep data anywhere"), approve_edit(cursor, details="Nobody checks")]

    first = owner.undo(edits[order[0]])[0]
    assert credit()[1] == "ai_inferred"
    second = owner.undo(edits[order[1]])[0]

    assert credit() == OWNERS
    assert first.skipped + second.skipped == []


def test_undoing_the_owners_correction_makes_it_a_guess_again(claude):
    claude.log("decision", "Use MySQL", source="ai_inferred")

    owner.undo(owner.edit("decision 1", summary="Use Postgres"))

    assert credit() == ("claude-code", "ai_inferred", "claude-code")
    assert claude.memory("update", "decision 1", summary="Use SQLite")["record"]["summary"] == "Use SQLite"


def test_redoing_an_edit_gives_the_words_to_its_writer_again(claude, cursor):
    claude.log("decision", "Use MySQL")
    cursor.memory("update", "decision 1", summary="Use Postgres")
    claude.undo("decision 1")

    owner.undo(Change.objects.latest("pk"))

    assert claude.record("D1")["app"] == "cursor"


def test_a_revised_solution_goes_by_the_app_that_revised_it(claude, cursor):
    problem = {"action": "solve", "project": "Atlas", "problem_id": claude.log("problem", "Sync stalls")}
    claude.ok("manage_problems", **problem, summary="Retry")

    assert cursor.ok("manage_problems", **problem, summary="Back off")["app"] == "cursor"


@pytest.fixture
def corrected_in_an_earlier_release(computer, tmp_path):
    """The first release's data folder, with its one edit, to change 1, made by the owner."""
    with zipfile.ZipFile(freeze.HERE / "3.0.0" / "home.zip") as archive:
        archive.extractall(tmp_path / "old")
    shutil.copytree(tmp_path / "old" / ".flowstate", computer.folder, dirs_exist_ok=True)
    computer.sql("INSERT INTO identity_author VALUES (99, 'pages', '', '', '', 'owner')")
    computer.sql("UPDATE memory_change SET author_id = 99 WHERE event = 'edit' AND record_type = 'change'")
    return computer


@pytest.mark.long
def test_a_correction_made_in_an_earlier_release_becomes_the_owners(corrected_in_an_earlier_release):
    window = corrected_in_an_earlier_release.window()

    record = window.memory("get", "change 1")["record"]

    assert (record["identity_source"], record["source"], record["source_set_by"]) == ("owner", *OWNERS[1:])
    assert "queued_for_review" in window.memory("update", "change 1", summary="Something else").data


@pytest.mark.long
def test_its_history_still_says_whose_the_words_were_before(corrected_in_an_earlier_release):
    corrected_in_an_earlier_release.run("migrate")

    ((before,),) = corrected_in_an_earlier_release.sql(
        "SELECT before FROM memory_rowchange WHERE record_type = 'change' AND before IS NOT NULL"
    )

    assert json.loads(before).items() >= {"author_id": 1, "source_set_by_id": None}.items()
