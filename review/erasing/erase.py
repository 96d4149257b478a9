"""The erasure: one transaction, and then the clearing-up on the disk, which any later process can finish."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import DatabaseError
from django.db.models import Exists, OuterRef, Q

from flowstate_site.lib import private_files
from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.backups import bundles
from memory.chats import forgetting
from memory.db import attached_files, copies, database, location
from memory.journal import erasure
from memory.models import Attachment, Kind, Project, Record, RowChange
from memory.models.journal import ERASED
from memory.recall import index
from memory.work import projects, usage_log
from review.erasing import in_chats
from review.erasing.in_chats import InChats
from review.erasing.scope import ITEM, Scope
from review.models import Dialog, ImportEntry, Item, ItemKind, Tap

RUN_AGAIN = "It is out of every table. Run `flowstate erase --finish`; the service also tries by itself."


def erase(shown: Scope, find: Callable[[], Scope], *, actor: Actor, chats: InChats) -> None:
    """Erase what the owner was shown. `find` works the scope out again under the lock, and must agree."""
    with locks.global_lock("erase"):
        try:
            with locks.atomic_with(locks.EVERYTHING):
                scope = find()
                if scope.rows.keys() != shown.rows.keys():
                    message = "What it would erase has changed meanwhile. Nothing was erased."
                    raise Refusal("changed_since", message, "Run it again.")
                _note_unfinished(scope)
                _leave_tombstones(scope, actor)
                _erase_from_tables(scope)
                chats.erase()  # They have a file of their own. A failure there still takes the rest back.
        except (DatabaseError, OSError) as error:
            raise Refusal("flowstate_unavailable", f"Nothing was erased: {error}.", "Check the disk.") from error
    finish()


def follow(scope: Scope) -> None:
    """Erase what another memory has erased, once the rows have left their tables. Call `finish` after the commit."""
    chats = in_chats.find([], scope)
    _note_unfinished(scope)
    _erase_from_tables(scope)
    chats.erase()


def finish() -> bool:
    """Clear the disk of what has been erased from the tables. Return False if there was nothing to do."""
    forgetting.finish()
    if not _unfinished_file().exists():
        return False
    with locks.global_lock("erase"):
        try:
            _erase_from_disk(json.loads(private_files.read(_unfinished_file()) or "{}"))
            is_compact = database.compact()
        except (DatabaseError, OSError) as error:
            raise Refusal("erase_unfinished", f"The text may still be in the files: {error}.", RUN_AGAIN) from error
        if not is_compact:
            message = "Another program is reading the database, so the text may still be in its files."
            raise Refusal("erase_unfinished", message, RUN_AGAIN)
        private_files.remove(_unfinished_file())
    return True


def _leave_tombstones(scope: Scope, actor: Actor) -> None:
    gone = {project.key[1] for project in scope.of_type(Project.type_name())}
    asked_for = {row.named: row for row in scope.asked_for}
    moved = {named for key in gone for named in erasure.moved_rows(key).values_list("record_type", "record_id")}
    others = (row for row in scope.rows.values() if row.named not in asked_for)
    along = [row for row in others if row.project not in gone or row.named in moved]
    home = projects.everywhere().pk if gone else None
    erasure.leave_tombstones([*asked_for.values(), *along], scope.live, home, actor)


def _erase_from_tables(scope: Scope) -> None:
    erasure.blank(scope.rows)
    usage_log.forget(row.key[1] for row in scope.rows.values() if row.named[0] in Kind.values)
    for project in scope.of_type(Project.type_name()):
        erasure.purge(project)
    for chunk in in_chunks(scope.of_type(ITEM)):
        ImportEntry.objects.filter(batch__in=[row.facts["uuid"] for row in chunk]).delete()
        for model in (Dialog, Tap):
            model.objects.filter(item_id__in=[row.named[1] for row in chunk]).delete()
    _blank_import_entries({row.facts["uuid"] for row in scope.rows.values() if row.named[0] in Kind.values})
    for session in Session.objects.all():  # A message that waits to be shown on a page may quote a title.
        if "_messages" in (data := session.get_decoded()):
            session.session_data = SessionStore().encode({key: data[key] for key in data if key != "_messages"})
            session.save()
    index.scrub()


def _blank_import_entries(records: set[str]) -> None:
    """Blank the entries and keep them, so that importing the same file again does not bring the text back."""
    turned_down = Item.objects.filter(kind=ItemKind.IMPORT, status=Item.Status.REJECTED).values("uuid")
    idle = Q(batch__in=turned_down) & ~Exists(Record.objects.filter(uuid=OuterRef("record")))
    entries = ImportEntry.objects.filter(is_link=False).values_list("record", "project", "key", "data__kind")
    for record, project, key, kind in [entry for entry in entries.iterator() if str(entry[0]) in records]:
        same = ImportEntry.objects.filter(Q(record=record) | idle, project=project, key=key)
        same.update(data={"kind": kind, "summary": ERASED}, correction=None, reworded_by=None, is_left_out=True)


def _note_unfinished(scope: Scope) -> None:
    """Note what `finish` has to clear. This comes before the commit, so `finish` checks that each was erased."""
    unfinished = json.loads(private_files.read(_unfinished_file()) or "{}")
    unfinished |= {row.facts["uuid"]: [*row.named, row.facts.get("sha256", "")] for row in scope.rows.values()}
    private_files.write(_unfinished_file(), json.dumps(unfinished))


def _erase_from_disk(unfinished: dict[str, list[Any]]) -> None:
    noted = [(record_type, record_id) for record_type, record_id, _ in unfinished.values()]
    not_erased = {
        named
        for entries in erasure.entries_about(RowChange, noted)
        for named in entries.exclude(before__isnull=True, after__isnull=True).values_list("record_type", "record_id")
    }
    erased = {uuid: sha256 for uuid, (*named, sha256) in unfinished.items() if tuple(named) not in not_erased}
    bundles.drop(erased)
    with locks.atomic_with(locks.EVERYTHING):  # The lock keeps the same file from being attached anew meanwhile.
        attachments = RowChange.objects.filter(record_type=Attachment.type_name())
        for sha256 in filter(None, set(erased.values())):
            if not attachments.filter(Q(before__sha256=sha256) | Q(after__sha256=sha256)).exists():
                attached_files.destroy(sha256)
    with locks.global_lock("restore"), copies.draft(location.database_file().with_name("unfinished-restore")):
        pass  # Opening and closing the draft removes the whole database that a killed restore leaves there.


def _unfinished_file() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "run" / "erase-unfinished.json"
