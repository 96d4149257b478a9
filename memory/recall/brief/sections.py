"""The sections of the brief that list no records: handoffs, alerts, links and notes."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from flowstate_site.lib.db.prepared import Rows
from identity.actor import Actor
from memory.models import Handoff, Project
from memory.recall.brief import apps, queries
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sizes import Room
from memory.recall.brief.trimming import Item, Section
from memory.recall.past import Past
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line

ALERTS = Room(3, 600)
LINKED = Room(5, 400)
ONE_LINE = Room(1, 300)
BESIDE_A_HANDOFF = 80
"""The labels of a handoff take at most this many characters."""


def handoffs(project: Project, room: Room) -> Section:
    shown = queries.handoffs(project.pk, room.items)
    return _handoffs(shown, project.handoffs.waiting().count() if len(shown) == room.items else len(shown), room)


def handoffs_then(past: Past, room: Room) -> Section:
    waiting = [note for note in reversed(past.every(Handoff)) if not note.picked_up_at]
    shown = []
    for note in waiting[: room.items]:
        author = (note.author.app, note.author.sign_in, note.author.identified_by)
        shown.append((note.pk, note.created_at, None, note.where_i_was, note.next_step, *author))
    return _handoffs(shown, len(waiting), room)


def _handoffs(shown: Rows, total: int, room: Room) -> Section:
    items = []
    for number, left_at, todo, where, next_step, *author in shown:
        who = apps.name_app(*author)
        words = room.characters // len(shown) - BESIDE_A_HANDOFF - Item(*who.quoted).length
        step = one_line(next_step, max(words // 2, words - len(where)))
        about = f", todo #{todo}" if todo else ""
        label = f"- H{number} ({times.minute(left_at)}, {who.label}{about})"
        below = [Line("  Next", step)] if step else []
        items.append(Item(Line(label, one_line(where, words - len(step))), *below, *who.quoted))
    return Section("HANDOFF, to pick up with manage_handoffs", items, room, total, holds="handoffs" if items else "")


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
    return Section(heading, items, ALERTS, total, holds="alerts" if items else "")


def linked_projects(project: Project, actor: Actor) -> Section:
    items = []
    for number, source, link_type, part, target in queries.links(project.pk, actor.projects, LINKED.items):
        used = " of ".join(one_line(name, 40) for name in (part, target) if name)
        items.append(Item(Line(f"- link #{number}", f"{one_line(source, 40)} {link_type} {used}")))
    return Section("Linked projects", items, LINKED)


def disagreement(disputes: list[Dispute]) -> Section:
    items = [Item(Line(f"- {one.pair}, about", one_line(one.topic, 80))) for one in disputes if one.topic]
    return Section("Open disagreement, for the user to settle", items[:1], ONE_LINE)


def last_session(summary: str) -> Section:
    items = [Item(Line("- Summary", one_line(summary, 280)))] if summary else []
    return Section("Last session that the user reviewed", items, ONE_LINE)
