"""Dates as other programs and people spell them.

dateutil parses them. The checks around it stop it from silently making up a year, or choosing how to read 01/02/2026.
"""

import re
import warnings
from datetime import UTC, datetime, time

from dateutil import parser
from django.utils import timezone

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    rf"(?:[a-z]{{3,9}},? )?(?:{_MONTH} (?:{_DAY},? )?|{_DAY}[ -]{_MONTH},?[ -])\d{{4}}"  # Mon, Jan 5, 2026; 5 Jan 2026
    r"|\d{4}[-/.]\d\d?[-/.]\d\d?"  # 2026-01-05
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}"  # 5.1.2026
    r"|\d\d?/\d\d?/\d\d"  # 1/5/26
)
SPELLING = (
    rf"(?:{_DATE})(?:(?:T|,? | at )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?)?"
)
"""A pattern that finds a date within a line, with any time such as " at 2:30 pm UTC". Use it with `re.IGNORECASE`."""

_AMONG_WORDS = re.compile(rf"(?<![\w/.-])(?:{SPELLING})(?![\w:+/-])", re.I)
_YEAR_LAST = re.compile(r"(?P<first>\d\d?)(?P<separator>[-/.])(?P<second>\d\d?)(?P=separator)\d\d")
_UNIX_TIME = re.compile(r"\d{9,13}(?:\.\d+)?")
_MOST_UNIX_SECONDS = 1e11
"""A greater Unix time is taken as milliseconds: as seconds it would be after the year 5000."""
_YEARS = range(1970, 9000)
"""Other years are taken for mistakes, or for placeholders such as 9999."""
_NOT_UNDERSTOOD = "its date is not understood"
_UNKNOWN = ("", "unknown", "none", "null", "n/a", "date unknown", "unknown date", "no date")


def is_unknown(value: object) -> bool:
    return str(value).strip().lower() in _UNKNOWN


def read(value: object, *, day_first: bool | None = None) -> datetime:
    """Parse a date, or raise ValueError with the reason. Without a zone it is local, and without a time noon.

    Of a text such as "2019-05-13, updated 2023-02-05", the first date counts.
    """
    text = str(value).strip()[:100]
    try:
        return _read(text, day_first)
    except ValueError:
        if first := _AMONG_WORDS.search(text):
            return _read(first[0], day_first)
        raise


def _read(text: str, day_first: bool | None) -> datetime:
    try:
        if _UNIX_TIME.fullmatch(text):
            number = float(text)
            return datetime.fromtimestamp(number / 1000 if number > _MOST_UNIX_SECONDS else number, UTC)
        moment = _parse(text, day_first)
    except (OverflowError, OSError, parser.ParserError) as error:
        raise ValueError(_NOT_UNDERSTOOD) from error
    has_impossible_zone = ":" in text and re.search(r"[+-](?:2[4-9]|[3-9]\d):?\d\d$", text)  # +24:00 or more
    if moment.year not in _YEARS or has_impossible_zone:
        raise ValueError(_NOT_UNDERSTOOD)
    if ":" not in text:
        moment = datetime.combine(moment, time(12))
    return moment if moment.tzinfo else timezone.make_aware(moment)


def _parse(text: str, day_first: bool | None) -> datetime:
    if not re.search(r"\d{4}|\d/\d+/\d", text):  # Without a year, dateutil would make one up.
        raise parser.ParserError(text)
    if parts := _YEAR_LAST.match(text):
        if parts["separator"] == ".":  # With dots, the day comes first.
            day_first = True
        first, second = int(parts["first"]), int(parts["second"])
        if day_first is None and max(first, second) <= 12 and first != second:
            raise ValueError(
                "its date can be read in two ways: to settle that, reject this import and repeat it with --dates"
            )
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # dateutil warns of a zone's name that it does not know.
            return parser.parse(text, default=datetime(2000, 1, 1), dayfirst=bool(parts and day_first))  # noqa: DTZ001
