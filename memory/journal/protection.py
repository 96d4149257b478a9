"""What no app may change or remove, because the owner wrote, confirmed, approved or pinned it.

Every change that an app makes is checked here, whichever door it came by. A door that can queue the request catches
`Protected` and does so. At any other it is a refusal, so a door that forgets about the owner does no harm.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.refusal import Refusal
from identity.actor import IdentifiedBy
from identity.models import Author
from memory.journal import authorship, contents
from memory.journal.removals import is_essential
from memory.models import (
    Change,
    Component,
    Event,
    Folder,
    Journaled,
    Kind,
    Mute,
    Project,
    Record,
    RowChange,
    Solution,
    Tagged,
    journaled_models,
    versions,
)
from memory.models.tags import CREDIT
from memory.models.teamwork import PICKUP

OPEN_TO_APPS = ("updated_at", "checked_at", "fresh_at", "evidence", *PICKUP, *CREDIT)
"""Setting these fields changes nothing that a row says. `edits.retag` keeps apps from the owner's tag."""
CHOOSING = (Event.CONFLICT_RESOLVED, Event.LINK_ADDED)


class Protected(Refusal):
    def __init__(self, row: Journaled, fields: Collection[str] = (), *, why: str = "") -> None:
        why = why or f"The user {'pinned' if _is_pinned(row) else 'wrote, confirmed or approved'} {row.reference}"
        message = f"{why}, so only they can {'change' if fields else 'remove'} it. Nothing was changed."
        super().__init__("user_only", message, "Tell the user what you would change, and why.")
        self.fields = frozenset(name.removesuffix("_id") for name in fields)


def check_update(row: Journaled, new: Mapping[str, object]) -> None:
    """Raise Protected if no app may set these values. `new` has only those that differ from the row's."""
    by_column = {row._meta.get_field(name).attname: value for name, value in new.items()}  # type: ignore[union-attr]
    if "pinned_at" in by_column:
        raise Protected(row, {"pinned_at"}, why=f"Whether {row.reference} is pinned is the user's choice")
    if isinstance(row, Project) and "name" in by_column and _has_owners_rows(row):
        # Another project could then take the name, and its readers would get neither the rules nor the records.
        why = f"The user's own rules, settings or records are in {row.reference}"
        raise Protected(row, {"name", *_guarded(row, by_column)}, why=why)
    if fields := _guarded(row, by_column):
        raise Protected(row, fields)


def check_insertion(rows: Sequence[Journaled]) -> None:
    """Raise Protected if one of these rows, which an app brings back, would bring a pin with it."""
    for row in rows:
        if isinstance(row, Record) and row.pinned_at:
            raise Protected(row, {"pinned_at"})


def forbids(row: Journaled, new: Mapping[str, object]) -> bool:
    try:
        check_update(row, new)
    except Protected:
        return True
    return False


def forbids_replacing(record: Record) -> bool:
    """Return whether the record is the owner's, or the owner has taken back an earlier replacement of it."""
    chosen = authorship.chosen_by_owner(record)
    return "replaced_by_id" in chosen or _belongs_to_owner(record, chosen)


def check_removal(rows: Sequence[Journaled]) -> None:
    for row in rows:
        if isinstance(row, Project | Folder):
            project = row if isinstance(row, Project) else row.project
            if _has_owners_rows(project):
                raise Protected(row, why=f"The user's own rules, settings or records depend on {row.reference}")
        if isinstance(row, Mute):  # Without it, the app could log the same summary again and have it shown.
            raise Protected(row.target, why=f"The user said of {row.target.reference} that it is not useful here")
    if theirs := protected_rows(rows):
        raise Protected(theirs[0])


def check_project_removal(project: Project) -> None:
    """Check what deleting the project would remove and empty, and read only the rows that could be the owner's."""
    check_removal([project, *contents.going_along(project), *Mute.objects.filter(project=project)[:1]])
    for rows, key in contents.referring_from_outside(project):
        if not is_essential(key):
            for row in rows.iterator():
                check_update(row, {key.attname: None})
    # What the owner did in this project has been checked. A row may have been in another at the time.
    elsewhere = _owners_entries().exclude(project=project).exclude(record_type=Project.type_name())
    for chunk in in_chunks(_rows_of(elsewhere, project=project)):
        check_removal(chunk)
    for model, own in contents.own_rows(project).items():
        if issubclass(model, Tagged):
            for chunk in in_chunks(_tagged_by_owner(own).order_by().iterator()):
                check_removal(chunk)


def _tagged_by_owner(rows: QuerySet[Any]) -> QuerySet[Any]:
    tagged = rows.filter(source_set_by__isnull=False, source_set_by__in=_owners())
    # With the kinds named, the index of tagged records serves the query.
    return tagged.filter(kind__in=Kind.values) if rows.model is Record else tagged


def _belongs_to_owner(row: Journaled, chosen: set[str]) -> bool:
    """Return whether the owner wrote, confirmed, approved or pinned what the row says, or set it as a safeguard.

    `chosen` is what `authorship.chosen_by_owner` returns for the row.
    """
    if _is_pinned(row) or (isinstance(row, Tagged) and row.is_confirmed):
        return True
    if chosen & set(row.WORDS) or any(getattr(row, name) for name in chosen & set(row.SAFEGUARDS)):
        return True
    # To keep one side of a conflict is to confirm it, also once the other side has been deleted.
    return isinstance(row, Record) and _choices_in(row.project_id).filter(after__replaced_by_id=row.pk).exists()


def _is_pinned(row: Journaled) -> bool:
    """Return whether the row is a pinned record, or a pinned problem's solution, which the brief shows with it."""
    record = row.problem if isinstance(row, Solution) else row
    return isinstance(record, Record) and record.pinned_at is not None


def _has_owners_rows(project: Project) -> bool:
    if project.records.filter(pinned_at__isnull=False).exists():
        return True
    confirmed = _tagged_by_owner(project.records.all()).filter(weight=Record.WEIGHT_OF_THE_USERS)
    if project.has_rules() or confirmed.exists() or _choices_in(project.pk).exists():
        return True
    touched = _rows_of(_owners_entries().filter(project=project))
    return any(_belongs_to_owner(row, authorship.chosen_by_owner(row)) for row in touched)


def _owners_entries() -> QuerySet[RowChange]:
    """Return the entries by which the owner may have made a row theirs. They are found from the owner's changes."""
    choices = Change.objects.filter(author__in=_owners()).exclude(event__in=authorship.NO_CHOICE)
    labels = [model._meta.label_lower for model in journaled_models() if model.WORDS or model.SAFEGUARDS]
    return RowChange.objects.filter(change__in=choices, model__in=labels)


def _rows_of(entries: QuerySet[RowChange], **only: object) -> Iterator[Journaled]:
    keys = defaultdict(set)
    for label, key in entries.values_list("model", "key"):
        keys[label].add(key)
    for label, of_model in keys.items():
        for chunk in in_chunks(of_model):
            yield from versions.model_of(label)._default_manager.filter(pk__in=chunk, **only)


def protected_rows(rows: Sequence[Journaled]) -> list[Journaled]:
    """Return those of the rows that are the owner's."""
    return [
        row for row in dict.fromkeys(_touched_by_owner(rows)) if _belongs_to_owner(row, authorship.chosen_by_owner(row))
    ]


def _guarded(row: Journaled, new: Mapping[str, object]) -> set[str]:
    """Return the fields that an app may not set to these values."""
    asked = {name for name in new if name not in OPEN_TO_APPS}
    if isinstance(row, Record) and "status" in asked and _is_progress(row, new["status"]):
        asked.remove("status")
    if not (row.WORDS and asked):
        return set()

    guarded = authorship.chosen_by_owner(row)
    if _belongs_to_owner(row, guarded):
        guarded.update(_fields_owned_with(row, new))
    return asked & guarded


def _fields_owned_with(row: Journaled, new: Mapping[str, object]) -> Collection[str]:
    """Return the fields that are the owner's because the row is, whoever set them."""
    if isinstance(row, Tagged):
        # An app may reopen what an app has finished, and bring back what an app has replaced.
        is_revived = {
            "status": new.get("status") not in Record.GIVEN_UP,
            "replaced_by_id": not new.get("replaced_by_id"),
        }
        return [name for name in new if not is_revived.get(name)]
    if isinstance(row, Project | Component):  # Its name and its description can have different writers.
        return []
    return [*row.WORDS, "removed_at"]


def _is_progress(record: Record, status: object) -> bool:
    """Return whether the status only starts, pauses or finishes open work, which an app may do for anyone's work."""
    return record.status in Record.OPEN and status not in Record.GIVEN_UP


def _choices_in(project: int) -> QuerySet[RowChange]:
    """Return the entries by which the owner has put one record in another's place, and has not taken that back."""
    changes = Change.objects.filter(project=project, event__in=CHOOSING, author__in=_owners())
    standing = changes.filter(Q(undone_by=None) | Q(undone_by__undone_by__isnull=False))
    return RowChange.objects.filter(change__in=standing, after__has_key="replaced_by_id", before__isnull=False)


def _touched_by_owner(rows: Sequence[Journaled]) -> list[Journaled]:
    """Return the only rows that can be the owner's, which spares a large delete a query for each row."""
    owners = set(_owners())
    found = list(rows[:1])
    by_type: dict[str, dict[int, Journaled]] = defaultdict(dict)
    upheld = _upheld_by_owner(rows[1:])
    for row in rows[1:]:
        if row in upheld or (isinstance(row, Tagged) and row.source_set_by_id in owners):
            found.append(row)
        elif row.WORDS or row.SAFEGUARDS:
            by_type[row.record_type][row.record_id] = row
    for record_type, by_id in by_type.items():
        entries = RowChange.objects.filter(authorship.MAY_CHOOSE, record_type=record_type, change__author__in=owners)
        for ids in in_chunks(list(by_id)):
            found += [
                by_id[record_id] for record_id in entries.filter(record_id__in=ids).values_list("record_id", flat=True)
            ]
    return found


def _upheld_by_owner(rows: Sequence[Journaled]) -> set[Journaled]:
    """Return the rows that are the owner's by a pin or a choice, which may have left no entry about them."""
    records = [row for row in rows if isinstance(row, Record)]
    kept: set[int] = set()
    for project in {record.project_id for record in records}:
        kept.update(_choices_in(project).values_list("after__replaced_by_id", flat=True))
    found: set[Journaled] = {record for record in records if record.pinned_at or record.pk in kept}
    for chunk in in_chunks([row.pk for row in rows if isinstance(row, Solution)]):
        found.update(Solution.objects.filter(pk__in=chunk, problem__pinned_at__isnull=False))
    return found


def _owners() -> list[int]:
    """Return the owner's author keys. There is one for each door and computer."""
    return list(Author.objects.filter(identified_by=IdentifiedBy.OWNER).values_list("pk", flat=True))
