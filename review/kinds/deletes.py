"""A delete that an app asked for. The owner is shown the real rows, and approves only those."""

from collections import Counter
from dataclasses import dataclass

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, protection
from memory.journal.removals import Removal
from memory.models import Alert, Claim, Conflict, Journaled, Link, Project, Record, RowChange, Rule, snapshots
from memory.recall import lookup
from memory.text.counts import counted
from memory.text.limits import one_line
from memory.work import deletes, sessions
from review import conflicts
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, named_row
from review.models import Item, ItemKind

CHILDREN = 60
NAMED_DIFFERENCES = 5
BOOKKEEPING = (Claim, Alert, Conflict, Item)
"""They come and go by themselves, and are nobody's work."""


@dataclass(frozen=True)
class Preview:
    rows: list[Journaled]
    """The one that was asked for, then all that would go with it."""

    @classmethod
    def of(cls, row: Journaled) -> "Preview":
        going = [other for other in Removal.of(row).rows if not isinstance(other, BOOKKEEPING)]
        # Rules first: they are what the owner would least want to lose unseen.
        return cls([going[0], *sorted(going[1:], key=lambda row: (not isinstance(row, Rule), row.record_type, row.pk))])

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(row.record_type for row in self.rows[1:]))

    @property
    def digest(self) -> str:
        return snapshots.digest([snapshots.take(row) for row in self.rows])


def request(row: Journaled, project: Project) -> Item:
    deletes.check_may_go(row)
    now = Preview.of(row)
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
    """None if it is gone."""
    row = _row(item, reader)
    return Preview.of(row) if row else None


def name_to_confirm(item: Item) -> str:
    """What the owner has to type, if this would delete a whole project."""
    return item.project.name if item.kind == ItemKind.DELETE and item.payload["record_type"] == "project" else ""


class Delete(Handler):
    approve_label, reject_label = "Delete", "Keep"

    def title(self, item: Item) -> str:
        words = item.about.summary if item.about else name_to_confirm(item)
        along = counted(item.payload["with"])
        return f"Delete {named_row(item)}" + f' "{one_line(words, 60)}"' * bool(words) + f", with {along}" * bool(along)

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        now = preview(item, reader)
        if now is None:
            return [(named_row(item), "(gone)")]
        root, *children = now.rows
        return [
            (root.reference, root.title),
            *filled(("Details", getattr(root, "details", "")), ("Goes with it", counted(now.counts))),
            *_what_is_yours(root),
            *((child.reference, one_line(child.title, 120)) for child in children[:CHILDREN]),
            *filled(("More", max(0, len(children) - CHILDREN))),
        ]

    def effect(self, item: Item) -> str:
        return "Deletes all of this, after a safety copy. Your undo brings it back."

    def check(self, item: Item, actor: Actor) -> None:
        now = preview(item, actor)
        if now is None:
            raise Refusal("changed_since_request", f"{named_row(item)} is already gone.", "Reject the item.")
        if now.digest != item.basis:
            raise Refusal(
                "changed_since_request",
                f"Nothing was deleted, because of what happened since it was asked for: {_difference(item, now)}.",
                "Reject the item. The app can ask again.",
            )

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        if (name := name_to_confirm(item)) and choice.confirm_name.strip() != name:
            code = "confirm_name_mismatch" if choice.confirm_name.strip() else "confirm_name_required"
            raise Refusal(
                code,
                "Deleting a project needs its exact name. Nothing was deleted.",
                "Type the name.",
                field="confirm_name",
            )
        row = _row(item, actor)
        assert row
        change.update(item, about=None)  # Or the item would go with the record.

        def delete() -> Aftermath:
            """In a change of its own, so that undoing it restores the rows and leaves the question answered."""
            deleted = deletes.delete(row, project=item.project, actor=actor)
            return Aftermath(deleted=deleted, reconciled=conflicts.reconcile(item.project))

        return Outcome(f"Deleted {row.reference}.", row, then=delete)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Nothing was deleted.")


def _row(item: Item, reader: Actor) -> Journaled | None:
    return next(iter(lookup.named(item.payload["record_type"], [item.payload["record_id"]], reader)), None)


def _what_is_yours(root: Journaled) -> list[Fact]:
    """The owner's words that would go with it, or lose their tie to it. A project's are too many to list."""
    if isinstance(root, Project):
        return []
    removal = Removal.of(root)
    facts = []
    for row in protection.among([*removal.rows, *(row for row, _ in removal.detached)])[:CHILDREN]:
        words = one_line(" | ".join(str(getattr(row, name)) for name in row.WORDS if getattr(row, name)), 200)
        if row not in removal.rows:
            facts.append((f"Yours, and loses it: {row.reference}", words))
        elif row != root or isinstance(row, Link):
            facts.append((f"Yours, and goes: {row.reference}", words))
    return facts


def _difference(item: Item, now: Preview) -> str:
    root, going = now.rows[0], {(row._meta.label_lower, row.pk) for row in now.rows}
    bookkeeping = [model._meta.label_lower for model in BOOKKEEPING]
    since = RowChange.objects.filter(change__gt=item.payload["as_of"]).exclude(model__in=bookkeeping).order_by("pk")
    happened: dict[str, str] = {}
    for entry in since.iterator():
        if (entry.model, entry.key) in going:
            happened.setdefault(entry.reference, "was added" if entry.before is None else "was edited")
        elif entry.after is None and (
            entry.subject == root.uuid or (root == item.project and entry.project_id == root.pk)
        ):
            happened[entry.reference] = "was deleted"
    named = [f"{reference} {what}" for reference, what in happened.items()]
    more = f" and {len(named) - NAMED_DIFFERENCES} more" * (len(named) > NAMED_DIFFERENCES)
    then = counted(item.payload["with"]) or "nothing"
    return (
        ", ".join(named[:NAMED_DIFFERENCES]) + more
        or f"{counted(now.counts) or 'nothing'} would go with it, not {then}"
    )
