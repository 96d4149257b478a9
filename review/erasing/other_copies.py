"""Where the words still are once they have been erased. The owner is told, and decides."""

import json
import sqlite3
import tarfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from flowstate_site.lib.db.engine import is_postgres
from memory.backups import data_git
from memory.db import backup_files, copies, dumps, foreign_sqlite, location, offsite_state, seat
from memory.journal.deleted_rows import Row
from memory.models import RowChange
from memory.models.journal import ERASED
from memory.models.snapshots import Snapshot
from review.erasing.scope import ITEM, Scope
from review.models import ImportEntry, Item, ItemKind

MOST_LOOKED_FOR = 200
MOST_NAMED = 10
SHORTEST, LONGEST = 8, 60
"""How many characters of a text's beginning are looked for."""
_TITLES = ("summary", "text", "where_i_was", "name", "description", "url", "key")
_TEXTS = (*_TITLES[:-1], "details", "value", "next_step", "note", "notes", "key_insight")


def lines(scope: Scope) -> Iterator[str]:
    """Say where the words will remain. Call it before the erasure, while the words can still be read."""
    texts = beginnings(scope)
    if len(texts) > MOST_LOOKED_FOR:
        yield f"Only the first {MOST_LOOKED_FOR} of its texts were looked for in other records."
    as_in_json = {json.dumps(text, ensure_ascii=False)[1:-1] for text in texts}
    if others := _rows_containing(as_in_json, scope):
        more = " …" if len(others) > MOST_NAMED else ""
        yield f"These have the same words, and stay: {', '.join(others[:MOST_NAMED])}{more}"
    if sources := origins(scope)[:MOST_NAMED]:
        yield f"It came from {', '.join(sources)}. Files that were read, such as those of an import, keep their text."
    live = location.database_file()
    files = {
        path
        for folder in (backup_files.folder(), copies.folder())
        for ending in ("sqlite3", "tar", "wal")
        for path in folder.glob(f"*.{ending}")
    }
    files |= {*settings.DATA_FOLDER.glob("restored-*.sqlite3"), *live.parent.glob(f"{live.name}.before-restore-*[0-9]")}
    holding = [path for path in sorted(files - {live}) if _may_hold(path, scope)]
    holding += [path for path in copies.set_aside_files() if _has_any(path, as_in_json)]
    if holding:
        yield "These copies hold the text until they are pruned, or you delete them:"
        yield from (f"  {path}" for path in holding)
    else:
        yield "No copy in the backups folder holds the text."
    if is_postgres():
        yield "PostgreSQL's write-ahead log keeps it until that is reused, and so do your own archives and replicas."
        yield "So may the backups folders of the other servers."
    if seat.current() is not None:
        yield "It leaves the files that sync exchanges at the next sync, and each other computer when that next syncs."
        yield (
            "It may stay in the version history of the folder's provider or the git host (encrypted), in the other "
            "computers' backups, and on a computer that has left or been removed."
        )
    offsite = offsite_state.load()
    if offsite.ours:
        yield f"The off-site copy in {offsite.name} may hold it, until `flowstate backup --offsite` replaces that."
    if data_git.has_commits():
        yield f"The history of data-git may hold it, in {data_git.folder()} and on its remote."


def title(row: Row) -> str:
    return str(next((state[name] for state in _snapshots(row) for name in _TITLES if state.get(name)), ""))


def _entries(row: Row) -> QuerySet[RowChange]:
    return RowChange.objects.filter(record_type=row.named[0], record_id=row.named[1]).order_by("-pk")


def _snapshots(row: Row) -> Iterator[Snapshot]:
    return (side for entry in _entries(row) for side in (entry.after, entry.before) if side)


def origins(scope: Scope) -> list[str]:
    return sorted({str(state["origin"]) for row in scope.asked_for for state in _snapshots(row) if state.get("origin")})


def beginnings(scope: Scope) -> list[str]:
    """Return the beginning of every text in every version, up to one more than is looked for."""
    of_rows = (
        {str(state.get(name) or "")[:LONGEST] for state in _snapshots(row) for name in _TEXTS}
        for row in scope.asked_for
    )
    return list(islice((text for texts in of_rows for text in texts if len(text) >= SHORTEST), MOST_LOOKED_FOR + 1))


def _rows_containing(beginnings: set[str], scope: Scope) -> list[str]:
    def has_any(*texts: str | None) -> bool:
        return any(words in text for text in texts if text for words in beginnings)

    entries = RowChange.objects.values_list(
        "record_type", "record_id", *(Cast(side, TextField()) for side in ("before", "after"))
    )
    found = dict.fromkeys(row[:2] for row in entries.iterator() if row[:2] not in scope.rows and has_any(*row[2:]))
    for item in Item.objects.pending().filter(kind=ItemKind.IMPORT):
        texts = (Cast(column, TextField()) for column in ("data", "correction"))
        proposed = ImportEntry.objects.filter(batch=item.uuid).values_list(*texts)
        if any(has_any(*versions) for versions in proposed.iterator()):
            found[ITEM, item.pk] = None
    return ["{}:{}".format(*named) for named in found]


def _has_any(export: Path, texts: set[str]) -> bool:
    with export.open(encoding="utf-8", errors="replace") as file:
        return any(text in line for line in file for text in texts)


def _may_hold(path: Path, scope: Scope) -> bool:
    """Whether a copy of the database holds any of the rows. One that cannot be read is taken to."""
    uuids = {row.facts["uuid"].replace("-", "") for row in scope.rows.values()}
    entries = (
        "SELECT 1 FROM memory_rowchange WHERE (record_type, record_id) = (?, ?) AND coalesce(before, after) NOTNULL"
    )
    renumbered = "SELECT 1 FROM memory_rowchange WHERE subject = ? AND json_extract(after, '$.uuid') = ?"
    imported = "SELECT record FROM review_importentry WHERE json_extract(data, '$.summary') != ?"
    try:
        if path.suffix == ".tar":  # Reading a dump through would take as long as restoring it.
            return any(
                _entries(row).filter(change__lte=dumps.manifest_of(path)["newest_change"]).exists()
                for row in scope.rows.values()
            )
        with closing(foreign_sqlite.connect(path)) as copy:
            if any(copy.execute(entries, named).fetchone() for named in scope.rows):
                return True
            # A copy from before this memory joined others has its rows under their former ids.
            entries_here = filter(None, (_entries(row).first() for row in scope.rows.values()))
            if any(copy.execute(renumbered, [it.subject.hex, str(it.uuid)]).fetchone() for it in entries_here):
                return True
            return any(record in uuids for (record,) in copy.execute(imported, [ERASED]))
    except (sqlite3.Error, OSError, tarfile.TarError, dumps.UnusableError):
        return True
