"""Reading the journal: a record's edits, who did what, and the projects that only it remembers."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal import chunks, hidden
from memory.journal.changes import UNNAMED_TYPES
from memory.models import Change, Kind, Project, Record, RowChange, snapshots, versions
from memory.models.conflicts import versus
from memory.models.journal import CONFLICT_EVENTS, ERASED, ChangeQuerySet
from memory.models.records import short_name
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from memory.recall import lookup

RecordName = tuple[str, int]
"""A record type and id."""

_TITLE_FIELDS = ("summary", "where_i_was", "text", "name", "description")


def deleted_projects(actor: Actor) -> list[Project]:
    """Return unsaved copies of the deleted projects as they last were, most recently deleted first."""
    gone = RowChange.objects.removals().filter(record_type="project").exclude(key__in=Project.objects.values("pk"))
    last = {row.key: row for row in gone.order_by("pk")}.values()
    newest_first = sorted(last, key=lambda row: -row.pk)
    projects = [Project(**snapshots.values(Project, row.before or {})) for row in newest_first]
    return [project for project in projects if actor.may_see(project.uuid)]


def deleted_todos(project: Project) -> QuerySet[RowChange]:
    """Return the entry that removed each deleted todo, which holds all its fields."""
    removals = RowChange.objects.removals().filter(project=project, record_type=Kind.TODO)
    later = RowChange.objects.filter(record_type=Kind.TODO, record_id=OuterRef("record_id"), pk__gt=OuterRef("pk"))
    # An edit that another computer made meanwhile may have arrived after the delete, and changes nothing about it.
    is_back = Exists(Record.objects.filter(pk=OuterRef("key")))
    return removals.filter(~Exists(later.gone()), ~is_back)


def edits(projects: list[Project], record_type: str, record_id: int | None, *, actor: Actor) -> QuerySet[RowChange]:
    """Return edits, newest first. One record's include those to its attempts, solution, links and conflicts."""
    rows = RowChange.objects.exclude(record_type__in=UNNAMED_TYPES).exclude(hidden.links(actor))
    if not record_id:
        rows = rows.filter(project=projects[0].pk)
        if record_type:
            rows = rows.filter(record_type=record_type)
    else:
        check_may_see(record_type, record_id, actor)
        own = _newest_edit(projects, record_type, record_id)
        if record_type in Kind.values:
            rows = rows.filter(subject__in=[own.subject, *_conflicts_of(own.key)])
        else:
            rows = rows.filter(subject=own.subject, record_type=record_type, record_id=record_id)
        if actor.projects is not None:
            rows = rows.filter(project__in=[project.pk for project in projects])
    return rows.select_related("change__author", "change__undoes", "change__undone_by").order_by(
        "-change__clock", "-change__code", "-pk"
    )


def _conflicts_of(record: int) -> set[UUID]:
    """Find a record's conflicts in the journal, since a conflict is deleted along with its other side."""
    flags = RowChange.objects.filter(Q(after__older_id=record) | Q(after__newer_id=record), record_type="conflict")
    return set(flags.values_list("subject", flat=True))


def check_may_see(record_type: str, record_id: int, actor: Actor) -> None:
    """Refuse a record in a hidden project in the same words as one that never was."""
    rows = RowChange.objects.about(record_type, record_id).exclude(hidden.links(actor))
    if not rows.exclude(project__in=hidden.projects(actor)).exists():
        raise _not_found(record_type, record_id)


def _newest_edit(projects: list[Project], record_type: str, record_id: int) -> RowChange:
    row = RowChange.objects.about(record_type, record_id).last()
    if row is None:
        raise _not_found(record_type, record_id)
    if row.follows is not None:
        row = versions.history_of(RowName.of(row)).deciding_entry
    _check_project(projects, {row.project_id, row.change.project_id}, f"{record_type} #{record_id}")
    return row


def newest_change(projects: list[Project], record_type: str, record_id: int) -> Change:
    """Return the last change to the record's own row or, like the blocking of a todo, about it.

    Claims do not count. Nor does what a conflict did to it, so the edit before that can still be undone.
    """
    own = _newest_edit(projects, record_type, record_id)
    if own.change.event in CONFLICT_EVENTS:
        own = RowChange.objects.about(record_type, record_id).exclude(change__event__in=CONFLICT_EVENTS).last() or own
    about = RowChange.objects.filter(subject=own.subject, pk__gt=own.pk).exclude(record_type__in=UNNAMED_TYPES)
    about = about.exclude(record_type=record_type, record_id=record_id, follows__isnull=False)
    later = about.not_erased().filter(change__record_type=record_type, change__record_id=record_id).last()
    change = chunks.head_of((later or own).change)
    # A link is at home at both its ends. Anything else was touched from afar, as the todo of a change alert is.
    if record_type != "link":
        _check_project(projects, {change.project_id}, f"The newest change to {own.reference} ({change.reference})")
    return change


def find_change(projects: list[Project], code: str) -> Change:
    change = Change.objects.filter(code=code.strip().lower()).first()
    if change is None:
        raise Refusal("nothing_to_undo", "No change has that edit_id.", "Take it from a receipt or from the history.")
    _check_project(projects, {change.project_id}, f"Change {change}")
    return chunks.head_of(change)


def who_did_what(
    actor: Actor,
    *,
    project: Project | None = None,
    app: str = "",
    model: str = "",
    machine: str = "",
    since: datetime | None = None,
    before: datetime | None = None,
) -> ChangeQuerySet:
    changes = Change.objects.filter(project=project.pk) if project else Change.objects.visible_to(actor)
    if app or model or machine:
        # Matched in Python, since SQLite folds the case of ASCII letters only. There are few authors.
        changes = changes.filter(
            author__in=[
                author
                for author in Author.objects.all()
                if _has(app, author.app, author.sign_in) and _has(model, author.model) and _has(machine, author.machine)
            ]
        )
    if since:
        changes = changes.filter(happened_at__gte=since)
    if before:
        changes = changes.filter(happened_at__lt=before)
    return changes.without_chunks().exclude(hidden.links(actor)).select_related("author", "undone_by").newest_first()


def titles(names: Iterable[RecordName], actor: Actor) -> dict[RecordName, str]:
    """Return the rows' present titles or, for deleted ones, their last, in a few queries for each type."""
    ids: dict[str, set[int]] = defaultdict(set)
    for record_type, record_id in names:
        ids[record_type].add(record_id)
    found: dict[RecordName, str] = {}
    for record_type, numbers in ids.items():
        rows = lookup.find_many(record_type, numbers, actor)
        found |= {(row.record_type, row.record_id): row.title for row in rows}
        if gone := numbers - {row.record_id for row in rows}:
            found |= _last_words(record_type, gone, actor)
    return found


def _last_words(record_type: str, ids: set[int], actor: Actor) -> dict[RecordName, str]:
    removals = RowChange.objects.visible_to(actor).removals().filter(record_type=record_type, record_id__in=ids)
    last = {record_id: fields or {} for record_id, fields in removals.order_by("pk").values_list("record_id", "before")}
    if record_type == "conflict":
        return _last_sides(last, actor)
    return {(record_type, record_id): _title(fields) for record_id, fields in last.items()}


def _title(fields: Snapshot) -> str:
    return next((fields[name] for name in _TITLE_FIELDS if fields.get(name)), "")


def _last_sides(conflicts: dict[int, Snapshot], actor: Actor) -> dict[RecordName, str]:
    """Name deleted conflicts by their two sides, since a conflict has no words of its own."""
    pairs = {record_id: (fields.get("newer_id"), fields.get("older_id")) for record_id, fields in conflicts.items()}
    keys = {key for pair in pairs.values() for key in pair}
    standing = Record.objects.visible_to(actor).filter(pk__in=keys).values_list("pk", "kind", "number")
    deleted = RowChange.objects.filter(
        project__in={fields.get("project_id") for fields in conflicts.values()},
        record_type__in=Kind.values,
        key__in=keys,
        before__isnull=False,
    ).values_list("key", "record_type", "record_id")
    names: dict[int | None, str] = {key: short_name(kind, number) for key, kind, number in [*deleted, *standing]}
    return {
        ("conflict", record_id): versus(*(names.get(key, ERASED) for key in pair)) for record_id, pair in pairs.items()
    }


def _not_found(record_type: str, record_id: int) -> Refusal:
    return Refusal("record_not_found", f"There has never been a {record_type} #{record_id}.", "Check the id.")


def _has(part: str, *names: str) -> bool:
    return any(part.strip().casefold() in name.casefold() for name in names)


def _check_project(projects: list[Project], owners: set[int | None], what: str) -> None:
    if not owners & {project.pk for project in projects}:
        raise Refusal("project_mismatch", f"{what} does not belong to {projects[0].name}.", "Name its own project.")
