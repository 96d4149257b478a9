"""Saying that a record is not useful here, and taking that back. Only the owner does either."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, Receipt
from memory.models import Event, Mute, Project, Record
from memory.recall import muted


def mute(record: Record, project: Project, file: str = "", *, actor: Actor) -> Receipt | None:
    """Keep the record out of the project's briefs and hooks or, with a file, only from coming with that file."""
    with journal.change(actor, project=project) as change:
        change.describe_as(record, Event.MUTED)
        write(change, record, project, file)
    return change.receipt


def write(change: OpenChange, record: Record, project: Project, file: str = "") -> None:
    _check_is_owners(change)
    present = Record.objects.filter(pk=record.pk).first()
    if present is None:
        raise Refusal("record_not_found", f"{record.reference} has been deleted.", "Nothing needs doing.")
    if present.pinned_at and not file:
        raise Refusal("bad_request", f"{record.reference} is pinned into every brief.", "Unpin it first.")
    if not project.mutes.filter(target=record, file=file).exists():
        change.create(Mute(project=project, target=record, file=file, gist=muted.gist_of(present)))


def unmute(record: Record, project: Project, file: str = "", *, actor: Actor) -> Receipt | None:
    with journal.change(actor, project=project) as change:
        _check_is_owners(change)
        change.describe_as(record, Event.UNMUTED)
        if standing := project.mutes.filter(target=record, file=file).first():
            change.delete(standing)
    return change.receipt


def _check_is_owners(change: OpenChange) -> None:
    if not change.entry.author.is_owner:
        raise Refusal("user_only", "Only the user says which records are not useful.", "They can do so on their pages.")
