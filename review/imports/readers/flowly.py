"""The MEMORY.md and the daily notes of flowly."""

import re
from collections.abc import Iterator

from review.imports import dates, markdown
from review.imports.found import PERSONAL, Found, Remark
from review.imports.markdown import Is
from review.imports.sources import Document

NAME = "flowly"

PERSONAL_HEADINGS = ("profile", "relationships")
EMPTY = "_No active memory yet._"

_SIGN = re.compile(rf"<!--\s*(?:FLOWLY-GENERATED-START|{dates.SPELLING})\s*-->", re.I)
_STAMP = re.compile(dates.SPELLING, re.I)
_DAILY = re.compile(r"\d{4}-\d\d-\d\d\.md")


def recognises(document: Document) -> bool:
    memory = document.beside("MEMORY.md") if _DAILY.fullmatch(document.path.name) else None
    return any(_SIGN.search(each.head()) for each in (document, memory) if each)


def read(document: Document) -> Iterator[Found | Remark]:
    day = document.path.stem if _DAILY.fullmatch(document.path.name) else None
    heading, stamp = "", None
    for block in markdown.blocks(enumerate(document.lines(), 1), str(document.path)):
        if block.what is Is.COMMENT:
            stamp = block.text.strip() if _STAMP.fullmatch(block.text.strip()) else None
            heading *= not (stamp or "FLOWLY-GENERATED-END" in block.text)
        elif block.what is Is.HEADING:
            heading = block.text * (block.level > 1)
        elif block.text != EMPTY:
            pile = PERSONAL * (heading.lower() in PERSONAL_HEADINGS)
            yield Found(
                text=block.text, details=block.rest, line=block.line, when=stamp or day, heading=heading, pile=pile
            )
            stamp = stamp if block.what is Is.ITEM else None  # One stamp stands before a paragraph, or before a list.
