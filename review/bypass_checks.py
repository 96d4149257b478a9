"""Writes that cannot be held, and that must not become a way round the queue: links that replace, and undo."""

from collections.abc import Sequence

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal import authorship
from memory.models import Change, Conflict, Event, Folder, Kind, Link, LinkType, Project, Record, RowChange
from memory.work import folders
from review import safeguards
from review.models import Item, ItemKind

FLAG_INSTEAD = 'Log a new decision with `replaces`, or ask the user with manage_links(action="flag_conflict").'


def check_may_replace(newer: Record, older: Record, actor: Actor) -> None:
    """An app may say that its own newer decision replaces another. It may not pick the winner among others'."""
    if actor.is_owner:
        return
    _check_decisions_are_not_held(older.project)
    creator = authorship.creators([newer])[newer.pk]
    is_own_word = newer.pk > older.pk and creator.is_same_caller(Author.objects.for_actor(actor))
    disputes = Conflict.objects.touching(older).filter(status__in=[Conflict.Status.OPEN, Conflict.Status.REPLACED])
    if not is_own_word and (dispute := disputes.first()):
        message = f"{dispute.title} is for the user to settle, and {newer.reference} is no newer decision of yours."
        raise Refusal("user_only", message, "Tell the user what you know of it.")


def check_may_unlink(link: Link, actor: Actor) -> None:
    if actor.is_owner or link.link_type != LinkType.SUPERSEDES or link.removed_at:
        return
    made = RowChange.objects.filter(record_type="link", record_id=link.pk).select_related("change__author").first()
    pair = [link.from_record_id, link.to_record_id]
    was_chosen = Conflict.objects.filter(older__in=pair, newer__in=pair, status=Conflict.Status.SETTLED).exists()
    if was_chosen or (made and (made.change.event == Event.DECIDED or made.change.author.is_owner)):
        raise Refusal("user_approved", "That replacement was the user's decision.", FLAG_INSTEAD)
    _check_decisions_are_not_held(link.project)


def check_undo(target: Change, undone: Sequence[RowChange], project: Project, actor: Actor) -> None:
    """Refuse an app's undo that would get round review. Call it with what the undo did, before the commit."""
    if actor.is_owner:
        return
    tied = [row.key for row in undone if row.record_type == Folder.type_name() and row.after]
    for tie in Folder.objects.filter(pk__in=tied):
        folders.check_may_return(tie)
    if target.event == Event.DELETED:
        return
    for row in undone:
        if row.after is None and row.record_type != Item.type_name():
            _check_not_kept(target, row)
        if row.record_type not in Kind.values or row.after is None:
            continue
        is_reworded = row.before is None or row.after.keys() & {"summary", "details"}
        if is_reworded and safeguards.in_force(project).holds(row.record_type):
            message = f"The user reviews the words of every {row.record_type}, and this would change {row.reference}."
            raise Refusal("user_only", message, "Suggest it with an update, or log it anew.")
        if row.before and "replaced_by_id" in row.after:
            _check_decisions_are_not_held(project)
            if newer := Record.objects.filter(pk=row.after["replaced_by_id"]).first():
                check_may_replace(newer, Record.objects.get(pk=row.key), actor)


def _check_not_kept(target: Change, row: RowChange) -> None:
    summary = Item.objects.filter(kind=ItemKind.SESSION_SUMMARY, session=target.session_id or 0).first()
    name = f"{row.record_type}:{row.record_id}"
    if summary and (summary.status == Item.Status.APPROVED or name in summary.payload.get("kept", ())):
        raise Refusal("user_approved", f"The user has reviewed and kept {row.reference}.", "Delete it if they ask.")


def _check_decisions_are_not_held(project: Project) -> None:
    if safeguards.in_force(project).holds(Kind.DECISION):
        raise Refusal("user_only", "The user reviews every decision here, and so which ones stand.", FLAG_INSTEAD)
