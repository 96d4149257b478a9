"""Moving a record that was filed under the wrong project."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from flowstate_site.lib.refusal import Refusal
from memory.journal import OpenChange
from memory.models import Alert, Attachment, Attempt, Claim, Conflict, Handoff, Link, Project, Record, Solution
from memory.models.records import RecordQuerySet


def movable(records: RecordQuerySet) -> RecordQuerySet:
    """Keep the records that nothing ties to their project."""
    this = OuterRef("pk")
    ties: list[QuerySet[Any]] = [
        Link.objects.filter(Q(from_record=this) | Q(to_record=this)),
        Conflict.objects.filter(Q(older=this) | Q(newer=this)),
        Record.objects.filter(replaced_by=this),
        Attempt.objects.filter(problem=this),
        Solution.objects.filter(problem=this),
        Attachment.objects.filter(problem=this),
        Alert.objects.filter(Q(cause=this) | Q(todo=this)),
        Claim.objects.filter(todo=this),
        Handoff.objects.filter(todo=this),
    ]
    return records.current().filter(*(~Exists(tie) for tie in ties), pinned_at=None)


def move(change: OpenChange, record: Record, target: Project) -> None:
    """Move the record. It keeps its number and its mutes, and its component if the target has one of that name."""
    if target.pk == record.project_id:
        raise Refusal("bad_request", f"{record.reference} is in {target.name} already.", "Name another project.")
    if not movable(Record.objects.filter(pk=record.pk)).exists():
        message = f"{record.reference} now has a link, claim, attempt, conflict or pin that ties it to its project."
        raise Refusal("changed_since_request", message, "Reject the move, or remove that first.")
    namesake = target.components.filter(key=record.component.key).first() if record.component else None
    mutes = list(record.mutes.filter(project=record.project_id))
    change.update(record, project=target, component=namesake)
    if not target.is_everywhere:  # What Everywhere has still comes in the former project, so its mutes stay there.
        for mute in mutes:
            if not target.mutes.filter(target=record, file=mute.file).exists():
                change.update(mute, project=target)
