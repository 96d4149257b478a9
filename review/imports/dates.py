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
    rf"(?:[a-z]{{3,9}},? )?(?:{_MONTH} (?:{_DAY},? )?|{_DAY}[ -]{_MONTH},?[ -])\d{{4}}"
    r"|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
)
SPELLING = (
    rf"(?:{_DATE})(?:(?:T|,? | at )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?)?"
)
"""A pattern that finds a date within a line. Use it with `re.IGNORECASE`."""

_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d\d")
_UNKNOWN = ("", "unknown", "none", "null", "n/a", "date unknown", "unknown date", "no date")


def is_unknown(value: object) -> bool:
    return str(value).strip().lower() in _UNKNOWN


def read(value: object, *, day_first: bool | None = None) -> datetime:
    """Parse a date, or raise ValueError with the reason. Without a zone it is local, and without a time noon."""
    text = str(value).strip()[:100]
    try:
        if re.fullmatch(r"\d{9,13}(?:\.\d+)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        moment = _parse(text, day_first)
        has_impossible_zone = ":" in text and re.search(r"[+-](?:2[4-9]|[3-9]\d):?\d\d$", text)
        if not 1970 <= moment.year < 9000 or has_impossible_zone:
            raise OverflowError
    except (OverflowError, OSError, parser.ParserError) as error:
        raise ValueError("its date is not understood") from error
    if ":" not in text:
        moment = datetime.combine(moment, time(12))
    return moment if moment.tzinfo else timezone.make_aware(moment)


def _parse(text: str, day_first: bool | None) -> datetime:
    if not re.search(r"\d{4}|\d/\d+/\d", text):  # Or the parser would make up the year.
        raise parser.ParserError(text)
    if parts := _YEAR_LAST.match(text):
        day_first = parts[2] == "." or day_first
        if day_first is None and max(int(parts[1]), int(parts[3])) <= 12 and int(parts[1]) != int(parts[3]):
            raise ValueError(
                "its date can be read in two ways: to settle that, reject this import and repeat it with --dates"
            )
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # It warns of a zone's name that it does not know.
            return parser.parse(text, default=datetime(2000, 1, 1), dayfirst=bool(parts and day_first))  # noqa: DTZ001
