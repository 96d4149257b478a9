"""Reading a brief: what the others did meanwhile, told to each window exactly once.

The mark is a change's key, not a time, so a save in the same instant as a brief is neither missed nor told twice.
"""

from collections import Counter
from datetime import datetime

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from identity.actor import Actor, IdentifiedBy
from identity.models import THE_USER, author_name
from identity.prepared import Query, Update, prepared, prepared_update
from memory.models import Event, Kind, Project, RowChange, Session
from memory.recall import lookup
from memory.recall.brief import Visit
from memory.text.counts import counted, number_of
from memory.text.limits import one_line
from memory.work import sessions

NEWS_LIMIT = 240
NAMED_APPS = 3
SAVED = (*Kind.values, "handoff", "rule")


@transaction.atomic
def note(project: Project, actor: Actor, folder: str = "") -> Visit:
    session = sessions.touch(project, actor)
    newest, last_time = sessions.newest_change(), session.briefed_at
    news = ""
    if newest > session.heard_up_to and _first_by_another(project.pk, session.heard_up_to, actor.window):
        rows = RowChange.objects.filter(project=project, change__gt=session.heard_up_to, change__lte=newest)
        rows = rows.exclude(change__window__in={actor.window, session.follows_window or actor.window})
        if done := _describe(rows.filter(record_type__in=lookup.TYPES)):
            day = timezone.localtime(last_time or session.opened_at)
            news = one_line(f"Since your last visit ({day:%b} {day.day}): {done}.", NEWS_LIMIT)
    _mark(session.pk, newest, timezone.now(), folder or session.folder)
    return Visit(session.pk, news, last_time)


@prepared_update
def _mark(session: int, newest: int, at: datetime, folder: str, /) -> Update:
    told = {"heard_up_to": newest, "briefed_at": at, "follows_window": "", "folder": folder}
    return Session.objects.filter(pk=session), told


@prepared
def _first_by_another(project: int, after: int, window: str, /) -> Query:
    """It spares a window that works alone the queries that would describe nothing."""
    rows = RowChange.objects.filter(project=project, change__gt=after).exclude(change__window=window)
    return rows.values_list("pk")[:1]


def _describe(rows: QuerySet[RowChange]) -> str:
    authors = rows.values_list("change__author__app", "change__author__identified_by").annotate(count=Count("pk"))
    apps: Counter[str] = Counter()
    for app, identified_by, count in authors:
        apps[THE_USER if identified_by == IdentifiedBy.OWNER else one_line(author_name(app, ""), 30)] += count
    if not apps:
        return ""
    new = rows.filter(before__isnull=True, after__isnull=False, record_type__in=SAVED).exclude(change__event=Event.UNDO)
    saved = Counter(dict(new.values_list("record_type").annotate(count=Count("pk"))))
    edits = rows.exclude(change__in=new.values("change")).values("change").distinct().count()

    names = [name for name, _ in apps.most_common(NAMED_APPS)] + ["others"] * (len(apps) > NAMED_APPS)
    counts = counted({name: saved[name] for name in SAVED if saved[name]})
    deeds = [f"saved {counts}"] * bool(counts) + [f"made {number_of(edits, 'edit')}"] * bool(edits)
    return f"{', '.join(names[:-1])}{' and ' * (len(names) > 1)}{names[-1]} {' and '.join(deeds)}"
