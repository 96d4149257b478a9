"""What an erasure covers. It is found by keys and never by words, so that nothing unrelated is touched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.chats import passages
from memory.journal import erasure
from memory.journal.deleted_rows import DeletedRows, Row
from memory.journal.history import RecordName
from memory.journal.removals import Removal
from memory.models import Event, Journaled, Link, Note, Project, RowChange, Rule
from memory.recall import lookup
from review.models import Item, ItemKind
from review.models.items import KIND_LABELS

ITEM = Item.type_name()
TYPES = (*lookup.TYPES, ITEM, passages.KIND)


@dataclass
class Scope:
    asked_for: list[Row] = field(default_factory=list)
    rows: dict[RecordName, Row] = field(default_factory=dict)
    """The rows that were asked for, and all that goes with them."""
    live: list[Journaled] = field(default_factory=list)
    """The rows that are still in their tables, such as a removed rule or an answered review item."""
    erased_before: list[RecordName] = field(default_factory=list)

    def of_type(self, record_type: str) -> list[Row]:
        return [row for row in self.rows.values() if row.named[0] == record_type]


def for_records(names: Iterable[RecordName], actor: Actor) -> Scope:
    deleted = DeletedRows()
    scope = Scope()
    for named in dict.fromkeys(names):
        if job := lookup.job_hiding(*named):
            raise job.refusal()
        if row := next(iter(lookup.find_many(named[0], [named[1]], actor)), None):
            _check_not_in_use(row)
            scope.live.append(row)
            scope.asked_for.append(Row.from_instance(row))
        elif named in deleted.rows:
            scope.asked_for.append(deleted.rows[named])
        elif RowChange.objects.filter(record_type=named[0], record_id=named[1]).exists():
            scope.erased_before.append(named)
        else:
            raise Refusal("record_not_found", "There is no trace of a {} #{}.".format(*named), "Check the id.")
    return _with_dependants(scope, deleted)


def for_deleted_before(moment: datetime) -> Scope:
    deleted = DeletedRows()
    rules = list[Journaled](Rule.objects.filter(removed_at__lte=moment))
    old = [row for row in deleted.rows.values() if row.named[0] in lookup.TYPES and (row.gone_at or moment) <= moment]
    projects = {row.project for row in old if row.named[0] == Project.type_name()}
    own = [row for row in old if row.project not in projects or row.named[0] == Project.type_name()]
    return _with_dependants(Scope([*own, *map(Row.from_instance, rules)], live=rules), deleted)


def _check_not_in_use(row: Journaled) -> None:
    if isinstance(row, Rule | Link):
        if row.removed_at:
            return
        next_step = "Remove it first."
    elif isinstance(row, Item) and row.conflict_id:
        raise Refusal("bad_request", f"{row.reference} belongs to a conflict.", "It goes when either side is erased.")
    elif isinstance(row, Item):
        if row.status == Item.Status.REJECTED or not (row.is_pending or row.kind == ItemKind.IMPORT):
            return
        next_step = "Reject it first." if row.is_pending else "Undo it first."
    else:
        next_step = "Delete it first, on your pages or through an app."  # No command deletes.
    raise Refusal("bad_request", f"{row.reference} is still in use. Nothing was erased.", next_step)


def _with_dependants(scope: Scope, deleted: DeletedRows) -> Scope:
    scope.live = [row for root in scope.live for row in Removal.for_row(root).rows]
    scope.rows = deleted.with_dependants([*scope.asked_for, *map(Row.from_instance, scope.live)])
    sources = set(_source_items(scope))
    sessions = {note.facts["session_id"] for note in scope.of_type(Note.type_name())} - {None}

    def is_related(item: Row) -> bool:
        quotes_note = item.facts["kind"] == ItemKind.SESSION_SUMMARY and item.facts["session_id"] in sessions
        return (item.named[1], item.facts["kind"]) in sources or item.facts.get("about") in scope.rows or quotes_note

    items = [item for item in Item.objects.iterator() if is_related(Row.from_instance(item))]
    gone = [row for row in deleted.rows.values() if row.named[0] == ITEM and is_related(row)]
    scope.live = list(dict.fromkeys([*scope.live, *items]))
    scope.rows |= deleted.with_dependants([*gone, *map(Row.from_instance, items)])
    return scope


def _source_items(scope: Scope) -> Iterator[tuple[int, str]]:
    """Yield the id of each item that became one of these rows, and its kind, since one change may make several."""
    for entries in erasure.entries_about(RowChange, (named for named in scope.rows if named[0] in KIND_LABELS)):
        made = entries.filter(before__isnull=True, after__isnull=False).exclude(change__event=Event.UNDO)
        if first := made.first():
            approvals = RowChange.objects.filter(change__in=made.values("change"), before__isnull=False)
            for entry in approvals.filter(after__status=Item.Status.APPROVED):
                yield entry.key, first.record_type
            yield from _imported_source_items(first.record_type, made)


def _imported_source_items(kind: str, made: QuerySet[RowChange]) -> Iterator[tuple[int, str]]:
    """Match imported items by their words. They have no outcome that says what became of them."""
    words = {"rule": "text", "handoff": "where_i_was"}.get(kind, "summary")
    if candidates := list(Item.objects.filter(kind=kind, status=Item.Status.APPROVED, outcome="")):
        erased = set(made.values_list(f"after__{words}", flat=True))
        others = lookup.model_of(kind).objects.exclude(pk__in=made.values("key"))
        for item in candidates:
            if item.summary in erased and not others.filter(project=item.project_id, **{words: item.summary}).exists():
                yield item.pk, kind
