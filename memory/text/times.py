"""Dates and times as people and models write and read them, which is in local time."""

from datetime import datetime, timedelta

from django.utils import dateparse, timezone

from flowstate_site.lib.refusal import Refusal


def span(text: str, field: str) -> tuple[datetime, datetime]:
    """Return the start and the end of the day, minute or second that the text names. Without a zone it is local.

    Django parses the text. Only its precision, which the parser does not report, is worked out here.
    """
    text = text.strip()
    try:
        start = dateparse.parse_datetime(text)
        if start is None or not 1900 < start.year < 9000:
            raise ValueError(text)
    except ValueError as error:
        message = f"`{field}` is not a date or time."
        raise Refusal("bad_time", message, "Write it like 2026-10-19 or 2026-10-19 14:30.", field=field) from error
    if start.microsecond:
        length = timedelta(microseconds=1)
    elif len(text) <= len("2026-10-19"):
        length = timedelta(days=1)
    elif text[: len("2026-10-19 14:30:00")].count(":") == 1:
        length = timedelta(minutes=1)
    else:
        length = timedelta(seconds=1)
    aware = start if start.tzinfo else timezone.make_aware(start)
    return aware, aware + length


def as_of(text: str) -> datetime | None:
    """Return the end of the time that the text names, so that a day includes all that happened on it."""
    return span(text, "as_of")[1] if text else None


def day(moment: datetime) -> str:
    # Naming the zone spares a look-up for each line of a brief.
    return timezone.localdate(moment, timezone.get_default_timezone()).isoformat()


def minute(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


def last_second(moment: datetime) -> str:
    return f"{timezone.localtime(moment - timedelta(microseconds=1)):%Y-%m-%d %H:%M:%S}"
