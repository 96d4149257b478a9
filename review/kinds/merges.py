"""What gave way when the changes of two memories were merged."""

import logging

from django.db import IntegrityError, transaction

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, chunks, protection, successions
from memory.journal.removals import references, taken_along
from memory.journal.reversal import Reversal
from memory.models import Change, Journaled, Kind, Link, LinkType, Project, Record, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName, Standing, Version
from memory.work import bulk_jobs, deletes, edits, links
from review import conflicts, policy
from review.kinds import merge_facts
from review.kinds.base import Aftermath, Choice, Fact, Handler, Labels, Outcome, named_row, register
from review.kinds.merge_sides import How, offered, row_of, version_of
from review.models import Item, ItemKind

logger = logging.getLogger(__name__)

UNDO = "undo"
"""The key in an item's payload for the code of the bulk job that approving it began."""


@register(ItemKind.MERGE, "changed on two computers", routes=policy.ANY, icon="conflict")
class Merge(Handler):
    def labels(self, item: Item) -> Labels:
        labels = {
            How.DELETED: Labels("Bring it back", "Leave it deleted"),
            How.KEPT: Labels("Delete it", "Keep it"),
            How.ANSWERED: Labels("Delete it", "Keep it"),
            How.REPAIRED: Labels("Put it back", "Leave it so"),
        }
        return labels.get(item.payload["how"], Labels("Take the other", "Keep as it is"))

    def title(self, item: Item) -> str:
        said = {
            How.EDITED: "was edited in two places",
            How.TWIN: "was saved in two places, differently",
            How.DELETED: "was deleted in one place, and worked on in another",
            How.KEPT: "was deleted by an app, while you worked on it elsewhere",
            How.ANSWERED: "came of a suggestion that was answered in two places",
            How.REPAIRED: "had to give way to a change made elsewhere",
        }
        return f"{named_row(item).capitalize()} {said[item.payload['how']]}"

    def title_says_all(self, item: Item) -> bool:
        return False

    def touches_the_owners(self, item: Item) -> bool:
        cause, row = version_of(item.payload["cause"]), row_of(item)
        if item.payload["how"] not in (How.EDITED, How.TWIN) or not (cause and row and row.WORDS):
            return True
        return cause.standing == Standing.OWNER or protection.forbids(row, offered(item, cause, row))

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        return merge_facts.for_item(item, reader)

    def effect(self, item: Item) -> str:
        effects = {
            How.DELETED: f"Brings {named_row(item)} back, with that work.",
            How.KEPT: f"Deletes {named_row(item)} after all. Your undo brings it back.",
            How.ANSWERED: f"Deletes {named_row(item)}. Your undo brings it back.",
            How.REPAIRED: "Puts it back as it was, once what is in its way has gone.",
        }
        return effects.get(item.payload["how"], "Puts the other version in place. The history keeps the present one.")

    def check(self, item: Item, actor: Actor) -> None:
        is_gone = row_of(item) is None and item.payload["how"] != How.DELETED
        if is_gone or version_of(item.payload["cause"]) is None:
            raise Refusal(
                "request_outdated", f"{named_row(item)} has gone since.", "Bring it back first, or reject the item."
            )

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        cause, row = version_of(item.payload["cause"]), row_of(item)
        assert cause
        if item.payload["how"] == How.DELETED and _is_a_large_delete(item, cause):
            undone = bulk_jobs.undo_head(chunks.head_of(cause.change), project=Project(pk=cause.entry.key), actor=actor)
            change.update(item, payload={**item.payload, UNDO: undone.receipt.change.code})
            return Outcome(f"Bringing {named_row(item)} back. It opens once all of it is there.")
        if item.payload["how"] == How.DELETED:
            _bring_back(change, item, cause, actor)
            return Outcome(f"Brought {named_row(item)} back.", then=lambda: _reconcile(item))
        assert row
        if item.payload["how"] in (How.KEPT, How.ANSWERED):
            return _delete_after_all(item, row, actor)
        values = (cause.entry.before or {}) if item.payload["how"] == How.REPAIRED else offered(item, cause, row)
        _set(change, row, {name: value for name, value in values.items() if name != "updated_at"})
        return Outcome(f"{row.reference} has the other version.", row, then=lambda: _reconcile(item))

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It stays as it is. The history keeps the other version.")


def _set(change: OpenChange, row: Journaled, snapshot: Snapshot) -> None:
    """Give the row these values, with all that an edit to them brings along. Refuse if that would break a rule."""
    values = snapshots.values(type(row), snapshot)
    trial = type(row)(**snapshots.values(type(row), snapshots.take(row) | snapshot))
    try:
        with transaction.atomic():
            if obstacle := trial.obstacle():
                raise Refusal("restore_conflict", f"It cannot be: {obstacle}.", "Remove what is in the way first.")
            if isinstance(row, Record) and "replaced_by_id" in values:
                _replace(change, row, values.pop("replaced_by_id"))
            for key in references(type(row)):
                referred = key.remote_field.model._default_manager.filter(pk=values.get(key.attname))
                if values.get(key.attname) and not referred.exists():
                    raise Refusal("parent_missing", f"Its other {key.name} has been deleted.", "Reject the item.")
            change.update(row, **values)
    except IntegrityError:
        message = f"Another {row.record_type} has its name or its place."
        raise Refusal("restore_conflict", message, "Rename or remove what is in the way first.") from None
    if isinstance(row, Record) and row.kind == Kind.TODO and not row.is_open:
        edits.end_work_on(change, row)


def _replace(change: OpenChange, older: Record, successor: int | None) -> None:
    links.retire(change, Link.objects.filter(to_record=older, link_type=LinkType.SUPERSEDES))
    change.update(older, replaced_by=None)
    newer = Record.objects.filter(pk=successor or 0).first()
    if newer and links.allows_ends(LinkType.SUPERSEDES, newer.kind, older.kind):
        links.write(change, newer, LinkType.SUPERSEDES, older)
    else:
        change.update(older, replaced_by=newer)


def _bring_back(change: OpenChange, item: Item, delete: Version, actor: Actor) -> None:
    reversal = Reversal(change, actor)
    if row_of(item) is None:
        reversal.reverse(taken_along(delete.entry))
    if (row := row_of(item)) is None:
        why = reversal.skipped[0].why if reversal.skipped else "it has been erased"
        raise Refusal("parent_missing", f"{named_row(item)} cannot come back: {why}.", "Mend that, or reject the item.")
    reversal.settle_leftovers()
    if isinstance(row, Record):
        successions.rejoin(change, row)
    _redo_lost_edits(change, item)


def _is_a_large_delete(item: Item, delete: Version) -> bool:
    return delete.change.is_chunk and item.payload["record_type"] == Project.type_name() and row_of(item) is None


def finish_bringing_back(undo: Change, project: Project) -> None:
    """If the owner began this undo of a large delete by approving an item, add the work that the item offered."""
    approved = Item.objects.filter(kind=ItemKind.MERGE, status=Item.Status.APPROVED)
    for item in approved.filter(project__in=Project.objects.all(), payload__undo=undo.code):
        try:
            with journal.change(bulk_jobs.actor_behind(undo), project=project, by_review=True) as change:
                _redo_lost_edits(change, item)
        except Refusal as refusal:  # The project is back all the same, and its history has the edits.
            logger.warning("Item #%s could not bring back its edits (%s).", item.pk, refusal.code)


def _redo_lost_edits(change: OpenChange, item: Item) -> None:
    edited = [lost for lost in map(version_of, item.payload["lost"]) if lost and not lost.is_removal]
    for lost in sorted(edited, key=lambda version: version.rank):
        name = RowName.of(lost.entry)
        if own := name.type._default_manager.filter(pk=name.key).first():
            fields = versions.differing(lost.written, snapshots.take(own))
            _set(change, own, versions.with_followers(name.type, lost.state, fields))


def _delete_after_all(item: Item, row: Journaled, actor: Actor) -> Outcome:
    if isinstance(row, Project):  # That takes its name, typed out, and the item would go with it.
        raise Refusal("user_only", "A project is not deleted from here.", "Reject the item, and delete it on its page.")

    def delete() -> Aftermath:
        deleted = deletes.delete(row, project=item.project, actor=actor)
        return Aftermath(deleted=deleted, reconciled=conflicts.reconcile(item.project))

    return Outcome(f"Deleted {row.reference}.", row, then=delete)


def _reconcile(item: Item) -> Aftermath:
    return Aftermath(reconciled=conflicts.reconcile(item.project))
