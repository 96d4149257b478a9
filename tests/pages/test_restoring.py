"""Restoring a backup on the Backups page."""

import html
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from flowstate_site.lib.refusal import Refusal
from identity import keys, signin
from identity.actor import IdentifiedBy
from identity.models import CredentialName
from memory.backups import uploads
from memory.db import backup_files, copies, foreign_sqlite
from memory.guards import published
from tests.pages.conftest import signed_in, text_of, value_of
from tests.support import owner
from tests.support.imports import command, summaries


@pytest.fixture
def backup(me, claude):
    claude.log("decision", "Use Postgres", 1)
    made = backup_files.make(backup_files.MANUAL).path
    claude.log("learning", "Tiles are cached", 1)
    yield made
    uploads.discard()
    for path in copies.folder().glob("*.tar"):
        path.unlink()


def address_of(backup):
    return f"/backups/restore/?backup={quote(str(backup))}"


def restore(me, address):
    return me.send(address, shown=me.hidden(address, "shown"))


def as_upload(path):
    return SimpleUploadedFile("my backup", path.read_bytes())


def plain_copy(backup, path):
    with closing(foreign_sqlite.connect(backup)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
        copy.execute("PRAGMA application_id=0")
    return path


@pytest.mark.both_engines
def test_the_preview_says_what_it_holds_and_what_would_be_lost(me, backup):
    assert f'href="{address_of(backup.name)}"' in me.read("/backups/")

    text = text_of(me.read(address_of(backup.name)))

    assert "Atlas 1 record" in text
    assert "Lost: 1 learning. learning #1 Tiles are cached" in text
    assert len(summaries()) == 2


@pytest.mark.both_engines
def test_confirming_restores_it_and_the_owner_stays_signed_in(me, backup):
    page = restore(me, address_of(backup.name))

    assert summaries() == ["Use Postgres"]
    assert "The memory now has 1 record." in text_of(page)


@pytest.mark.both_engines
def test_the_way_back_that_is_offered_brings_the_later_work_back(me, backup):
    page = restore(me, address_of(backup.name))

    restore(me, html.unescape(re.search(r'href="([^"]+)">Go back to how it was', page)[1]))

    assert sorted(summaries()) == ["Tiles are cached", "Use Postgres"]


def test_an_open_app_carries_on_and_gets_no_number_twice(me, claude, backup):
    restore(me, address_of(backup.name))

    assert claude.log("learning", "Fonts are bundled", 1) == 2


def test_a_key_that_was_made_since_still_works(me, backup):
    _, secret = keys.add(IdentifiedBy.APP_KEY, "laptop", read_only=False, projects=[], actor=owner.OWNER)

    restore(me, address_of(backup.name))

    assert keys.holder_of(secret).name == "laptop"


def test_work_that_is_saved_while_the_owner_reads_is_asked_about_again(me, claude, backup):
    shown = me.hidden(address_of(backup.name), "shown")
    claude.log("todo", "Bundle the fonts", 1)

    page = me.send(address_of(backup.name), shown=shown)

    assert "Nothing was restored" in page
    assert "Bundle the fonts" in page
    assert len(summaries()) == 3


@pytest.mark.both_engines
@pytest.mark.parametrize(("page", "field"), [("/backups/choose/", "upload"), ("/import/", "uploads")])
def test_an_uploaded_backup_is_restored_and_not_kept(me, backup, page, field):
    preview = me.post(page, {field: as_upload(backup), "import": "1"}, follow=True)
    assert len(summaries()) == 2

    me.send(preview.redirect_chain[-1][0], shown=value_of(preview.text, "shown"))

    assert summaries() == ["Use Postgres"]
    assert list(copies.folder().glob("uploaded-*")) == []


def test_an_upload_is_never_advised_as_this_memorys_newest_backup(me, backup):
    me.send("/backups/choose/", upload=as_upload(backup))

    assert backup_files.newest_good().path == backup


@pytest.mark.both_engines
def test_a_damaged_backup_is_refused(me, backup):
    page = me.send("/backups/choose/", upload=SimpleUploadedFile("cut", backup.read_bytes()[:-4000]))

    assert "The upload cannot be restored: it has been cut short" in text_of(page)
    assert len(summaries()) == 2


def test_a_backup_from_a_newer_version_is_refused(me, backup, tmp_path):
    with closing(sqlite3.connect(plain_copy(backup, tmp_path / "newer"))) as newer, newer:
        newer.execute("UPDATE memory_format SET oldest_reader = '99.0.0'")

    assert "it needs FlowState 99.0.0 or later" in me.send("/backups/choose/", place=str(tmp_path / "newer"))


@pytest.mark.parametrize("ending", ["", "-shm"])
def test_the_database_in_use_is_no_backup(me, backup, store, ending):
    assert "Name a copy." in me.read(address_of(f"{store}{ending}"))


def test_the_owner_stays_signed_in_if_the_backup_brings_its_own_sign_ins(me, claude):
    key, _ = keys.add(IdentifiedBy.APP_KEY, "laptop", read_only=False, projects=[], actor=owner.OWNER)
    made = backup_files.make(backup_files.MANUAL).path
    CredentialName.objects.all().delete()
    key.delete()
    User.objects.all().delete()
    me = signed_in(signin.make_link(for_terminal=True))

    assert "These are back as the backup has them: the key laptop." in restore(me, address_of(made))


@pytest.mark.parametrize("path", ["/backups/choose/", "/backups/restore/", "/backups/discard/"])
def test_a_visitor_cannot_restore(visitor, path):
    assert visitor.post(path).status_code == 403


def test_the_import_command_names_restore_for_a_backup(backup):
    with pytest.raises(Refusal, match="flowstate restore FILE --force"):
        command("import", str(backup), "--project", "Atlas")


def test_the_owner_at_a_public_address_cannot_restore(me, backup, monkeypatch):
    address = address_of(backup.name)
    shown, actor_of = me.hidden(address, "shown"), signin.actor_of
    monkeypatch.setattr(signin, "actor_of", lambda request: replace(actor_of(request), on_this_computer=False))

    assert "restored only at FlowState" in me.send(address, shown=shown)
    assert len(summaries()) == 2


def test_a_guard_that_the_backup_lacks_is_no_longer_published(me, backup, tmp_path):
    me.send("/projects/1/learn/tie/", folder=str(tmp_path))
    owner.add_rule("Never force-push", commands=["git push --force"])
    assert any(published.folder().glob("*.json"))

    restore(me, address_of(backup.name))

    assert not any(published.folder().glob("*.json"))
