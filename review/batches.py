"""Saving an approved import, and taking it back, a chunk at a time so that apps go on writing.

What is to be done follows from the import's item alone: its entries are saved while it is approved, and taken back
once it is not. So any process can do the next chunk, and one that is killed leaves nothing that the next cannot finish.
"""

import time
from collections import Counter as Tally
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from filelock import FileLock

from identity import private_files
from identity.actor import IdentifiedBy, flowstate
from identity.refusal import Refusal
from memory import journal
from memory.journal import OpenChange, undo
from memory.models import Change, Component, Counter, Event, Kind, Link, LinkType, Record, RowChange
from memory.work import components, links, records
from review.models import ImportEntry, Item, ItemKind

CHUNK = 250
CHUNKS_AT_ONCE = 3
"""So many are done with the decision itself. That is all of an ordinary import."""
PAUSE_SECONDS = 0.03
"""Between chunks. SQLite has no queue for its lock, and those who wait for it look about this often."""
TOOL = "import"


def entries(item: Item) -> QuerySet[ImportEntry]:
    return ImportEntry.objects.filter(batch=item.uuid)


def unsettled(item: Item) -> QuerySet[ImportEntry]:
    # With `in`, or Django would write a condition that the index cannot serve.
    return entries(item).filter(is_done__in=[item.status != Item.Status.APPROVED])


def is_chunk(change: Change) -> bool:
    return change.tool == TOOL and change.author.identified_by == IdentifiedBy.FLOWSTATE


def begin(item: Item) -> bool:
    """Call it under the project's lock. False if there is more to do."""
    for _ in range(CHUNKS_AT_ONCE):
        _next_chunk(item)
    return not unsettled(item).exists()


def finish(item: Item, progress: Callable[[int], object] = int, stop: Callable[[], bool] = bool) -> None:
    """`progress` is told how many entries are left."""
    # Only for the sake of the pauses, which a second process at the same work would fill.
    turn = FileLock(private_files.make_folder(settings.DATA_FOLDER / "run") / "import.lock", mode=0o600)
    while not stop():
        with turn:
            with journal.lock(item.project):
                if not _next_chunk(item):
                    return
            progress(unsettled(item).count())
            time.sleep(PAUSE_SECONDS)


def finish_all(stop: Callable[[], bool]) -> None:
    def has(*, done: bool) -> Exists:
        return Exists(ImportEntry.objects.filter(batch=OuterRef("uuid"), is_done__in=[done]))

    imports = Item.objects.filter(kind=ItemKind.IMPORT)
    approved = imports.filter(has(done=False), status=Item.Status.APPROVED)
    for item in [*approved, *imports.filter(has(done=True)).exclude(status=Item.Status.APPROVED)]:
        finish(item, stop=stop)


def standing_records(item: Item) -> int:
    return Record.objects.filter(uuid__in=entries(item).values("record")).count()


def prune() -> int:
    """Drop the entries of an import that was killed before it had made its item."""
    batches = ImportEntry.objects.values_list("batch").annotate(last=Max("staged_at"))
    old = [batch for batch, last in batches if last < timezone.now() - timedelta(days=1)]
    lost = [batch for batch in old if not RowChange.objects.filter(subject=batch).exists()]
    return ImportEntry.objects.filter(batch__in=lost).delete()[0] if lost else 0


def _next_chunk(item: Item) -> bool:
    now = Item.objects.filter(pk=item.pk).select_related("project", "author").first()
    if now is None:
        return False
    item.status = now.status
    if now.status == Item.Status.APPROVED:
        chunk = list(unsettled(now).order_by("pk")[:CHUNK])
        return bool(chunk) and _save(now, chunk)
    chunk = list(unsettled(now).order_by("-pk").defer("data")[:CHUNK])
    return bool(chunk) and _take_back(now, [entry for entry in chunk if entry.change_id == chunk[0].change_id])


def _save(item: Item, chunk: list[ImportEntry]) -> bool:
    with journal.change(flowstate(TOOL), project=item.project, batch=item.uuid) as change:
        wanted = [entry for entry in chunk if not entry.is_left_out]
        _save_records(change, item, [entry for entry in wanted if not entry.is_link])
        _save_links(change, item, [entry for entry in wanted if entry.is_link])
        change.is_about(item, Event.IMPORTED)
    ImportEntry.objects.filter(pk__in=[entry.pk for entry in chunk]).update(is_done=True, change=change.entry.pk)
    return True


def _take_back(item: Item, chunk: list[ImportEntry]) -> bool:
    if chunk[0].change:
        with suppress(Refusal):  # All of it has been edited or deleted since, and stays as it is.
            undo.undo(chunk[0].change, project=item.project, actor=flowstate(TOOL))
    ImportEntry.objects.filter(pk__in=[entry.pk for entry in chunk]).update(is_done=False, change=None)
    return True


def _saved_as(item: Item, keys: Sequence[str]) -> dict[str, Record]:
    """By this import or by another of the project's."""
    uuids: dict[UUID, str] = dict(
        ImportEntry.objects.filter(project=item.project_id, key__in=keys).values_list("record", "key")
    )
    return {uuids[record.uuid]: record for record in Record.objects.filter(uuid__in=uuids)}


def _save_records(change: OpenChange, item: Item, chunk: list[ImportEntry]) -> None:
    there = _saved_as(item, [entry.key for entry in chunk])
    rows = [_record(item, entry) for entry in chunk if entry.key not in there]
    counts = Tally(row.kind for row in rows)
    last = {kind: Counter.objects.take(kind, count) for kind, count in counts.items()}
    general = None
    for row in reversed(rows):
        row.number, last[row.kind] = last[row.kind], last[row.kind] - 1
        if row.kind in (Kind.CHANGE, Kind.PROBLEM):
            general = general or components.find_or_add(
                change, item.project, Component.DEFAULT_NAME, actor=flowstate(TOOL)
            )
            row.component = general
    change.put_back(rows)


def _record(item: Item, entry: ImportEntry) -> Record:
    data = dict(entry.data)
    at = datetime.fromisoformat(data.pop("at")) if "at" in data else item.created_at
    due = date.fromisoformat(data.pop("due")) if "due" in data else None
    row = Record(project_id=item.project_id, author_id=item.author_id, uuid=entry.record, due_date=due, **data)
    row.created_at, row.updated_at, row.fresh_at = at, at, records.freshness(row.kind, row.summary, row.details, at)
    return row


def _save_links(change: OpenChange, item: Item, chunk: list[ImportEntry]) -> None:
    """Staging has checked them for cycles. One whose end was left out, or whose place is taken, is passed over."""
    ends = _saved_as(item, [entry.data[end] for entry in chunk for end in ("from", "to")]) if chunk else {}
    live = Link.objects.live().filter(from_record__in=ends.values()) if ends else ()
    taken = {spot for link in live for spot in _spots(link)}
    new = []
    for entry in chunk:
        source, target, link_type = ends.get(entry.data["from"]), ends.get(entry.data["to"]), entry.data["link_type"]
        if not (source and target and source.project_id == target.project_id == item.project_id):
            continue
        if link_type == LinkType.SUPERSEDES:
            if target.replaced_by_id or Record(pk=target.pk, replaced_by=source).obstacle():
                continue
            change.update(target, replaced_by=source)
        link = Link(project=item.project, link_type=link_type, from_record=source, to_record=target, author=item.author)
        link.to_project, link.key = item.project, links.key(source, link_type, target)
        may_link = link_type != LinkType.SUPERSEDES or not target.links_in.live().filter(link_type=link_type).exists()
        if may_link and links.takes(link_type, source.kind, target.kind) and taken.isdisjoint(_spots(link)):
            taken.update(_spots(link))
            new.append(link)
    change.put_back(new)


def _spots(link: Link) -> list[object]:
    """What no second live link may share with it."""
    return [link.key, *[link.from_record_id] * (link.link_type == LinkType.SUBTASK_OF)]
