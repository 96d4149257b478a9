"""What the owner is shown of an item of the kind `merge`."""

from collections.abc import Iterator

from django.utils import timezone
from django.utils.text import get_text_list

from identity.actor import Actor
from memory.journal.readable import Reader
from memory.models import Change, Journaled, Record, RowChange, Solution, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName, Standing, Version
from memory.text.limits import one_line
from review.kinds.base import Fact, named_row
from review.kinds.merge_sides import How, offered, row_of, version_of
from review.models import Item

SHOWN = 20
WHY = {
    "merge: its name was taken": "Another computer has a project of that name, so there are two. To have this one take "
    "the name, rename the other first."
}
PRESENT, OTHER = "Present", "Other"
"""The labels of two facts that compare a field begin with these."""
PRESENT_BY, OTHER_BY = "The present is by", "The other is by"


def for_item(item: Item, reader: Actor) -> list[Fact]:
    cause, row = version_of(item.payload["cause"]), row_of(item)
    if cause is None:
        return [(named_row(item), "(erased)")]
    heading = named_row(item).capitalize(), row.title if row else _title(cause)
    if isinstance(row, Solution):  # Its own title is compared below, and says nothing without the problem.
        heading = row.problem.reference.capitalize(), row.problem.title
    return [heading, *_what_gave_way(item, cause, row, reader)]


def _what_gave_way(item: Item, cause: Version, row: Journaled | None, reader: Actor) -> Iterator[Fact]:
    how, now = item.payload["how"], snapshots.take(row) if row else cause.state
    if how in (How.DELETED, How.KEPT):
        yield "Deleted by", _who(cause.change)
    if how == How.DELETED:
        for lost in filter(None, map(version_of, item.payload["lost"][:SHOWN])):
            yield from _work_on_the_deleted(lost)
        if more := len(item.payload["lost"][SHOWN:]):
            yield "More", str(more)
    elif how == How.ANSWERED:
        yield f"Elsewhere {cause.state['status']} by", _who(cause.change)
    elif how == How.REPAIRED:
        yield "Why", WHY.get(cause.change.tool, cause.change.tool.removeprefix("merge: "))
        yield from _comparison(cause.entry, now, cause.entry.before or {}, reader)
    elif how != How.KEPT and row:
        other = offered(item, cause, row)
        yield from _comparison(cause.entry, now, other, reader)
        if writer := _present_writer(row, {name: now.get(name) for name in versions.differing(other, now)}):
            yield PRESENT_BY, _who(writer.change)
        yield OTHER_BY, _who(_last_writer(cause).change)
    elif how != How.KEPT:  # The row has been deleted since.
        yield from _work_on_the_deleted(cause)


def _last_writer(version: Version) -> Version:
    """Return the version itself or, for a repair, the last one before it that somebody made."""
    if version.standing > Standing.MERGE:
        return version
    earlier = versions.history_of(RowName.of(version.entry)).versions.values()
    return [version, *(each for each in earlier if each.standing > Standing.MERGE and version.has_seen(each))][-1]


def _present_writer(row: Journaled, values: Snapshot) -> Version | None:
    """Return the last version in which somebody gave the row one of these values."""
    entry = RowChange.objects.not_erased().filter(record_type=row.record_type, record_id=row.record_id).first()
    written = versions.history_of(RowName.of(entry)).versions.values() if entry else ()
    by_somebody = (each for each in written if each.standing > Standing.MERGE)
    writers = [each for each in by_somebody if any(pair in each.written.items() for pair in values.items())]
    return writers[-1] if writers else None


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
