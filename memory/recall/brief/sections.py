"""The parts of the brief that hold what apps wrote.

Each entry is one line that starts with our own "- ", so that stored text can never pose as a heading or as the fence.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import prefetch_related_objects

from identity.actor import Actor
from memory.models import Claim, Kind, Link, LinkType, Project, Record, Source
from memory.models.links import SHARING
from memory.recall.brief.sizes import Room
from memory.text import limits
from memory.text.limits import one_line
from memory.text.neutral import neutralise

HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.CHANGE: "Recent changes",
    Kind.DECISION: "Recent decisions",
    Kind.LEARNING: "Key learnings",
}
ALERTS = Room(3, 600)
LINKED = Room(5, 400)


@dataclass
class Section:
    heading: str
    lines: list[str]
    room: Room
    total: int = 0
    """How many there are in all, where the reader should know that some are missing."""

    def __post_init__(self) -> None:
        lines = [neutralise(line) for line in self.lines]
        # The first line always stays, however much its tags add to it.
        self.lines = limits.take_within(lines, self.room.characters, lambda line: len(line) + 1) or lines[:1]

    @property
    def fullness(self) -> float:
        return sum(map(len, self.lines)) / self.room.characters

    def render(self) -> list[str]:
        cut = f" ({len(self.lines)} of {self.total})" if self.total > len(self.lines) else ""
        return [f"{self.heading}{cut}:", *self.lines] if self.lines or cut else []


def handoffs(project: Project, room: Room) -> Section:
    waiting = project.handoffs.waiting()
    shown = list(waiting.select_related("author", "todo").order_by("-pk")[: room.items])
    words = room.characters // max(1, len(shown)) - 90
    lines = []
    for note in shown:
        about = f", todo #{note.todo.number}" if note.todo else ""
        step = f" Next: {one_line(note.next_step, max(words // 2, words - len(note.where_i_was)))}"
        step = step if note.next_step else ""
        who = f"{note.created_at:%Y-%m-%d %H:%M}, {one_line(str(note.author), 30)}{about}"
        lines.append(f"- H{note.pk} ({who}) {one_line(note.where_i_was, words - len(step))}{step}")
    total = waiting.count() if len(shown) == room.items else len(shown)
    return Section("HANDOFF, to pick up with manage_handoffs", lines, room, total)


def alerts(project: Project, last_brief: datetime | None, actor: Actor) -> Section:
    """Those since the reader's last brief or, on a first visit, those whose update todo is still open."""
    new = (
        project.alerts.filter(created_at__gt=last_brief) if last_brief else project.alerts.filter(todo__pressure__gt=0)
    )
    if actor.projects is not None:
        new = new.filter(record__project__uuid__in=actor.projects)
    shown = list(new.select_related("record__project", "component").order_by("-pk")[: ALERTS.items])
    lines = [
        f"- {alert.record.reference} to {one_line(alert.component.name, 40)}, "
        f"in {one_line(alert.record.project.name, 40)}: {one_line(alert.record.summary, 90)}"
        for alert in shown
    ]
    total = new.count() if len(shown) == ALERTS.items else len(shown)
    return Section("Shared components changed since you last looked", lines, ALERTS, total)


def linked_projects(project: Project, actor: Actor) -> Section:
    links = Link.objects.visible_to(actor).live().touching(project).filter(link_type__in=SHARING)
    across = links.exclude(project=project, to_project=project).select_related("project", "to_project", "to_component")
    lines = [
        f"- link #{link.pk}: {one_line(link.project.name, 40)} {link.link_type} "
        + (f"{one_line(link.to_component.name, 40)} of " if link.to_component else "")
        + one_line(str(link.to_project), 40)
        for link in across.order_by("-pk")[: LINKED.items]
    ]
    return Section("Linked projects", lines, LINKED)


def records(project: Project, kind: Kind, room: Room, actor: Actor) -> Section:
    of_kind = Record.objects.visible_to(actor).filter(project=project, kind=kind)
    is_work = kind in Record.STATUSES
    ordered = of_kind.open().most_pressing_first() if is_work else of_kind.current().newest_first()
    shown = list(ordered.select_related("component")[: room.items] if kind == Kind.CHANGE else ordered[: room.items])
    total = len(shown) if is_work else 0
    if is_work and total == room.items:
        total = of_kind.open().count()
    prefetch_related_objects([record for record in shown if record.source == Source.USER_STATED], "source_set_by")
    tags = _todo_tags(shown, actor) if kind == Kind.TODO else _decision_tags(shown) if kind == Kind.DECISION else {}
    lines = [
        _line(record) + "".join(f" ({tag})" for tag in [*tags.get(record.pk, ()), *_source_tag(record)])
        for record in shown
    ]
    return Section(HEADINGS[kind], lines, room, total)


def _line(record: Record) -> str:
    number, day = f"#{record.number}", f"{record.created_at:%Y-%m-%d}"
    match record.kind:
        case Kind.TODO | Kind.PROBLEM:
            status = f" ({record.status})" if record.status != Record.STATUSES[Kind(record.kind)][0] else ""
            due = f" (due {record.due_date})" if record.due_date else ""
            return f"- [{record.urgency}] {number} {one_line(record.summary, 90)}{status}{due}"
        case Kind.CHANGE:
            where = f"{one_line(record.component.name, 40)}: " if record.component else ""
            why = f" - {one_line(record.details, 90)}" if record.details else ""
            return f"- {day} {number} {where}{one_line(record.summary, 70)}{why}"
        case Kind.DECISION:
            return f"- {day} {number} {one_line(record.summary, 140)}"
        case _:
            return f"- [{record.category}] {number} {one_line(record.summary, 160)}"


def _todo_tags(todos: list[Record], actor: Actor) -> dict[int | None, list[str]]:
    tags: dict[int | None, list[str]] = {}
    blocking = Link.objects.holding_up().filter(to_record__in=todos, link_type=LinkType.BLOCKS).order_by("-pk")
    for todo, kind, number in blocking.values_list("to_record", "from_record__kind", "from_record__number"):
        tags[todo] = [f"waits for {kind} #{number}"]
    for claim in Claim.objects.live().filter(todo__in=todos).select_related("session__author"):
        tags.setdefault(claim.todo_id, []).append(claim.describe(actor))
    return tags


def _decision_tags(decisions: list[Record]) -> dict[int | None, list[str]]:
    replaced: dict[int | None, list[int]] = defaultdict(list)
    for newer, number in Record.objects.filter(replaced_by__in=decisions).values_list("replaced_by", "number"):
        replaced[newer].append(number)
    return {newer: [f"replaces {', '.join(f'#{n}' for n in sorted(older)[-3:])}"] for newer, older in replaced.items()}


def _source_tag(record: Record) -> list[str]:
    # "user" is only an app's word, so the tag names the app.
    by_user = f"user, via {one_line(str(record.source_set_by), 40)}" if record.source == Source.USER_STATED else ""
    source = by_user or {Source.AI_INFERRED.value: "AI", Source.FROM_CODE.value: "code"}.get(record.source, "")
    checked = f"checked {record.checked_at:%Y-%m-%d}" if record.checked_at else ""
    return [", ".join(filter(None, [source, checked]))] if source or checked else []
