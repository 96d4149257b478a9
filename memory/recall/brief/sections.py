"""The sections of the brief that list no records: handoffs, alerts, links and notes."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from flowstate_site.lib.db.prepared import Rows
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


def handoffs(project: Project, room: Room) -> Section:
    shown = queries.handoffs(project.pk, room.items)
    total = project.handoffs.waiting().count() if len(shown) == room.items else len(shown)
    return _handoffs(shown, total, room, more.listed_by("manage_handoffs", project.pk))


def handoffs_then(project: Project, past: Past, room: Room) -> Section:
    waiting = [note for note in reversed(past.every(Handoff)) if not note.picked_up_at]
    shown = []
    for note in waiting[: room.items]:
        author = (note.author.app, note.author.sign_in, note.author.identified_by)
        shown.append((note.pk, note.created_at, None, note.where_i_was, note.next_step, *author))
    return _handoffs(
        shown, len(waiting), room, more.listed_by("manage_handoffs", project.pk, ", include_picked_up=true")
    )


def _handoffs(shown: Rows, total: int, room: Room, call: more.More) -> Section:
    items = []
    for number, left_at, todo, where, next_step, *author in shown:
        who = apps.name_app(*author)
        words = room.characters // len(shown) - BESIDE_A_HANDOFF - Item(*who.quoted).length
        step = one_line(next_step, max(words // 2, words - len(where)))
        about = f", todo #{todo}" if todo else ""
        label = f"- H{number} ({times.minute(left_at)}, {who.label}{about})"
        below = [Line("  Next", step)] if step else []
        items.append(Item(Line(label, one_line(where, words - len(step))), *below, *who.quoted))
    return Section("HANDOFF, to pick up with manage_handoffs", items, room, total, "handoff{s}", [call])


def alerts(project: Project, last_brief: datetime | None, actor: Actor) -> Section:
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
    items = [
        Item(Line(f"- {kind} #{number}", f"{one_line(part, 40)}, in {one_line(origin, 40)}: {one_line(summary, 90)}"))
        for kind, number, part, origin, summary in new.order_by("-pk").values_list(*columns)[: ALERTS.items]
    ]
    total = new.count() if len(items) == ALERTS.items else len(items)
    origins = new.order_by("cause__project").values_list("cause__project", flat=True).distinct()[:MOST_ORIGINS]
    calls = list(map(more.newest_in, origins)) if items else []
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
