"""A delete that an app asked for. The owner is shown the real rows, and approves only those."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import F

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, contents, protection
from memory.journal.removals import Removal
from memory.models import (
    Alert,
    Claim,
    Conflict,
    Journaled,
    Link,
    Mute,
    Project,
    Record,
    RowChange,
    Rule,
    journaled_models,
    snapshots,
)
from memory.models.folders import FollowedPath
from memory.models.snapshots import Snapshot
from memory.recall import lookup
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from memory.work import deletes, sessions
from review import conflicts, policy
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, named_row, register
from review.models import Item, ItemKind, Route

CHILDREN = 60
NAMED_DIFFERENCES = 5
OF_WORDS, OF_ENTRIES = "words ", "entries "
"""How a basis begins. Neither kind of digest has ids or folders in it, so each is the same on every computer."""
BOOKKEEPING = (Claim, Alert, Conflict, Item, Mute)
"""Rows that come and go by themselves. They are nobody's work, so a preview leaves them out."""


@dataclass(frozen=True)
class Preview:
    rows: list[Journaled]
    """The row that was asked for, then all that would go with it or, for a large project, the first of those."""
    counts: dict[str, int]
    large_project: Project | None = None
    outside: list[Journaled] = field(default_factory=list)
    """The rows of other projects that would go with a large one."""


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
        basis=_digest_of_entries(now.large_project, now.outside) if now.large_project else _digest_of_words(now.rows),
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
            *filled(("More", max(0, sum(now.counts.values()) - CHILDREN))),
        ]

    def effect(self, item: Item) -> str:
        return "Deletes all of this, after a safety copy. Your undo brings it back."

    def check(self, item: Item, actor: Actor) -> None:
        now = preview(item, actor)
        if now is None:
            raise Refusal("changed_since_request", f"{named_row(item)} is already gone.", "Reject the item.")
        if not _is_as_it_was(item, now):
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

        is_large = isinstance(row, Project) and contents.is_large(row)
        return Outcome(f"{'Began to delete' if is_large else 'Deleted'} {row.reference}.", row, then=delete)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Nothing was deleted.")


def _preview(row: Journaled) -> Preview:
    if isinstance(row, Project) and contents.is_large(row):
        return _preview_of_large(Project.objects.get(pk=row.pk))
    rows = _all_that_goes(row)
    return Preview(rows, dict(Counter(other.record_type for other in rows[1:])))


def _all_that_goes(row: Journaled) -> list[Journaled]:
    root, *others = [other for other in Removal.for_row(row).rows if not isinstance(other, BOOKKEEPING)]
    return [root, *sorted(others, key=_rules_first)]


def _preview_of_large(project: Project) -> Preview:
    own = [rows for model, rows in contents.own_rows(project).items() if model not in BOOKKEEPING]
    first = sorted((row for rows in own for row in rows[:CHILDREN]), key=_rules_first)
    left_out = _types_of(*BOOKKEEPING)
    outside = sorted(
        (row for row in contents.going_along(project) if not isinstance(row, BOOKKEEPING)), key=_rules_first
    )
    counts = {name: count for name, count in contents.count_by_type(project, outside).items() if name not in left_out}
    return Preview([project, *first], counts, project, outside)


def _rules_first(row: Journaled) -> tuple[bool, str, int]:
    """Order the rows that would go. The rules are what the owner would least want to lose unseen."""
    return not isinstance(row, Rule), row.record_type, row.pk


def _is_as_it_was(item: Item, now: Preview) -> bool:
    """Compare by the item's own kind of digest. A few more items may have made the project a large one since."""
    root = now.rows[0]
    if item.basis.startswith(OF_ENTRIES) and isinstance(root, Project):
        outside = now.outside if now.large_project else _preview_of_large(root).outside
        return _digest_of_entries(root, outside) == item.basis
    if not item.basis.startswith(OF_WORDS):  # It is from FlowState 3.0.0.
        return not _happened(item, now)
    if now.large_project:
        return now.counts == item.payload["with"] and _digest_of_words(_all_that_goes(root)) == item.basis
    return _digest_of_words(now.rows) == item.basis


def _types_of(*models: type) -> list[str]:
    return [model.type_name() for model in journaled_models() if issubclass(model, models)]


def _digest_of_words(rows: list[Journaled]) -> str:
    return OF_WORDS + snapshots.digest(_said_by(rows))


def _digest_of_entries(project: Project, outside: list[Journaled]) -> str:
    """Count the project's journal entries, since reading all its rows would take seconds. Every edit adds one."""
    # The sum keeps SQLite from walking all the project's entries instead of the few of those types.
    own = RowChange.objects.alias(home=F("project") + 0).filter(home=project.pk)
    left_out = own.filter(record_type__in=_types_of(FollowedPath, *BOOKKEEPING))
    entries = RowChange.objects.filter(project=project).count() - left_out.count()
    return OF_ENTRIES + snapshots.digest(entries, _said_by(outside))


def _said_by(rows: list[Journaled]) -> list[Snapshot]:
    states = (snapshots.take(row) for row in rows if not isinstance(row, FollowedPath))
    return [{name: value for name, value in state.items() if value and not _is_an_id(name)} for state in states]


def _is_an_id(name: str) -> bool:
    return name in ("id", "uuid", "key", "number", "former_number") or name.endswith("_id")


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
    going = {(row._meta.label_lower, row.pk) for row in [*now.rows, *now.outside]}
    bookkeeping = [model._meta.label_lower for model in BOOKKEEPING]
    since = RowChange.objects.filter(change__gt=item.payload["as_of"]).exclude(model__in=bookkeeping).order_by("pk")
    happened: dict[str, str] = {}
    for entry in since.iterator():
        was_under_root = entry.subject == root.uuid or (root == item.project and entry.project_id == root.pk)
        if (entry.model, entry.key) in going or (now.large_project and was_under_root and entry.after is not None):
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
