"""What `flowstate doctor` reports."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "fault"


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str
    fix: str = ""


Findings = Iterator[Finding]
