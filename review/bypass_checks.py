"""Checks that keep an app from getting round review.

A link that replaces a record, and an undo, take effect at once and cannot wait in the queue. So they are refused.
"""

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
    was_logged_later = newer.pk > older.pk
    is_own_newer_decision = was_logged_later and creator.is_same_caller(Author.objects.for_actor(actor))
    disputes = Conflict.objects.touching(older).filter(status__in=[Conflict.Status.OPEN, Conflict.Status.REPLACED])
    if not is_own_newer_decision and (dispute := disputes.first()):
        message = f"{dispute.title} is for the user to settle, and {newer.reference} is no newer decision of yours."
        raise Refusal("user_only", message, "Tell the user what you know of it.")


def check_may_unlink(link: Link, actor: Actor) -> None:
    if actor.is_owner or link.link_type != LinkType.SUPERSEDES or link.removed_at:
        return
    creation = RowChange.objects.about("link", link.pk).select_related("change__author").order_by("pk").first()
    pair = [link.from_record_id, link.to_record_id]
    was_chosen = Conflict.objects.filter(older__in=pair, newer__in=pair, status=Conflict.Status.SETTLED).exists()
    if was_chosen or (creation and (creation.change.event == Event.DECIDED or creation.change.author.is_owner)):
        raise Refusal("user_approved", "That replacement was the user's decision.", FLAG_INSTEAD)
    _check_decisions_are_not_held(link.project)


def check_undo(target: Change, written_by_undo: Sequence[RowChange], project: Project, actor: Actor) -> None:
    """Refuse an app's undo that would get round review. Call it with what the undo did, before the commit."""
    if actor.is_owner:
        return
    restored_folder_pks = [row.key for row in written_by_undo if row.record_type == Folder.type_name() and row.after]
    for folder in Folder.objects.filter(pk__in=restored_folder_pks):
        folders.check_may_restore(folder)
    if target.event == Event.DELETED:  # Undoing a delete only brings back what was stored before.
        return
    for row in written_by_undo:
        is_removed = row.after is None
        if is_removed and row.record_type != Item.type_name():
            _check_user_has_not_approved(target, row)
        if row.record_type not in Kind.values or row.after is None:
            continue
        is_restored = row.before is None
        is_reworded = is_restored or row.after.keys() & {"summary", "details"}
        if is_reworded and safeguards.in_force(project).holds(row.record_type):
            message = f"The user reviews the words of every {row.record_type}, and this would change {row.reference}."
            raise Refusal("user_only", message, "Suggest it with an update, or log it anew.")
        if row.before and "replaced_by_id" in row.after:
            _check_decisions_are_not_held(project)
            if newer := Record.objects.filter(pk=row.after["replaced_by_id"]).first():
                check_may_replace(newer, Record.objects.get(pk=row.key), actor)


def _check_user_has_not_approved(target: Change, row: RowChange) -> None:
    if target.session_id is None:
        return
    summary = Item.objects.filter(kind=ItemKind.SESSION_SUMMARY, session=target.session_id).first()
    name = f"{row.record_type}:{row.record_id}"
    if summary and (summary.status == Item.Status.APPROVED or name in summary.payload.get("kept", ())):
        raise Refusal("user_approved", f"The user has reviewed and kept {row.reference}.", "Delete it if they ask.")


def _check_decisions_are_not_held(project: Project) -> None:
    if safeguards.in_force(project).holds(Kind.DECISION):
        raise Refusal("user_only", "The user reviews every decision here, and so which ones stand.", FLAG_INSTEAD)
