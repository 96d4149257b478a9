"""A delete that an app asked for. The owner is shown the real rows, and approves only those."""

from collections import Counter
from dataclasses import dataclass

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, protection
from memory.journal.removals import Removal
from memory.models import Alert, Claim, Conflict, Journaled, Link, Mute, Project, Record, RowChange, Rule, snapshots
from memory.models.folders import FollowedPath
from memory.recall import lookup
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from memory.work import deletes, sessions
from review import conflicts, policy
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, named_row, register
from review.models import Item, ItemKind, Route

CHILDREN = 60
NAMED_DIFFERENCES = 5
PORTABLE = "words "
"""A basis without this is from FlowState 3.0.0, and only the journal can tell whether it still holds."""
BOOKKEEPING = (Claim, Alert, Conflict, Item, Mute)
"""Rows that come and go by themselves. They are nobody's work, so a preview leaves them out."""


@dataclass(frozen=True)
class Preview:
    rows: list[Journaled]
    """The row that was asked for, then all that would go with it."""

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(row.record_type for row in self.rows[1:]))

    @property
    def digest(self) -> str:
        """Return a digest of what the rows say. It has no ids and no folders, so it is the same on every computer."""
        states = (snapshots.take(row) for row in self.rows if not isinstance(row, FollowedPath))
        said = [{name: value for name, value in state.items() if value and not _is_an_id(name)} for state in states]
        return PORTABLE + snapshots.digest(said)


def request(row: Journaled, project: Project) -> Item:
    deletes.check_may_go(row)
    now = _preview(row)
    named = {"record_type": row.record_type, "record_id": row.record_id}
    return Item(
        project=project,
        kind=ItemKind.DELETE,
        about=row if isinstance(row, Record) else None,
        payload={**named, "with": now.counts, "as_of": sessions.newest_change()},
        fold=f"delete:{row.reference}",
        basis=now.digest,
    )


def preview(item: Item, reader: Actor) -> Preview | None:
    """Return what the item would delete now, or None if its row is gone."""
    row = _row(item, reader)
    return _preview(row) if row else None


def name_to_confirm(item: Item) -> str:
    """Return the name that the owner has to type if the item would delete a whole project."""
    return item.project.name if item.kind == ItemKind.DELETE and item.payload["record_type"] == "project" else ""


@register(ItemKind.DELETE, "delete", routes=policy.OWNER_ALONE | {Route.POPUP}, icon="delete")
class Delete(Handler):
    approve_label = "Delete"
    reject_label = "Keep"
    is_destructive = True

    def title(self, item: Item) -> str:
        title = f"Delete {named_row(item)}"
        words = item.about.summary if item.about else name_to_confirm(item)
        if words:
            title += f' "{one_line(words, 60)}"'
        if along := describe_counts(item.payload["with"]):
            title += f", with {along}"
        return title

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        now = preview(item, reader)
        if now is None:
            return [(named_row(item), "(gone)")]
        root, *children = now.rows
        return [
            (root.reference, root.title),
            *filled(("Details", getattr(root, "details", "")), ("Goes with it", describe_counts(now.counts))),
            *_owners_words(root),
            *((child.reference, one_line(child.title, 120)) for child in children[:CHILDREN]),
            *filled(("More", max(0, len(children) - CHILDREN))),
        ]

    def effect(self, item: Item) -> str:
        return "Deletes all of this, after a safety copy. Your undo brings it back."

    def check(self, item: Item, actor: Actor) -> None:
        now = preview(item, actor)
        if now is None:
            raise Refusal("changed_since_request", f"{named_row(item)} is already gone.", "Reject the item.")
        is_as_it_was = now.digest == item.basis if item.basis.startswith(PORTABLE) else not _happened(item, now)
        if not is_as_it_was:
            raise Refusal(
                "changed_since_request",
                f"Nothing was deleted, because of what happened since it was asked for: {_difference(item, now)}.",
                "Reject the item. The app can ask again.",
            )

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        name, typed = name_to_confirm(item), choice.confirm_name.strip()
        if name and typed != name:
            code = "confirm_name_mismatch" if typed else "confirm_name_required"
            message = "Deleting a project needs its exact name. Nothing was deleted."
            raise Refusal(code, message, "Type the name.", field="confirm_name")
        row = _row(item, actor)
        assert row
        change.update(item, about=None)  # Detach the item, or it would be deleted with the record.

        def delete() -> Aftermath:
            """Delete in a separate change, whose undo restores the rows and leaves the question answered."""
            deleted = deletes.delete(row, project=item.project, actor=actor)
            return Aftermath(deleted=deleted, reconciled=conflicts.reconcile(item.project))

        return Outcome(f"Deleted {row.reference}.", row, then=delete)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Nothing was deleted.")


def _preview(row: Journaled) -> Preview:
    root, *others = [other for other in Removal.for_row(row).rows if not isinstance(other, BOOKKEEPING)]
    # Rules first: they are what the owner would least want to lose unseen.
    others.sort(key=lambda other: (not isinstance(other, Rule), other.record_type, other.pk))
    return Preview([root, *others])


def _is_an_id(field: str) -> bool:
    return field in ("id", "uuid", "key", "number", "former_number") or field.endswith("_id")


def _row(item: Item, reader: Actor) -> Journaled | None:
    return next(iter(lookup.find_many(item.payload["record_type"], [item.payload["record_id"]], reader)), None)


def _owners_words(root: Journaled) -> list[Fact]:
    """List the owner's words that would go with the row, or lose their tie to it. A project has too many."""
    if isinstance(root, Project):
        return []
    removal = Removal.for_row(root)
    facts = []
    if any(isinstance(row, Mute) for row in removal.rows):
        facts.append(("Yours, and goes: “not useful here”", "If an app logs the same again, that comes unasked."))
    for row in protection.protected_rows([*removal.rows, *(row for row, _ in removal.detached)])[:CHILDREN]:
        words = one_line(" | ".join(str(getattr(row, name)) for name in row.WORDS if getattr(row, name)), 200)
        if row not in removal.rows:
            facts.append((f"Yours, and loses it: {row.reference}", words))
        elif row != root or isinstance(row, Link):
            facts.append((f"Yours, and goes: {row.reference}", words))
    return facts


def _happened(item: Item, now: Preview) -> dict[str, str]:
    """Return what has happened to each of the rows since the delete was asked for."""
    root = now.rows[0]
    going = {(row._meta.label_lower, row.pk) for row in now.rows}
    bookkeeping = [model._meta.label_lower for model in BOOKKEEPING]
    since = RowChange.objects.filter(change__gt=item.payload["as_of"]).exclude(model__in=bookkeeping).order_by("pk")
    happened: dict[str, str] = {}
    for entry in since.iterator():
        was_under_root = entry.subject == root.uuid or (root == item.project and entry.project_id == root.pk)
        if (entry.model, entry.key) in going:
            happened.setdefault(entry.reference, "was added" if entry.before is None else "was edited")
        elif entry.after is None and was_under_root:
            happened[entry.reference] = "was deleted"
    return happened


def _difference(item: Item, now: Preview) -> str:
    happened = _happened(item, now)
    if not happened and now.counts == item.payload["with"]:
        return "it was edited"  # That was on this computer, before the request came from another.
    if not happened:
        going_now = describe_counts(now.counts) or "nothing"
        return f"{going_now} would go with it, not {describe_counts(item.payload['with']) or 'nothing'}"
    named = [f"{reference} {what}" for reference, what in happened.items()]
    more = f" and {len(named) - NAMED_DIFFERENCES} more" if len(named) > NAMED_DIFFERENCES else ""
    return ", ".join(named[:NAMED_DIFFERENCES]) + more
