"""The activity log: each call, with the ids that it touched and never its text."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Max
from django.utils import timezone

from flowstate_site.lib.db.prepared import Query, prepared
from identity.actor import Actor
from identity.models import Activity, Author, Pause

SESSION_CLOSE = "session.close"
"""The end of a session is logged under its app, though it is no call."""
HOOK = "hook"
PRUNE_CHUNK = 5_000


class AppSummary(NamedTuple):
    name: str
    paused: bool
    calls: int = 0
    last_read: datetime | None = None
    last_write: datetime | None = None
    stopped_with: tuple[str, ...] = ()
    """The other pauses that stop it, through a key. `pauses.apps` fills this in."""


def log_access_change(tool: str, what: str, actor: Actor) -> None:
    """Log a change to who may come in or write. The journal does not hold those."""
    Activity.objects.create(author=Author.objects.for_actor(actor), tool=tool, wrote=True, records=what)


def apps() -> list[AppSummary]:
    """Summarise every app that is in the log or paused, sorted by name."""
    paused = set(Pause.objects.values_list("name", flat=True))
    # These are in the order of an index that holds all these columns, so that no row is read and nothing is sorted.
    calls = Activity.objects.exclude(window="").exclude(tool=SESSION_CLOSE).values_list("author", "wrote", "error")
    tallies = list(calls.annotate(Count("at"), Max("at")))
    names = dict(Author.objects.values_list("pk", "app"))  # Read after the tallies, so that no author is missing.
    seen: dict[str, AppSummary] = {}
    for author, wrote, error, count, last in tallies:
        app = seen.get(names[author]) or AppSummary(names[author], names[author].casefold() in paused)
        app = app._replace(calls=app.calls + count)
        if wrote:
            app = app._replace(last_write=max(last, app.last_write or last))
        elif not error:
            app = app._replace(last_read=max(last, app.last_read or last))
        seen[app.name] = app
    summaries = list(seen.values())
    summaries += [AppSummary(name, True) for name in paused - {summary.name.casefold() for summary in summaries}]
    return sorted(summaries, key=lambda summary: summary.name.casefold())


def last_brief(apps: Collection[str]) -> Activity | None:
    reads = Activity.objects.filter(author__app__in=apps, wrote=False, error="", tool__in=["start_here", HOOK])
    return reads.exclude(project=None).order_by("-at").first()


@prepared
def last_brief_by_hook(authors: tuple[int, ...], /, project: UUID) -> Query:
    reads = Activity.objects.filter(author__in=authors, wrote=False, error="", tool=HOOK, project=project)
    return reads.order_by("-at").values_list("at")[:1]


def oldest_kept() -> datetime:
    return timezone.now() - timedelta(days=settings.ACTIVITY_DAYS)


def prune() -> int:
    """Drop what is past its retention, in short transactions so that apps go on writing."""
    old = Activity.objects.filter(at__lt=oldest_kept())
    dropped = 0
    while count := Activity.objects.filter(pk__in=old.values("pk")[:PRUNE_CHUNK]).delete()[0]:
        dropped += count
    return dropped
