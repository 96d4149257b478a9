"""Converting the older database, table by table, into the lines of an export."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from typing import Any
from uuid import uuid5

from django.db import models

from memory.db import foreign_sqlite
from memory.export import archive
from memory.export.archive import Line
from memory.models import Category, Journaled, Kind, Link, LinkType, Record, snapshots
from memory.text import limits, overflow, secrets
from memory.work import links, scans
from review.imports import sqlite_files
from review.imports.flowstate2 import attachments, link_tables, other_tables, records, review_queue
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.database import OldDatabase, Row
from review.imports.flowstate2.history import History
from review.imports.found import Remark
from review.imports.sources import Document

NAME = "a FlowState 1.1 or 2.4 database"

Translation = Callable[[Context, Row], Any]

TRANSLATIONS: list[tuple[str, Translation]] = [
    ("projects", other_tables.convert_project),
    ("components", other_tables.convert_component),
    ("conversations", records.convert_conversation),
    ("changes", records.convert_change),
    ("problems", records.convert_problem),
    ("learnings", records.convert_learning),
    ("todos", records.convert_todo),
    ("solution_attempts", other_tables.convert_attempt),
    ("solutions", other_tables.convert_solution),
    ("record_links", link_tables.convert_link),
    ("project_rules", other_tables.convert_rule),
    ("handoff_notes", other_tables.convert_handoff),
    ("project_variables", other_tables.convert_variable),
    ("project_methods", other_tables.convert_method),
    ("learned_skills", other_tables.convert_skill),
]
"""The tables whose history comes over too."""
WITHOUT_HISTORY: list[tuple[str, Translation]] = [
    ("todos", link_tables.convert_blocker),
    ("cross_references", link_tables.convert_cross_reference),
    ("link_alerts", link_tables.convert_alert),
    ("sessions", other_tables.convert_session),
    ("sessions", other_tables.convert_session_note),
    ("session_state", other_tables.convert_state),
    ("algorithm_metrics", other_tables.convert_metric),
    ("git_capture", other_tables.convert_capture),
    ("review_items", review_queue.convert_item),
]
NOT_TEXT = scans.NOT_TEXT | {"path", "external_path"}
CONTINUED = " … (continued in learning #{})"
ROOM_FOR_NUMBER = 10


def recognises(document: Document) -> bool:
    return foreign_sqlite.is_older_flowstate(sqlite_files.path_of(document))


def read(document: Document) -> Iterator[Line | Remark]:
    with sqlite_files.copy_of(document) as database:
        yield from Conversion(OldDatabase(database), document).lines()


class Conversion:
    def __init__(self, old: OldDatabase, document: Document) -> None:
        self.old = old
        self.context = Context(old)
        self.history = History(self.context)
        self.files = attachments.Files(document)
        self.translations = [*TRANSLATIONS, ("attachments", self.files.convert_attachment)]

    def lines(self) -> Iterator[Line | Remark]:
        context = self.context
        for table, translate in TRANSLATIONS[:2]:  # Live projects and components get the first claim to a name.
            for row in self.old.rows(table):
                translate(context, row)
        self.history.gather_edits(self._translate_past)
        for table, translate in [*self.translations, *WITHOUT_HISTORY]:
            for row in self.old.rows(table):
                if new := translate(context, row):
                    if (table, translate) in self.translations:
                        new.updated_at = max(new.updated_at, self.history.last_edited(table, row.number("id")))
                    yield from self._lines_of(new)
                yield from self.files.drain()
        for new in [
            *review_queue.conflicts(context),
            *review_queue.settings(context),
            *review_queue.trusted_apps(context),
        ]:
            yield from self._lines_of(new)
        for project in list(context.own_projects.values()):
            yield from self._lines_of(project)
        yield from self.history.lines()
        yield from (Line("author", snapshots.take(author)) for author in context.authors.values())
        yield from (Line("counter", {"name": kind, "last": self.old.highest(TABLES[kind])}) for kind in Kind.values)
        paused = (row.text("app").casefold() for row in self.old.rows("app_controls") if row.number("paused"))
        yield from (Line("pause", {"name": name}) for name in paused)
        context.left_out["claims on todos"] = self.old.count("todo_claims")
        yield from (Remark(0, f"left out: {what} ({count:,})") for what, count in context.left_out.items() if count)

    def _translate_past(self, table: str, row: Row) -> Journaled | None:
        """Convert a past state of a row. Return None if its table's history does not come over."""
        translate = dict(self.translations).get(table)
        new: Journaled | None = translate(self.context, row) if translate else None
        if new:
            _remove_secrets(new)
        return new

    def _lines_of(self, new: Any) -> Iterator[Line | Remark]:
        """Yield the lines for a converted row, without its secrets, and for any rows that its texts spill into."""
        if not new.pk:
            yield Remark(0, f"left out: a {new._meta.verbose_name} that has no valid id")
            return
        is_journaled = isinstance(new, Journaled)
        rest: list[Journaled] = []
        if is_journaled:
            if _remove_secrets(new) or getattr(new, "value", "") == secrets.LEFT_OUT:
                yield Remark(0, f"a secret in {new.reference} was left out", is_secret=True)
            rest = [row for field in _text_fields(new._meta.model) for row in self._overflow(new, field)]
        for row in [new, *rest]:
            fields = snapshots.take(row)
            yield Line(archive.type_of(row._meta.label_lower) or "", fields)
            if is_journaled:
                self.history.note_creation(row, fields)

    def _overflow(self, new: Journaled, field: Any) -> Iterator[Journaled]:
        """Cut a text to its field's limit, which the older FlowState lacked, and yield learnings with the rest."""
        text = field.value_from_object(new)
        if not (isinstance(text, str) and field.max_length and len(text) > field.max_length):
            return
        head = next(overflow.split(text, field.max_length - len(CONTINUED) - ROOM_FOR_NUMBER))
        parts = [*overflow.split(text[len(head) :].lstrip(), limits.DETAILS)]
        if archive.type_of(new._meta.label_lower) == "review_item":
            setattr(new, field.attname, head)
            yield from self._further_items(new, parts)
            return
        numbers = [self.context.unused_id("learnings") for _ in parts]
        setattr(new, field.attname, head + CONTINUED.format(numbers[0]))
        shared = {"project_id": new.project_pk, "created_at": new.created_at, "updated_at": new.created_at}
        shared["author_id"] = getattr(new, "author_id", None) or self.context.unknown_author()
        for place, (number, part) in enumerate(zip(numbers, parts, strict=True), 2):
            extra = Record(
                id=self.context.unused_id("records"), uuid=uuid5(new.uuid, f"{field.name} {place}"), **shared
            )
            extra.kind, extra.number = Kind.LEARNING, number
            extra.category = Category.OTHER
            extra.details = part
            title = new.summary if isinstance(new, Record) else f"{new.reference}, {limits.one_line(new.title, 100)}"
            extra.summary = overflow.continuation_summary(title, place, len(parts) + 1)
            yield extra
            if isinstance(new, Record):
                link = Link(id=self.context.unused_id("record_links"), uuid=uuid5(extra.uuid, "link"), **shared)
                link.from_record, link.link_type, link.to_record = extra, LinkType.PART_OF, new
                link.to_project_id = new.project_id
                link.key = links.key(extra, LinkType.PART_OF, new)
                yield link

    def _further_items(self, item: Any, parts: list[str]) -> Iterator[Journaled]:
        """Yield review items for the rest of an item's text, since what was never approved stays in the queue."""
        for place, part in enumerate(parts, 2):
            extra = copy(item)
            extra.pk = self.context.unused_id("review_items")
            extra.uuid = uuid5(item.uuid, part[:100] + str(place))
            extra.kind = Kind.LEARNING
            extra.fold = extra.uuid.hex
            extra.basis = ""
            extra.details = part
            extra.payload = {"category": Category.OTHER.value}
            extra.session_id = extra.rule_id = None
            extra.summary = overflow.continuation_summary(item.summary, place, len(parts) + 1)
            yield extra


def _remove_secrets(new: Journaled) -> bool:
    """Take the secrets out of the row's texts, and return whether it had any."""

    def cleared(value: object) -> object:
        if isinstance(value, dict):
            return {key: cleared(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [*map(cleared, value)]
        return secrets.without(overflow.storable(value)) if isinstance(value, str) and value else value

    had_any = False
    for field in _text_fields(new._meta.model):
        value = field.value_from_object(new)
        if value and (clean := cleared(value)) != value:
            setattr(new, field.attname, clean)
            had_any = True
    return had_any


@cache
def _text_fields(model: type[Journaled]) -> list[Any]:
    """Return the fields that hold a user's words."""
    kinds = (models.TextField, models.CharField, models.JSONField)
    worded = (field for field in model._meta.concrete_fields if isinstance(field, kinds) and not field.choices)
    return [field for field in worded if field.name not in NOT_TEXT]
