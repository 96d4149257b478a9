"""The brief's few lines on commits. They stand below all records, and take only the room that those leave."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import Record
from memory.recall.brief.sizes import Size
from memory.recall.brief.trimming import Item, Section
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line

HEADING = "Latest commits, captured from git (search finds all, by words or files)"
NOT_CAPTURED = "Committed and not logged, so it may outdate a record above"
RECENT = timedelta(days=14)
LOOKED_AT = 10
SUBJECT, BODY = 90, 240


class Latest(NamedTuple):
    number: int
    made_at: datetime
    subject: str
    body: str


@prepared
def _newest(project: int, /) -> Query:
    commits = Record.objects.filter(project=project).commits().newest_first()
    return commits.values_list("number", "created_at", "summary", "details", "pinned_at")[:LOOKED_AT]


def latest(project: int, size: Size, last_logged: datetime | None) -> Section:
    """List the recent commits, those that explain themselves first. If none is recent, list only the newest.

    If the first is recent and explains itself, and nothing was logged after it, it may hold a decision that its chat
    did not log. That one line has room of its own.
    """
    newest = [Latest(*row) for *row, pinned_at in _newest(project) if not pinned_at]
    since = timezone.now() - RECENT
    recent = sorted((commit for commit in newest if commit.made_at > since), key=lambda commit: not commit.body)
    items = list(map(_item, recent[: size.commits.items] or newest[:1]))
    if recent and _may_be_unlogged(recent[0], last_logged):
        return Section(HEADING, items, size.commits)
    return Section(HEADING, items, size.commits._replace(characters=0))


def _may_be_unlogged(commit: Latest, last_logged: datetime | None) -> bool:
    # Git counts in whole seconds.
    return bool(commit.body) and (last_logged is None or commit.made_at >= last_logged.replace(microsecond=0))


def not_captured(name: str, subject: str, body: str, size: Size) -> Section:
    """Quote a commit that is no record. Without git capture, its body would be the only trace of a changed decision."""
    return Section(NOT_CAPTURED, [Item(Line(f"- commit {name[:10]}", _words(subject, body)))], size.commits)


def _item(commit: Latest) -> Item:
    return Item(Line(f"- {times.day(commit.made_at)} change #{commit.number}", _words(commit.subject, commit.body)))


def _words(subject: str, body: str) -> str:
    return " - ".join(filter(None, [one_line(subject, SUBJECT), one_line(body, BODY)]))
