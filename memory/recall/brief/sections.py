"""The parts of the brief that hold what apps wrote.

Each entry is one line that starts with our own "- ", so that stored text can never pose as a heading or as the fence.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from identity.actor import Actor
from identity.models import author_name
from identity.prepared import Rows
from memory.models import Handoff, Kind, Project, Record
from memory.models.projects import EVERYWHERE_NAME
from memory.recall.brief import choice, entries, queries
from memory.recall.brief.choice import Choice
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sizes import Room
from memory.recall.likeness import gist
from memory.recall.past import Past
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
FOCUS_HEADINGS = {Kind.DECISION: "Decisions", Kind.LEARNING: "Learnings", Kind.PROBLEM: "Solved problems"}
ALERTS = Room(3, 600)
LINKED = Room(5, 400)
ONE_LINE = Room(1, 300)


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
    shown = queries.handoffs(project.pk, room.items)
    return _handoffs(shown, project.handoffs.waiting().count() if len(shown) == room.items else len(shown), room)


def handoffs_then(past: Past, room: Room) -> Section:
    waiting = [note for note in reversed(past.every(Handoff)) if not note.picked_up_at]
    shown = [
        (note.pk, note.created_at, note.author.app, note.author.sign_in, None, note.where_i_was, note.next_step)
        for note in waiting[: room.items]
    ]
    return _handoffs(shown, len(waiting), room)


def _handoffs(shown: Rows, total: int, room: Room) -> Section:
    words = room.characters // max(1, len(shown)) - 90
    lines = []
    for number, left_at, app, sign_in, todo, where, next_step in shown:
        step = one_line(f"Next: {next_step}", max(words // 2, words - len(where) - 1)) if next_step else ""
        who = f"{left_at:%Y-%m-%d %H:%M}, {one_line(author_name(app, sign_in), 30)}{f', todo #{todo}' if todo else ''}"
        lines.append(f"- H{number} ({who}) {one_line(where, words - len(step) - 1)} {step}".rstrip())
    return Section("HANDOFF, to pick up with manage_handoffs", lines, room, total)


def alerts(project: Project, last_brief: datetime | None, actor: Actor) -> Section:
    """Those since the reader's last brief or, on a first visit, last week's and those whose todo is still open."""
    heading, newest = "Shared components changed since you last looked", queries.last_alert(project.pk)
    if not newest or (last_brief and newest[0][0] <= last_brief):
        return Section(heading, [], ALERTS)
    recent = Q(created_at__gt=last_brief or timezone.now() - timedelta(days=7))
    new = project.alerts.filter(recent if last_brief else recent | Q(todo__pressure__gt=0))
    if actor.projects is not None:
        new = new.filter(cause__project__uuid__in=actor.projects)
    columns = ("cause__kind", "cause__number", "component__name", "cause__project__name", "cause__summary")
    lines = [
        f"- {kind} #{number} to {one_line(component, 40)}, in {one_line(origin, 40)}: {one_line(summary, 90)}"
        for kind, number, component, origin, summary in new.order_by("-pk").values_list(*columns)[: ALERTS.items]
    ]
    total = new.count() if len(lines) == ALERTS.items else len(lines)
    return Section(heading, lines, ALERTS, total)


def linked_projects(project: Project, actor: Actor) -> Section:
    lines = [
        f"- link #{number}: {one_line(source, 40)} {link_type} "
        f"{f'{one_line(part, 40)} of ' if part else ''}{one_line(target or '', 40)}"
        for number, source, link_type, part, target in queries.links(project.pk, actor.projects, LINKED.items)
    ]
    return Section("Linked projects", lines, LINKED)


def disagreement(disputes: list[Dispute]) -> Section:
    lines = [f"- {each.pair}, about: {one_line(each.topic, 80)}" for each in disputes if each.topic]
    return Section("Open disagreement, for the user to settle", lines[:1], ONE_LINE)


def last_session(summary: str) -> Section:
    return Section("Last session that the user reviewed", [f"- {one_line(summary, 280)}"] * bool(summary), ONE_LINE)


def focused(
    project: Project, chosen: Choice, room: Room, actor: Actor, disputes: list[Dispute] | None = None
) -> list[Section]:
    """The kinds share the room by how many lines each has."""
    written, count = (
        entries.lines(project.pk, chosen, actor, disputes_then=disputes, in_full=True),
        sum(map(len, chosen.values())),
    )
    return [
        Section(
            f"{FOCUS_HEADINGS[kind]} that bear on your focus",
            lines,
            Room(len(lines), room.characters * len(lines) // count),
        )
        for kind, lines in written.items()
    ]


def records(project: Project, rooms: dict[Kind, Room], actor: Actor, shown_already: Choice) -> list[Section]:
    totals = {kind: queries.open_total(project.pk, kind)[0][0] for kind in rooms if kind in Record.STATUSES}
    chosen = {kind: choice.usual(project.pk, kind, room.items) for kind, room in rooms.items()}
    chosen, disputes = choice.with_challengers(_without(chosen, shown_already), shown_already)
    written = entries.lines(project.pk, chosen, actor, disputes_now=disputes)
    return [Section(HEADINGS[kind], written[kind], room, totals.get(kind, 0)) for kind, room in rooms.items()]


def records_then(
    project: Project, past: Past, rooms: dict[Kind, Room], actor: Actor, shown_already: Choice, disputes: list[Dispute]
) -> list[Section]:
    found = {kind: choice.in_the_past(past, kind, room.items) for kind, room in rooms.items()}
    chosen = _without({kind: lines for kind, (lines, _) in found.items()}, shown_already)
    written = entries.lines(project.pk, chosen, actor, disputes_then=disputes)
    return [Section(HEADINGS[kind], written[kind], room, found[kind][1]) for kind, room in rooms.items()]


def shared_learnings(everywhere: int, room: Room, actor: Actor) -> Section:
    written = entries.lines(everywhere, {Kind.LEARNING: choice.usual(everywhere, Kind.LEARNING, room.items)}, actor)
    return Section(f"Learnings from {EVERYWHERE_NAME}, shared by all projects", written[Kind.LEARNING], room)


def _without(chosen: Choice, shown_already: Choice) -> Choice:
    told = {(kind, gist(each.entry.summary)) for kind in choice.FOLDED for each in shown_already.get(kind, ())}
    return {
        kind: [each for each in some if not told or (kind, gist(each.entry.summary)) not in told]
        for kind, some in chosen.items()
    }
