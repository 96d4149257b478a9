"""Reading a brief: what the others did meanwhile, told to each window exactly once.

The mark is a change's key, not a time, so a save in the same instant as a brief is neither missed nor told twice.
"""

from collections import Counter
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from flowstate_site.lib.db.prepared import Query, prepared
from identity import activity
from identity.actor import Actor, IdentifiedBy
from identity.models import Author
from memory.models import Change, Component, Event, Kind, Project, Record, RowChange, Session
from memory.recall import lookup
from memory.recall.brief import Visit, apps
from memory.recall.brief.trimming import Item
from memory.text.counts import describe_counts, number_of
from memory.text.quoting import Line
from memory.work import sessions

NAMED_APPS = 3
SAVED = (*Kind.values, "handoff", "rule")


@transaction.atomic
def record_visit(project: Project, actor: Actor, folder: str = "") -> Visit:
    session = sessions.touch(project, actor)
    newest = sessions.newest_change()
    news: tuple[Item, ...] = ()
    if newest > session.heard_up_to and _first_by_another(project.pk, session.heard_up_to, actor.window):
        rows = RowChange.objects.filter(project=project, change__gt=session.heard_up_to, change__lte=newest)
        rows = rows.exclude(change__window__in={actor.window, session.follows_window or actor.window})
        logged = _without_commits(rows, project, session.heard_up_to)
        news = _news(logged.filter(record_type__in=lookup.TYPES), session.briefed_at or session.opened_at)
    Session.objects.filter(pk=session.pk).update(
        heard_up_to=newest, briefed_at=timezone.now(), follows_window="", folder=folder or session.folder
    )
    return Visit(session.pk, news, session.briefed_at)


def without_session(project: Project, actor: Actor) -> Visit:
    """Return the news for a hook's brief, which has no window: what others did since this app last had a brief.

    Only the time of that brief is known. The app's own writes are left out, since any of them may be this chat's.
    """
    own = tuple(pk for (pk,) in _same_app(actor.app, actor.machine, actor.sign_in))
    briefs = [*activity.last_brief_by_hook(own, project.uuid), *_last_brief_in_session(project.pk, own)]
    since = max((at for (at,) in briefs), default=None)
    if since is None:
        return Visit()
    heard_up_to = next((pk for (pk,) in _newest_change_at(since)), 0)
    if not _first_by_another_app(project.pk, heard_up_to, own):
        return Visit()
    rows = RowChange.objects.filter(project=project, change__gt=heard_up_to, record_type__in=lookup.TYPES)
    logged = _without_commits(rows, project, heard_up_to)
    return Visit(news=_news(logged.exclude(change__author__in=own), since))


@prepared
def _same_app(app: str, machine: str, sign_in: str, /) -> Query:
    return Author.objects.filter(app=app, machine=machine, sign_in=sign_in).values_list("pk")


@prepared
def _last_brief_in_session(project: int, authors: tuple[int, ...], /) -> Query:
    briefed = Session.objects.filter(project=project, author__in=authors, briefed_at__isnull=False)
    return briefed.order_by("-briefed_at").values_list("briefed_at")[:1]


@prepared
def _newest_change_at(moment: datetime, /) -> Query:
    were_here = Change.objects.alias(here_since=Coalesce("merged_at", "recorded_at")).filter(here_since__lte=moment)
    return were_here.order_by("-pk").values_list("pk")[:1]


@prepared
def _first_by_another_app(project: int, after: int, authors: tuple[int, ...], /) -> Query:
    rows = RowChange.objects.filter(project=project, change__gt=after).exclude(change__author__in=authors)
    return rows.values_list("pk")[:1]


@prepared
def _first_by_another(project: int, after: int, window: str, /) -> Query:
    """Return one write by another window, if any. A window that works alone is then spared the costlier queries."""
    rows = RowChange.objects.filter(project=project, change__gt=after).exclude(change__window=window)
    return rows.values_list("pk")[:1]


def _news(rows: QuerySet[RowChange], since: datetime) -> tuple[Item, ...]:
    authors = rows.values_list("change__author__app", "change__author__identified_by").annotate(count=Count("pk"))
    writers: Counter[tuple[str, bool]] = Counter()
    for app, identified_by, count in authors:
        is_owner = identified_by == IdentifiedBy.OWNER
        writers["" if is_owner else app, is_owner] += count
    if not writers:
        return ()
    busiest = [
        apps.name_app(app, "", IdentifiedBy.OWNER if is_owner else "")
        for (app, is_owner), _ in writers.most_common(NAMED_APPS)
    ]
    day = timezone.localtime(since)
    quoted = [line for who in busiest for line in who.quoted]
    names = [who.label for who in busiest if not who.quoted]
    if quoted:
        names.append(apps.AN_APP if len(quoted) == 1 else f"{len(quoted)} apps")
    if len(writers) > NAMED_APPS:
        names.append("others")
    named = f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
    return (Item(Line(f"Since your last visit ({day:%b} {day.day}): {named} {describe_work(rows)}."), *quoted),)


def _without_commits(rows: QuerySet[RowChange], project: Project, after: int) -> QuerySet[RowChange]:
    """Leave out the saving of commits, and of the component that came with the first. The brief lists those apart."""
    if not _first_commit(project.pk, after):  # Most visits are then spared the costlier queries.
        return rows
    with_a_commit = RowChange.objects.filter(_saves_a_commit(), change=OuterRef("change"))
    return rows.exclude(_saves_a_commit()).exclude(Exists(with_a_commit), record_type=Component.type_name())


@prepared
def _first_commit(project: int, after: int, /) -> Query:
    return RowChange.objects.filter(_saves_a_commit(), project=project, change__gt=after).values_list("pk")[:1]


def _saves_a_commit() -> Q:
    commit = Record.objects.filter(kind=Kind.CHANGE, number=OuterRef("record_id"), from_git=True)
    return Q(Exists(commit), record_type=Kind.CHANGE, before__isnull=True)


def describe_work(rows: QuerySet[RowChange]) -> str:
    new = rows.filter(before__isnull=True, after__isnull=False, record_type__in=SAVED).exclude(change__event=Event.UNDO)
    saved = Counter(dict(new.values_list("record_type").annotate(count=Count("pk"))))
    parts = []
    if counts := describe_counts({name: saved[name] for name in SAVED if saved[name]}):
        parts.append(f"saved {counts}")
    if edits := rows.exclude(change__in=new.values("change")).values("change").distinct().count():
        parts.append(f"made {number_of(edits, 'edit')}")
    return " and ".join(parts)
