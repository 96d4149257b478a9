"""Printing what apps wrote to the owner's terminal."""

import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.utils import timezone

# Persian and joined emoji are spelt with these.
JOINERS = "\u200c\u200d"


def escape(text: str) -> str:
    """Show control characters instead of letting the terminal obey them."""
    return "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") and char not in JOINERS
        else char
        for char in text
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)) for row in cells
    )
    return "\n".join(line.rstrip() for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    return "-" if value in (None, "") else escape(str(value))


def _width(text: str) -> int:
    """Count the columns that the text takes: none for an accent, two for a character such as 部."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in spacing)
