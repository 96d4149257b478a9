"""Records by the thousand, each with its change in the journal. One by one, a million would take hours."""

import itertools
from copy import copy
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from memory.db import bulk, numbers
from memory.models import Change, Component, Record, RowChange, snapshots
from memory.recall import index

CHUNK = 5_000


def add(corpus, count, projects):
    """To the projects in turn. Each has its components already, and the rows are modelled on those that are there."""
    patterns = {record.kind: record for record in Record.objects.order_by("-pk")[:500]}
    parts = {(each.project_id, each.name): each for each in Component.objects.all()}
    entry = RowChange.objects.filter(model="memory.record").first()
    change = Change.objects.get(pk=entry.change_id)
    for start in range(0, count, CHUNK):
        drafts = [corpus.record() for _ in range(min(CHUNK, count - start))]
        with transaction.atomic():
            free = {kind: numbers.take(kind, sum(each["kind"] == kind for each in drafts))[::-1] for kind in patterns}
            rows = []
            for place, draft in enumerate(drafts, start):
                part = parts[projects[place % len(projects)].pk, draft.pop("component")]
                own = {"id": None, "uuid": uuid4(), "number": free[draft["kind"]].pop(), "project_id": part.project_id}
                own |= dict.fromkeys(["created_at", "updated_at"], timezone.now())
                rows.append(_like(patterns[draft["kind"]], component_id=part.pk, **own | draft))
                Record.component.field.set_cached_value(rows[-1], part)
            bulk.insert(rows)
            index.add_many(rows)
            _journal(rows, change, entry)


def _journal(rows, change, entry):
    about = [{"record_type": row.kind, "record_id": row.number, "project_id": row.project_id} for row in rows]
    clocks = itertools.count(Change.objects.newest_first().first().clock + 1)
    changes = [_like(change, id=None, code=uuid4().hex[:12], clock=next(clocks), **each) for each in about]
    bulk.insert(changes)
    entries = [
        _like(entry, id=None, change_id=made.pk, **_named(row), after=snapshots.take(row), **each)
        for row, made, each in zip(rows, changes, about, strict=True)
    ]
    bulk.insert(entries)


def _named(row):
    return {"key": row.pk, "uuid": row.uuid, "subject": row.uuid}


def _like(pattern, **columns):
    row = copy(pattern)
    vars(row).update(columns)
    return row
