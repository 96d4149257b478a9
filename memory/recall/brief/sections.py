"""The sections of the brief that list no records: handoffs, alerts, links and notes."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from identity.actor import Actor
from memory.models import Handoff, Project
from memory.recall.brief import apps, more, queries
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sizes import Room
from memory.recall.brief.trimming import Item, Section
from memory.recall.past import Past
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line

ALERTS = Room(3, 600)
MOST_ORIGINS = 3
ONE_LINE = Room(1, 300)
BESIDE_A_HANDOFF = 80
"""The labels of a handoff take at most this many characters."""
LEAST_FOR_A_HANDOFF = 80


def handoffs(project: Project, room: Room) -> Section:
    under_way = queries.handoffs_with_work_left(project.pk)
    unfinished = tuple(note.pk for note in under_way if note.picked_up_in and note.picked_up_in.is_over)
    shown = queries.handoffs(project.pk, unfinished, room.items)
    total = project.handoffs.new_or_among(unfinished).count() if len(shown) == room.items else len(shown)
    return _handoffs(shown, total, room, more.listed_by("manage_handoffs", project.pk))


def handoffs_then(project: Project, past: Past, room: Room) -> Section:
    waiting = past.waiting_handoffs()[::-1]
    return _handoffs(
        waiting[: room.items],
        len(waiting),
        room,
        more.listed_by("manage_handoffs", project.pk, ", include_picked_up=true"),
    )


def _handoffs(shown: list[Handoff], total: int, room: Room, call: more.More) -> Section:
    todos: dict[int, int] = dict(queries.numbers(tuple(note.todo_id for note in shown if note.todo_id)))
    items = []
    for note in shown:
        who = apps.name_author(note.author)
        last_lines = [*who.quoted, *_left_unfinished(note)]
        words = room.characters // len(shown) - BESIDE_A_HANDOFF - Item(*last_lines).length
        words = max(words, LEAST_FOR_A_HANDOFF)
        step = one_line(note.next_step, max(words // 2, words - len(note.where_i_was)))
        about = f", todo #{todos[note.todo_id]}" if note.todo_id in todos else ""
        label = f"- H{note.pk} ({times.minute(note.created_at)}, {who.label}{about})"
        below = [Line("  Next", step)] if step else []
        items.append(Item(Line(label, one_line(note.where_i_was, words - len(step))), *below, *last_lines))
    return Section("HANDOFF, to pick up with manage_handoffs", items, room, total, "handoff{s}", [call])


def _left_unfinished(note: Handoff) -> list[Line]:
    """Say who had the note before. One that waits although it was picked up has come back."""
    if not (note.picked_up_at and note.picked_up_by):
        return []
    who = apps.name_author(note.picked_up_by)
    return [Line(f"  Picked up on {times.day(note.picked_up_at)} by {who.label}, and left unfinished."), *who.quoted]


def alerts(project: Project, last_brief: datetime | None, actor: Actor, muted: Collection[int]) -> Section:
    """List the alerts since the reader's last brief or, on a first visit, last week's and those with an open todo."""
    heading = "Shared components changed since you last looked"
    newest = queries.last_alert(project.pk)
    if not newest or (last_brief and newest[0][0] <= last_brief):
        return Section(heading, [], ALERTS)
    if last_brief:
        new = project.alerts.filter(created_at__gt=last_brief)
    else:
        new = project.alerts.filter(Q(created_at__gt=timezone.now() - timedelta(days=7)) | Q(todo__pressure__gt=0))
    if actor.projects is not None:
        new = new.filter(cause__project__uuid__in=actor.projects)
    columns = ("cause__kind", "cause__number", "component__name", "cause__project__name", "cause__summary")
    listed = new.exclude(cause__in=muted).order_by("-pk").values_list(*columns)[: ALERTS.items]
    items = []
    for kind, number, part, origin, summary in listed:
        words = f"{one_line(part, 40)}, in {one_line(origin, 40)}: {one_line(summary, 90)}"
        items.append(Item(Line(f"- {kind} #{number}", words), quotes=f"{kind} #{number}"))
    total = new.count() if muted or len(items) == ALERTS.items else len(items)
    origins = new.order_by("cause__project").values_list("cause__project", flat=True).distinct()[:MOST_ORIGINS]
    calls = list(map(more.newest_in, origins)) if total else []
    return Section(heading, items, ALERTS, total, "change{s} to shared components", calls)


def linked_projects(project: Project, room: Room, actor: Actor) -> Section:
    items = []
    for number, source, link_type, part, target in queries.links(project.pk, actor.projects, room.items):
        used = " of ".join(one_line(name, 40) for name in (part, target) if name)
        items.append(Item(Line(f"- link #{number}", f"{one_line(source, 40)} {link_type} {used}")))
    total = queries.link_total(project.pk, actor.projects)[0][0] if len(items) == room.items else len(items)
    call = more.listed_by("manage_links", project.pk)
    return Section("Linked projects", items, room, total, "link{s} to other projects", [call])


def disagreement(disputes: list[Dispute]) -> Section:
    items = [Item(Line(f"- {one.pair}, about", one_line(one.topic, 80))) for one in disputes if one.topic]
    return Section("Open disagreement, for the user to settle", items[:1], ONE_LINE)


def last_session(summary: str) -> Section:
    items = [Item(Line("- Summary", one_line(summary, 280)))] if summary else []
    return Section("Last session that the user reviewed", items, ONE_LINE)
