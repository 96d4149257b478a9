"""Going through the older database table by table."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from typing import Any
from uuid import uuid5

from django.db import models

from memory.export import archive
from memory.export.archive import Line
from memory.models import Category, Journaled, Kind, Link, LinkType, Record, snapshots
from memory.text import limits, overflow, secrets
from memory.work import links, scans
from review.imports.flowstate2 import attachments, contents, questions, records
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.history import History
from review.imports.flowstate2.old import Old, Row
from review.imports.found import Remark
from review.imports.sources import Document

Translation = Callable[[Context, Row], Any]

TRANSLATIONS: list[tuple[str, Translation]] = [
    ("projects", contents.project),
    ("components", contents.component),
    ("conversations", records.conversation),
    ("changes", records.change),
    ("problems", records.problem),
    ("learnings", records.learning),
    ("todos", records.todo),
    ("solution_attempts", contents.attempt),
    ("solutions", contents.solution),
    ("record_links", contents.link),
    ("project_rules", contents.rule),
    ("handoff_notes", contents.handoff),
    ("project_variables", contents.variable),
    ("project_methods", contents.method),
    ("learned_skills", contents.skill),
]
"""Those whose history comes over too."""
WITHOUT_HISTORY: list[tuple[str, Translation]] = [
    ("todos", contents.blocker),
    ("cross_references", contents.cross_reference),
    ("link_alerts", contents.alert),
    ("sessions", contents.session),
    ("sessions", contents.session_note),
    ("session_state", contents.state),
    ("algorithm_metrics", contents.metric),
    ("git_capture", contents.capture),
    ("review_items", questions.item),
]
NOT_TEXT = scans.NOT_TEXT | {"path", "external_path"}
CONTINUED = " … (continued in learning #{})"


class Transfer:
    def __init__(self, old: Old, document: Document) -> None:
        self.old, self.context = old, Context(old)
        self.history = History(self.context)
        self.files = attachments.Files(document)
        self.translations = [*TRANSLATIONS, ("attachments", self.files.attachment)]

    def lines(self) -> Iterator[Line | Remark]:
        context = self.context
        for table, translate in TRANSLATIONS[:2]:  # So that the living have the first claim to a name.
            for row in self.old.rows(table):
                translate(context, row)
        self.history.gather_edits(self._as_it_was)
        for table, translate in [*self.translations, *WITHOUT_HISTORY]:
            for row in self.old.rows(table):
                if made := translate(context, row):
                    if (table, translate) in self.translations:
                        made.updated_at = max(made.updated_at, self.history.last_edited(table, row.number("id")))
                    yield from self._lines_of(made)
                yield from self.files.drain()
        for made in [*questions.conflicts(context), *questions.settings(context)]:
            yield from self._lines_of(made)
        for project in list(context.own_projects.values()):
            yield from self._lines_of(project)
        yield from self.history.lines()
        yield from (Line("author", snapshots.take(author)) for author in context.authors.values())
        yield from (Line("counter", {"name": kind, "last": self.old.highest(TABLES[kind])}) for kind in Kind.values)
        paused = (row.text("app").casefold() for row in self.old.rows("app_controls") if row.number("paused"))
        yield from (Line("pause", {"name": name}) for name in paused)
        context.left_out["claims on todos"] = self.old.count("todo_claims")
        yield from (Remark(0, f"left out: {what} ({count:,})") for what, count in context.left_out.items() if count)

    def _as_it_was(self, table: str, row: Row) -> Journaled | None:
        made: Journaled | None = (
            dict(self.translations)[table](self.context, row) if table in dict(self.translations) else None
        )
        if made:
            _without_secrets(made)
        return made

    def _lines_of(self, made: Any) -> Iterator[Line | Remark]:
        if not made.pk:
            yield Remark(0, f"left out: a {made._meta.verbose_name} that has no valid id")
            return
        is_journaled, rest = isinstance(made, Journaled), list[Journaled]()
        if is_journaled:
            if _without_secrets(made) or getattr(made, "value", "") == secrets.LEFT_OUT:
                yield Remark(0, f"a secret in {made.reference} was left out", is_secret=True)
            rest = [row for field in _texts(made._meta.model) for row in self._overflow(made, field)]
        for row in [made, *rest]:
            fields = snapshots.take(row)
            yield Line(archive.type_of(row._meta.label_lower) or "", fields)
            if is_journaled:
                self.history.note_creation(row, fields)

    def _overflow(self, made: Journaled, field: Any) -> Iterator[Journaled]:
        """The older FlowState had fewer limits. What does not fit goes on in learnings of its own."""
        text = field.value_from_object(made)
        if not (isinstance(text, str) and field.max_length and len(text) > field.max_length):
            return
        head = next(overflow.pieces(text, field.max_length - len(CONTINUED) - 10))
        parts = [*overflow.pieces(text[len(head) :].lstrip(), limits.DETAILS)]
        if archive.type_of(made._meta.label_lower) == "review_item":
            setattr(made, field.attname, head)
            yield from self._further_items(made, parts)
            return
        numbers = [self.context.spare("learnings") for _ in parts]
        setattr(made, field.attname, head + CONTINUED.format(numbers[0]))
        shared = {"project_id": made.project_pk, "created_at": made.created_at, "updated_at": made.created_at}
        shared["author_id"] = getattr(made, "author_id", None) or self.context.author(Row())
        for place, (number, part) in enumerate(zip(numbers, parts, strict=True), 2):
            more = Record(id=self.context.spare("records"), uuid=uuid5(made.uuid, f"{field.name} {place}"), **shared)
            more.kind, more.number, more.category, more.details = Kind.LEARNING, number, Category.OTHER, part
            title = (
                made.summary if isinstance(made, Record) else f"{made.reference}, {limits.one_line(made.title, 100)}"
            )
            more.summary = overflow.continued(title, place, len(parts) + 1)
            yield more
            if isinstance(made, Record):
                link = Link(id=self.context.spare("record_links"), uuid=uuid5(more.uuid, "link"), **shared)
                link.link_type, link.from_record, link.to_record = LinkType.PART_OF, more, made
                link.to_project_id, link.key = made.project_id, links.key(more, LinkType.PART_OF, made)
                yield link

    def _further_items(self, item: Any, parts: list[str]) -> Iterator[Journaled]:
        """What was never approved stays in the queue."""
        for place, part in enumerate(parts, 2):
            more = copy(item)
            more.pk, more.uuid = self.context.spare("review_items"), uuid5(item.uuid, part[:100] + str(place))
            more.kind, more.fold, more.basis, more.details = Kind.LEARNING, more.uuid.hex, "", part
            more.payload, more.session_id, more.rule_id = {"category": Category.OTHER.value}, None, None
            more.summary = overflow.continued(item.summary, place, len(parts) + 1)
            yield more


def _without_secrets(made: Journaled) -> bool:
    """Whether it had any."""

    def cleared(value: object) -> object:
        if isinstance(value, dict):
            return {key: cleared(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(cleared, value)]
        return secrets.without(overflow.storable(value)) if isinstance(value, str) and value else value

    had_any = False
    for field in _texts(made._meta.model):
        value = field.value_from_object(made)
        if value and (clean := cleared(value)) != value:
            setattr(made, field.attname, clean)
            had_any = True
    return had_any


@cache
def _texts(model: type[Journaled]) -> list[Any]:
    """The fields that hold a user's words."""
    kinds = (models.TextField, models.CharField, models.JSONField)
    worded = (field for field in model._meta.concrete_fields if isinstance(field, kinds) and not field.choices)
    return [field for field in worded if field.name not in NOT_TEXT]
