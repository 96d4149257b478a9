"""Records that were lines of an instruction file, and that the file no longer has."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from identity.actor import Actor
from memory.journal import Receipt
from memory.models import Project, Record, Source
from memory.recall.instructions.lines import KINDS
from review import intake
from review.models import ImportEntry, Item, ItemKind


def find(
    project: Project, texts: Collection[tuple[str, str]], read: Collection[str], roots: Sequence[Path]
) -> list[Record]:
    """Return the current records whose line is gone, except those that the owner has confirmed or pinned.

    `texts` are the summary and details of each line in the files that were `read`, in the repositories at `roots`.
    """
    lines = project.records.filter(kind__in=KINDS, pinned_at=None).exclude(instruction_files=[]).current()
    lines = lines.exclude(source=Source.USER_STATED).order_by("pk")
    missing = [record for record in lines if record.words not in texts]
    if not missing:
        return []
    by_learn = Item.objects.filter(project=project, kind=ItemKind.IMPORT, payload__has_key="learned").values("uuid")
    learned = set(ImportEntry.objects.filter(batch__in=by_learn).values_list("record", flat=True))

    def has_left(record: Record) -> bool:
        files = list(map(str, record.instruction_files))
        if any(file in read for file in files):
            return True
        # A file that was imported by hand may lie elsewhere, and one that is still there may only be unreadable.
        return record.uuid in learned and not any(os.path.lexists(root / file) for root in roots for file in files)

    return list(filter(has_left, missing))


def retire(records: Sequence[Record], *, actor: Actor) -> list[Receipt]:
    return [intake.delete_now(record, project=record.project, actor=actor).receipt for record in records]
