"""Dates and times as people and models write and read them, which is in local time."""

from datetime import datetime, timedelta

from django.utils import dateparse, timezone

from flowstate_site.lib.refusal import Refusal


def span(text: str, field: str) -> tuple[datetime, datetime]:
    """The start and the end of the day, minute or second that the text names. Without a zone it is local."""
    text = text.strip()
    try:
        start = dateparse.parse_datetime(text)
        if start is None or not 1900 < start.year < 9000:
            raise ValueError(text)
    except ValueError as error:
        message = f"`{field}` is not a date or time."
        raise Refusal("bad_time", message, "Write it like 2026-10-19 or 2026-10-19 14:30.", field=field) from error
    colons = text[:19].count(":")
    length = timedelta(days=1) if len(text) <= 10 else timedelta(seconds=60 if colons == 1 else 1)
    aware = start if start.tzinfo else timezone.make_aware(start)
    return aware, aware + (timedelta(microseconds=1) if start.microsecond else length)


def as_of(text: str) -> datetime | None:
    """The end of what it names, so that a day includes all that happened on it."""
    return span(text, "as_of")[1] if text else None


def day(moment: datetime) -> str:
    # Naming the zone spares a look-up for each line of a brief.
    return timezone.localdate(moment, timezone.get_default_timezone()).isoformat()


def minute(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


def last_second(moment: datetime) -> str:
    return f"{timezone.localtime(moment - timedelta(microseconds=1)):%Y-%m-%d %H:%M:%S}"
