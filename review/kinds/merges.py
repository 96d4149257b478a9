"""What gave way when the changes of two memories were merged. The item holds no words: the journal has both sides."""

from enum import StrEnum

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.text import get_text_list

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, protection, successions, versions
from memory.journal.readable import Reader
from memory.journal.removals import references
from memory.journal.reversal import Reversal
from memory.journal.versions import RowName, Standing, Version
from memory.models import Change, Journaled, Kind, Link, LinkType, Project, Record, RowChange, Solution, snapshots
from memory.models.snapshots import Snapshot
from memory.recall import lookup
from memory.text.limits import one_line
from memory.work import deletes, edits, links
from review import conflicts, policy
from review.kinds.base import Aftermath, Choice, Fact, Handler, Labels, Outcome, named_row, register
from review.models import Item, ItemKind

SHOWN = 20
PRESENT, OTHER = "Present", "Other"
"""The labels of two facts that compare a field begin with these."""
PRESENT_BY, OTHER_BY = "The present is by", "The other is by"


class How(StrEnum):
    """How something gave way."""

    EDITED = "edited"
    """One field was edited twice."""
    TWIN = "twin"
    """Two rows were made for one place, such as two solutions of one problem."""
    DELETED = "deleted"
    """A row was deleted, while it was edited or something was added to it."""
    KEPT = "kept"
    """An app deleted a row, while the owner edited it or added to it."""
    ANSWERED = "answered"
    """A row came of approving an item, which was also rejected or approved elsewhere."""
    REPAIRED = "repaired"
    """Two changes broke a rule together, and the merge took one back."""


def mention(version: Version) -> str:
    """Return the name by which an item refers to a version, which is the same on every computer."""
    return f"{version.change.code} {version.entry.uuid}"


def filled_in(values: Snapshot) -> Snapshot:
    """Return what a twin says. A field that it has left empty is nothing against the other's."""
    return {name: value for name, value in values.items() if value not in ("", None, [])}


@register(ItemKind.MERGE, "changed on two computers", routes=policy.ANY, icon="conflict")
class Merge(Handler):
    def labels(self, item: Item) -> Labels:
        labels = {
            How.DELETED: Labels("Bring it back", "Leave it deleted"),
            How.KEPT: Labels("Delete it", "Keep it"),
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
        cause, row = _version(item.payload["cause"]), _row(item)
        if item.payload["how"] not in (How.EDITED, How.TWIN) or not (cause and row and row.WORDS):
            return True
        return cause.standing == Standing.OWNER or protection.forbids(row, _offered(item, cause, row))

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        cause, row = _version(item.payload["cause"]), _row(item)
        if cause is None:
            return [(named_row(item), "(erased)")]
        now = snapshots.take(row) if row else cause.state
        facts = [(named_row(item).capitalize(), row.title if row else _title(cause))]
        if isinstance(row, Solution):  # Its own title is compared below, and says nothing without the problem.
            facts = [(row.problem.reference.capitalize(), row.problem.title)]
        how = item.payload["how"]
        if how in (How.DELETED, How.KEPT):
            facts.append(("Deleted by", _who(cause.change)))
        if how == How.DELETED:
            for lost in filter(None, map(_version, item.payload["lost"][:SHOWN])):
                facts += _work_on_the_deleted(lost)
            if more := len(item.payload["lost"][SHOWN:]):
                facts.append(("More", str(more)))
        elif how == How.ANSWERED:
            facts.append((f"Elsewhere {cause.state['status']} by", _who(cause.change)))
        elif how == How.REPAIRED:
            facts.append(("Why", cause.change.tool.removeprefix("merge: ")))
            facts += _comparison(cause.entry, now, cause.entry.before or {}, reader)
        elif how != How.KEPT and row:
            offered = _offered(item, cause, row)
            facts += _comparison(cause.entry, now, offered, reader)
            if writer := _present_writer(row, {name: now.get(name) for name in offered}):
                facts.append((PRESENT_BY, _who(writer.change)))
            facts.append((OTHER_BY, _who(_last_writer(cause).change)))
        return facts

    def effect(self, item: Item) -> str:
        effects = {
            How.DELETED: f"Brings {named_row(item)} back, with that work.",
            How.KEPT: f"Deletes {named_row(item)} after all. Your undo brings it back.",
            How.ANSWERED: f"Deletes {named_row(item)}. Your undo brings it back.",
            How.REPAIRED: "Puts it back as it was, once what is in its way has gone.",
        }
        return effects.get(item.payload["how"], "Puts the other version in place. The history keeps the present one.")

    def check(self, item: Item, actor: Actor) -> None:
        is_gone = _row(item) is None and item.payload["how"] != How.DELETED
        if is_gone or _version(item.payload["cause"]) is None:
            raise Refusal("request_outdated", f"{named_row(item)} has gone since.", "Reject the item.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        cause, row = _version(item.payload["cause"]), _row(item)
        assert cause
        if item.payload["how"] == How.DELETED:
            _bring_back(change, item, cause, actor)
            return Outcome(f"Brought {named_row(item)} back.", then=lambda: _reconcile(item))
        assert row
        if item.payload["how"] in (How.KEPT, How.ANSWERED):
            return _delete_after_all(item, row, actor)
        values = (cause.entry.before or {}) if item.payload["how"] == How.REPAIRED else _offered(item, cause, row)
        _set(change, row, {name: value for name, value in values.items() if name != "updated_at"})
        return Outcome(f"{row.reference} has the other version.", row, then=lambda: _reconcile(item))

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It stays as it is. The history keeps the other version.")


def _row(item: Item) -> Journaled | None:
    record_type, record_id = item.payload["record_type"], item.payload["record_id"]
    named = {"kind": record_type, "number": record_id} if record_type in Kind.values else {"pk": record_id}
    row: Journaled | None = lookup.model_of(record_type).objects.filter(**named).first()
    return row


def _version(mentioned: str) -> Version | None:
    code, uuid = mentioned.split()
    entry = RowChange.objects.not_erased().filter(change__code=code, uuid=uuid).first()
    return versions.history_of(RowName.of(entry)).versions[code] if entry else None


def _last_writer(version: Version) -> Version:
    """Return the version itself or, for a repair, the last one that somebody made."""
    if version.standing > Standing.MERGE:
        return version
    earlier = versions.history_of(RowName.of(version.entry)).versions.values()
    return [version, *(each for each in earlier if each.standing > Standing.MERGE)][-1]


def _present_writer(row: Journaled, values: Snapshot) -> Version | None:
    """Return the last version in which somebody gave the row one of these values."""
    entry = RowChange.objects.not_erased().filter(record_type=row.record_type, record_id=row.record_id).first()
    written = versions.history_of(RowName.of(entry)).versions.values() if entry else ()
    by_somebody = (each for each in written if each.standing > Standing.MERGE)
    writers = [each for each in by_somebody if any(pair in each.written.items() for pair in values.items())]
    return writers[-1] if writers else None


def _offered(item: Item, version: Version, row: Journaled) -> Snapshot:
    """Return the values that taking the version would set."""
    said = version.written
    if item.payload["how"] == How.TWIN:
        said = filled_in(version.state)
    elif lost := versions.history_of(RowName.of(version.entry)).merged().lost:
        # Its other fields were merged, and may have been edited since.
        fields = next((fields for each, fields in lost.items() if each.change == version.change), said)
        said = {name: said[name] for name in fields}
    return versions.with_followers(type(row), version.state, versions.differing(said, snapshots.take(row)))


def _comparison(entry: RowChange, now: Snapshot, other: Snapshot, actor: Actor) -> list[Fact]:
    reader = Reader([now, other])
    facts = []
    for name in versions.differing(other, now):
        label = name.removesuffix("_id").removesuffix("_at").replace("_", " ")
        for side, values in ((PRESENT, now), (OTHER, other)):
            value = reader.value(name, values.get(name), entry.record_type)
            words = _in_words(name, value)
            if name == "replaced_by_id" and values.get(name):  # Nobody can choose between two bare ids.
                successor = Record.objects.visible_to(actor).filter(pk=values[name]).first()
                words += f" {successor.summary}" if successor else ""
            facts.append((f"{side} {label}", words))
    return facts


def _in_words(name: str, value: object) -> str:
    if name in versions.SWITCHES or isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = get_text_list([str(each) for each in value], "and")
    if name == "replaced_by_id" and isinstance(value, int):
        return f"D{value}"
    return "(empty)" if value in (None, "") else str(value)


def _work_on_the_deleted(lost: Version) -> list[Fact]:
    who = _who(_last_writer(lost).change)
    if lost.is_removal:
        return [(f"New {lost.entry.reference}", one_line(_title(lost), 200)), ("Saved by", who)]
    reader = Reader([lost.written])
    return [
        *(
            (
                f"New {name.removesuffix('_id').replace('_', ' ')} of {lost.entry.reference}",
                _in_words(name, reader.value(name, value, lost.entry.record_type)),
            )
            for name, value in lost.written.items()
            if name not in versions.UNSPOKEN
        ),
        ("Edited by", who),
    ]


def _title(version: Version) -> str:
    model = versions.model_of(version.entry.model)
    return str(version.state.get(model.TITLE or "key") or version.state.get("name") or version.state.get("summary", ""))


def _who(change: Change) -> str:
    machine = f" on {change.author.machine}" if change.author.machine else ""
    return f"{change.author}{machine}, {timezone.localtime(change.recorded_at):%Y-%m-%d %H:%M}"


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
    if _row(item) is None:
        reversal.reverse(list(delete.change.rows.not_erased().order_by("pk")))
    if (row := _row(item)) is None:
        why = reversal.skipped[0].why if reversal.skipped else "it has been erased"
        raise Refusal("parent_missing", f"{named_row(item)} cannot come back: {why}.", "Mend that, or reject the item.")
    reversal.settle_leftovers()
    if isinstance(row, Record):
        successions.rejoin(change, row)
    edited = [lost for lost in map(_version, item.payload["lost"]) if lost and not lost.is_removal]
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
