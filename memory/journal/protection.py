"""What no app may change or remove, because the owner wrote, confirmed or approved it.

Every change that an app makes is checked here, whichever door it came by. A door that can queue the request catches
`Protected` and does so. At any other it is a refusal, so a door that forgets about the owner does no harm.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from identity.actor import IdentifiedBy
from identity.models import Author
from identity.refusal import Refusal
from memory.chunks import in_chunks
from memory.journal import authorship
from memory.models import Folder, Journaled, Project, Record, RowChange, Tagged, journaled_models

Status = Record.Status

OPEN_TO_APPS = ("updated_at", "checked_at", "fresh_at", "evidence", "picked_up_at", "picked_up_by_id")
"""Setting these changes nothing of what a row says."""
TAKING_AWAY = ("project_id", "removed_at")


class Protected(Refusal):
    def __init__(self, row: Journaled, fields: Collection[str] = (), *, why: str = "") -> None:
        why = why or f"The user wrote, confirmed or approved {row.reference}"
        message = f"{why}, so only they can {'change' if fields else 'remove'} it. Nothing was changed."
        super().__init__("user_only", message, "Tell the user what you would change, and why.")
        self.fields = frozenset(name.removesuffix("_id") for name in fields)


def check_update(row: Journaled, new: Mapping[str, object]) -> None:
    """`new` has only the values that differ from the row's."""
    by_column = {row._meta.get_field(name).attname: value for name, value in new.items()}  # type: ignore[union-attr]
    if isinstance(row, Project) and "name" in by_column and holds_the_owners(row):
        # Another project could then take the name, and its readers would get neither the rules nor the records.
        why = f"The user's own rules, settings or records are in {row.reference}"
        raise Protected(row, {"name", *_guarded(row, by_column)}, why=why)
    if fields := _guarded(row, by_column):
        raise Protected(row, fields)


def forbids(row: Journaled, new: Mapping[str, object]) -> bool:
    try:
        check_update(row, new)
    except Protected:
        return True
    return False


def check_removal(rows: Sequence[Journaled]) -> None:
    for row in rows:
        if isinstance(row, Project | Folder):
            project = row if isinstance(row, Project) else row.project
            if holds_the_owners(project):
                raise Protected(row, why=f"The user's own rules, settings or records depend on {row.reference}")
    for row in _touched_by_owner(rows):
        if is_the_owners(row):
            raise Protected(row)


def is_the_owners(row: Journaled) -> bool:
    return _stands_behind(row, authorship.set_by_owner(row))


def holds_the_owners(project: Project) -> bool:
    if project.rules.in_force().exists():
        return True
    if project.records.filter(source_set_by__in=_owners(), weight=Record.WEIGHT_OF_THE_USERS).exists():
        return True
    entries = RowChange.objects.filter(project=project, change__author__in=_owners())
    entries = entries.exclude(change__event__in=authorship.NO_CHOICE)
    if entries.filter(after__has_key="replaced_by_id", before__isnull=False).exists():
        return True
    for model in journaled_models():
        if model.WORDS or model.SAFEGUARDS:
            keys = entries.filter(model=model._meta.label_lower).values("key")
            if any(map(is_the_owners, model._default_manager.filter(pk__in=keys).iterator())):
                return True
    return False


def _guarded(row: Journaled, new: Mapping[str, object]) -> set[str]:
    asked = {name for name in new if name not in OPEN_TO_APPS}
    if isinstance(row, Record) and "status" in asked and _is_progress(row, new["status"]):
        asked.remove("status")
    if not (row.WORDS and asked):
        return set()

    chosen = authorship.set_by_owner(row)
    # The values that a new row starts with are mostly defaults, so there only the words count as chosen.
    guarded = {name for name, entry in chosen.items() if entry.before is not None} | _words(row, chosen)
    if not getattr(row, "replaced_by_id", None):
        guarded.discard("replaced_by_id")
    if _stands_behind(row, chosen):
        guarded.update(TAKING_AWAY)
        if hasattr(row, "author_id"):  # It has one author, so its words cannot be partly another's.
            guarded.update(row.WORDS)
        if new.get("replaced_by_id"):
            guarded.add("replaced_by_id")
        if new.get("status") in (Status.CANCELLED, Status.WONT_FIX):
            guarded.add("status")
    if isinstance(row, Tagged) and row.is_confirmed:
        guarded |= asked - {"status", "replaced_by_id"}
    return asked & guarded


def _is_progress(record: Record, status: object) -> bool:
    """Starting, pausing and finishing work are what agents are there for, whoever asked for the work."""
    return status == Status.SOLVED or (record.status in Record.OPEN and status in (*Record.OPEN, Status.DONE))


def _stands_behind(row: Journaled, chosen: Collection[str]) -> bool:
    if isinstance(row, Tagged) and row.is_confirmed:
        return True
    if _words(row, chosen) or any(name in chosen and getattr(row, name) for name in row.SAFEGUARDS):
        return True
    # To keep one side of a conflict is to confirm it.
    replaced = row.replaces.all() if isinstance(row, Record) else []
    return any("replaced_by_id" in authorship.set_by_owner(older) for older in replaced)


def _words(row: Journaled, chosen: Collection[str]) -> set[str]:
    return {name for name in row.WORDS if name in chosen and getattr(row, name)}


def _touched_by_owner(rows: Sequence[Journaled]) -> list[Journaled]:
    """The only ones that can be the owner's. It spares a large delete a query for each of its rows."""
    owners, found = set(_owners()), list(rows[:1])
    by_type: dict[str, dict[int, Journaled]] = defaultdict(dict)
    for row in rows[1:]:
        if isinstance(row, Tagged) and row.source_set_by_id in owners:
            found.append(row)
        elif row.WORDS or row.SAFEGUARDS:
            by_type[row.record_type][row.record_id] = row
    for record_type, by_id in by_type.items():
        entries = RowChange.objects.filter(record_type=record_type, change__author__in=owners)
        for ids in in_chunks(list(by_id)):
            found += [by_id[each] for each in entries.filter(record_id__in=ids).values_list("record_id", flat=True)]
    return found


def _owners() -> list[int]:
    """The owner is one author for each door and computer."""
    return list(Author.objects.filter(identified_by=IdentifiedBy.OWNER).values_list("pk", flat=True))
