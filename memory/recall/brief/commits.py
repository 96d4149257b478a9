"""The brief's few lines on commits. They stand below all records, and take only the room that those leave."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import Record
from memory.recall.brief.sizes import Size
from memory.recall.brief.trimming import Item, Section
from memory.recall.engines.base import CHAT
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line

HEADING = "Latest commits, captured from git (search finds all, by words or files)"
NOT_CAPTURED = "Committed and not logged, so it may outdate a record above"
RECENT = timedelta(days=14)
LOOKED_AT = 10
SUBJECT, BODY = 90, 240
FROM_A_CHAT = f"{CHAT}:"
"""So begins the origin of a record that was made of a chat's passage. Every other origin is an import's or git's."""


class Latest(NamedTuple):
    number: int
    made_at: datetime
    subject: str
    body: str


@prepared
def _newest(project: int, /) -> Query:
    commits = Record.objects.filter(project=project).commits().newest_first()
    return commits.values_list("number", "created_at", "summary", "details", "pinned_at", "pk")[:LOOKED_AT]


@prepared
def _logged_since(project: int, moment: datetime, /) -> Query:
    """An imported record may bear today's date, and says nothing of the work."""
    later = Record.objects.filter(project=project, created_at__gte=moment)
    return later.filter(Q(origin="") | Q(origin__startswith=FROM_A_CHAT)).values_list("pk")[:1]


def latest(project: int, size: Size, muted: Collection[int]) -> Section:
    """List the recent commits, those that explain themselves first. If none is recent, list only the newest.

    If the first is recent and explains itself, and nothing was logged after it, it may hold a decision that its chat
    did not log. That one line has room of its own.
    """
    newest = [Latest(*row) for *row, pinned_at, pk in _newest(project) if not pinned_at and pk not in muted]
    since = timezone.now() - RECENT
    recent = sorted((commit for commit in newest if commit.made_at > since), key=lambda commit: not commit.body)
    items = list(map(_item, recent[: size.commits.items] or newest[:1]))
    # Git counts in whole seconds.
    if recent and recent[0].body and not _logged_since(project, recent[0].made_at + timedelta(seconds=1)):
        return Section(HEADING, items, size.commits)
    return Section(HEADING, items, size.commits._replace(characters=0))


def not_captured(name: str, subject: str, body: str, size: Size) -> Section:
    """Quote a commit that is no record. Without git capture, its body would be the only trace of a changed decision."""
    return Section(NOT_CAPTURED, [Item(Line(f"- commit {name[:10]}", _words(subject, body)))], size.commits)


def _item(commit: Latest) -> Item:
    reference = f"change #{commit.number}"
    line = Line(f"- {times.day(commit.made_at)} {reference}", _words(commit.subject, commit.body))
    return Item(line, quotes=reference)


def _words(subject: str, body: str) -> str:
    return " - ".join(filter(None, [one_line(subject, SUBJECT), one_line(body, BODY)]))
