"""The parts of the brief that hold what apps wrote.

Each entry is one line that starts with our own "- ", so that stored text can never pose as a heading or as the fence.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from identity.actor import Actor
from identity.models import author_name
from memory.models import Claim, Kind, Link, LinkType, Project, Record, Source
from memory.models.records import urgency
from memory.recall.brief import queries
from memory.recall.brief.queries import Entry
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
    waiting = queries.of(project.pk).handoffs
    shown = list(waiting[: room.items])
    words = room.characters // max(1, len(shown)) - 90
    lines = []
    for number, left_at, app, sign_in, todo, where, next_step in shown:
        step = f" Next: {one_line(next_step, max(words // 2, words - len(where)))}" if next_step else ""
        who = f"{left_at:%Y-%m-%d %H:%M}, {one_line(author_name(app, sign_in), 30)}{f', todo #{todo}' if todo else ''}"
        lines.append(f"- H{number} ({who}) {one_line(where, words - len(step))}{step}")
    total = waiting.count() if len(shown) == room.items else len(shown)
    return Section("HANDOFF, to pick up with manage_handoffs", lines, room, total)


def alerts(project: Project, last_brief: datetime | None, actor: Actor) -> Section:
    """Those since the reader's last brief or, on a first visit, last week's and those whose todo is still open."""
    recent = Q(created_at__gt=last_brief or timezone.now() - timedelta(days=7))
    new = project.alerts.filter(recent if last_brief else recent | Q(todo__pressure__gt=0))
    if actor.projects is not None:
        new = new.filter(record__project__uuid__in=actor.projects)
    columns = ("record__kind", "record__number", "component__name", "record__project__name", "record__summary")
    lines = [
        f"- {kind} #{number} to {one_line(component, 40)}, in {one_line(origin, 40)}: {one_line(summary, 90)}"
        for kind, number, component, origin, summary in new.order_by("-pk").values_list(*columns)[: ALERTS.items]
    ]
    total = new.count() if len(lines) == ALERTS.items else len(lines)
    return Section("Shared components changed since you last looked", lines, ALERTS, total)


def linked_projects(project: Project, actor: Actor) -> Section:
    across = queries.of(project.pk).links.visible_to(actor)
    columns = ("pk", "project__name", "link_type", "to_component__name", "to_project__name")
    lines = [
        f"- link #{number}: {one_line(source, 40)} {link_type} "
        f"{f'{one_line(part, 40)} of ' if part else ''}{one_line(target or '', 40)}"
        for number, source, link_type, part, target in across.values_list(*columns)[: LINKED.items]
    ]
    return Section("Linked projects", lines, LINKED)


def records(project: Project, rooms: dict[Kind, Room], actor: Actor) -> list[Section]:
    prepared = queries.of(project.pk)
    shown = {kind: [Entry(*row) for row in prepared.entries[kind][: room.items]] for kind, room in rooms.items()}
    totals = dict(prepared.open_totals.all())
    tags = _todo_tags([todo.pk for todo in shown[Kind.TODO]], actor)
    tags |= _decision_tags([decision.pk for decision in shown[Kind.DECISION]])

    def line(kind: Kind, entry: Entry) -> str:
        return _line(kind, entry) + "".join(f" ({tag})" for tag in [*tags.get(entry.pk, ()), *_source_tag(entry)])

    return [
        Section(HEADINGS[kind], [line(kind, entry) for entry in shown[kind]], room, totals.get(kind, 0))
        for kind, room in rooms.items()
    ]


def _line(kind: Kind, entry: Entry) -> str:
    number, day = f"#{entry.number}", f"{entry.created_at:%Y-%m-%d}"
    match kind:
        case Kind.TODO | Kind.PROBLEM:
            status = f" ({entry.status})" if entry.status != Record.STATUSES[kind][0] else ""
            due = f" (due {entry.due_date})" if entry.due_date else ""
            return f"- [{urgency(kind, entry.priority)}] {number} {one_line(entry.summary, 90)}{status}{due}"
        case Kind.CHANGE:
            where = f"{one_line(entry.component__name, 40)}: " if entry.component__name else ""
            why = f" - {one_line(entry.details, 90)}" if entry.details else ""
            return f"- {day} {number} {where}{one_line(entry.summary, 70)}{why}"
        case Kind.DECISION:
            return f"- {day} {number} {one_line(entry.summary, 140)}"
        case _:
            return f"- [{entry.category}] {number} {one_line(entry.summary, 160)}"


def _todo_tags(todos: list[int], actor: Actor) -> dict[int | None, list[str]]:
    tags: dict[int | None, list[str]] = {}
    blocking = Link.objects.holding_up().filter(to_record__in=todos, link_type=LinkType.BLOCKS).order_by("-pk")
    for todo, kind, number in blocking.values_list("to_record", "from_record__kind", "from_record__number"):
        tags[todo] = [f"waits for {kind} #{number}"]
    for claim in Claim.objects.live().filter(todo__in=todos).select_related("session__author"):
        tags.setdefault(claim.todo_id, []).append(claim.describe(actor))
    return tags


def _decision_tags(decisions: list[int]) -> dict[int | None, list[str]]:
    replaced: dict[int | None, list[int]] = defaultdict(list)
    for newer, number in Record.objects.filter(replaced_by__in=decisions).values_list("replaced_by", "number"):
        replaced[newer].append(number)
    return {newer: [f"replaces {', '.join(f'#{n}' for n in sorted(older)[-3:])}"] for newer, older in replaced.items()}


def _source_tag(entry: Entry) -> list[str]:
    # "user" is only an app's word, so the tag names the app.
    app = one_line(author_name(entry.source_set_by__app or "", entry.source_set_by__sign_in or ""), 40)
    words: dict[str, str] = {Source.USER_STATED: f"user, via {app}", Source.AI_INFERRED: "AI", Source.FROM_CODE: "code"}
    parts = [words.get(entry.source), entry.checked_at and f"checked {entry.checked_at:%Y-%m-%d}"]
    return [", ".join(map(str, filter(None, parts)))] if any(parts) else []
