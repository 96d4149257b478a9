"""Reading an amount such as "90 days" or "ten MB", so that "60 minutes" and "one hour" are known to be the same."""

import re
from typing import NamedTuple

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: value for value, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)}
_DAY = 86_400
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "ms": 0.001,
        "s": 1,
        "second": 1,
        "min": 60,
        "minute": 60,
        "h": 3_600,
        "hour": 3_600,
        "day": _DAY,
        "week": 7 * _DAY,
        "month": 30 * _DAY,
        "year": 365 * _DAY,
    },
    "size": {"byte": 1, "kb": 2**10, "kib": 2**10, "mb": 2**20, "mib": 2**20, "gb": 2**30, "gib": 2**30},
    "count": {"time": 1, "attempt": 1, "request": 1, "character": 1},
    "share": {"%": 1, "percent": 1},
}
_AMOUNT = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,6}})?|(?:{'|'.join(_NUMBERS)})\b) ?([a-z]+|%)?")
ROUNDING = 0.03
"""Amounts in different units that are this close are the same, like 12 months and a year."""


class _Amount(NamedTuple):
    number: str
    unit: str
    measure: str
    value: float


def differ(first: str, second: str, *, next_word: str, need_unit: bool) -> bool:
    """Return whether two phrases in lower case are different amounts of one thing. `next_word` may be their unit."""
    one, other = (_read(f"{phrase} {next_word}") or _read(phrase) for phrase in (first, second))
    if not (one and other) or one.measure != other.measure or (need_unit and not one.unit):
        return False
    if not one.unit:  # It may be a version, and 3.1 is not 3.10.
        return one.number != other.number
    margin = 0 if one.unit == other.unit else ROUNDING * one.value
    return abs(one.value - other.value) > margin


def _read(phrase: str) -> _Amount | None:
    match = _AMOUNT.fullmatch(re.sub(r"(?<=\d),(?=\d{3})", "", phrase))
    if not match:
        return None
    number, unit = str(_NUMBERS.get(match[1], match[1])), match[2]
    if not unit:
        return _Amount(number, "", "", float(number))
    for measure, units in _UNITS.items():
        for name in (unit, unit.removesuffix("s")):
            if name in units:
                return _Amount(number, name, measure, float(number) * units[name])
    return None
