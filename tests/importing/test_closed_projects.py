"""An import that meets a large project's delete, clearing or undo. Here a handful of rows counts as large."""

from unittest import mock

import pytest

from flowstate_site.lib import console
from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Project, Record
from review import intake
from review.imports import batches, undoing
from tests.importing.carrying import import_and_say_yes
from tests.support import bulk, older, owner
from tests.support.imports import command, owners_command
from tests.support.owner import OWNER


@pytest.fixture(autouse=True)
def large(store, monkeypatch):
    bulk.shrink(monkeypatch.setattr)


def clear(name):
    return intake.clear(Project.objects.get(name=name), actor=OWNER).receipt.change


def finish_imports():
    batches.finish_all(lambda: False)


@pytest.fixture
def harbour(claude, tmp_path):
    """An older database that has a project of the same name as one here."""
    claude.create_project("Harbour Maps")
    for number in range(6):
        claude.log("learning", f"Note {number}", "Harbour Maps")
    return older.write(tmp_path / "older")


def test_an_older_database_waits_for_a_clearing_that_would_take_its_records(claude, harbour):
    clear("Harbour Maps")
    bulk.work(1)

    with pytest.raises(Refusal, match="is being cleared"):
        import_and_say_yes(harbour)

    bulk.finish()
    import_and_say_yes(harbour)
    assert claude.find("fathoms", project="Harbour Maps") == ["Charts use fathoms"]


def test_it_waits_too_if_the_clearing_begins_while_the_owner_is_asked(claude, harbour):
    with (
        mock.patch.object(console, "ask_yes_no", side_effect=lambda *_, **__: bool(clear("Harbour Maps"))),
        pytest.raises(Refusal, match="is being cleared"),
    ):
        owners_command("import", harbour)

    bulk.finish()
    import_and_say_yes(harbour)
    assert claude.find("fathoms", project="Harbour Maps") == ["Charts use fathoms"]


@pytest.fixture
def half_saved(claude, tmp_path, monkeypatch):
    """The item of an approved import of twelve records, of which six are still to be saved."""
    monkeypatch.setattr(batches, "CHUNK", 2)
    (tmp_path / "notes.txt").write_text("".join(f"- Memory number {number}\n" for number in range(12)))
    command("import", tmp_path / "notes.txt", "--project", "Atlas")
    return owner.approve(owner.waiting()[0]).item


def test_a_clearing_takes_no_record_that_its_safety_copy_lacks(half_saved):
    clear("Atlas")
    bulk.work(1)

    finish_imports()
    bulk.finish()
    finish_imports()

    assert Record.objects.count() == 6


def test_the_undo_of_a_delete_leaves_no_record_of_an_import_that_was_being_taken_out(claude, half_saved):
    finish_imports()
    undoing.undo(half_saved, owner.AT_TERMINAL)
    owner.delete_project("Atlas")
    bulk.work(1)
    finish_imports()
    bulk.finish()

    owner.undo(Change.objects.without_chunks().get(event="deleted"))
    bulk.finish()
    finish_imports()

    assert claude.find("") == []
